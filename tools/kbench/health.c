#include "health.h"

#include "verify/verdict.h"

#include "base/number.h"
#include "base/text.h"

#include <unistd.h>

enum gp_status health_check_harness(struct harness *harness, struct gp_error *err)
{
    /* With these, the right result is C as it was loaded. */
    struct gp_problem problem = {.m = 2, .n = 2, .k = 1, .batch = 1, .beta = {1, 0}};
    struct trial *trial;
    struct verdict verdict;
    gp_problem_pack(&problem);
    GP_TRY(trial_make(&problem, TRIAL_INTEGERS, 1, &trial, err));
    enum gp_status status = harness_load(harness, trial, err);
    if (status == GP_OK)
        status = verdict_reach(harness, trial, &verdict, err);
    trial_free(trial);
    if (status == GP_OK && verdict.is_wrong)
        return gp_fail_as(err, GP_HOST, "the device does not keep what is written to its memory");
    return status;
}

static cl_int run_once(struct harness *harness, cl_program program)
{
    cl_int code;
    size_t one = 1;
    cl_kernel kernel = clCreateKernel(program, "sound", &code);
    if (code != CL_SUCCESS)
        return code;
    code = clSetKernelArg(kernel, 0, sizeof harness->flags.memory, &harness->flags.memory);
    if (code == CL_SUCCESS)
        code = clEnqueueNDRangeKernel(harness->queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL);
    clReleaseKernel(kernel);
    return code == CL_SUCCESS ? clFinish(harness->queue) : code;
}

enum gp_status health_check_compiler(struct harness *harness, bool must_run, struct gp_error *err)
{
    char text[128];
    const char *source = text;
    uint64_t random = (uint64_t)(gp_clock_now() * 1e9) + (uint64_t)getpid();
    gp_text_print(text, sizeof text, "__kernel void sound(__global uint *x) { *x = %uu; }",
                  (unsigned)gp_random_next(&random));
    cl_int code;
    cl_program program = clCreateProgramWithSource(harness->context, 1, &source, NULL, &code);
    if (code == CL_SUCCESS)
        code = clBuildProgram(program, 1, &harness->id, "", NULL, NULL);
    if (code == CL_SUCCESS && must_run)
        code = run_once(harness, program);
    if (program)
        clReleaseProgram(program);
    if (code == CL_SUCCESS)
        return GP_OK;
    return gp_cl_fail(err, GP_HOST, "even a trivial kernel fails; check disk space and memory",
                      code);
}
