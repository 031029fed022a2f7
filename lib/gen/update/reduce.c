/* Adding up the parts of k: slices in local memory, split-K in scratch, always in the same order.
 */
#include "gen/update/update.h"

enum { REDUCE_GROUP_SIZE = 64, LARGE_TILE = 4096 };

/* The slices that PTX can add by shuffles. */
static int shuffled_slices(const struct plan *plan)
{
    bool can = plan->has_ptx && plan->slices_are_lanes && plan->threads % gen_subgroup(plan) == 0 &&
               plan->acc.bytes == 4;
    return can ? (int)gp_min(plan->config.slices, gen_subgroup(plan)) : 1;
}

static int tile_size(const struct plan *plan)
{
    return plan->sides[LEFT].tile * plan->sides[RIGHT].tile;
}

void gen_plan_slices(struct plan *plan)
{
    int64_t handed = plan->config.slices / shuffled_slices(plan) / 2;
    plan->local_bytes =
        (int)gp_max(plan->local_bytes, gp_min(handed * tile_size(plan) * plan->acc.bytes, 1 << 30));
}

static void shuffle_slices(struct gemm *g, int lanes)
{
    const char *type = gen_acc_type(g, 1);
    if (gp_helper(g->out, type, "from_lane", "%s value, int distance", type)) {
        gp_line(g->out, "uint bits = as_uint(value);");
        gp_line(g->out, "asm volatile(\"shfl.sync.bfly.b32 %%0, %%0, %%1, 31, -1;\" : \"+r\"(bits) "
                        ": \"r\"(distance));");
        gp_line(g->out, "return as_%s(bits);", type);
        gp_close(g->out);
    }
    gp_for(g->out, "round", GP_UNROLLED, "%d", __builtin_ctz((unsigned)lanes));
    gen_for_acc(g, 1);
    gp_line(g->out, "acc[$(i)][$(j)] += from_lane(acc[$(i)][$(j)], 1 << $(round));");
    gen_close(g, 3);
}

/* In each round the upper half of the slices hands its accumulators to the lower half. */
static void reduce_slices(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    int lanes = shuffled_slices(plan), count = plan->config.slices / lanes;
    int members = plan->threads / plan->config.slices, columns = plan->sides[RIGHT].axis.count;
    gen_phase(g, "Add up the slices of k.");
    if (lanes > 1)
        shuffle_slices(g, lanes);
    if (count == 1)
        return;
    gen_local_pointer(g, g->plan.acc.dtype, "handed", 0);
    gp_let(g->out, "rank", "slice %% %d == 0 ? slice / %d : %d", lanes, lanes, count);
    gp_open(g->out, "for (int low = %d; low > 0; low /= 2)", count / 2);
    gp_declare(g->out, "low", 1, count / 2)->is_mutable = true;
    bool rank_first = plan->slices_are_lanes;
    for (int gives = 1; gives >= 0; gives--) {
        const char *rank = gives ? "(rank - low)" : "rank";
        const char *place = rank_first ? text(g, "member * %d + %s", count / 2, rank)
                                       : text(g, "%s * %d + member", rank, members);
        const char *cell =
            text(g, "handed[$((i * %d + j) * %d + %s)]", columns, members * count / 2, place);
        gen_barrier(g);
        gp_if(g->out, "%s", gives ? "rank >= low && rank < 2 * low" : "rank < low");
        gen_for_acc(g, 1);
        gp_line(g->out, gives ? "%s = acc[$(i)][$(j)];" : "acc[$(i)][$(j)] += %s;", cell);
        gen_close(g, 3);
    }
    gp_close(g->out);
}

static struct memory open_partials(struct gemm *g)
{
    const char *type = gen_acc_type(g, 1);
    gp_line(g->out, "__global %s *partials = (__global %s *)(scratch + partials_at);", type, type);
    return (struct memory){"__global", "partials", g->plan.acc.dtype, .align = 16};
}

/*
 * Stores the accumulators as part `part` of the tile, or adds that part, unless masked, to them. If
 * the same work-items read it again, it lies in their order, so that each access is a whole run of
 * lines.
 */
static void move_partials(struct gemm *g, const struct memory *partials, const char *part,
                          bool stores, const char *mask)
{
    const struct side *left = &g->plan.sides[LEFT], *right = &g->plan.sides[RIGHT];
    bool is_own = g->plan.config.fuse;
    int width =
        gen_width(is_own ? right->axis.count : right->axis.run, VECTOR_BYTES / g->plan.acc.bytes);
    gen_for_acc(g, width);
    const char *j = text(g, "j * %d", width);
    const char *place = is_own ? text(g, "(i * %d + %s) * %d + member * %d", right->axis.count, j,
                                      g->plan.threads / g->plan.config.slices, width)
                               : text(g, "(row_base + %s) * %d + column_base + %s",
                                      gen_axis_offset(g, &left->axis, "i"), right->tile,
                                      gen_axis_offset(g, &right->axis, j));
    const char *index = text(g, "(cut * splits + %s) * %d + %s", part, tile_size(&g->plan), place);
    const char *acc = gen_gather(g, "acc[$(i)]", j, "", width);
    if (stores) {
        gen_store(g, partials, index, width, acc);
    } else {
        const char *more = gen_load(g, partials, index, width);
        if (mask)
            more = text(g, "($(%s) ? %s : (%s)(0))", mask, more, gen_acc_type(g, width));
        gen_scatter(g, "acc[$(i)]", j, "", width, text(g, "%s + %s", acc, more));
    }
    gen_close(g, 2);
}

/* Counts this warp's arrival. The counter wraps to zero with the last, ready for the next call. */
static void count_arrival(struct gemm *g)
{
    if (gp_helper(g->out, "int", "is_last", "__global uint *counter, uint last")) {
        gp_line(g->out, "uint before = 0;");
        gp_line(g->out, "asm volatile(\"bar.warp.sync -1;\" ::: \"memory\");");
        gp_line(g->out, "if (get_local_id(0) %% 32 == 0)\n"
                        "    asm volatile(\"atom.acq_rel.gpu.global.inc.u32 %%0, [%%1], %%2;\"\n"
                        "        : \"=r\"(before) : \"l\"(counter), \"r\"(last) : \"memory\");");
        gp_line(g->out,
                "asm volatile(\"bar.warp.sync -1; shfl.sync.idx.b32 %%0, %%0, 0, 31, -1;\"\n"
                "    : \"+r\"(before) :: \"memory\");");
        gp_line(g->out, "return before == last;");
        gp_close(g->out);
    }
    gp_line(g->out,
            "is_done = is_last((__global uint *)scratch + $(cut * %d + thread %% %d / 32), splits "
            "- 1);",
            g->plan.threads / gen_subgroup(&g->plan), g->plan.threads);
}

static void reduce_fused(struct gemm *g, const struct memory *partials, const char *holds)
{
    int count = g->plan.sides[LEFT].axis.count * g->plan.sides[RIGHT].axis.count;
    count_arrival(g);
    gp_if(g->out, "is_done && %s", holds);
    gp_line(g->out, "/* The first two parts add up alike in either order, so one can stay. */");
    gen_for_acc(g, 1);
    gp_line(g->out, "acc[$(i)][$(j)] = $(part < 2) ? acc[$(i)][$(j)] : (%s)(0);",
            gen_acc_type(g, 1));
    gen_close(g, 2);
    /* Parts are loaded together. The rest of an unrolled loop would wait for each in turn. */
    int together = (int)gp_max(1, gp_min(16, 64 / count));
    gp_for_kept(g->out, "first_part", "part < 2", "splits", text(g, "%d", together));
    gp_for(g->out, "later", GP_UNROLLED, "%d", together);
    gp_let(g->out, "other", "first_part + later");
    move_partials(g, partials, "(part == 1 && other == 1 ? 0 : other)", false,
                  together > 1 ? "other < splits" : NULL);
    gen_close(g, 3);
}

void gen_add_slices(struct gemm *g)
{
    if (g->plan.config.slices > 1)
        reduce_slices(g);
}

void gen_finish(struct gemm *g)
{
    gen_add_slices(g);
    gen_finish_tile(g);
}

void gen_finish_tile(struct gemm *g)
{
    const struct gp_config *config = &g->plan.config;
    const char *holds = config->slices > 1 ? "slice == 0" : "1";
    if (config->split > 1) {
        gen_phase(g, config->fuse
                         ? "Split-K: store this part; the last warp to arrive adds them all."
                         : "Split-K: store this part, for the next kernel to add.");
        gp_define(g->out, "is_done", "$(is_cut == 0)", 0, 1, true);
        gp_if(g->out, "is_cut");
        struct memory partials = open_partials(g);
        gp_if(g->out, "%s", holds);
        move_partials(g, &partials, "part", true, NULL);
        gp_close(g->out);
        if (config->fuse)
            reduce_fused(g, &partials, holds);
        gp_close(g->out);
    }
    gen_update(g, holds, config->split > 1 ? "is_done" : "1");
}

/* A work-item for each element of each cut tile, or for each vector of a large one. */
static void emit_kernel(struct gemm *g)
{
    struct plan *plan = &g->plan;
    int most = tile_size(plan) >= LARGE_TILE ? VECTOR_BYTES / plan->acc.bytes : 1;
    int width = plan->target->is_cpu ? 1 : gen_width(plan->sides[RIGHT].tile, most);
    int size = tile_size(plan) / width, across = plan->sides[RIGHT].tile / width;
    int threads = (int)gp_min(REDUCE_GROUP_SIZE * width, plan->device->group_size);
    plan->sides[LEFT].axis = (struct axis){1, 1, 1, 1, 1};
    plan->sides[RIGHT].axis = (struct axis){width, width, 1, width, width};
    plan->config.staged = false;
    plan->config.inlined = true;
    gen_kernel(g, "reduce", text(g, "ceil(cut_tiles * %d, %d)", size, threads), threads);
    gen_return_if_idle(g);
    gp_define(g->out, "element", "get_global_id(0)", 0, gen_most_index(g), false);
    gp_let(g->out, "cut", "element / %d", size);
    gp_if(g->out, "cut < cut_tiles");
    gp_let(g->out, "tile", "whole_tiles + cut");
    gen_grid_place(g);
    gp_let(g->out, "row_base", "element %% %d / %d", size, across);
    gp_let(g->out, "column_base", "element %% %d * %d", across, width);
    gen_acc_declare(g);
    struct memory partials = open_partials(g);
    gp_line(g->out, "#pragma unroll 16");
    gp_open(g->out, "for (int part = 0; part < splits; part++)");
    gp_declare(g->out, "part", 0, 4095)->is_mutable = true;
    move_partials(g, &partials, "part", false, NULL);
    gp_close(g->out);
    gen_update(g, "1", "1");
    gen_close(g, 2);
}

const struct stage gen_reduce_stage = {NULL, emit_kernel};
