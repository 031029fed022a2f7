gp_heuristics_load(3)

# NAME

gp_heuristics_load, gp_heuristics_load_memory - replace the trees that choose kernels

# SYNOPSIS

```
#include <gpuport.h>

enum gp_status gp_heuristics_load(const char *path, struct gp_error *err);

enum gp_status gp_heuristics_load_memory(const void *data, size_t size,
    struct gp_error *err);
```

# DESCRIPTION

Both replace the user's trees for all later calls of the process, also while other
threads make calls. _path_ is a *gpuport-mlgo*(5) file, or a folder whose \*.mlgo files
are read in the order of their names. If it is null, GPUPORT_HEURISTICS is read again,
which is how a long-running program takes up a new night's file. _data_ is _size_ bytes
of such a file, and is not needed after the call.

Kernels that are already built are kept.

# EXIT STATUS

GP_OK, or GP_INVALID with the file, line and cause. After a failure the trees from
before stay in use, whole.

# EXAMPLES

```
cat >example.c <<'END'
#define CL_TARGET_OPENCL_VERSION 120
#include <gpuport.h>
#include <stdio.h>

int main(void)
{
    struct gp_error err;
    if (gp_heuristics_load("tonight.mlgo", &err) != GP_OK)
        printf("keeping the old trees: %s\\n", err.message);
}
END
cc example.c $(pkg-config --cflags --libs gpuport) -o example
echo '<header>' >tonight.mlgo
./example | grep 'tonight.mlgo:1: expected "gemm-version"'
```

# SEE ALSO

*gpuport*(3), *mlgo-train*(1), *gpuport-mlgo*(5)
