/* A work-item's accumulators. */
#include "gen/core/emit.h"

const char *gen_axis_offset(struct gemm *g, const struct axis *axis, const char *index)
{
    if (axis->stride == axis->run * axis->step)
        return text(g, "(%s) * %d", index, axis->step);
    return text(g, "(%s) / %d * %d + (%s) %% %d * %d", index, axis->run, axis->stride, index,
                axis->run, axis->step);
}

void gen_for_acc(struct gemm *g, int width)
{
    gp_for(g->out, "i", GP_UNROLLED, "%d", g->plan.sides[LEFT].axis.count);
    gp_for(g->out, "j", GP_UNROLLED, "%d", g->plan.sides[RIGHT].axis.count / width);
}

void gen_acc_declare(struct gemm *g)
{
    gp_line(g->out, "%s acc[%d][%d];", gen_acc_type(g, 1), g->plan.sides[LEFT].axis.count,
            g->plan.sides[RIGHT].axis.count);
    gen_for_acc(g, 1);
    gp_line(g->out, "acc[$(i)][$(j)] = 0;");
    gen_close(g, 2);
}
