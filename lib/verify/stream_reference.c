/* The streaming ops, from their definitions. Nothing here knows how the kernels view a matrix. */
#include "verify/stream.h"

#include "base/number.h"
#include "problem/stream.h"

#include <inttypes.h>
#include <math.h>

#define X GP_B
#define Y GP_C

/* The roundings that a few operations on one element may cost. */
enum { FEW = 8 };

static double size_of(double complex z)
{
    return fabs(creal(z)) + fabs(cimag(z));
}

static double complex scalar(const double parts[2])
{
    return CMPLX(parts[0], parts[1]);
}

/* ---- Storage */

static enum gp_shape shape_of(const struct gp_problem *p, enum gp_operand operand)
{
    return gp_stream_op(p->op)->shapes[operand];
}

static int64_t position(const struct gp_problem *p, enum gp_operand operand, int64_t i)
{
    return p->layout[operand].ld *
           (p->is_reversed[operand] ? gp_problem_extent(p, operand).lines - 1 - i : i);
}

static double complex element(const struct stream_trial *t, enum gp_operand operand, int64_t i)
{
    return stream_get(t, operand, position(t->problem, operand, i));
}

/* The diagonals below the main one, or above it, that the matrix has in memory. */
static int64_t stored_diagonals(const struct gp_problem *p, bool is_below)
{
    if (p->op == GP_GBMV)
        return is_below ? p->kl : p->ku;
    if (gp_op_is(p->op, GP_OP_HALVED) && (p->uplo == GP_LOWER) != is_below)
        return 0;
    return shape_of(p, GP_A) == GP_SHAPE_BAND ? p->k : GP_MOST_SIZE;
}

/* The index of a stored entry. A row-major matrix lies as its column-major transpose does. */
static int64_t entry_index(const struct gp_problem *p, int64_t row, int64_t column)
{
    bool by_rows = p->order == GP_ROW_MAJOR;
    int64_t i = by_rows ? column : row, j = by_rows ? row : column, lda = p->layout[GP_A].ld;
    if (shape_of(p, GP_A) == GP_SHAPE_BAND)
        return stored_diagonals(p, by_rows) + i - j + j * lda;
    if (shape_of(p, GP_A) != GP_SHAPE_PACKED)
        return i + j * lda;
    return (p->uplo == GP_UPPER) != by_rows ? i + j * (j + 1) / 2 : i + (2 * p->n - j - 1) * j / 2;
}

static void each_entry(struct stream_trial *t,
                       void (*visit)(struct stream_trial *, int64_t row, int64_t column))
{
    const struct gp_problem *p = t->problem;
    bool by_rows = p->order == GP_ROW_MAJOR;
    int64_t before = stored_diagonals(p, by_rows), after = stored_diagonals(p, !by_rows);
    for (int64_t line = 0; line < (by_rows ? p->m : p->n); line++)
        for (int64_t i = gp_max(line - before, 0);
             i < gp_min(by_rows ? p->n : p->m, line + after + 1); i++)
            visit(t, by_rows ? line : i, by_rows ? i : line);
}

/* ---- Inputs */

static double draw_real(struct stream_trial *t)
{
    static const double integers[] = {-2, -1, 1, 2};
    return t->is_integer ? integers[gp_random_below(&t->random, 4)]
                         : 2 * gp_random_real(&t->random) - 1;
}

static double complex draw(struct stream_trial *t)
{
    double real = draw_real(t);
    return CMPLX(real, gp_dtype_is_complex(t->problem->dtype) ? draw_real(t) : 0);
}

static bool is_solve(enum gp_op op)
{
    return op == GP_TRSV || op == GP_TBSV || op == GP_TPSV;
}

/* A solve has a diagonal of signs, which divides exactly, or else one that dominates. */
static void fill_entry(struct stream_trial *t, int64_t row, int64_t column)
{
    const struct gp_problem *p = t->problem;
    double complex value = draw(t);
    double width = (double)(shape_of(p, GP_A) == GP_SHAPE_BAND ? gp_min(p->k, p->n) : p->n);
    if (row == column && p->diag == GP_UNIT)
        return;
    if (is_solve(p->op) && row == column)
        value = copysign(1, creal(value)) + (t->is_integer ? 0 : value / 4);
    else if (is_solve(p->op) && !t->is_integer)
        value /= 2 * width;
    stream_set(t, GP_A, entry_index(p, row, column), value);
}

/* A result that the op does not read is left as NaN. */
static bool is_input(const struct gp_problem *p, enum gp_operand operand)
{
    enum gp_op op = p->op;
    if (!gp_op_writes(op, operand) || op == GP_ROT || op == GP_ROTG)
        return true;
    if (gp_op_is(op, GP_OP_BETA))
        return scalar(p->beta) != 0;
    return op != GP_COPY && op != GP_IM2COL && shape_of(p, operand) != GP_SHAPE_FIVE;
}

void stream_fill_inputs(struct stream_trial *t)
{
    const struct gp_problem *p = t->problem;
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        struct gp_extent extent = gp_problem_extent(p, operand);
        enum gp_shape shape = shape_of(p, operand);
        if (!is_input(p, operand))
            continue;
        if (shape == GP_SHAPE_FULL || shape == GP_SHAPE_BAND || shape == GP_SHAPE_PACKED)
            each_entry(t, fill_entry);
        else
            for (int64_t line = 0; line < extent.lines; line++)
                for (int64_t i = 0; i < extent.length; i++)
                    stream_set(t, operand, line * p->layout[operand].ld + i, draw(t));
    }
    if (p->op == GP_ROTM)
        stream_set(t, GP_A, 0, (double)((t->item + 2 * !t->is_integer) % 4 ^ 1) - 2);
    for (int i = 0; p->op == GP_ROTMG && i < 4; i++)
        stream_set(t, X, i, 1 + size_of(draw(t)));
}

/* ---- Level 1 */

/* `operand`[i] = s * u + r * v. A factor of 0 in `r` means that v is not read. */
static void expect_sum(struct stream_trial *t, enum gp_operand operand, int64_t index,
                       double complex s, double complex u, double complex r, double complex v)
{
    double complex second = r == 0 ? 0 : r * v;
    stream_expect(t, operand, index, s * u + second,
                  FEW * (size_of(s) * size_of(u) + (r == 0 ? 0 : size_of(r) * size_of(v))));
}

/* The rows of the matrix that takes (x, y) to the new (x, y). */
static void find_map(const struct stream_trial *t, double complex h[4])
{
    const struct gp_problem *p = t->problem;
    double complex alpha = scalar(p->alpha), beta = scalar(p->beta);
    double flag = p->op == GP_ROTM ? creal(stream_get(t, GP_A, 0)) : -2;
    h[0] = flag == -1 || flag == 1 ? stream_get(t, GP_A, 1) : p->op == GP_SWAP ? 0 : alpha;
    h[1] = flag == 1 || p->op == GP_SWAP ? 1 : flag == -2 ? beta : stream_get(t, GP_A, 3);
    h[2] = flag == 1          ? -1
           : flag != -2       ? stream_get(t, GP_A, 2)
           : p->op == GP_ROT  ? -conj(beta)
           : p->op == GP_ROTM ? 0
                              : alpha;
    h[3] = flag == -1 || flag == 1                ? stream_get(t, GP_A, 4)
           : p->op == GP_ROT                      ? alpha
           : p->op == GP_SWAP || p->op == GP_COPY ? 0
                                                  : 1;
}

static void compute_map(struct stream_trial *t)
{
    const struct gp_problem *p = t->problem;
    bool writes_x = gp_op_writes(p->op, X), writes_y = gp_op_writes(p->op, Y);
    double complex h[4];
    find_map(t, h);
    for (int64_t i = 0; i < p->n; i++) {
        double complex x = element(t, X, i), y = p->op == GP_SCAL ? 0 : element(t, Y, i);
        if (writes_x)
            expect_sum(t, X, position(p, X, i), h[0], x, h[1], y);
        if (writes_y)
            expect_sum(t, Y, position(p, Y, i), h[2], x, h[3], y);
        if (p->op == GP_HAD)
            expect_sum(t, GP_A, position(p, GP_A, i), scalar(p->alpha), x * y, scalar(p->beta),
                       element(t, GP_A, i));
    }
}

static void compute_rotg(struct stream_trial *t)
{
    double complex f = stream_get(t, GP_A, 0), g = stream_get(t, GP_A, 1);
    bool is_real = !gp_dtype_is_complex(t->problem->dtype), is_f = cabs(f) > cabs(g);
    double complex larger = is_real && !is_f ? g : f;
    double complex r = larger / cabs(larger) * hypot(cabs(f), cabs(g));
    const double complex results[] = {r,
                                      !is_real ? g
                                      : is_f   ? g / r
                                               : r / f,
                                      creal(f / r), conj(g / r)};
    for (int i = 0; i < 4; i++)
        stream_expect(t, GP_A, i, results[i], 4 * FEW * size_of(results[i]));
}

/* Its inputs are near 1, so nothing is rescaled. */
static void compute_rotmg(struct stream_trial *t)
{
    double v[4];
    for (int i = 0; i < 4; i++)
        v[i] = creal(stream_get(t, X, i));
    int flag = v[0] * v[2] * v[2] <= v[1] * v[3] * v[3];
    double ratio = v[3 - flag] / v[2 + flag], weighted = ratio * v[!flag] / v[flag];
    double u = 1 + ratio * weighted;
    const double after[] = {v[flag] / u, v[!flag] / u, v[2 + flag] * u};
    for (int i = 0; i < 3; i++)
        stream_expect(t, X, i, after[i], 4 * FEW * after[i]);
    stream_expect(t, GP_A, 0, flag, 0);
    stream_expect(t, GP_A, flag ? 1 : 3, weighted, 4 * FEW * weighted);
    stream_expect(t, GP_A, flag ? 4 : 2, flag ? ratio : -ratio, 4 * FEW * ratio);
}

/* A sum, with what bounds its error in any order of adding. */
struct total {
    double complex sum;
    double squares, count;
};

static void add(struct total *total, double complex term)
{
    total->sum += term;
    total->squares += size_of(term) * size_of(term);
    total->count++;
}

static double error_of(const struct stream_trial *t, const struct total *total)
{
    double reach = size_of(total->sum) + 4 * sqrt(total->squares);
    return t->is_integer && reach < 0x1p24 ? 0 : (FEW + 2 * sqrt(total->count)) * reach;
}

static void compute_total(struct stream_trial *t)
{
    const struct gp_problem *p = t->problem;
    struct total total = {0};
    for (int64_t i = 0; i < p->n; i++) {
        double complex x = element(t, X, i);
        add(&total, p->op == GP_SUM    ? x
                    : p->op == GP_ASUM ? size_of(x)
                    : p->op == GP_NRM2 ? creal(x * conj(x))
                                       : (p->op == GP_DOTC ? conj(x) : x) * element(t, Y, i));
    }
    double norm = sqrt(fabs(creal(total.sum)));
    if (p->op == GP_NRM2 && p->n > 0)
        stream_expect(t, GP_A, 0, norm, FEW * norm + error_of(t, &total) / norm);
    else
        stream_expect(t, GP_A, 0, total.sum, error_of(t, &total));
}

static void compute_index(struct stream_trial *t)
{
    const struct gp_problem *p = t->problem;
    bool is_signed = (p->op == GP_IMAX || p->op == GP_IMIN) && !gp_dtype_is_complex(p->dtype);
    double best = -INFINITY;
    int64_t at = 0;
    for (int64_t i = 0; i < p->n; i++) {
        double complex x = element(t, X, i);
        double key = is_signed ? creal(x) : p->dtype == GP_C32 ? (float)size_of(x) : size_of(x);
        key = p->op == GP_IAMIN || p->op == GP_IMIN ? -key : key;
        if (key > best)
            best = key, at = i;
    }
    stream_expect(t, GP_A, 0, (double)at, 0);
}

/* ---- Level 2 */

static double complex matrix_entry(const struct stream_trial *t, int64_t row, int64_t column)
{
    const struct gp_problem *p = t->problem;
    bool is_hermitian = gp_op_is(p->op, GP_OP_HERMITIAN);
    bool is_mirrored = stored_diagonals(p, row > column) < imaxabs(row - column);
    if (row == column && p->diag == GP_UNIT)
        return 1;
    double complex value = stream_get(
        t, GP_A, is_mirrored ? entry_index(p, column, row) : entry_index(p, row, column));
    if (is_hermitian && row == column && gp_op_is(p->op, GP_OP_HALVED))
        return creal(value);
    return is_hermitian && is_mirrored ? conj(value) : value;
}

/* Row i of op(A), times x. */
static struct total multiply_row(const struct stream_trial *t, int64_t i)
{
    const struct gp_problem *p = t->problem;
    bool transposes = p->trans_a != GP_NO_TRANS;
    int64_t before = stored_diagonals(p, !transposes), after = stored_diagonals(p, transposes);
    if (gp_op_is(p->op, GP_OP_HALVED) && !gp_op_is(p->op, GP_OP_IN_PLACE))
        before = after = gp_max(before, after);
    struct total total = {0};
    for (int64_t j = gp_max(i - before, 0); j < gp_min(transposes ? p->m : p->n, i + after + 1);
         j++) {
        double complex a = transposes ? matrix_entry(t, j, i) : matrix_entry(t, i, j);
        add(&total, (p->trans_a == GP_CONJ_TRANS ? conj(a) : a) * element(t, X, j));
    }
    return total;
}

static void compute_product(struct stream_trial *t)
{
    const struct gp_problem *p = t->problem;
    enum gp_operand result = gp_op_writes(p->op, Y) ? Y : X;
    double complex alpha = scalar(p->alpha), beta = scalar(p->beta);
    for (int64_t i = 0; i < gp_problem_extent(p, result).lines; i++) {
        struct total total = multiply_row(t, i);
        double complex old = beta == 0 ? 0 : beta * element(t, Y, i);
        stream_expect(t, result, position(p, result, i), alpha * total.sum + old,
                      size_of(alpha) * (error_of(t, &total) + FEW * size_of(total.sum)) +
                          FEW * size_of(old));
    }
}

/* The x that was drawn is the solution. It gives way to op(A) x, in an order that trmv could use.
 */
static void compute_solve(struct stream_trial *t)
{
    const struct gp_problem *p = t->problem;
    bool is_lower = (p->uplo == GP_LOWER) == (p->trans_a == GP_NO_TRANS);
    double roundings = (FEW + sqrt((double)p->n)) * 4;
    /* In f16 the right-hand side is rounded, and so is each round's update of it. */
    double error = t->is_integer ? 0 : p->dtype == GP_F16 ? 0x1p11 * roundings : roundings;
    for (int64_t step = 0; step < p->n; step++) {
        int64_t i = is_lower ? p->n - 1 - step : step;
        stream_expect(t, X, position(p, X, i), element(t, X, i), error);
        stream_set(t, X, position(p, X, i), multiply_row(t, i).sum);
    }
}

static void update_entry(struct stream_trial *t, int64_t row, int64_t column)
{
    const struct gp_problem *p = t->problem;
    bool has_y = gp_op_has_operand(p->op, Y), is_halved = gp_op_is(p->op, GP_OP_HALVED);
    bool conjugates = gp_op_is(p->op, GP_OP_HERMITIAN);
    double complex alpha = scalar(p->alpha), old = matrix_entry(t, row, column);
    double complex right = element(t, has_y ? Y : X, column), second = 0;
    double complex first = alpha * element(t, X, row) * (conjugates ? conj(right) : right);
    if (has_y && is_halved) {
        second = alpha * element(t, X, column);
        second = element(t, Y, row) * (conjugates ? conj(second) : second);
    }
    double complex sum = old + first + second;
    stream_expect(t, GP_A, entry_index(p, row, column),
                  conjugates && is_halved && row == column ? creal(sum) : sum,
                  2 * FEW * (size_of(old) + size_of(first) + size_of(second)));
}

/* ---- Copies */

static void copy_entry(struct stream_trial *t, int64_t row, int64_t column)
{
    const struct gp_problem *p = t->problem;
    int64_t ld = p->layout[GP_B].ld;
    int64_t at = (p->order == GP_ROW_MAJOR) == (p->trans_a == GP_NO_TRANS) ? row * ld + column
                                                                           : column * ld + row;
    double complex value = matrix_entry(t, row, column);
    expect_sum(t, GP_B, at, scalar(p->alpha), p->trans_a == GP_CONJ_TRANS ? conj(value) : value,
               scalar(p->beta), stream_get(t, GP_B, at));
}

/* The row of the windows that holds a channel's tap. A transposed op turns the filter round. */
static int64_t window_row(const struct gp_problem *p, int64_t channel, int64_t tap)
{
    return channel * p->k + (p->trans_a == GP_NO_TRANS ? tap : p->k - 1 - tap);
}

static void compute_im2col(struct stream_trial *t)
{
    const struct gp_problem *p = t->problem;
    const struct gp_conv_axis *h = &p->conv.axes[1], *w = &p->conv.axes[2];
    for (int64_t i = 0; i < p->m * p->k * p->n; i++) {
        int64_t channel = i / p->n / p->k, tap = i / p->n % p->k, out = i % p->n;
        int64_t y = out / w->out * h->stride - h->pad + tap / w->taps * (h->gap + 1);
        int64_t x = out % w->out * w->stride - w->pad + tap % w->taps * (w->gap + 1);
        bool is_inside = y >= 0 && y < h->in && x >= 0 && x < w->in;
        stream_expect(t, Y, window_row(p, channel, tap) * p->n + out,
                      is_inside ? stream_get(t, X, (channel * h->in + y) * w->in + x) : 0, 0);
    }
}

/* The output position whose tap reads the input at `in`; -1 if there is none. */
static int64_t reader_of(const struct gp_conv_axis *axis, int64_t in, int64_t tap)
{
    int64_t start = in + axis->pad - tap * (axis->gap + 1);
    return start >= 0 && start % axis->stride == 0 && start / axis->stride < axis->out
               ? start / axis->stride
               : -1;
}

static void compute_col2im(struct stream_trial *t)
{
    const struct gp_problem *p = t->problem;
    const struct gp_conv_axis *h = &p->conv.axes[1], *w = &p->conv.axes[2];
    for (int64_t i = 0; i < p->m * h->in * w->in; i++) {
        double complex old = scalar(p->beta) == 0 ? 0 : scalar(p->beta) * stream_get(t, Y, i);
        struct total total = {0};
        for (int64_t tap = 0; tap < p->k; tap++) {
            int64_t y = reader_of(h, i / w->in % h->in, tap / w->taps);
            int64_t x = reader_of(w, i % w->in, tap % w->taps);
            if (y >= 0 && x >= 0)
                add(&total,
                    stream_get(t, X,
                               window_row(p, i / w->in / h->in, tap) * p->n + y * w->out + x));
        }
        stream_expect(t, Y, i, old + total.sum,
                      (FEW + total.count) * (size_of(old) + sqrt(total.count * total.squares)));
    }
}

void stream_compute(struct stream_trial *t)
{
    enum gp_op op = t->problem->op;
    enum gp_shape shape = shape_of(t->problem, GP_A);
    if (op == GP_IM2COL || op == GP_COL2IM)
        (op == GP_IM2COL ? compute_im2col : compute_col2im)(t);
    else if (op == GP_ROTG || op == GP_ROTMG)
        (op == GP_ROTG ? compute_rotg : compute_rotmg)(t);
    else if (shape == GP_SHAPE_INDEX)
        compute_index(t);
    else if (shape == GP_SHAPE_ONE || shape == GP_SHAPE_NORM)
        compute_total(t);
    else if (shape != GP_SHAPE_FULL && shape != GP_SHAPE_BAND && shape != GP_SHAPE_PACKED)
        compute_map(t);
    else if (op == GP_OMATCOPY || gp_op_writes(op, GP_A))
        each_entry(t, op == GP_OMATCOPY ? copy_entry : update_entry);
    else
        (is_solve(op) ? compute_solve : compute_product)(t);
}
