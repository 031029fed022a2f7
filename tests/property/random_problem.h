/* Random problems for the property tests. */
#ifndef TESTS_RANDOM_PROBLEM_H
#define TESTS_RANDOM_PROBLEM_H

#include "base/number.h"
#include "problem/problem.h"

static uint64_t state; /* begins as the seed */

static inline int64_t below(int64_t bound)
{
    return gp_random_below(&state, bound);
}

/* Everything but sizes and layouts. */
static inline void choose_variant(struct gp_problem *p, enum gp_dtype dtype)
{
    p->dtype = p->out_dtype = dtype;
    p->order = below(2);
    p->trans_a = below(gp_dtype_is_complex(dtype) ? 3 : 2);
    p->trans_b = below(gp_dtype_is_complex(dtype) ? 3 : 2);
    p->epilogue = below(2) ? 0 : below(8);
    p->alpha[0] = (double[]){1, -0.5, 0.3}[below(3)];
    p->beta[0] = (double[]){0, 1, -0.7}[below(3)];
    if ((p->dtype == GP_F16 || p->dtype == GP_BF16) && below(2))
        p->out_dtype = GP_F32;
    if (gp_dtype_is_complex(p->dtype)) {
        p->epilogue &= GP_BIAS;
        p->alpha[1] = 2;
        p->beta[1] = p->beta[0] / 2;
    }
    if (p->dtype == GP_QASYMM8) {
        p->epilogue &= GP_BIAS | GP_RELU;
        p->out_dtype = below(2) ? GP_I32 : GP_QASYMM8;
        p->alpha[0] = p->out_dtype == GP_I32 ? 1 : 0.01;
        p->beta[0] = 0;
        for (int i = GP_A; i <= GP_C; i++)
            p->zero[i] = i == GP_C && p->out_dtype == GP_I32 ? 0 : (int)(20 + below(200));
    }
}

/* Offsets, leading dimensions and strides with some slack, all multiples of `unit`. */
static inline void choose_layouts(struct gp_problem *p, int64_t unit)
{
    gp_problem_pack(p);
    if (p->epilogue & GP_BIAS) {
        p->bias_by = p->op == GP_GEMM ? p->m % 2 : GP_BY_COLUMN;
        p->bias_offset = p->n % 3;
    }
    for (enum gp_operand i = GP_A; i <= GP_C; i++) {
        struct gp_layout *layout = &p->layout[i];
        layout->offset = unit * below(4);
        layout->ld = gp_round_up(layout->ld, unit) + unit * below(3);
        layout->stride = gp_problem_extent(p, i).lines * layout->ld + unit * below(5);
        if (i != GP_C && below(8) == 0)
            layout->stride = 0;
    }
}

#endif
