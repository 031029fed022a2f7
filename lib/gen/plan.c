#include "gen/plan.h"

#include "base/text.h"

#define unfit(err, ...) gp_fail_as(err, GP_UNFIT, __VA_ARGS__)

static enum gp_status check_features(const struct gp_config *config, enum gp_dtype dtype,
                                     const struct gp_device *device, struct gp_error *err)
{
    unsigned has = device->features;
    bool is_short = dtype == GP_F16 || dtype == GP_BF16 || dtype == GP_TF32;
    if ((dtype == GP_F64 || dtype == GP_C64) && !(has & GP_FEATURE_F64))
        return unfit(err, "dtype %s needs doubles, which the device lacks", gp_dtype_names[dtype]);
    if (config->product == GP_MMA && !is_short && dtype != GP_F64 && dtype != GP_QASYMM8)
        return unfit(err, "product mma does not multiply %s", gp_dtype_names[dtype]);
    if (config->product == GP_WGMMA && !is_short)
        return unfit(err, "product wgmma does not multiply %s", gp_dtype_names[dtype]);
    if ((config->product != GP_FMA || config->copy != GP_COPY_REGISTERS) && !(has & GP_FEATURE_PTX))
        return unfit(err, "this product or copy needs NVIDIA's PTX, which the device lacks");
    if (config->product == GP_WGMMA && !(has & GP_FEATURE_WGMMA))
        return unfit(err, "product wgmma needs the target sm_90a, which the device lacks");
    if (config->copy == GP_COPY_TMA && !(has & GP_FEATURE_TMA))
        return unfit(err, "copy tma needs tensor maps, which the device lacks");
    return GP_OK;
}

void gen_plan_pack(const struct plan *plan, struct side *side, bool along_k)
{
    side->view = (struct view){VIEW_PADDED, along_k, VECTOR_BYTES / plan->bytes};
}

static void plan_side(struct plan *plan, int index, enum gp_operand operand)
{
    static const int usual_items[] = {[GP_FMA] = 4, [GP_MMA] = 32, [GP_WGMMA] = 64};
    const struct gp_config *config = &plan->config;
    const struct variant *variant = &plan->variant;
    struct side *side = &plan->sides[index];
    int pack = index == LEFT ? config->pack_a : config->pack_b;
    side->operand = operand;
    side->letter = "ab"[operand];
    side->extent = operand == GP_A ? "m" : "n";
    side->source =
        (struct view){VIEW_STRIDED, variant->along[operand] == 'k', variant->align[operand]};
    side->view = side->source;
    side->is_conjugate = gp_dtype_is_complex(variant->dtype) &&
                         (operand == GP_A ? variant->trans_a : variant->trans_b) == GP_CONJ_TRANS;
    side->tile = index == LEFT ? config->tile_m : config->tile_n;
    side->item = index == LEFT ? config->item_m : config->item_n;
    if (side->item == 0)
        side->item = gen_width(side->tile, usual_items[config->product]);
    side->teams = side->tile / side->item;
    if (pack != GP_PACK_NONE)
        gen_plan_pack(plan, side, pack == GP_PACK_ALONG_K);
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

static void estimate_residence(struct plan *plan)
{
    const struct gp_device *device = plan->device;
    const struct axis *rows = &plan->sides[LEFT].axis, *columns = &plan->sides[RIGHT].axis;
    int words = plan->sum_bytes / 4, registers = rows->count * columns->count * words + 24;
    int buffers =
        plan->config.family != GP_TILES ? 1 : 1 + (plan->config.overlap || plan->depth == 1);
    if (plan->config.product == GP_FMA)
        registers += (rows->count + columns->count) * words * plan->depth * buffers;
    else if (plan->config.product == GP_MMA)
        registers += (2 * rows->count + columns->count) * words * buffers;
    /* With one step, the tiles are stored before the sums begin. */
    if (plan->config.family == GP_TILES && plan->config.copy == GP_COPY_REGISTERS &&
        !plan->config.whole)
        registers += (plan->config.tile_m + plan->config.tile_n) * plan->config.tile_k /
                     plan->threads * plan->bytes / 4;
    plan->registers = registers;
    /* Left free, a compiler takes more than it needs. Four schedulers have 512 for each lane. */
    int64_t taken =
        gp_min(registers * 5 / 4, plan->config.registers ? plan->config.registers : 255);
    int64_t local = gp_max(device->large_local_bytes + 1024, device->local_bytes);
    int64_t threads = gp_round_up(plan->group_size, WARP);
    int64_t by_registers = 4 * (512 / gp_round_up(taken, 8)) * WARP / threads;
    plan->resident = (int)gp_max(1, gp_min(gp_min(by_registers, local / (plan->local_bytes + 1024)),
                                           gp_min(2048 / threads, 32)));
}

static enum gp_status check_limits(const struct plan *plan, struct gp_error *err)
{
    const struct gp_device *device = plan->device;
    int64_t local = device->features & GP_FEATURE_LARGE_LOCAL
                        ? gp_max(device->large_local_bytes, device->local_bytes)
                        : device->local_bytes;
    int64_t room =
        gp_min(INT64_C(1) << 31, gp_min(device->buffer_bytes / 2, device->global_bytes / 8));
    /* These have no way round their copies. */
    if (gen_is_general(&plan->variant))
        room = gp_min(device->buffer_bytes / 4 * 3, device->global_bytes / 2);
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
    if (plan->sides[RIGHT].is_image && !gen_image_fits(plan))
        return unfit(err, "the packed operand is larger than the device's images");
    if (gen_work(plan).works > INT32_MAX)
        return unfit(err, "tiles this small need more than the limit of 2^31 work-groups");
    return GP_OK;
}

enum gp_status gen_plan(const struct gp_config *config, const struct gp_problem *problem,
                        const struct gp_device *device, struct plan *plan, struct gp_error *err)
{
    GP_TRY(check_features(config, problem->dtype, device, err));
    *plan = (struct plan){
        .call = problem,
        .problem = problem,
        .device = device,
        .config = *config,
        .variant = gen_job_variant(problem, config),
        .has_ptx = device->features & GP_FEATURE_PTX,
        .bytes = gp_dtype_bytes(problem->dtype),
        .out_bytes = gp_dtype_bytes(problem->out_dtype),
    };
    gen_plan_routine(plan);
    problem = plan->problem;
    config = &plan->config;
    plan->sum_bytes = (int)gp_max(plan->bytes, 4);
    plan->widest = config->vector ? config->vector : VECTOR_BYTES / plan->bytes;
    if (gen_is_arm(config))
        translate_arm(&plan->config, problem);
    bool is_swapped = (problem->order == GP_COL_MAJOR) != config->swap;
    plan_side(plan, LEFT, is_swapped ? GP_B : GP_A);
    plan_side(plan, RIGHT, is_swapped ? GP_A : GP_B);
    gen_plan_views(plan);

    if (config->family == GP_TILES)
        gen_plan_tiles(plan);
    else if (config->family == GP_PANELS)
        gen_plan_panels(plan);
    else if (config->family == GP_DEPTHWISE)
        GP_TRY(gen_plan_depthwise(plan, err));
    else
        gen_plan_direct(plan);
    GP_TRY(gen_settle_views(plan, err));
    for (int s = LEFT; s <= RIGHT; s++)
        plan->sides[s].has_tail = config->tail >> s & 1 && plan->sides[s].view.kind == VIEW_STRIDED;
    /* The last warp to arrive adds the parts, so no barrier of the whole group may follow. */
    plan->config.fuse &=
        plan->has_ptx && plan->threads % WARP == 0 && (!config->staged || plan->block.team == WARP);
    /* The cap is NVIDIA's option. It holds only without a required size, which small groups can
     * spare. */
    if (!gp_device_sm(device) || plan->group_size > 256)
        plan->config.registers = 0;
    estimate_residence(plan);
    return check_limits(plan, err);
}

enum gp_status gp_config_fit(const struct gp_config *config, const struct gp_problem *problem,
                             const struct gp_device *device, struct gp_error *err)
{
    struct plan plan;
    return gen_plan(config, problem, device, &plan, err);
}
