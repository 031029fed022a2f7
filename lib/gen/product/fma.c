/* The portable product: each work-item adds outer products to its own accumulators. */
#include "gen/product/product.h"

enum { PATCH = 32 };

static void plan_product(struct plan *plan)
{
    const struct gp_config *config = &plan->config;
    int vector = VECTOR_BYTES / plan->acc.bytes;
    plan->threads = plan->sides[LEFT].teams * plan->sides[RIGHT].teams * config->slices;
    plan->depth = 1;
    FOR_SIDES (side, plan) {
        int run = gen_width(side->item, vector);
        if (side->view.along_k && !config->transpose) {
            /* Vectors run along k, and neighbours take neighbouring lines, in different banks. */
            plan->depth = gen_width(config->tile_k / config->slices, vector);
            run = 1;
            side->layout = TILE_ALONG_K;
            side->pitch = (int)gp_round_up(config->tile_k, vector);
            side->pitch += side->pitch / vector % 2 ? 0 : vector;
            side->stage_size = side->tile * side->pitch;
        } else {
            side->layout = TILE_ACROSS_K;
            side->pitch = side->tile + (side->view.along_k ? vector : 0);
            side->stage_size = config->tile_k * side->pitch;
        }
        side->axis = (struct axis){side->item, run, 1, side->teams * run, side->teams * run};
    }
}

void gen_outer_product(struct gemm *g, const char *left, const char *right)
{
    int outer = g->plan.config.sweep == GP_COLUMNS || g->plan.config.sweep == GP_SNAKE_COLUMNS;
    int count = g->plan.sides[!outer].axis.count;
    const char *index[2] = {"i", "j"};
    gp_for(g->out, index[outer], GP_UNROLLED, "%d", g->plan.sides[outer].axis.count);
    gp_for(g->out, index[!outer], GP_UNROLLED, "%d", count);
    /* Going back and forth, each product shares a factor with the one before. */
    if (g->plan.config.sweep == GP_SNAKE_ROWS || g->plan.config.sweep == GP_SNAKE_COLUMNS) {
        gp_let(g->out, "snake", "%s %% 2 ? %d - %s : %s", index[outer], count - 1, index[!outer],
               index[!outer]);
        index[!outer] = "snake";
    }
    const char *sum = text(g, "acc[$(%s)][$(%s)]", index[LEFT], index[RIGHT]);
    gp_line(g->out, "%s = %s;", sum,
            gen_multiply_add(g, text(g, "%s[$(%s)]", left, index[LEFT]), 1,
                             text(g, "%s[$(%s)]", right, index[RIGHT]), sum));
    gen_close(g, 2);
}

/*
 * Each 32 work-items stand 4 by 8, in pairs of rows, so that they read few words of local memory
 * and neighbours read the same. That suits any width of wave, and depends on none.
 */
static void begin(struct gemm *g)
{
    const struct side *left = &g->plan.sides[LEFT], *right = &g->plan.sides[RIGHT];
    int columns = gen_width(right->teams, PATCH / gen_width(left->teams, 4));
    int rows = gen_width(left->teams, PATCH / columns), pair = gen_width(rows, 2);
    int each = left->teams * right->teams, across = right->teams / columns;
    const char *patch = text(g, "(thread %% %d / %d)", each, rows * columns);
    gp_let(g->out, "slice", "thread / %d", each);
    gp_let(g->out, "member", "thread %% %d", each);
    gp_let(g->out, "row_team", "0");
    gp_let(g->out, "column_team", "0");
    gp_let(g->out, "row_base", "(%s / %d * %d + thread %% %d / %d * %d + thread %% %d) * %d", patch,
           across, rows, rows * columns, pair * columns, pair, pair, left->axis.run);
    gp_let(g->out, "column_base", "(%s %% %d * %d + thread / %d %% %d) * %d", patch, across,
           columns, pair, columns, right->axis.run);
    for (const struct side *side = left; side <= right; side++)
        gp_line(g->out, "%s %c_part[%d][%d][%d];", gen_acc_type(g, 1), side->letter,
                1 + g->plan.config.overlap, g->plan.depth, side->item);
}

static void load_side(struct gemm *g, int axis, const char *buffer, const char *round)
{
    const struct side *side = &g->plan.sides[axis];
    struct memory tile = gen_tile_memory(g, side);
    bool along_k = side->layout == TILE_ALONG_K;
    int width = along_k ? g->plan.depth : side->axis.run;
    gp_for(g->out, "d", GP_UNROLLED, "%d", along_k ? 1 : g->plan.depth);
    gp_for(g->out, "i", GP_UNROLLED, "%d", side->item / side->axis.run);
    const char *own_x = text(g, "%s_base", gen_axis_names[axis]);
    const char *own_k = text(g, "slice * %d", g->plan.config.tile_k / g->plan.config.slices);
    const char *offset = gen_tile_at(g, side, tile.pointer = "from", "stage", own_x, own_k,
                                     text(g, "%s + i * %d", own_x, side->axis.stride),
                                     text(g, "%s + (%s) * %d + d", own_k, round, g->plan.depth));
    const char *value = gen_load(g, &tile, offset, width);
    const char *part = text(g, "%c_part[$(%s)]", side->letter, buffer);
    if (g->plan.is_raw)
        value = gen_operand_value(g, side, width, value);
    if (along_k)
        gen_scatter(g, part, "0", "[$(i)]", width, value);
    else
        gen_scatter(g, text(g, "%s[$(d)]", part), text(g, "i * %d", width), "", width, value);
    gen_close(g, 2);
}

static void load(struct gemm *g, const char *buffer, const char *round)
{
    load_side(g, LEFT, buffer, round);
    load_side(g, RIGHT, buffer, round);
}

static void multiply(struct gemm *g, const char *buffer)
{
    gp_for(g->out, "d", GP_UNROLLED, "%d", g->plan.depth);
    gen_outer_product(g, text(g, "%c_part[$(%s)][$(d)]", g->plan.sides[LEFT].letter, buffer),
                      text(g, "%c_part[$(%s)][$(d)]", g->plan.sides[RIGHT].letter, buffer));
    gp_close(g->out);
}

static int fragment_words(const struct plan *plan)
{
    return (plan->sides[LEFT].axis.count + plan->sides[RIGHT].axis.count) * plan->acc.bytes / 4 *
           plan->depth;
}

const struct product gen_fma = {
    0, 1, 1, 1, 4, 0, plan_product, fragment_words, begin, load, .multiply = multiply};
