/* The update: from the accumulators to C, with alpha, beta and the epilogue. */
#include "gen/update/update.h"
#include "gen/view/view.h"

#include "base/text.h"

#include <string.h>

struct update {
    struct memory memory;
    bool is_local;
    bool is_preload;   /* C is added into the accumulators, and nothing is stored */
    bool is_preloaded; /* that has been done */
};

void gen_result_open(struct gemm *g)
{
    const struct result *result = g->plan.result;
    gp_line(g->out, "__global %s *c = %s;", gen_raw_type(g, g->plan.out.dtype, 1),
            result->pointer ? result->pointer(g) : "c_buffer + offset_c + item * stride_c");
}

const char *gen_result_index(struct gemm *g, const char *const position[2])
{
    if (g->plan.result->index)
        return g->plan.result->index(g, position);
    return text(g, "(%s) * ldc + (%s)", position[!g->plan.inner], position[g->plan.inner]);
}

struct memory gen_result_memory(struct gemm *g, bool is_local)
{
    const struct variant *variant = &g->plan.variant;
    if (is_local)
        return (struct memory){"__local", "block", variant->out_dtype,
                               gen_width(g->plan.block.pitch, VECTOR_BYTES / g->plan.out.bytes),
                               .has_differences = true};
    return (struct memory){"__global", "c", variant->out_dtype, .align = variant->align[GP_C]};
}

/* The elements of `array` at a spot: gathered if `value` is null, else set to it. */
static const char *at_spot(struct gemm *g, const struct update *update, const char *array,
                           const struct spot *spot, const char *value)
{
    const char *index[2];
    for (int axis = LEFT; axis <= RIGHT; axis++)
        index[axis] = update->is_local
                          ? text(g, "%s_skip + %s", gen_axis_names[axis], spot->index[axis])
                          : spot->index[axis];
    bool along_row = g->plan.inner == RIGHT;
    const char *before = along_row ? text(g, "%s[$(%s)]", array, index[LEFT]) : array;
    const char *after = along_row ? "" : text(g, "[$(%s)]", index[RIGHT]);
    if (!value)
        return gen_gather(g, before, index[g->plan.inner], after, spot->width);
    gen_scatter(g, before, index[g->plan.inner], after, spot->width, value);
    return NULL;
}

/* The bias has one value for each of the problem's n columns or m rows, whichever axis those are.
 * A convolution has such a bias for each group. */
static const char *bias_at(struct gemm *g, const struct update *update, const struct spot *spot)
{
    enum gp_dtype dtype = gp_problem_bias_dtype(g->plan.problem);
    enum gp_operand operand = g->plan.variant.bias_by == GP_BY_ROW ? GP_A : GP_B;
    int axis = g->plan.sides[RIGHT].operand == operand, width = spot->width;
    const char *list = "";
    for (int lane = 0; lane < width; lane++) {
        const char *index =
            text(g, "%s + %d", spot->position[axis], axis == g->plan.inner ? lane : 0);
        /* A local block is updated whole, also where it lies past the edge. */
        if (update->is_local)
            index = text(g, "min(%s, %s - 1)", index, g->plan.sides[axis].extent);
        const char *raw = text(g, "bias[offset_bias + $(%s%s)]",
                               g->plan.routine->has_item_bias ? "item * n + " : "", index);
        list = text(g, "%s%s%s", list,
                    !lane      ? ""
                    : lane % 4 ? ", "
                               : ",\n    ",
                    gen_decode(g, dtype, 1, raw));
    }
    return width == 1 ? list : text(g, "(%s)(%s)", gen_acc_type(g, width), list);
}

void gen_activate(struct gemm *g, int epilogue, int width)
{
    const char *type = gen_acc_type(g, width), *f = g->plan.acc.bytes == 8 ? "" : "f";
    if (epilogue & GP_RELU)
        gp_line(g->out, "result = result < (%s)(0) ? (%s)(0) : result;", type, type);
    if (epilogue & GP_GELU)
        gp_line(g->out, "result *= 0.5%s + 0.5%s * erf(result * 0.70710678118654752%s);", f, f, f);
}

const char *gen_combine(struct gemm *g, const struct spot *spot, const char *acc, const char *old)
{
    /* For integers, alpha is the scale of the requantisation, which comes last. */
    if (g->has_alpha && g->plan.acc.dtype != GP_I32)
        acc = gen_scaled(g, "alpha", spot->width, acc);
    if (!old)
        return acc;
    return text(g, "%s +\n    %s", acc,
                g->has_beta ? gen_scaled(g, "beta", spot->width, old) : old);
}

const struct result gen_plain_result = {.combine = gen_combine};

static void record_owner(struct gemm *g, const char *index)
{
    gp_open(g->out, "if (c + $(%s) == (__global const %s *)c_buffer + owner[0])", index,
            gen_raw_type(g, g->plan.variant.out_dtype, 1));
    gp_line(g->out, "for (int id = 0; id < 3; id++)\n    owner[1 + id] = get_group_id(id), owner[4 "
                    "+ id] = get_local_id(id);");
    gp_close(g->out);
}

void gen_debug_store(struct gemm *g, const struct spot *spot)
{
    if (!(g->options.debug & (GP_DEBUG_STORES | GP_DEBUG_OWNER)))
        return;
    struct memory memory = gen_result_memory(g, false);
    const char *position[2] = {spot->position[LEFT], spot->position[RIGHT]};
    int rows = g->plan.sides[RIGHT].operand == GP_A;
    gp_for(g->out, "shown", GP_ROLLED, "%d", spot->width);
    position[g->plan.inner] = text(g, "%s + shown", position[g->plan.inner]);
    const char *index = gen_result_index(g, position);
    if (g->options.debug & GP_DEBUG_OWNER)
        record_owner(g, index);
    if (g->options.debug & GP_DEBUG_STORES)
        gen_debug_print(g, 'C', position[rows], position[!rows], &memory, index);
    gp_close(g->out);
}

static void visit(struct gemm *g, const struct spot *spot, const void *context)
{
    const struct update *update = context;
    struct memory memory = update->memory;
    int width = spot->width;
    const char *index =
        update->is_local ? gen_block_index(g, spot->position) : gen_result_index(g, spot->position);
    const char *value = at_spot(g, update, "acc", spot, NULL);
    if (!update->is_preloaded)
        value = g->plan.result->combine(
            g, spot, value,
            g->reads_c ? gen_decode(g, memory.dtype, width, gen_load(g, &memory, index, width))
                       : NULL);
    if (update->is_preload) {
        at_spot(g, update, "acc", spot, value);
        return;
    }
    if (g->plan.variant.epilogue || g->plan.config.keep) {
        gp_line(g->out, "%s result = %s;", gen_acc_type(g, width), value);
        if (g->plan.variant.epilogue & GP_BIAS)
            gp_line(g->out, "result += %s;", bias_at(g, update, spot));
        gen_activate(g, g->plan.variant.epilogue, width);
        value = "result";
    }
    if (g->plan.config.keep)
        at_spot(g, update, "kept", spot, value);
    gen_store(g, &memory, index, width, gen_encode(g, memory.dtype, width, value));
    if (!update->is_local)
        gen_debug_store(g, spot);
}

static void emit_walk(struct gemm *g, const struct axis axes[2], struct update update)
{
    const struct plan *plan = &g->plan;
    const struct axis *along = &axes[plan->inner];
    struct walk walk = {.axes = {axes[LEFT], axes[RIGHT]},
                        .origin = {"row", "column"},
                        .edge = plan->config.edge,
                        .visit = visit,
                        .context = &update};
    if (!update.is_local)
        gen_walk_bounds(g, &walk);
    walk.align = update.memory.align = gen_width(along->run, update.memory.align);
    walk.width = plan->config.store                ? plan->config.store
                 : plan->schedule->has_cpu_vectors ? along->run
                                                   : walk.align;
    /* A wider vector might run from one image into the next. */
    if (plan->result->index && !update.is_local)
        walk.width = (int)gp_min(walk.width, walk.align);
    while (walk.width > (along->step == 1 ? gp_min(along->run, gen_most_lanes(plan)) : 1))
        walk.width /= 2;
    gen_walk(g, &walk);
}

/* The variables that the update uses, as a list of parameters or of arguments. */
struct variables {
    const char *parameters, *arguments;
    const char *indexes[12];
    int index_count;
};

static void pass(struct gemm *g, struct variables *list, const char *type, const char *name,
                 const char *shape)
{
    const char *comma = *list->arguments ? ", " : "";
    list->parameters = text(g, "%s%s%s %s%s", list->parameters, *comma ? ",\n    " : "",
                            type ? type : g->out->index_type, name, shape);
    list->arguments = text(g, type ? "%s%s%s" : "%s%s$(%s)", list->arguments, comma, name);
    if (!type)
        list->indexes[list->index_count++] = name;
}

/* Inlining a restrict parameter leaves a mark that Oclgrind cannot run. */
static const char *unrestricted(struct gemm *g, const char *type)
{
    const char *star = strchr(type, '*');
    return star ? text(g, "%.*s", (int)(star + 1 - type), type) : type;
}

static struct variables list_variables(struct gemm *g, const struct update *update)
{
    const struct plan *plan = &g->plan;
    const struct memory *memory = &update->memory;
    const char *shape = text(g, "[][%d]", plan->sides[RIGHT].axis.count), *sum = gen_acc_type(g, 1);
    static const char *const borrowed[] = {"alpha",  "beta",  "bias",    "offset_bias",
                                           "zero_c", "owner", "c_buffer"};
    struct variables list = {.parameters = "", .arguments = ""};
    pass(g, &list, text(g, "%s %s *", memory->space, gen_raw_type(g, memory->dtype, 1)),
         memory->pointer, "");
    pass(g, &list, sum, "acc", shape);
    if (plan->config.keep)
        pass(g, &list, sum, "kept", shape);
    for (int i = 0; i < g->argument_count; i++)
        for (size_t j = 0; j < GP_COUNT(borrowed); j++)
            if (gp_text_same(g->arguments[i].name, borrowed[j]))
                pass(g, &list, unrestricted(g, g->arguments[i].type), borrowed[j], "");
    pass(g, &list, NULL, "ldc", "");
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const char *name = gen_axis_names[axis];
        pass(g, &list, NULL, plan->sides[axis].extent, "");
        pass(g, &list, NULL, name, "");
        pass(g, &list, NULL, text(g, update->is_local ? "%s_block" : "%s_first", name), "");
        if (update->is_local)
            pass(g, &list, NULL, text(g, "%s_skip", name), "");
    }
    return list;
}

static void emit_pass(struct gemm *g, const struct axis axes[2], struct update update)
{
    if (g->plan.config.inlined) {
        emit_walk(g, axes, update);
        return;
    }
    struct variables list = list_variables(g, &update);
    const char *name = text(g, "update_%s_%s", update.is_preload ? "from" : "to",
                            update.is_local ? "local" : "global");
    if (gp_helper(g->out, "void", name, "%s", list.parameters)) {
        for (int i = 0; i < list.index_count; i++)
            gp_declare(g->out, list.indexes[i], 0, gen_most_index(g));
        emit_walk(g, axes, update);
        gp_close(g->out);
    }
    gp_line(g->out, "%s(%s);", name, list.arguments);
}

void gen_update_acc(struct gemm *g, const struct axis axes[2], bool is_local)
{
    struct update update = {.memory = gen_result_memory(g, is_local), .is_local = is_local};
    /* With every load before the first store, they can all be on their way at once. */
    if (g->reads_c && g->plan.config.preload) {
        update.is_preload = true;
        emit_pass(g, axes, update);
        update.is_preload = false;
        update.is_preloaded = true;
    }
    emit_pass(g, axes, update);
}

void gen_update(struct gemm *g, const char *holds, const char *is_done)
{
    const struct side *sides = g->plan.sides;
    if (g->plan.result->mend)
        g->plan.result->mend(g);
    gen_phase(g, g->plan.config.staged ? "Update C, by blocks in local memory." : "Update C.");
    gen_result_open(g);
    if (g->plan.config.keep)
        gp_line(g->out, "%s kept[%d][%d];", gen_acc_type(g, 1), sides[LEFT].axis.count,
                sides[RIGHT].axis.count);
    for (int axis = LEFT; axis <= RIGHT; axis++)
        gp_let(g->out, text(g, "%s_first", gen_axis_names[axis]), "%s", gen_first(g, axis));
    if (g->plan.config.staged) {
        gen_update_staged(g, holds, is_done);
        return;
    }
    gp_if(g->out, "%s && %s", holds, is_done);
    for (int axis = LEFT; axis <= RIGHT; axis++)
        gp_let(g->out, gen_axis_names[axis], "%s + %s_base", gen_origin(g, axis),
               gen_axis_names[axis]);
    gen_update_acc(g, (const struct axis[]){sides[LEFT].axis, sides[RIGHT].axis}, false);
    gp_close(g->out);
}
