/*
 * A triangular solve, L X = alpha B, in the packed copy of B. Round r solves block r of the rows by
 * substitution. Before that the tiled product takes the last s solved blocks out of the next s,
 * where s is the largest power of two in r. That is the recursion on halves, laid out in a row:
 * nearly all the work is in a few large products.
 */
#include "gen/routine/routine.h"

/* A strip is unrolled. With whole blocks unrolled, a driver's compiler takes far too long. */
enum { SOLVE_GROUP_SIZE = 64, STRIP = 16 };

/* A work-item solves one column of a block, and the group holds the block's square of L. */
int gen_solve_rows(const struct plan *plan)
{
    int rows = plan->acc.bytes == 4 && !plan->target->is_cpu ? 64 : 32;
    while (rows > STRIP && rows * rows * plan->acc.bytes > plan->device->local_bytes)
        rows /= 2;
    return rows;
}

static void declare_rounds(struct gemm *g)
{
    const struct side *left = &g->plan.sides[LEFT];
    int rows = gen_solve_rows(&g->plan);
    gen_header_line(g, "alpha_is_last = %d", g->plan.lowering.alpha_is_last);
    gen_number(g, "alpha_is_last", 0, 1);
    gen_formula(g, "order", 1, "m");
    gen_formula(g, "sides", 1, "n");
    gen_header_line(g, "rounds: ceil(order, %d)", rows);
    gen_formula(g, "solved", 0, "round * %d", rows);
    gen_formula(g, "k", -1, "round ? ((round ^ (round - 1)) + 1) / 2 * %d : k", rows);
    gen_formula(g, "m", -1, "round ? min(k, order - solved) : m");
    gen_formula(g, "n", -1, "round ? b_across : n");
    gen_formula(g, "ldc", -1, "b_length");
    gen_formula(g, "a_skip", 0, "round ? %s : 0",
                gen_view_index(g, left, &left->view, "solved", "solved - k"));
    gen_formula(g, "b_skip", 0, "round ? (solved - k) * b_length : 0");
}

/* `value`, times alpha if this is the time for it: before the solve, or after. */
static const char *scaled(struct gemm *g, bool is_last, const char *value)
{
    const char *one = text(g, gp_dtype_is_complex(g->plan.acc.dtype) ? "(%s)(1, 0)" : "(%s)(1)",
                           gen_acc_type(g, 1));
    const char *factor =
        text(g, "(alpha_is_last ? %s : %s)", is_last ? "alpha" : one, is_last ? one : "alpha");
    return gen_scaled(g, factor, 1, value);
}

static const char *scale(struct gemm *g, const struct side *side, const char *value)
{
    return side->operand == GP_B ? scaled(g, false, value) : value;
}

static const char *unsolved_rows(struct gemm *g)
{
    const char *type = gen_acc_type(g, 1);
    return text(g,
                "(__global %s *)(scratch + packed_b_at) +\n"
                "    ((long)item * b_lines + solved) * b_length",
                type);
}

static const char *quotient(struct gemm *g, const char *a, const char *b)
{
    const char *type = gen_acc_type(g, 1);
    if (!gp_dtype_is_complex(g->plan.variant.dtype))
        return text(g, "%s / %s", a, b);
    if (gp_helper(g->out, type, "quotient", "%s a, %s b", type, type)) {
        gp_line(g->out, "/* Scaled, so that the squares stay in range. */");
        gp_line(g->out, "const %s unit = b / fmax(fabs(b.x), fabs(b.y));", type);
        gp_line(g->out,
                "return (%s)(a.x * unit.x + a.y * unit.y, a.y * unit.x - a.x * unit.y) /\n"
                "    (b.x * unit.x + b.y * unit.y);",
                type);
        gp_close(g->out);
    }
    return text(g, "quotient(%s, %s)", a, b);
}

static bool holds_square(const struct plan *plan)
{
    return !gen_has(plan->target, plan->device, GP_FEATURE_NO_LOCAL);
}

/* Past the edge the square is the identity. */
static const char *packed_element(struct gemm *g, const char *x, const char *y)
{
    const struct side *left = &g->plan.sides[LEFT];
    return text(
        g, "$(max(%s, %s) < rows)\n    ? packed_a[$(%s)] : (%s)($(%s == %s))", x, y,
        gen_view_index(g, left, &left->view, text(g, "solved + %s", x), text(g, "solved + %s", y)),
        gen_acc_type(g, 1), x, y);
}

static const char *square_element(struct gemm *g, int rows, const char *x, const char *y)
{
    return holds_square(&g->plan) ? text(g, "square[$((%s) * %d + %s)]", y, rows, x)
                                  : text(g, "(%s)", packed_element(g, x, y));
}

/* Its columns are adjacent. */
static void load_square(struct gemm *g, int rows, int threads, enum gp_loop loop, const char *busy)
{
    const char *type = gen_acc_type(g, 1), *place = text(g, "(thread + i * %d)", threads);
    gp_line(g->out,
            "__global const %s *packed_a =\n"
            "    (__global const %s *)(scratch + packed_a_at) + (long)item * a_lines * a_length;",
            type, type);
    if (!holds_square(&g->plan))
        return;
    gp_line(g->out, "__local %s square[%d] __attribute__((aligned(16)));", type, rows * rows);
    gp_for(g->out, "i", loop, "%d", (int)gp_ceil_div(rows * rows, threads));
    gp_if(g->out, "%s && %s < %d", busy, place, rows * rows);
    gp_let(g->out, "x", "%s %% %d", place, rows);
    gp_let(g->out, "y", "%s / %d", place, rows);
    gp_line(g->out, "square[$(%s)] = %s;", place, packed_element(g, "x", "y"));
    gen_close(g, 2);
    gen_barrier(g);
}

/* Takes row `row` of X, which is `value`, out of the strip's rows from `from` on. */
static void eliminate(struct gemm *g, int rows, enum gp_loop loop, const char *row,
                      const char *value, const char *from)
{
    gp_for(g->out, "i", loop, "%d", STRIP);
    gp_if(g->out, "i >= %s", from);
    gp_line(g->out, "x[$(i)] -= %s;",
            gen_times(g, square_element(g, rows, "first + i", row), 1, value));
    gen_close(g, 2);
}

static void solve_strip(struct gemm *g, int rows, enum gp_loop loop)
{
    const char *type = gen_acc_type(g, 1), *row = text(g, "earlier * %d + j", STRIP);
    gp_line(g->out, "%s x[%d];", type, STRIP);
    gp_for(g->out, "i", loop, "%d", STRIP);
    gp_line(g->out, "x[$(i)] = c[$(min(first + i, rows - 1) * b_length)];");
    gp_close(g->out);
    gp_for(g->out, "earlier", GP_ROLLED, "strip");
    gp_for(g->out, "j", loop, "%d", STRIP);
    gp_line(g->out, "const %s known = c[$((%s) * b_length)];", type, row);
    eliminate(g, rows, loop, row, "known", "0");
    gen_close(g, 2);
    gp_for(g->out, "j", loop, "%d", STRIP);
    gp_line(g->out, "x[$(j)] = %s;",
            quotient(g, "x[$(j)]", square_element(g, rows, "first + j", "first + j")));
    eliminate(g, rows, loop, "first + j", "x[$(j)]", "j + 1");
    gp_close(g->out);
}

static void store_strip(struct gemm *g, enum gp_loop loop)
{
    gp_for(g->out, "i", loop, "%d", STRIP);
    gp_if(g->out, "first + i < rows");
    gp_line(g->out, "c[$((first + i) * b_length)] = x[$(i)];");
    gp_line(g->out, "b[$((first + i) * b_k_step)] = %s ? (%s)(0)\n    : %s;",
            gp_dtype_is_complex(g->plan.variant.dtype) ? "all(alpha == 0)" : "alpha == 0",
            gen_acc_type(g, 1), scaled(g, true, "x[$(i)]"));
    gen_close(g, 2);
}

static void emit(struct gemm *g)
{
    const struct gp_device *device = g->plan.device;
    const char *type = gen_acc_type(g, 1);
    int rows = gen_solve_rows(&g->plan),
        threads = (int)gp_min(SOLVE_GROUP_SIZE, device->group_size);
    enum gp_loop loop = g->plan.target->is_cpu ? GP_ROLLED : GP_UNROLLED;
    int64_t most = gen_most_index(g);
    gen_kernel(g, "solve", text(g, "ceil(sides, %d) * batch", threads), threads);
    gp_define(g->out, "group", "get_group_id(0)", 0, most, false);
    gp_let(g->out, "groups", "ceil(sides, %d)", threads);
    gp_define(g->out, "item", "$(group / groups)", 0, most, false);
    gp_let(g->out, "side", "group %% groups * %d + thread", threads);
    gp_let(g->out, "rows", "min(order - solved, %d)", rows);
    const char *busy = gen_busy(g);
    gen_phase(g, "Load the block on the diagonal.");
    load_square(g, rows, threads, loop, busy);
    gen_phase(g, "Solve one right-hand side by substitution, a strip at a time.");
    gp_if(g->out, "%s && side < sides", busy);
    gp_line(g->out, "__global %s *c = %s + $(side);", type, unsolved_rows(g));
    gp_line(g->out,
            "__global %s *b = c_buffer + offset_b + item * stride_b +\n"
            "    $(side * b_x_step + solved * b_k_step);",
            type);
    gp_line(g->out, "#pragma unroll 1");
    gp_open(g->out, "for (int strip = 0; strip < $(ceil(rows, %d)); strip++)", STRIP);
    gp_declare(g->out, "strip", 0, rows / STRIP)->is_mutable = true;
    gp_define(g->out, "first", text(g, "strip * %d", STRIP), 0, rows, true);
    solve_strip(g, rows, loop);
    store_strip(g, loop);
    gen_close(g, 3);
}

static void describe(const struct gp_problem *call, const struct gp_problem *gemm,
                     const struct gp_config *config, struct variant *variant)
{
    (void)call, (void)config;
    variant->align[GP_C] = VECTOR_BYTES / gp_dtype_bytes(gemm->dtype);
    gen_describe_factors(variant);
}

static void adjust(struct plan *plan)
{
    plan->config.swap = plan->config.wave = 0;
    plan->config.split = 1;
}

static const char *subtract(struct gemm *g, const struct spot *spot, const char *acc,
                            const char *old)
{
    (void)spot;
    return text(g, "%s -\n    %s", old, acc);
}

static void plan_views(struct plan *plan)
{
    static const struct result unsolved = {unsolved_rows, .combine = subtract};
    plan->result = &unsolved;
    gen_plan_factors(plan);
    plan->sides[RIGHT].view.along_k = false;
}

static enum gp_status settle(struct plan *plan, struct gp_error *err)
{
    if (gen_side_of(plan, GP_B)->view.kind != &gen_padded)
        return unfit(err, "op trsm solves in a copy of B, which this family cannot read");
    return GP_OK;
}

static const struct stage substitution = {NULL, emit};

const struct routine gen_solve = {describe,
                                  adjust,
                                  plan_views,
                                  settle,
                                  NULL,
                                  gen_declare_factors,
                                  declare_rounds,
                                  scale,
                                  .after = &substitution,
                                  .is_lowered = true,
                                  .is_general = true};
