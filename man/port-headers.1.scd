port-headers(1)

# NAME

port-headers - write the headers that map CUDA's names to HIP's

# SYNOPSIS

*port-headers* _dir_ [_table_]...

# DESCRIPTION

*port-headers* is a step of *gpuport-port --keep-cuda*. It reads the tables that
*hipify --keep-cuda* writes, and makes in _dir_ a header for each of CUDA's that the
sources include, and *gpuport_names.h*, with a macro for each name in use. With _dir_
first on the include path, a source that says *cudaMalloc* calls *hipMalloc*.

The headers of *gpuport-compat*(7) are looked for two folders above _dir_.

A table has the columns *kind*, *cuda* and *hip*:

[[ *kind*
:[ *Meaning*
|  *name*
:  the macro _cuda_ stands for _hip_
|  *header*
:  the header _cuda_ includes _hip_
|  *prelude*
:  likewise, before the others
|  *device*
:  every file that is compiled as HIP needs the header _hip_
|  *host*
:  every file needs it

# EXIT STATUS

*0* if done. *2* for misuse, a malformed table, or a file that cannot be written.

# EXAMPLES

```
echo 'void stop() { cudaDeviceReset(); }' >a.cu
hipify --keep-cuda names.csv a.cu | grep cudaDeviceReset
port-headers include names.csv
grep 'define cudaDeviceReset hipDeviceReset' include/gpuport_names.h
```

# SEE ALSO

*gpuport-port*(1), *hipify*(1)
