/*
 * The schedule for quantised weights on NVIDIA's tensor cores. The weights are the left side, whose
 * fragments both mma.sync and wgmma take from registers. They pass through a ring in local memory
 * as they lie in their buffer, and are unpacked only on their way into the product.
 *
 * Any row of weights can stand for any row of a fragment, so each work-item is given adjacent ones,
 * and stores its results as vectors. The ring holds them in the order of the fragments.
 *
 * A warp waits while the memory accepts its copies. With `producers`, further warps make them all.
 */
#include "gen/product/unpack.h"
#include "gen/schedule/schedule.h"

enum { MOST_EPOCH = 8, LEAST_DEPTH = 64, LINE_BYTES = 128, MOST_UNPACKS = 256, MOST_COPIES = 256 };

static bool is_async(const struct plan *plan)
{
    return plan->product->wait;
}

static int copiers(const struct plan *plan)
{
    return plan->config.producers ? plan->config.producers * 32 : plan->threads;
}

/* The bytes of one line of weights in a step. */
static int step_bytes(const struct plan *plan)
{
    return (int)gp_problem_stored(plan->problem, GP_B, plan->config.tile_k);
}

static int step_factors(const struct plan *plan)
{
    return gen_factor_depth(plan) ? plan->config.tile_k / gen_factor_depth(plan) : 0;
}

/* The steps whose factors are loaded together: as many as a few registers hold. */
static int epoch_steps(const struct plan *plan)
{
    int steps = MOST_EPOCH;
    while (steps > 1 && steps * plan->sides[LEFT].tile * step_factors(plan) > 4 * copiers(plan))
        steps /= 2;
    return steps;
}

static int line_factors(const struct plan *plan)
{
    return epoch_steps(plan) * step_factors(plan);
}

/* Eight rows are read at once, so an odd distance puts them into different banks. */
static int factor_pitch(const struct plan *plan)
{
    return gen_factor_depth(plan) ? line_factors(plan) | 1 : 0;
}

static int factors_at(const struct plan *plan)
{
    return plan->sides[LEFT].at + plan->config.stages * plan->sides[LEFT].stage_size;
}

static int factor_rounds(const struct plan *plan)
{
    return (int)gp_ceil_div((int64_t)plan->sides[LEFT].tile * line_factors(plan), copiers(plan));
}

static void plan_sides(struct plan *plan)
{
    const struct gp_config *config = &plan->config;
    struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    int rows = left->item / (plan->product->team / 4), run = gen_width(rows, 8);
    left->axis = (struct axis){rows, run, 1, 8 * run, 8 * run};
    right->axis = (struct axis){right->item / 4, 2, 1, 8, 8};
    if (!right->view.along_k || right->view.align * right->format.bytes < VECTOR_BYTES)
        gen_plan_pack(right, true);
    right->layout = TILE_SWIZZLED;
    right->pitch = SWIZZLE_BYTES / right->format.bytes;
    right->width = VECTOR_BYTES / right->format.bytes;
    right->stage_size = right->tile * config->tile_k;
    /* The left side's sizes are in bytes. */
    left->width = gen_width(step_bytes(plan), plan->variant.align[GP_B]);
    left->pitch = (int)(gp_ceil_div(step_bytes(plan), VECTOR_BYTES) | 1) * VECTOR_BYTES;
    /* cp.async is fastest into whole lines of banks, so those are swizzled and not padded. */
    if (left->width == VECTOR_BYTES && step_bytes(plan) % SWIZZLE_BYTES == 0 &&
        !gp_formats[gen_coding(plan)->format].own_group) {
        left->layout = TILE_SWIZZLED;
        left->pitch = step_bytes(plan);
    }
    left->stage_size = left->tile * left->pitch;
    left->at = config->stages * right->stage_size * right->format.bytes;
}

static enum gp_status plan_weights(struct plan *plan, struct gp_error *err)
{
    struct gp_config *config = &plan->config;
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    if (!plan->has_ptx || left->view.kind != &gen_quantised || right->format.bits != 16 ||
        !left->view.along_k)
        return unfit(err, "family weights needs NVIDIA's PTX, dtype f16 or bf16, and a format_b "
                          "whose lines run along k");
    int least = (int)gp_max(config->tile_k, gp_formats[gen_coding(plan)->format].block);
    for (config->tile_k = LEAST_DEPTH * config->slices; config->tile_k < least;)
        config->tile_k *= 2;
    config->stages = (int)gp_max(config->stages, 2 + is_async(plan));
    config->copy = GP_COPY_ASYNC;
    plan->depth = plan->instruction->k;
    plan->is_raw = true;
    plan->threads = left->teams * right->teams * config->slices * plan->product->team;
    plan->group_size = plan->threads + config->producers * 32;
    plan_sides(plan);
    gen_weights_plan(plan);
    int64_t copies = (int64_t)left->tile * step_bytes(plan) / left->width / copiers(plan);
    if (left->axis.count * gen_slice_depth(plan) / UNPACK_DEPTH > MOST_UNPACKS ||
        copies + factor_rounds(plan) > MOST_COPIES)
        return unfit(err, "tile_k %d makes a step too long to unroll", config->tile_k);
    plan->local_bytes =
        factors_at(plan) + 2 * left->tile * factor_pitch(plan) * 4 * gen_factor_words(plan);
    gen_plan_slices(plan);
    plan->local_bytes += plan->product->local_align;
    return GP_OK;
}

/* Where the ring has a row of the tile. */
static const char *line_of(struct gemm *g, const char *row)
{
    const struct axis *axis = &g->plan.sides[LEFT].axis;
    return text(g, "((%s) / %d * %d + (%s) %% %d * 8 + (%s) / %d %% 8)", row, axis->span,
                axis->span, row, axis->run, row, axis->run);
}

/* The same for the column `line`. Neighbours that are read by vectors lie in different banks. */
static const char *column_of(struct gemm *g)
{
    return gen_is_interleaved(&g->plan) ? "(line / 8 * 8 + line % 2 * 4 + line % 8 / 2)" : "line";
}

/* The work-items stand `across` along a line, each with a vector of `bytes`, and `down` across. */
struct spread {
    int bytes, vectors, across, down, rounds_down;
};

static struct spread spread_of(const struct plan *plan, int axis)
{
    const struct side *side = &plan->sides[axis];
    int unit = axis == LEFT ? 1 : side->format.bytes;
    struct spread spread = {side->width * unit, .across = 1};
    spread.vectors = (axis == LEFT ? step_bytes(plan) : plan->config.tile_k) / side->width;
    /* Whole lines of the cache, and no work-item idle. */
    for (int across = 2; across <= gp_min(spread.vectors, copiers(plan)); across++)
        if (spread.vectors % across == 0 && (spread.across * spread.bytes < LINE_BYTES ||
                                             copiers(plan) / spread.across > side->tile))
            spread.across = across;
    spread.down = copiers(plan) / spread.across;
    spread.rounds_down = (int)gp_ceil_div(side->tile, spread.down);
    return spread;
}

/* Opens a loop over this work-item's lines, with the variables `line` and `own`, its place there.
 */
static void for_lines(struct gemm *g, int axis)
{
    struct spread spread = spread_of(&g->plan, axis);
    gp_for(g->out, "i", GP_UNROLLED, "%d", spread.rounds_down);
    gp_let(g->out, "line", "copier / %d + i * %d", spread.across, spread.down);
    gp_let(g->out, "own", "copier %% %d * %d", spread.across, g->plan.sides[axis].width);
}

/* The elements of a line that hold the first `depth` values of k, a multiple of the block. */
static const char *elements_of(struct gemm *g, int axis, const char *depth)
{
    const struct gp_format_traits *format = &gp_formats[gen_coding(&g->plan)->format];
    return axis == RIGHT ? depth
                         : text(g, "(%s) / %d * %d", depth, format->block, format->elements);
}

static void aim(struct gemm *g, int axis)
{
    const struct side *side = &g->plan.sides[axis];
    gen_view_open(g, side, &side->view, false);
    gp_line(g->out, "__global const %s *%c_from[%d];", axis == LEFT ? "uchar" : "ushort",
            side->letter, spread_of(&g->plan, axis).rounds_down);
    for_lines(g, axis);
    gp_line(g->out, "%c_from[$(i)] = %s + $(min(%s + line, %s - 1) * %s + own + %s);", side->letter,
            gen_view_memory(g, side, &side->view).pointer, gen_origin(g, axis), side->extent,
            gen_view_ld(g, side, &side->view),
            elements_of(g, axis, text(g, "step_begin * %d", g->plan.config.tile_k)));
    gp_close(g->out);
}

/* cp.async moves no less than 4 bytes. */
void gen_copy_or_zero(struct gemm *g, int bytes, const char *to, const char *from, const char *mask)
{
    const char *name = text(g, "copy%d", bytes), *type = bytes == 1 ? "uchar" : "ushort";
    if (gp_helper(g->out, "void", name,
                  "__local void *to, __global const void *from, int is_there")) {
        if (bytes < 4)
            gp_line(g->out, "*(__local %s *)to = is_there ? *(__global const %s *)from : 0;", type,
                    type);
        else
            gp_line(g->out,
                    "asm volatile(\"cp.async.%s.shared.global.L2::128B [%%0], [%%1], %d, %%2;\"\n"
                    "    :: \"r\"((uint)(size_t)to), \"l\"(from), \"r\"(is_there ? %d : 0) : "
                    "\"memory\");",
                    bytes == 16 ? "cg" : "ca", bytes, bytes);
        gp_close(g->out);
    }
    gp_line(g->out, "%s(%s, %s, $(%s));", name, to, from, mask);
}

/* Lines past the edge are left as they are: they reach no result that is stored. */
static void fetch_side(struct gemm *g, int axis, const char *stage, const char *rest)
{
    const struct side *side = &g->plan.sides[axis];
    struct spread spread = spread_of(&g->plan, axis);
    int leap = spread.across * side->width;
    const char *place = text(g, "own + j * %d", leap), *offset = text(g, "j * %d", leap);
    for_lines(g, axis);
    gp_if(g->out, "copier < %d && line < %d && %s + line < %s", spread.across * spread.down,
          side->tile, gen_origin(g, axis), side->extent);
    if (g->options.debug & GP_DEBUG_LOADS) {
        gp_if(g->out, "own == 0");
        gen_debug_load(g, side, text(g, "%s + line", gen_origin(g, axis)), "k_end - rest",
                       g->plan.config.tile_k);
        gp_close(g->out);
    }
    gp_for(g->out, "j", GP_UNROLLED, "%d", spread.vectors / spread.across);
    if (axis == LEFT)
        gp_line(g->out, "__local uchar *to = b_tile + $((%s) * %d + %s * %d + %s);", stage,
                side->stage_size, line_of(g, "line"), side->pitch,
                gen_swizzled(g, line_of(g, "line"), "own"));
    else
        offset = gen_tile_at(g, side, "to", stage, column_of(g), "own", column_of(g), place);
    gen_copy_or_zero(g, spread.bytes, text(g, "to + $(%s)", offset),
                     text(g, "%c_from[$(i)] + $(j * %d)", side->letter, leap),
                     rest ? text(g, "%s < %s", place, elements_of(g, axis, rest)) : "1");
    gen_close(g, 2);
    gp_line(g->out, "%c_from[$(i)] += $(%s);", side->letter,
            elements_of(g, axis, text(g, "%d", g->plan.config.tile_k)));
    gp_close(g->out);
}

/* Each fetch is of the step after the last. */
static void fetch(struct gemm *g, const char *step, const char *stage)
{
    gp_let(g->out, "rest", "k_end - (%s) * %d", step, g->plan.config.tile_k);
    gp_if(g->out, "is_copier");
    gp_if(g->out, "rest >= %d", g->plan.config.tile_k);
    fetch_side(g, LEFT, stage, NULL);
    fetch_side(g, RIGHT, stage, NULL);
    gp_else(g->out);
    gp_if(g->out, "rest > 0");
    fetch_side(g, LEFT, stage, "rest");
    fetch_side(g, RIGHT, stage, "rest");
    gen_close(g, 2);
    gp_line(g->out, "asm volatile(\"cp.async.commit_group;\");");
    gp_close(g->out);
}

/*
 * Scales pass through registers, since they may lie at any address. They are loaded an epoch before
 * they are stored as factors, so that nothing waits for them.
 */
static void move_scales(struct gemm *g, const char *epoch, bool stores)
{
    const struct plan *plan = &g->plan;
    int count = line_factors(plan), tile = plan->sides[LEFT].tile;
    gp_for(g->out, "i", GP_UNROLLED, "%d", factor_rounds(plan));
    gp_let(g->out, "entry", "copier + i * %d", copiers(plan));
    gp_if(g->out, "entry < %d", tile * count);
    const char *row = text(g, "entry / %d", count);
    const char *k = text(g, "min(step_begin * %d + ((%s) * %d + entry %% %d) * %d, k_end - 1)",
                         plan->config.tile_k, epoch, count, count, gen_factor_depth(plan));
    struct raw_scale raw =
        gen_scale_load(g, text(g, "min(%s + %s, n - 1)", gen_origin(g, LEFT), row), k);
    for (int part = 0; part < 2 && raw.types[part]; part++) {
        const char *held = text(g, "next_%s[$(i)]", part ? "zero" : "scale");
        if (!stores)
            gp_line(g->out, "%s = %s;", held, raw.values[part]);
        raw.values[part] = held;
    }
    if (stores)
        gp_line(g->out, "table[$(((%s) %% 2 * %d + %s) * %d + entry %% %d)] =\n    %s;", epoch,
                tile, line_of(g, row), factor_pitch(plan), count,
                gen_factors(g, gen_scale_decode(g, &raw, k)));
    gen_close(g, 2);
}

static void begin_scales(struct gemm *g)
{
    const char *type = gen_factor_type(g);
    struct raw_scale raw = gen_scale_load(g, "0", "0");
    gp_line(g->out, "__local %s *table = (__local %s *)(bytes + %d);", type, type,
            factors_at(&g->plan));
    for (int part = 0; part < 2 && raw.types[part]; part++)
        gp_line(g->out, "%s next_%s[%d];", raw.types[part], part ? "zero" : "scale",
                factor_rounds(&g->plan));
    gp_if(g->out, "k_end > 0 && is_copier");
    move_scales(g, "0", false);
    gp_close(g->out);
}

static void next_factors(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    int steps = epoch_steps(plan);
    gp_define(g->out, "taken", "($(step - step_begin)) & INT_MAX", 0, gen_most_index(g), false);
    gp_if(g->out, "taken %% %d == 0 && is_copier", steps);
    move_scales(g, text(g, "taken / %d", steps), true);
    move_scales(g, text(g, "taken / %d + 1", steps), false);
    gp_close(g->out);
    gp_line(g->out,
            "__local const %s *factors =\n"
            "    table + $((taken / %d %% 2 * %d + row_team + lane / 4) * %d + taken %% %d * %d + "
            "slice * %d / %d);",
            gen_factor_type(g), steps, plan->sides[LEFT].tile, factor_pitch(plan), steps,
            step_factors(plan), gen_slice_depth(plan), gen_factor_depth(plan));
}

static void emit_k_loop(struct gemm *g, int ahead)
{
    const struct plan *plan = &g->plan;
    int stages = plan->config.stages;
    gen_phase(g, "Unpack and multiply one step of k while later ones are on their way.");
    gp_define(g->out, "stage", "0", 0, stages - 1, true);
    gp_define(g->out, "filling", text(g, "%d", ahead), 0, stages - 1, true);
    gp_for_range(g->out, "step", "step_begin", text(g, "ceil(k_end, %d)", plan->config.tile_k),
                 "1");
    if (gen_factor_depth(plan))
        next_factors(g);
    gen_copy_await(g, ahead - 1);
    if (plan->product->publish)
        plan->product->publish(g);
    gen_barrier(g);
    fetch(g, text(g, "step + %d", ahead), "filling");
    gp_if(g->out, "warp < %d", plan->threads / 32);
    gen_weights_multiply(g, 8 * factor_pitch(plan));
    gp_close(g->out);
    gp_line(g->out, "stage = stage == %d ? 0 : stage + 1;", stages - 1);
    gp_line(g->out, "filling = filling == %d ? 0 : filling + 1;", stages - 1);
    gp_close(g->out);
}

static void emit(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    /* An asynchronous product still reads the stage before. */
    int ahead = plan->config.stages - 1 - is_async(plan);
    gen_kernel(g, "gemm", "works", plan->group_size);
    gen_local_declare(g);
    gen_local_pointer(g, plan->variant.dtype, "a_tile", 0);
    gen_local_pointer(g, GP_BYTE, "b_tile", plan->sides[LEFT].at);
    gp_define(g->out, "work", "get_group_id(0)", 0, gen_most_index(g), false);
    gen_grid_work(g);
    gen_phase(g, "Fill the ring.");
    int first = plan->group_size - copiers(plan);
    gp_let(g->out, "is_copier", "thread >= %d", first);
    /* NVIDIA's compiler knows no range of `thread`, and signed division takes it five instructions.
     */
    gp_define(g->out, "copier", text(g, "($(max(thread - %d, 0))) & 1023", first), 0,
              copiers(plan) - 1, false);
    aim(g, LEFT);
    aim(g, RIGHT);
    if (gen_factor_depth(plan))
        begin_scales(g);
    gp_for(g->out, "early", GP_ROLLED, "%d", ahead);
    fetch(g, "step_begin + early", "early");
    gp_close(g->out);
    gen_phase(g, "Place this work-item in the tile, and clear its accumulators.");
    gen_weights_begin(g);
    gen_acc_declare(g);
    emit_k_loop(g, ahead);
    if (is_async(plan))
        plan->product->end(g);
    gen_add_slices(g);
    gp_if(g->out, "warp < %d", plan->threads / 32);
    gen_finish_tile(g);
    gp_close(g->out);
    gp_close(g->out);
}

const struct schedule gen_weights = {plan_weights, emit, .local_align = LINE_BYTES,
                                     .unpacks = true};
