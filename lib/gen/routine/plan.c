/* Making a plan: each part takes its share in turn. */
#include "gen/routine/routine.h"

#include "base/text.h"

const struct schedule *const gen_schedules[] = {
    [GP_TILES] = &gen_tiles,         [GP_PANELS] = &gen_panels,   [GP_VECTOR] = &gen_vector,
    [GP_DEPTHWISE] = &gen_depthwise, [GP_NATIVE] = &gen_arm,      [GP_RESHAPED_ONLY_RHS] = &gen_arm,
    [GP_RESHAPED] = &gen_arm,        [GP_WEIGHTS] = &gen_weights, [GP_SKINNY] = &gen_skinny};

static enum gp_status check_features(const struct plan *plan, struct gp_error *err)
{
    static const unsigned copy_features[] = {[GP_COPY_ASYNC] = GP_FEATURE_PTX,
                                             [GP_COPY_TMA] = GP_FEATURE_PTX | GP_FEATURE_TMA,
                                             [GP_COPY_BLOCKS] = GP_FEATURE_BLOCK_LOADS};
    static const struct {
        unsigned feature;
        const char *need;
    } needs[] = {{GP_FEATURE_PTX, "this product or copy needs NVIDIA's PTX"},
                 {GP_FEATURE_WGMMA, "product wgmma needs the target sm_90a"},
                 {GP_FEATURE_TMA, "copy tma needs tensor maps"},
                 {GP_FEATURE_MFMA, "product mfma needs the matrix cores of AMD's CDNA"},
                 {GP_FEATURE_WMMA, "product wmma needs the matrix instructions of AMD's RDNA"},
                 {GP_FEATURE_DPAS, "product dpas needs Intel's matrix extension"},
                 {GP_FEATURE_BLOCK_LOADS, "copy blocks needs Intel's 2-D block loads"}};
    const struct gp_config *config = &plan->config;
    enum gp_dtype dtype = plan->call->dtype;
    const char *type = gp_dtype_names[dtype], *product = gp_params[1].words[config->product];
    unsigned lacks = ~plan->device->features;
    if ((dtype == GP_F64 || dtype == GP_C64) && lacks & GP_FEATURE_F64)
        return unfit(err, "dtype %s needs doubles, which the device lacks", type);
    if (plan->product->team > 1 && !gen_instruction(config->product, dtype, ~0u))
        return unfit(err, "product %s does not multiply %s", product, type);
    for (size_t i = 0; i < GP_COUNT(needs); i++)
        if ((plan->product->features | copy_features[config->copy]) & lacks & needs[i].feature)
            return unfit(err, "%s, which the device lacks", needs[i].need);
    if (plan->product->team > 1 && !plan->instruction)
        return unfit(err, "the device has no %s instruction for %s", product, type);
    return GP_OK;
}

static void plan_side(struct plan *plan, int index, enum gp_operand operand)
{

    const struct gp_config *config = &plan->config;
    const struct variant *variant = &plan->variant;
    struct side *side = &plan->sides[index];
    int pack = index == LEFT ? config->pack_a : config->pack_b;
    side->operand = operand;
    side->letter = "ab"[operand];
    side->extent = operand == GP_A ? "m" : "n";
    side->format = gen_format(variant->dtype);
    side->source =
        (struct view){&gen_strided, variant->along[operand] == 'k', variant->align[operand]};
    side->view = side->source;
    side->is_conjugate = gp_dtype_is_complex(variant->dtype) &&
                         (operand == GP_A ? variant->trans_a : variant->trans_b) == GP_CONJ_TRANS;
    side->tile = index == LEFT ? config->tile_m : config->tile_n;
    side->item = index == LEFT ? config->item_m : config->item_n;
    if (side->item == 0)
        side->item = gen_width(side->tile, plan->product->usual_item);
    side->teams = side->tile / side->item;
    if (pack != GP_PACK_NONE)
        gen_plan_pack(side, pack == GP_PACK_ALONG_K);
    if (variant->along[GP_C] == *side->extent)
        plan->inner = index;
}

/* Arm's fields, with the library's adjustment of m0, in the terms of the other families. */
static void translate_arm(struct gp_config *config, const struct gp_problem *problem)
{
    int64_t rows = problem->order == GP_ROW_MAJOR ? problem->m : problem->n;
    if (config->family != GP_RESHAPED)
        config->m0 = (int)gp_max(1, gp_min(config->m0, rows));
    config->tile_m = config->item_m = config->m0;
    config->tile_n = config->item_n = config->n0;
    config->tile_k = config->k0;
}

static void estimate_registers(struct plan *plan)
{
    const struct gp_config *config = &plan->config;
    const struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    bool has_ring = plan->schedule->has_ring;
    plan->registers = left->axis.count * right->axis.count * plan->acc.bytes / 4 + 24;
    if (plan->instruction)
        plan->registers += gen_planes_words(plan);
    if (plan->product->fragment_words)
        plan->registers += plan->product->fragment_words(plan) *
                           (1 + (has_ring && (config->overlap || plan->depth == 1)));
    /* With one step, the tiles are stored before the accumulators are needed. */
    if (has_ring && config->copy == GP_COPY_REGISTERS && !config->whole)
        plan->registers +=
            (left->tile + right->tile) * config->tile_k / plan->threads * left->format.bytes / 4;
}

static void estimate_occupancy(struct plan *plan)
{
    const struct gp_config *config = &plan->config;
    int taken = plan->registers; /* if the schedule knows */
    if (taken == 0) {
        estimate_registers(plan);
        /* Left free, a compiler takes more than it needs. */
        taken = plan->registers * 5 / 4;
    }
    int most = config->registers ? config->registers : plan->target->occupancy->most_registers;
    plan->occupancy = gen_occupancy(plan->target, plan->device, plan->group_size,
                                    (int)gp_min(taken, most), plan->local_bytes);
}

static bool image_fits(const struct plan *plan, const struct side *side)
{
    struct gp_extent extent = side->view.kind->extent(plan, side);
    return extent.length <= 4 * plan->device->image_width &&
           extent.lines * plan->problem->batch <= plan->device->image_height;
}

int64_t gen_most_scratch(const struct plan *plan)
{
    const struct gp_device *device = plan->device;
    /* A general kernel has no way round its copies. */
    if (plan->routine->is_general)
        return gp_min(device->buffer_bytes / 4 * 3, device->global_bytes / 2);
    return gp_min(INT64_C(1) << 31, gp_min(device->buffer_bytes / 2, device->global_bytes / 8));
}

static enum gp_status check_limits(const struct plan *plan, struct gp_error *err)
{
    const struct gp_device *device = plan->device;
    int64_t local = gen_most_local(device), room = gen_most_scratch(plan);
    double packed =
        gen_packed_bytes(plan, &plan->sides[LEFT]) + gen_packed_bytes(plan, &plan->sides[RIGHT]);
    if (plan->group_size > device->group_size)
        return unfit(err, "a group of %d work-items is more than the device's %" PRId64,
                     plan->group_size, device->group_size);
    if (plan->local_bytes > local)
        return unfit(err, "%d bytes of local memory are more than the device's %" PRId64,
                     plan->local_bytes, local);
    if (packed > (double)room)
        return unfit(err, "packing needs %.0f bytes of scratch, past the limit of %" PRId64, packed,
                     room);
    if (plan->sides[RIGHT].is_image && !image_fits(plan, &plan->sides[RIGHT]))
        return unfit(err, "the packed operand is larger than the device's images");
    if (gen_work(plan).works > INT32_MAX)
        return unfit(err, "tiles this small need more than the limit of 2^31 work-groups");
    return GP_OK;
}

static void declare_product(struct gemm *g)
{
    if (g->plan.routine->declare_rounds)
        g->plan.routine->declare_rounds(g);
    if (!g->plan.schedule->is_by_channel)
        gen_grid_declare(g);
}

static void emit_product(struct gemm *g)
{
    g->plan.schedule->emit(g);
}

static void list_stages(struct plan *plan)
{
    static const struct stage product = {declare_product, emit_product};
    bool packs = gen_is_packed(&plan->sides[LEFT]) || gen_is_packed(&plan->sides[RIGHT]);
    bool reduces = plan->config.split > 1 && !plan->config.fuse;
    const struct stage *all[MOST_STAGES] = {plan->routine->before, packs ? &gen_pack_stage : NULL,
                                            &product, reduces ? &gen_reduce_stage : NULL,
                                            plan->routine->after};
    for (int i = 0, count = 0; i < MOST_STAGES; i++)
        if (all[i])
            plan->stages[count++] = all[i];
}

/* The keys that only some plans can honour. */
static void settle_config(struct plan *plan)
{
    struct gp_config *config = &plan->config;
    int lanes = gen_subgroup(plan);
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        struct side *side = &plan->sides[axis];
        /* The copy engine is slow on lines past the edge. */
        bool is_wanted =
            config->tail >> axis & 1 || (config->copy == GP_COPY_TMA && side->view.along_k);
        side->has_tail = is_wanted && side->view.kind == &gen_strided;
    }
    /* The last warp to arrive adds the parts, so no barrier of the whole group may follow. */
    config->fuse &= plan->has_ptx && plan->threads % lanes == 0 &&
                    (!config->staged || plan->block.team == lanes);
    /* The cap holds only without a required size, which small groups can spare. */
    if (!plan->target->register_option || plan->group_size > 256)
        config->registers = 0;
}

enum gp_status gen_plan(const struct gp_config *config, const struct gp_problem *problem,
                        const struct gp_device *device, struct plan *plan, struct gp_error *err)
{
    enum gp_dtype dtype = problem->dtype;
    const struct schedule *schedule = gen_schedules[config->family];
    enum gp_product product =
        schedule->product ? schedule->product : (enum gp_product)config->product;
    *plan = (struct plan){
        .call = problem,
        .problem = problem,
        .device = device,
        .target = gen_target(device),
        .config = *config,
        .variant = gen_job_variant(problem, config),
        .schedule = schedule,
        .product = gen_products[product],
        .result = &gen_plain_result,
        .acc = gen_format(dtype == GP_QASYMM8         ? GP_I32
                          : gp_dtype_bytes(dtype) < 4 ? GP_F32
                                                      : dtype),
        .out = gen_format(problem->out_dtype),
        .has_ptx = device->features & GP_FEATURE_PTX,
        .widest = config->vector ? config->vector : VECTOR_BYTES / gp_dtype_bytes(dtype),
    };
    const struct routine *routine = plan->routine = gen_routines[plan->variant.routine];
    plan->config.product = product;
    plan->instruction = gen_instruction(product, dtype, plan->target->sets);
    GP_TRY(check_features(plan, err));
    if (routine->is_lowered) {
        gp_problem_lower(problem, routine->is_general, 0, &plan->lowering);
        plan->problem = &plan->lowering.gemm;
        plan->config.inlined = true;
    }
    plan->config.whole &= routine == &gen_implicit;
    if (routine->adjust)
        routine->adjust(plan);
    if (plan->schedule->has_item_tiles)
        translate_arm(&plan->config, plan->problem);
    bool is_swapped = (plan->problem->order == GP_COL_MAJOR) != plan->config.swap;
    plan_side(plan, LEFT, is_swapped ? GP_B : GP_A);
    plan_side(plan, RIGHT, is_swapped ? GP_A : GP_B);
    if (routine->plan_views)
        routine->plan_views(plan);
    GP_TRY(plan->schedule->plan(plan, err));
    if (routine->settle)
        GP_TRY(routine->settle(plan, err));
    settle_config(plan);
    list_stages(plan);
    estimate_occupancy(plan);
    return check_limits(plan, err);
}

enum gp_status gen_tiled_fit(const struct gp_config *config, const struct gp_problem *problem,
                             const struct gp_device *device, struct gp_error *err)
{
    struct plan plan;
    return gen_plan(config, problem, device, &plan, err);
}
