/* bench-offload: from what size does libgpuport-blas.so, with its copies, beat the host's BLAS? */
#include "base/number.h"
#include "cli/cli.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMN_MAJOR = 102, NO_TRANS = 111, ROUNDS = 5 };

typedef void gemm(int order, int trans_a, int trans_b, int m, int n, int k, float alpha,
                  const float *a, int lda, const float *b, int ldb, float beta, float *c, int ldc);

static gemm *find(const char *file)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, "cblas_sgemm") : NULL;
    gemm *function;
    if (!symbol)
        cli_die("%s", dlerror());
    memcpy(&function, &symbol, sizeof function);
    return function;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median, after a call that may build a kernel. */
static double time_calls(gemm *function, int size, const float *a, float *c)
{
    double seconds[1 + ROUNDS];
    for (int round = 0; round <= ROUNDS; round++) {
        double start = gp_clock_now();
        function(COLUMN_MAJOR, NO_TRANS, NO_TRANS, size, size, size, 1, a, size,
                 a + (size_t)size * size, size, 0, c, size);
        seconds[round] = gp_clock_now() - start;
    }
    qsort(seconds + 1, ROUNDS, sizeof *seconds, by_value);
    return seconds[1 + ROUNDS / 2];
}

int main(int argc, char **argv)
{
    cli_start("bench-offload");
    if (argc != 3)
        cli_die("usage: bench-offload HOST_BLAS.so LARGEST_SIZE");
    gemm *ours = find("libgpuport-blas.so.0"), *theirs = find(argv[1]);
    int most = (int)cli_integer("LARGEST_SIZE", argv[2], 64, 16384);
    size_t count = (size_t)most * most;
    float *a = cli_need(calloc(4 * count, sizeof *a)), *c = a + 2 * count, *d = c + count;
    uint64_t random = 1;
    /* Small integers, so that both results are exact. */
    for (size_t i = 0; i < 2 * count; i++)
        a[i] = (float)gp_random_below(&random, 15) - 7;
    puts("size,gpuport_ms,host_ms,ratio");
    for (int size = 64; size <= most; size *= 2) {
        double own = time_calls(ours, size, a, c), other = time_calls(theirs, size, a, d);
        for (size_t i = 0; i < (size_t)size * size; i++)
            if (c[i] != d[i])
                cli_die("the results differ at size %d", size);
        printf("%d,%.3f,%.3f,%.2f\n", size, own * 1e3, other * 1e3, other / own);
    }
    free(a);
    return cli_finish(CLI_DONE);
}
