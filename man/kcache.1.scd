kcache(1)

# NAME

kcache - build the library's kernels ahead of time

# SYNOPSIS

*kcache* [*--device* _DEVICE_] [*--workers* _N_] [_FILE_ | _KEY_=_VALUE_]...

# DESCRIPTION

*kcache* reads problems or jobs, as *gpuport-tables*(5) describes them, and builds the kernel that
the library would run for each into the cache of *gpuport*(3). A program that then makes those calls
compiles nothing. Many shapes share a kernel, which is built once, so a list may well hold every
length of a prompt.

The choice of kernel follows *GPUPORT_HEURISTICS*: give it the trees that the program will have. The
kernels go to the folder that *GPUPORT_CACHE* names, or else to your own cache. To publish that
folder, make it readable; its users name it in *GPUPORT_KERNELS*. It serves those with the same device,
driver and release of gpuport.

NVIDIA's driver gives a kernel as PTX, and assembles that once on each machine, into a cache of its
own: see *gpuport-performance*(7). *kcache* fills that cache too, so run it on each machine, or share the
folder that CUDA_CACHE_PATH names.

# OPTIONS

*--device* _DEVICE_
	An index, part of a name, *gpu* or *cpu*.

*--workers* _N_
	Build in this many processes. The default is one for each core, up to 8.

# EXIT STATUS

0 if all were built; 1 if a row does not fit the device or its kernel does not compile, each of which
is named; 2 for bad input, or if there is no cache to write to.

# EXAMPLES

```
(echo m && seq 64) >lengths.csv
GPUPORT_CACHE=kernels kcache lengths.csv n=64 k=64
chmod -R go+rX kernels
```

# SEE ALSO

*gpuport*(3), *kshapes*(1), *gpuport-nightly*(7), *gp_gemm_prepare*(3)
