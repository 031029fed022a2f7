#include "peer.h"

#include "base/number.h"
#include "base/text.h"

#include <dlfcn.h>
#include <string.h>

const struct peer *const peers[PEERS] = {&peer_gpuport, &peer_cublas,   &peer_cudnn,
                                         &peer_clblast, &peer_openblas, &peer_clblast_tuned};

enum gp_status peer_link(const char *const *files, const struct symbol *symbols,
                         struct gp_error *err)
{
    void *library = NULL;
    char reason[512] = "";
    for (; *files && !library; files++)
        if (!(library = dlopen(*files, RTLD_LAZY | RTLD_LOCAL)) && !*reason)
            gp_text_print(reason, sizeof reason, "%s", dlerror());
    if (!library)
        return gp_fail(err, "%s; LD_LIBRARY_PATH can name its folder", reason);
    for (; symbols->name; symbols++) {
        void *function = dlsym(library, symbols->name);
        if (!function)
            return gp_fail(err, "%s has no %s", files[-1], symbols->name);
        memcpy(symbols->pointer, &function, sizeof function);
    }
    return GP_OK;
}

size_t peer_bytes(const struct gp_problem *problem, enum gp_operand operand)
{
    return gp_problem_elements(problem, operand) * gp_dtype_bytes(operand_dtype(problem, operand));
}

int peer_copies(const struct task *task)
{
    const int64_t total = 256 << 20, each = (int64_t)peer_bytes(&task->problem, GP_B);
    return task->rotates ? (int)gp_min(gp_ceil_div(total, each), MOST_COPIES) : 1;
}

enum gp_status peer_read(struct harness *harness, enum gp_operand operand, size_t offset,
                         size_t bytes, void *to, struct gp_error *err)
{
    return harness_status(clEnqueueReadBuffer(harness->queue, harness->operand[operand].memory,
                                              CL_TRUE,
                                              offset + (operand == GP_C ? HARNESS_FRONT : 0), bytes,
                                              to, 0, NULL, NULL),
                          "clEnqueueReadBuffer", err);
}

enum gp_status peer_write_c(struct harness *harness, size_t offset, size_t bytes, const void *from,
                            struct gp_error *err)
{
    return harness_status(clEnqueueWriteBuffer(harness->queue, harness->operand[GP_C].memory,
                                               CL_TRUE, HARNESS_FRONT + offset, bytes, from, 0,
                                               NULL, NULL),
                          "clEnqueueWriteBuffer", err);
}

bool peer_is_plain_blas(const struct gp_problem *problem)
{
    return problem->op == GP_GEMM && !problem->epilogue &&
           (problem->dtype == GP_F32 || problem->dtype == GP_F64 ||
            gp_dtype_is_complex(problem->dtype));
}

bool peer_is_plain_routine(const struct gp_problem *problem)
{
    bool is_complex = gp_dtype_is_complex(problem->dtype);
    if (problem->op == GP_GEMM || problem->op == GP_CONV || problem->batch != 1)
        return false;
    /* Not every complex call has a twin in the other order. */
    return is_complex ? problem->order == GP_COL_MAJOR : !gp_op_is(problem->op, GP_OP_HERMITIAN);
}

int peer_ld(const struct gp_problem *problem, enum gp_operand operand)
{
    return (int)problem->layout[operand].ld * (problem->is_reversed[operand] ? -1 : 1);
}

int peer_order(const struct gp_problem *problem)
{
    return problem->order == GP_ROW_MAJOR ? 101 : 102;
}

int peer_transpose(enum gp_transpose transpose)
{
    return transpose == GP_NO_TRANS ? 111 : transpose == GP_TRANS ? 112 : 113;
}
