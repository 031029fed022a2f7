/* The view of a factor that arguments describe: its steps, its stored half, and the other half. */
#include "gen/view/view.h"

static const char *index_of(struct gemm *g, const struct side *side, const struct view *view,
                            const char *x, const char *k)
{
    (void)view;
    return text(g, "(%s) * %c_x_step + (%s) * %c_k_step", x, side->letter, k, side->letter);
}

static const char *element(struct gemm *g, const struct side *side, const char *x, const char *k)
{
    enum gp_dtype dtype = side->format.dtype;
    const char *type = gen_raw_type(g, dtype, 1), *index = g->out->index_type;
    bool is_complex = gp_dtype_is_complex(g->plan.variant.dtype);
    char c = side->letter;
    if (gp_helper(g->out, type, "element",
                  "__global const %s *matrix, %s x, %s k,\n"
                  "    %s x_step, %s k_step, int triangle, int form",
                  type, index, index, index, index)) {
        gp_line(g->out, "const bool is_stored = (k - x) * triangle <= 0;");
        gp_line(g->out, "const bool is_one = x == k && form & %d;", GP_FORM_UNIT);
        gp_line(g->out, "%s value = %s;", type,
                is_complex        ? text(g, "(%s)(is_one, 0)", type)
                : dtype == GP_F16 ? "is_one ? 0x3c00 : 0"
                                  : "is_one");
        gp_line(
            g->out,
            "if (!is_one && (is_stored || form & %d))\n"
            "    value = matrix[is_stored ? x * x_step + k * k_step : k * x_step + x * k_step];",
            GP_FORM_MIRRORED);
        if (is_complex) {
            gp_line(g->out,
                    "if (form & %d)\n    value.y = x == k ? 0 : is_stored ? value.y : -value.y;",
                    GP_FORM_HERMITIAN);
            gp_line(g->out, "if (form & %d)\n    value.y = -value.y;", GP_FORM_CONJUGATE);
        }
        gp_line(g->out, "return value;");
        gp_close(g->out);
    }
    const char *value =
        text(g, "element(%c, $(%s), $(%s), %c_x_step, %c_k_step, %c_triangle, %c_form)", c, x, k, c,
             c, c, c);
    return g->plan.routine->scale ? g->plan.routine->scale(g, side, value) : value;
}

static const char *runs_along_k(struct gemm *g, const struct side *side, const char *x,
                                const char *k)
{
    char c = side->letter;
    return text(g, "((%c_x_step == 1) + (%c_x_step == 0 - 1) == ((%s - %s) * %c_triangle > 0))", c,
                c, k, x, c);
}

const struct view_kind gen_described = {index_of, .element = element, .runs_along_k = runs_along_k};
