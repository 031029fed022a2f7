/* GPUPORT_BUILD=background, through gpuport.h. Each case leaves a build running behind it. */
#include "opencl_case.h"

#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST = 40 };

/* Ones times ones. */
static struct gp_gemm_args multiply(int64_t m)
{
    static float ones[MOST * MOST], found[MOST * MOST];
    for (int i = 0; i < MOST * MOST; i++)
        ones[i] = 1;
    cl_mem a = upload(sizeof ones, ones), c = upload(sizeof ones, ones);
    struct gp_gemm_args args = gp_gemm_args_make(GP_F32, m, 24, 16, a, a, c);
    REQUIRE(!gp_gemm(queue, &args, 0, NULL, NULL, &err));
    download(c, sizeof found, found);
    for (int i = 0; i < MOST * MOST; i++)
        REQUIRE(found[i] == (i < m * 24 ? 16 : 1));
    return args;
}

/* The trace tells which calls ran a stand-in. */
static void lengths(void)
{
    for (int64_t m = 1; m <= 25; m++)
        multiply(m);
    struct gp_gemm_args args = multiply(MOST);
    REQUIRE(!gp_gemm_prepare(queue, &args, &err));
    fputs("prepared\n", stderr);
    multiply(MOST);
}

static void start_build(void)
{
    multiply(MOST);
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
}

static void forks(void)
{
    int status;
    start_build();
    pid_t child = fork();
    if (child == 0)
        exit(0);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    multiply(MOST);
}

static void releases(void)
{
    start_build();
    gp_release(context);
    multiply(MOST);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {{"lengths", lengths},
                                             {"exits", start_build},
                                             {"forks", forks},
                                             {"releases", releases},
                                             {0}};
    return run_case(argc, argv, cases);
}
