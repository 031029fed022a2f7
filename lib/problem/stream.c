#include "problem/stream.h"

#include "base/number.h"

enum {
    ALPHA = GP_OP_ALPHA,
    BETA = GP_OP_BETA,
    ADDS = GP_OP_ADDS,
    REAL = GP_OP_REAL,
    HALVED = GP_OP_HALVED,
    HERMITIAN = GP_OP_HERMITIAN,
    TRANSPOSES = GP_OP_TRANSPOSES,
    DESCRIBED = GP_OP_DESCRIBED,
    PRODUCT = ALPHA | BETA | ADDS,
    UPDATE = ALPHA | ADDS | HALVED,
    TRIANGULAR = HALVED | TRANSPOSES | GP_OP_IN_PLACE,
};

const struct gp_stream_op *gp_stream_op(enum gp_op op)
{
    static const struct gp_stream_op ops[] = {
#define OP(constant, name, sizes, a, x, y, written, traits)                                        \
    {sizes, {GP_SHAPE_##a, GP_SHAPE_##x, GP_SHAPE_##y}, written, GP_OP_STREAM | (traits)},
#include "problem/stream.def"
#undef OP
    };
    return &ops[op - GP_FIRST_STREAM];
}

static bool has_matrix(enum gp_op op)
{
    enum gp_shape shape = gp_stream_op(op)->shapes[GP_A];
    return shape == GP_SHAPE_FULL || shape == GP_SHAPE_BAND || shape == GP_SHAPE_PACKED;
}

static void settle_sizes(struct gp_problem *p)
{
    if (gp_op_is(p->op, GP_OP_DESCRIBED)) {
        struct gp_conv_volumes volumes = gp_conv_volumes(&p->conv);
        p->m = p->conv.ic;
        p->n = volumes.out;
        p->k = volumes.taps;
        p->batch = p->conv.mb;
        return;
    }
    if (!gp_op_takes(p->op, 'n'))
        p->n = 1;
    if (!gp_op_takes(p->op, 'm'))
        p->m = has_matrix(p->op) ? p->n : 1;
    if (!gp_op_takes(p->op, 'k'))
        p->k = p->op == GP_GBMV ? gp_min(p->kl + p->ku, GP_MOST_SIZE) : 1;
}

void gp_stream_settle(struct gp_problem *p)
{
    settle_sizes(p);
    if (!has_matrix(p->op))
        p->order = GP_ROW_MAJOR;
    if (!gp_op_is(p->op, GP_OP_ALPHA))
        p->alpha[0] = 1, p->alpha[1] = 0;
    if (!gp_op_is(p->op, GP_OP_BETA))
        p->beta[0] = p->beta[1] = 0;
}

struct gp_extent gp_stream_extent(const struct gp_problem *p, enum gp_operand operand)
{
    enum gp_shape shape = gp_stream_op(p->op)->shapes[operand];
    bool transposes = p->trans_a != GP_NO_TRANS, by_rows = p->order == GP_ROW_MAJOR;
    switch (shape) {
    case GP_SHAPE_ABSENT:
        return (struct gp_extent){0, 0};
    case GP_SHAPE_ROW:
    case GP_SHAPE_COLUMN:
        return (struct gp_extent){(shape == GP_SHAPE_ROW) != transposes ? p->n : p->m, 1};
    case GP_SHAPE_FULL:
    case GP_SHAPE_COPIED:
        return by_rows != (shape == GP_SHAPE_COPIED && transposes) ? (struct gp_extent){p->m, p->n}
                                                                   : (struct gp_extent){p->n, p->m};
    case GP_SHAPE_BAND:
        return (struct gp_extent){by_rows ? p->m : p->n, p->k + 1};
    case GP_SHAPE_PACKED:
        return (struct gp_extent){p->n * (p->n + 1) / 2, 1};
    case GP_SHAPE_IMAGE:
        return (struct gp_extent){p->m * gp_conv_volumes(&p->conv).in, 1};
    case GP_SHAPE_WINDOWS:
        return (struct gp_extent){p->m * p->k * p->n, 1};
    default:
        return (struct gp_extent){shape == GP_SHAPE_FIVE ? 5 : shape == GP_SHAPE_FOUR ? 4 : 1, 1};
    }
}

bool gp_stream_is_idle(const struct gp_problem *p)
{
    const struct gp_stream_op *op = gp_stream_op(p->op);
    bool keeps = !(op->traits & BETA) || (p->beta[0] == 1 && p->beta[1] == 0);
    /* The reduction of an empty vector still has a result. */
    bool is_reduction = op->shapes[GP_A] >= GP_SHAPE_ONE && gp_op_writes(p->op, GP_A);
    return p->batch == 0 || ((p->m == 0 || p->n == 0) && !is_reduction) ||
           (op->traits & ADDS && keeps && p->alpha[0] == 0 && p->alpha[1] == 0 && !p->has_items);
}

/* A multiply-add for each element of the largest operand, and two where it is used twice. */
double gp_stream_flops(const struct gp_problem *p)
{
    const struct gp_stream_op *op = gp_stream_op(p->op);
    double elements = (double)p->m * (double)p->n * (op->traits & DESCRIBED ? (double)p->k : 1);
    if (op->shapes[GP_A] == GP_SHAPE_BAND)
        elements = (double)gp_min(p->m, p->n) * (double)gp_min(p->k + 1, gp_max(p->m, p->n));
    else if (op->traits & HALVED)
        elements = (double)p->n * (double)(p->n + 1) / 2;
    if (op->traits & HALVED && op->shapes[GP_C] != GP_SHAPE_ABSENT)
        elements *= 2;
    return (gp_dtype_is_complex(p->dtype) ? 8 : 2) * elements * (double)p->batch;
}

enum gp_status gp_stream_check(const struct gp_problem *p, struct gp_error *err)
{
    const char *op = gp_op_names[p->op];
    const struct gp_conv_axis *depth = &p->conv.axes[0];
    if (gp_op_is(p->op, GP_OP_REAL) && gp_dtype_is_complex(p->dtype))
        return gp_fail(err, "op %s takes no complex dtype", op);
    if (p->out_dtype != p->dtype && p->op != GP_OMATCOPY)
        return gp_fail(err, "op %s takes no out_dtype", op);
    if ((p->op == GP_HER || p->op == GP_HPR || p->op == GP_ROT) && p->alpha[1] != 0)
        return gp_fail(err, "alpha must be real for op %s", op);
    if (gp_op_is(p->op, GP_OP_DESCRIBED) &&
        (p->conv.groups != 1 || p->conv_layout != GP_NCHW || depth->in != 1 || depth->out != 1 ||
         depth->taps != 1 || depth->pad != 0))
        return gp_fail(err, "op %s takes layout nchw, without groups or depth", op);
    return GP_OK;
}

/* Sets the band of stored positions, and how they are indexed. */
static void lower_matrix(const struct gp_problem *p, enum gp_shape shape, struct gp_layout *at,
                         struct gp_stream *s)
{
    bool is_vector_op = gp_op_is(p->op, GP_OP_VECTOR), is_lower = p->uplo == GP_LOWER;
    struct gp_extent full = is_vector_op ? gp_problem_extent(p, GP_A)
                            : s->by_rows ? (struct gp_extent){p->m, p->n}
                                         : (struct gp_extent){p->n, p->m};
    int64_t below = shape == GP_SHAPE_BAND ? p->k : GP_MOST_SIZE, above = below;
    if (p->op == GP_GBMV)
        below = p->kl, above = p->ku;
    else if (gp_op_is(p->op, GP_OP_HALVED))
        *(is_lower ? &above : &below) = 0;
    s->lines = full.lines;
    s->length = full.length;
    s->before = s->by_rows ? below : above;
    s->after = s->by_rows ? above : below;
    if (shape == GP_SHAPE_BAND) {
        at->offset += s->before;
        at->ld--;
    } else if (shape == GP_SHAPE_PACKED) {
        s->bend = is_lower == s->by_rows ? 1 : -1;
        at->ld = s->bend > 0 ? 0 : p->n;
    }
    s->before = gp_min(s->before, s->lines);
    s->after = gp_min(s->after, s->length);
}

static void lower_product(const struct gp_problem *p, struct gp_stream *s)
{
    bool is_triangular = gp_op_is(p->op, GP_OP_IN_PLACE);
    bool is_mirrored = gp_op_is(p->op, GP_OP_HALVED) && !is_triangular;
    bool is_hermitian = gp_op_is(p->op, GP_OP_HERMITIAN);
    bool runs_along = s->by_rows != s->transposes;
    s->in_place = is_triangular;
    s->is_along = is_mirrored || runs_along;
    s->is_across = is_mirrored || !runs_along;
    s->conjugate = is_hermitian ? !s->by_rows : p->trans_a == GP_CONJ_TRANS;
    s->conjugate_across = is_hermitian ? s->by_rows : s->conjugate;
    s->diagonal = is_hermitian         ? GP_DIAGONAL_REAL
                  : is_mirrored        ? GP_DIAGONAL_APART
                  : p->diag == GP_UNIT ? GP_DIAGONAL_UNIT
                                       : GP_DIAGONAL_PLAIN;
    if (s->diagonal != GP_DIAGONAL_PLAIN)
        *((p->uplo == GP_LOWER) == s->by_rows ? &s->after : &s->before) = -1;
}

static void lower_windows(const struct gp_problem *p, struct gp_stream *s)
{
    const struct gp_conv_axis *h = &p->conv.axes[1], *w = &p->conv.axes[2];
    s->lines = p->m;
    s->length = p->op == GP_IM2COL ? h->out * w->out : h->in * w->in;
    s->before = s->lines;
    s->after = s->length;
    s->ih = h->in, s->oh = h->out, s->kh = h->taps;
    s->iw = w->in, s->ow = w->out, s->kw = w->taps;
    s->sh = h->stride, s->ph = h->pad, s->dh = h->gap + 1;
    s->sw = w->stride, s->pw = w->pad, s->dw = w->gap + 1;
}

void gp_stream_lower(const struct gp_problem *call, struct gp_problem *seen, struct gp_stream *s)
{
    enum gp_op op = call->op;
    bool is_vector_op = gp_op_is(op, GP_OP_VECTOR);
    *seen = *call;
    *s = (struct gp_stream){
        .lines = 1,
        .length = call->n,
        .by_rows = call->order == GP_ROW_MAJOR,
        .conjugate = gp_op_is(op, GP_OP_HERMITIAN) || call->trans_a == GP_CONJ_TRANS,
        .transposes = call->trans_a != GP_NO_TRANS,
        .has_items = call->has_items,
    };
    for (enum gp_operand operand = GP_B; operand <= GP_C; operand++) {
        struct gp_layout *layout = &seen->layout[operand];
        if (call->is_reversed[operand]) {
            layout->offset += gp_max(gp_problem_extent(call, operand).lines - 1, 0) * layout->ld;
            layout->ld = -layout->ld;
        }
    }
    if (gp_op_is(op, GP_OP_DESCRIBED))
        lower_windows(call, s);
    if (!is_vector_op && !has_matrix(op))
        return;
    lower_matrix(call, is_vector_op ? GP_SHAPE_FULL : gp_stream_op(op)->shapes[GP_A],
                 &seen->layout[GP_A], s);
    if (!gp_op_writes(op, GP_A) && op != GP_OMATCOPY)
        lower_product(call, s);
    if (s->in_place)
        seen->layout[GP_C] = seen->layout[GP_B];
}
