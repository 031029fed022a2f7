/* For programs whose argument names one case, which runs on a queue and is silent if it holds. */
#ifndef TESTS_OPENCL_CASE_H
#define TESTS_OPENCL_CASE_H

#include "cl/cl.h"
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

static struct gp_error err;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : cli_die("line %d: %s (%s)", __LINE__, #condition, err.message))

static inline cl_mem upload(size_t bytes, const void *data)
{
    return cli_need(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, (void *)data, NULL));
}
#define FLOATS(...) upload(sizeof((float[]){__VA_ARGS__}), (float[]){__VA_ARGS__})

static inline void download(cl_mem buffer, size_t bytes, void *data)
{
    REQUIRE(!clFinish(queue));
    REQUIRE(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL));
}

static inline bool holds(cl_mem buffer, size_t bytes, const void *expected)
{
    void *found = cli_need(malloc(bytes));
    download(buffer, bytes, found);
    bool is_same = memcmp(found, expected, bytes) == 0;
    free(found);
    return is_same;
}
#define HOLDS(buffer, ...) holds(buffer, sizeof((float[]){__VA_ARGS__}), (float[]){__VA_ARGS__})

struct test_case {
    const char *name;
    void (*run)(void);
};

/* `cases` ends with a null name. The queue is out of order, so each step must wait for the last. */
static inline int run_case(int argc, char **argv, const struct test_case *cases)
{
    cli_start(*argv);
    while (cases->name && (argc != 2 || strcmp(argv[1], cases->name) != 0))
        cases++;
    REQUIRE(cases->name);
    cli_check(gp_cl_choose(NULL, &device, &err), &err);
    context = cli_need(clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    queue = cli_need(
        clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL));
    cases->run();
    return cli_finish(CLI_DONE);
}

#endif
