/* Prints from inside a kernel, behind the prefix that Polly's GPU code gives each of its own. */
#include "gen/view/view.h"

#include <inttypes.h>

static void define_print(struct gemm *g)
{
    enum gp_dtype dtype = g->plan.acc.dtype;
    const char *condition = "";
    if (!gp_helper(g->out, "void", "print", "char matrix, long row, long column, %s value",
                   gen_acc_type(g, 1)))
        return;
    for (int i = 0; i < 6; i++) {
        int64_t id = i < 3 ? g->options.debug_block[i] : g->options.debug_thread[i - 3];
        if (id >= 0)
            condition = text(g, "%s%sget_%s_id(%d) != %" PRId64, condition,
                             *condition ? " ||\n    " : "", i < 3 ? "group" : "local", i % 3, id);
    }
    if (*condition)
        gp_line(g->out, "if (%s)\n    return;", condition);
    gp_line(g->out,
            "printf(\"> block-id: %%ld %%ld %%ld | thread-id: %%ld %%ld %%ld \\n  %%c[%%ld][%%ld] "
            "= %s\\n\",\n"
            "    (long)get_group_id(0), (long)get_group_id(1), (long)get_group_id(2),\n"
            "    (long)get_local_id(0), (long)get_local_id(1), (long)get_local_id(2),\n"
            "    matrix, row, column, %s);",
            dtype == GP_I32              ? "%ld"
            : gp_dtype_is_complex(dtype) ? "%f%+fi"
                                         : "%f",
            dtype == GP_I32              ? "(long)value"
            : gp_dtype_is_complex(dtype) ? "value.x, value.y"
                                         : "value");
    gp_close(g->out);
}

static void print_value(struct gemm *g, char matrix, const char *row, const char *column,
                        const char *value)
{
    define_print(g);
    gp_line(g->out, "print('%c', $(%s), $(%s), %s);", matrix, row, column, value);
}

void gen_debug_print(struct gemm *g, char matrix, const char *row, const char *column,
                     const struct memory *memory, const char *index)
{
    print_value(g, matrix, row, column,
                gen_decode(g, memory->dtype, 1, gen_load(g, memory, index, 1)));
}

void gen_debug_load(struct gemm *g, const struct side *side, const char *x, const char *k,
                    int width)
{
    if (!(g->options.debug & GP_DEBUG_LOADS))
        return;
    /* An image gives no single element, so that comes from the operand itself. */
    const struct view *view = side->is_image ? &side->source : &side->view;
    struct memory memory = gen_view_memory(g, side, view);
    gp_for(g->out, "shown", GP_ROLLED, "%d", width);
    x = text(g, side->view.along_k ? "%s" : "%s + shown", x);
    k = text(g, side->view.along_k ? "%s + shown" : "%s", k);
    gp_if(g->out, "%s < %s && %s < k && %s", x, side->extent, k, gen_view_mask(g, view, x, k));
    if (side->is_image || g->plan.is_persistent)
        gen_view_open(g, side, view, false);
    bool is_a = side->operand == GP_A;
    if (view->kind->decode)
        print_value(g, 'B', k, x, view->kind->decode(g, side, x, k, 1));
    else
        gen_debug_print(g, is_a ? 'A' : 'B', is_a ? x : k, is_a ? k : x, &memory,
                        gen_view_index(g, side, view, x, k));
    gen_close(g, 2);
}
