gpuport-headers(1)

# NAME

gpuport-headers - get the headers of a newer HIP and its libraries, without ROCm

# SYNOPSIS

*gpuport-headers* [_option_]... _dir_

# DESCRIPTION

Debian 12 has HIP 5.2 and few of its libraries. *gpuport-headers* downloads the headers
of a newer suite, a few MB, and unpacks them into _dir_, which must be new or empty.
With *ROCM_PATH* set to its absolute path, gpuport's tools compile against them.

It takes HIP, hipBLAS, hipBLASLt, hipCUB, hipFFT, hipRAND, hipSOLVER, hipSPARSE, their roc
counterparts, rocThrust, MIOpen and RCCL, and warns of each that the suite lacks. apt does the
download, with its own proxy settings, and checks the signatures. Nothing is installed, apt's
state is not changed, and root is not needed. No other tool of gpuport runs this one.

_dir_ holds no compiler and no library to link. The installed clang and device libraries are used:

[[ *path*
:[ *holds*
|  include
:  the headers
|  amdgcn/bitcode
:  a link to the installed device libraries
|  share/hip/version
:  the release, by which clang knows a ROCm folder

To call clang yourself, give it *--rocm-path=*_dir_ *-isystem* _dir_*/include*. With *-I*, the
headers in */usr/include* win.

# OPTIONS

*--suite* _name_
	The default is *sid*. In December 2026 *trixie* has HIP 5.7, *sid* 6.4 and *experimental* 7.2.
	The last two move, so keep _dir_ to repeat a result.

*--mirror* _url_
	A mirror of Debian. The default is the one that apt uses. Ubuntu needs this option.

*--keyring* _file_
	The keys that sign the mirror. The default is that of the package *debian-archive-keyring*.

# EXIT STATUS

*0* if _dir_ was made. *2* for misuse, or if the download failed; _dir_ is then not made.

# EXAMPLES

```
gpuport-headers ~/rocm
ROCM_PATH=~/rocm gpuport-port --check src out
```

# SEE ALSO

*gpuport-port*(1), *port-check*(1)
