/* The product by a matrix instruction: a sub-group loads fragments as its lane layout says. */
#include "gen/product/product.h"
#include "gen/view/view.h"

static const struct fragment *fragment_of(const struct plan *plan, int axis)
{
    return &plan->instruction->layout->fragments[axis];
}

static int size_of(const struct plan *plan, int axis)
{
    return axis == LEFT ? plan->instruction->m : plan->instruction->n;
}

/* The type that fragments are loaded as. */
static const char *part_type(struct gemm *g)
{
    return gen_has_planes(&g->plan) ? gen_planes_part_type(g) : gen_word_type(g);
}

void gen_matrix_plan(struct plan *plan)
{
    const struct lane_layout *layout = plan->instruction->layout;
    struct gp_config *config = &plan->config;
    plan->depth = plan->instruction->k;
    plan->threads = plan->product->team * config->slices;
    /*
     * If an f64 instruction begins a loop, ptxas 13.0 does not make it wait for the one that ended
     * it. That gives wrong sums where both have the same accumulators.
     */
    if (plan->instruction->dtype == GP_F64 && plan->sides[LEFT].item == plan->instruction->m &&
        plan->sides[RIGHT].item == plan->instruction->n)
        config->overlap = false;
    config->tile_k = (int)gp_round_up(config->tile_k, plan->depth * config->slices);
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        struct side *side = &plan->sides[axis];
        plan->threads *= side->teams;
        side->axis = layout->results[axis];
        side->axis.count *= side->item / size_of(plan, axis);
        /* No instruction transposes bytes. */
        if (side->format.bits == 8 && !side->view.along_k)
            gen_plan_pack(side, true);
        bool along_k = side->view.along_k;
        side->layout = along_k ? TILE_ALONG_K : TILE_ACROSS_K;
        side->pitch = (along_k ? config->tile_k : side->tile) + layout->spelling->padding(side);
        side->stage_size = side->pitch * (along_k ? side->tile : config->tile_k);
        /* Padding slows cp.async. A swizzle costs registers, the fewest for the widest elements. */
        if (side->format.bytes == VECTOR_BYTES) {
            side->layout = TILE_SWIZZLED;
            side->pitch = SWIZZLE_BYTES / VECTOR_BYTES;
            side->stage_size = side->tile * config->tile_k;
        }
    }
}

int gen_matrix_words(const struct plan *plan)
{
    int words = 0;
    for (int axis = LEFT; axis <= RIGHT; axis++)
        words += plan->sides[axis].item / fragment_of(plan, axis)->lines *
                 fragment_of(plan, axis)->words;
    return words * plan->acc.bytes / 4;
}

const char *gen_word_type(const struct gemm *g)
{
    return g->plan.instruction->dtype == GP_F64 ? "double" : "uint";
}

void gen_place_subgroup(struct gemm *g)
{
    const struct side *left = &g->plan.sides[LEFT], *right = &g->plan.sides[RIGHT];
    int lanes = gen_subgroup(&g->plan), each = left->teams * right->teams * lanes;
    gp_let(g->out, "lane", "thread %% %d", lanes);
    gp_let(g->out, "slice", "thread / %d", each);
    gp_let(g->out, "member", "thread %% %d", each);
    gp_let(g->out, "row_team", "member / %d / %d * %d", lanes, right->teams, left->item);
    gp_let(g->out, "column_team", "member / %d %% %d * %d", lanes, right->teams, right->item);
}

void gen_matrix_begin(struct gemm *g)
{
    const struct side *left = &g->plan.sides[LEFT], *right = &g->plan.sides[RIGHT];
    gen_place_subgroup(g);
    for (int axis = LEFT; axis <= RIGHT; axis++)
        gp_let(g->out, text(g, "%s_base", gen_axis_names[axis]), "%s_team + %s",
               gen_axis_names[axis], g->plan.instruction->layout->first_result[axis]);
    for (int axis = LEFT; axis <= RIGHT; axis++)
        gp_line(g->out, "%s %c_part[%d][%d][%d];", part_type(g), left[axis].letter,
                1 + g->plan.config.overlap, left[axis].item / fragment_of(&g->plan, axis)->lines,
                fragment_of(&g->plan, axis)->words);
    if (gen_has_planes(&g->plan))
        gen_planes_begin(g);
    if (g->plan.variant.dtype != GP_QASYMM8)
        return;
    gp_line(g->out,
            "/* Products with ones give the sums of lines, which the zero points multiply. */");
    gp_line(g->out, "const uint ones[2] = {0x01010101, 0x01010101};");
    gp_line(g->out, "int row_sums[%d][2] = {{0}}, column_sums[2][%d] = {{0}};", left->axis.count,
            right->axis.count);
}

const char *gen_matrix_at(struct gemm *g, int axis, const char *lane_x, const char *lane_k,
                          const char *x, const char *k)
{
    const char *own_x = text(g, "%s_team + %s", gen_axis_names[axis], lane_x);
    const char *own_k =
        text(g, "slice * %d + %s", g->plan.config.tile_k / g->plan.config.slices, lane_k);
    return gen_tile_at(g, &g->plan.sides[axis], "from", "stage", own_x, own_k,
                       text(g, "%s + %s", own_x, x), text(g, "%s + %s", own_k, k));
}

void gen_matrix_load(struct gemm *g, const char *buffer, const char *round)
{
    const struct spelling *spelling = g->plan.instruction->layout->spelling;
    const char *k = text(g, "(%s) * %d", round, g->plan.depth);
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const struct side *side = &g->plan.sides[axis];
        const struct fragment *fragment = fragment_of(&g->plan, axis);
        const char *part = text(g, "%c_part[$(%s)]", side->letter, buffer);
        const char *word = text(g, "%s[$(i)][$(j)]", part);
        bool is_loaded = spelling->load_blocks(g, axis, part, k);
        gp_for(g->out, "i", GP_UNROLLED, "%d", side->item / fragment->lines);
        gp_for(g->out, "j", GP_UNROLLED, "%d", fragment->words);
        if (!is_loaded) {
            const char *value =
                text(g, "from[$(%s)]",
                     gen_matrix_at(g, axis, fragment->x, fragment->k,
                                   text(g, "i * %d + j * %d", fragment->lines, fragment->word_x),
                                   text(g, "%s + j * %d", k, fragment->word_k)));
            gp_line(g->out, "%s = %s;", word,
                    side->is_conjugate ? gen_operand_value(g, side, 1, value)
                                       : text(g, "as_%s(%s)", part_type(g), value));
        }
        spelling->convert(g, word);
        gen_close(g, 2);
    }
}

/* "BEFORE[index * count]AFTER" and the count - 1 that follow it, as a list of arguments. */
static const char *list_of(struct gemm *g, const char *before, const char *index, int count,
                           const char *after)
{
    const char *list = "";
    for (int i = 0; i < count; i++)
        list = text(g, "%s%s%s[$(%s * %d + %d)]%s", list, i ? ", " : "", before, index, count, i,
                    after);
    return list;
}

void gen_mma_call(struct gemm *g, const char *results, const char *left, const char *right)
{
    g->plan.instruction->layout->spelling->call(g, results, left, right);
}

void gen_matrix_products(struct gemm *g, const char *acc, const char *left, const char *right)
{
    const struct side *sides = g->plan.sides;
    const struct lane_layout *layout = g->plan.instruction->layout;
    const char *blocks[2], *column = text(g, "[$(j * %d)]", layout->results[RIGHT].count);
    int rows = layout->results[LEFT].count;
    bool has_zeros = g->plan.variant.dtype == GP_QASYMM8;
    for (int axis = LEFT; axis <= RIGHT; axis++)
        blocks[axis] = list_of(g, axis == LEFT ? left : right, axis == LEFT ? "i" : "j",
                               size_of(&g->plan, axis) / layout->fragments[axis].lines, "");
    gp_for(g->out, "i", GP_UNROLLED, "%d", sides[LEFT].item / size_of(&g->plan, LEFT));
    gp_for(g->out, "j", GP_UNROLLED, "%d", sides[RIGHT].item / size_of(&g->plan, RIGHT));
    gen_mma_call(g, list_of(g, text(g, "&%s", acc), "i", rows, column), blocks[LEFT],
                 blocks[RIGHT]);
    gp_close(g->out);
    if (has_zeros)
        gp_line(g->out, "mma(%s, %s, ones);", list_of(g, "row_sums", "i", rows, ""), blocks[LEFT]);
    gp_close(g->out);
    if (has_zeros) {
        gp_for(g->out, "j", GP_UNROLLED, "%d", sides[RIGHT].item / size_of(&g->plan, RIGHT));
        gp_line(g->out, "mma(%s, ones, ones, %s);", list_of(g, "&column_sums", "0", rows, column),
                blocks[RIGHT]);
        gp_close(g->out);
    }
}

void gen_matrix_multiply(struct gemm *g, const char *buffer)
{
    if (gen_has_planes(&g->plan))
        gen_planes_multiply(g, buffer);
    else
        gen_matrix_products(g, "acc", text(g, "%c_part[$(%s)]", g->plan.sides[LEFT].letter, buffer),
                            text(g, "%c_part[$(%s)]", g->plan.sides[RIGHT].letter, buffer));
}

void gen_matrix_end(struct gemm *g)
{
    char left = g->plan.sides[LEFT].letter, right = g->plan.sides[RIGHT].letter;
    if (gen_has_planes(&g->plan))
        gen_planes_end(g);
    if (g->plan.variant.dtype != GP_QASYMM8)
        return;
    gp_line(
        g->out,
        "const uint both = (uint)($(slice == 0 ? k_end - step_begin * %d : 0)) * zero_a * zero_b;",
        g->plan.config.tile_k);
    gen_for_acc(g, 1);
    gp_line(g->out,
            "acc[$(i)][$(j)] += both - (uint)zero_%c * row_sums[$(i)][0] - (uint)zero_%c * "
            "column_sums[0][$(j)];",
            right, left);
    gen_close(g, 2);
}
