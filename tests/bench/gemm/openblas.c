/* OpenBLAS, on the host's cores. A batch is a loop. */
#include "peer.h"

#include <stdlib.h>

/* From cblas.h. */
#define DECLARE_GEMM(name, scalar)                                                                 \
    void (*(name))(int, int, int, int, int, int, scalar, const void *, int, const void *, int,     \
                   scalar, void *, int)

static struct {
    DECLARE_GEMM(sgemm, float);
    DECLARE_GEMM(dgemm, double);
    DECLARE_GEMM(cgemm, const void *);
    DECLARE_GEMM(zgemm, const void *);
    char *memory[3];
} openblas;

static bool suits(const struct gp_device *device)
{
    return device->features & GP_FEATURE_CPU;
}

static enum gp_status open_library(struct harness *harness, struct gp_error *err)
{
    const struct symbol symbols[] = {
        {"cblas_sgemm", &openblas.sgemm},
        {"cblas_dgemm", &openblas.dgemm},
        {"cblas_cgemm", &openblas.cgemm},
        {"cblas_zgemm", &openblas.zgemm},
        {0},
    };
    (void)harness;
    /* Its idle threads would spin for 2^26 cycles, into the next peer's sample. */
    setenv("OPENBLAS_THREAD_TIMEOUT", "20", 0);
    return peer_link((const char *const[]){"libopenblas.so.0", NULL}, symbols, err);
}

static enum gp_status load(struct harness *harness, const struct task *task, struct gp_error *err)
{
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        size_t bytes = peer_bytes(&task->problem, operand);
        free(openblas.memory[operand]);
        openblas.memory[operand] = aligned_alloc(4096, (bytes / 4096 + 1) * 4096);
        if (!openblas.memory[operand])
            return gp_fail_memory(err);
        GP_TRY(peer_read(harness, operand, 0, bytes, openblas.memory[operand], err));
    }
    return GP_OK;
}

#define GEMM(name, alpha, beta)                                                                    \
    openblas.name(peer_order(p), peer_transpose(p->trans_a), peer_transpose(p->trans_b),           \
                  (int)p->m, (int)p->n, (int)p->k, alpha, at[GP_A], (int)p->layout[GP_A].ld,       \
                  at[GP_B], (int)p->layout[GP_B].ld, beta, at[GP_C], (int)p->layout[GP_C].ld)

static enum gp_status call(struct harness *harness, const struct task *task, struct gp_error *err)
{
    const struct gp_problem *p = &task->problem;
    const float alpha[] = {(float)p->alpha[0], (float)p->alpha[1]};
    const float beta[] = {(float)p->beta[0], (float)p->beta[1]};
    (void)harness;
    (void)err;
    for (int64_t item = 0; item < p->batch; item++) {
        char *at[3];
        for (enum gp_operand i = GP_A; i <= GP_C; i++)
            at[i] =
                openblas.memory[i] + gp_problem_index(p, i, item, 0, 0) * gp_dtype_bytes(p->dtype);
        if (p->dtype == GP_F32)
            GEMM(sgemm, alpha[0], beta[0]);
        else if (p->dtype == GP_F64)
            GEMM(dgemm, p->alpha[0], p->beta[0]);
        else if (p->dtype == GP_C32)
            GEMM(cgemm, alpha, beta);
        else
            GEMM(zgemm, p->alpha, p->beta);
    }
    return GP_OK;
}

static enum gp_status collect(struct harness *harness, const struct task *task,
                              struct gp_error *err)
{
    return peer_write_c(harness, 0, peer_bytes(&task->problem, GP_C), openblas.memory[GP_C], err);
}

const struct peer peer_openblas = {
    .name = "openblas",
    .suits = suits,
    .open = open_library,
    .supports = peer_is_plain_blas,
    .load = load,
    .call = call,
    .collect = collect,
};
