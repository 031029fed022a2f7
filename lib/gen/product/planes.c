/*
 * Products of a type that the matrix instruction lacks. Fragments and accumulators are split into
 * planes of the instruction's own type. A complex product is four real ones, and floats may be
 * multiplied as doubles.
 */
#include "gen/product/product.h"

static bool is_complex(const struct plan *plan)
{
    return gp_dtype_is_complex(plan->variant.dtype);
}

static bool is_widened(const struct plan *plan)
{
    return plan->instruction->dtype == GP_F64 && plan->acc.bytes == (is_complex(plan) ? 8 : 4);
}

bool gen_has_planes(const struct plan *plan)
{
    return is_complex(plan) || is_widened(plan);
}

int gen_planes_words(const struct plan *plan)
{
    int count = plan->sides[LEFT].axis.count * plan->sides[RIGHT].axis.count;
    return is_widened(plan) ? count * plan->acc.bytes / 4 : 0;
}

const char *gen_planes_part_type(struct gemm *g)
{
    return is_complex(&g->plan) ? gen_acc_type(g, 1) : "uint";
}

void gen_planes_begin(struct gemm *g)
{
    static const char *const names[] = {"acc_real", "acc_imag"};
    for (int i = 0; i <= is_complex(&g->plan); i++) {
        gp_line(g->out, "%s %s[%d][%d];", g->plan.instruction->dtype == GP_F64 ? "double" : "float",
                names[i], g->plan.sides[LEFT].axis.count, g->plan.sides[RIGHT].axis.count);
        gen_for_acc(g, 1);
        gp_line(g->out, "%s[$(i)][$(j)] = 0;", names[i]);
        gen_close(g, 2);
    }
}

/* Declares the plane `name` of a side, `sign` times the member x or y of its fragments. */
static const char *plane(struct gemm *g, int axis, const char *buffer, const char *name,
                         const char *sign, char member)
{
    const struct side *side = &g->plan.sides[axis];
    const struct fragment *fragment = &g->plan.instruction->layout->fragments[axis];
    const char *array = text(g, "%c_%s", side->letter, name), *type = gen_word_type(g);
    gp_line(g->out, "%s %s[%d][%d];", type, array, side->item / fragment->lines, fragment->words);
    gp_for(g->out, "i", GP_UNROLLED, "%d", side->item / fragment->lines);
    gp_for(g->out, "j", GP_UNROLLED, "%d", fragment->words);
    const char *value = text(g, "%c_part[$(%s)][$(i)][$(j)]", side->letter, buffer);
    value = is_complex(&g->plan) ? text(g, "%s.%c", value, member) : text(g, "as_float(%s)", value);
    gp_line(g->out, "%s[$(i)][$(j)] = as_%s(%s%s%s);", array, type, sign,
            is_widened(&g->plan) ? "(double)" : "", value);
    gen_close(g, 2);
    return array;
}

void gen_planes_multiply(struct gemm *g, const char *buffer)
{
    const char *real[2], *imag[2];
    for (int axis = LEFT; axis <= RIGHT; axis++)
        real[axis] = plane(g, axis, buffer, "real", "", 'x');
    gen_matrix_products(g, "acc_real", real[LEFT], real[RIGHT]);
    if (!is_complex(&g->plan))
        return;
    imag[RIGHT] = plane(g, RIGHT, buffer, "imag", "", 'y');
    gen_matrix_products(g, "acc_imag", real[LEFT], imag[RIGHT]);
    imag[LEFT] = plane(g, LEFT, buffer, "imag", "", 'y');
    gen_matrix_products(g, "acc_imag", imag[LEFT], real[RIGHT]);
    gen_matrix_products(g, "acc_real", imag[LEFT], plane(g, RIGHT, buffer, "negated", "-", 'y'));
}

void gen_planes_end(struct gemm *g)
{
    const char *type = gen_acc_type(g, 1);
    const char *part = g->plan.acc.bytes == 16 ? "" : "(float)";
    gen_for_acc(g, 1);
    if (is_complex(&g->plan))
        gp_line(g->out, "acc[$(i)][$(j)] = (%s)(%sacc_real[$(i)][$(j)], %sacc_imag[$(i)][$(j)]);",
                type, part, part);
    else
        gp_line(g->out, "acc[$(i)][$(j)] = (float)acc_real[$(i)][$(j)];");
    gen_close(g, 2);
}
