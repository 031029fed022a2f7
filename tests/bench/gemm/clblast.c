/* CLBlast, on the harness's own buffers: as shipped, and with tuned parameters. */
#include "peer.h"

#include <stdatomic.h>

/* From clblast_c.h. */
#define DECLARE_GEMM(name, scalar)                                                                 \
    int (*(name))(int, int, int, size_t, size_t, size_t, scalar, cl_mem, size_t, size_t, cl_mem,   \
                  size_t, size_t, scalar, cl_mem, size_t, size_t, cl_command_queue *, cl_event *); \
    int (*name##_batch)(int, int, int, size_t, size_t, size_t, scalar, cl_mem, size_t, size_t,     \
                        size_t, cl_mem, size_t, size_t, size_t, scalar, cl_mem, size_t, size_t,    \
                        size_t, size_t, cl_command_queue *, cl_event *)
enum { PRECISION_SINGLE = 32 };

static struct {
    DECLARE_GEMM(sgemm, float);
    DECLARE_GEMM(dgemm, double);
    DECLARE_GEMM(cgemm, cl_float2);
    DECLARE_GEMM(zgemm, cl_double2);
    int (*override)(cl_device_id, const char *, int, size_t, const char **, const size_t *);
    atomic_bool is_prepared[GP_I32][2]; /* by type, and for batches */
} clblast;

static enum gp_status open_library(struct harness *harness, struct gp_error *err)
{
    const struct symbol symbols[] = {
        {"CLBlastSgemm", &clblast.sgemm},
        {"CLBlastDgemm", &clblast.dgemm},
        {"CLBlastCgemm", &clblast.cgemm},
        {"CLBlastZgemm", &clblast.zgemm},
        {"CLBlastSgemmStridedBatched", &clblast.sgemm_batch},
        {"CLBlastDgemmStridedBatched", &clblast.dgemm_batch},
        {"CLBlastCgemmStridedBatched", &clblast.cgemm_batch},
        {"CLBlastZgemmStridedBatched", &clblast.zgemm_batch},
        {"CLBlastOverrideParameters", &clblast.override},
        {0},
    };
    (void)harness;
    return peer_link((const char *const[]){"libclblast.so.1", NULL}, symbols, err);
}

/* What CLBlast's Xgemm tuner found on an H200, in 420 s at 2048^3. */
static enum gp_status open_tuned(struct harness *harness, struct gp_error *err)
{
    static const char *names[] = {"GEMMK", "KREG", "KWG", "KWI", "MDIMA", "MDIMC", "MWG", "NDIMB",
                                  "NDIMC", "NWG",  "SA",  "SB",  "STRM",  "STRN",  "VWM", "VWN"};
    static const size_t values[] = {0, 1, 32, 2, 16, 16, 128, 8, 16, 128, 1, 1, 0, 1, 4, 4};
    GP_TRY(open_library(harness, err));
    int code =
        clblast.override(harness->id, "Xgemm", PRECISION_SINGLE, GP_COUNT(names), names, values);
    clblast.is_prepared[GP_F32][0] = clblast.is_prepared[GP_F32][1] = false;
    return code == 0 ? GP_OK : gp_fail(err, "CLBlastOverrideParameters: error %d", code);
}

static bool suits_tuned(const struct gp_device *device)
{
    return gp_device_sm(device) > 0;
}

static bool supports(const struct gp_problem *problem)
{
    return peer_is_plain_blas(problem) || clblast_has_routine(problem);
}

static bool supports_tuned(const struct gp_problem *problem)
{
    return problem->dtype == GP_F32 && supports(problem);
}

#define GEMM(name, alpha, beta)                                                                    \
    (p->batch == 1 ? clblast.name(order, trans_a, trans_b, p->m, p->n, p->k, alpha, buffers[GP_A], \
                                  a.offset, a.ld, buffers[GP_B], b.offset, b.ld, beta,             \
                                  buffers[GP_C], c.offset, c.ld, &queue, done)                     \
                   : clblast.name##_batch(order, trans_a, trans_b, p->m, p->n, p->k, alpha,        \
                                          buffers[GP_A], a.offset, a.ld, a.stride, buffers[GP_B],  \
                                          b.offset, b.ld, b.stride, beta, buffers[GP_C], c.offset, \
                                          c.ld, c.stride, p->batch, &queue, done))

static int gemm(cl_command_queue queue, const struct gp_problem *p, const cl_mem buffers[3],
                cl_event *done)
{
    int order = peer_order(p), trans_a = peer_transpose(p->trans_a);
    int trans_b = peer_transpose(p->trans_b);
    struct gp_layout a = p->layout[GP_A], b = p->layout[GP_B], c = p->layout[GP_C];
    cl_double2 alpha = {{p->alpha[0], p->alpha[1]}}, beta = {{p->beta[0], p->beta[1]}};
    cl_float2 short_alpha = {{(float)alpha.s[0], (float)alpha.s[1]}};
    cl_float2 short_beta = {{(float)beta.s[0], (float)beta.s[1]}};
    return p->dtype == GP_F32   ? GEMM(sgemm, short_alpha.s[0], short_beta.s[0])
           : p->dtype == GP_F64 ? GEMM(dgemm, alpha.s[0], beta.s[0])
           : p->dtype == GP_C32 ? GEMM(cgemm, short_alpha, short_beta)
                                : GEMM(zgemm, alpha, beta);
}

/* A routine compiles all its kernels when it is first called, so a tiny call will do. */
static void prepare(struct harness *harness, const struct task *task)
{
    struct gp_problem tiny = {.dtype = task->problem.dtype, .m = 1, .n = 1, .k = 1};
    tiny.batch = task->problem.batch > 1 ? 2 : 1;
    if (task->problem.op != GP_GEMM ||
        atomic_exchange(&clblast.is_prepared[tiny.dtype][tiny.batch - 1], true))
        return;
    gp_problem_pack(&tiny);
    cl_mem any = harness->values.memory; /* the next load fills it again */
    gemm(harness->queue, &tiny, (const cl_mem[]){any, any, any}, NULL);
}

static enum gp_status call(struct harness *harness, const struct task *task, struct gp_error *err)
{
    if (task->problem.op != GP_GEMM)
        return clblast_routine(harness, task, err);
    const cl_mem buffers[] = {harness->operand[GP_A].memory, harness->operand[GP_B].memory,
                              harness->c};
    int code = gemm(harness->queue, &task->problem, buffers, task->done);
    return code == 0 ? GP_OK : gp_fail_as(err, GP_LAUNCH, "error %d", code);
}

const struct peer peer_clblast = {
    .name = "clblast",
    .open = open_library,
    .supports = supports,
    .prepare = prepare,
    .call = call,
    .wait = harness_finish,
    .stopwatch = stopwatch_for,
};

const struct peer peer_clblast_tuned = {
    .name = "clblast-tuned",
    .suits = suits_tuned,
    .open = open_tuned,
    .supports = supports_tuned,
    .prepare = prepare,
    .call = call,
    .wait = harness_finish,
    .stopwatch = stopwatch_for,
};
