/* What sets the routines apart: their arguments, and the sizes of the product behind each. */
#include "problem/format.h"
#include "problem/stream.h"

#include <string.h>

/* clang-format off */
const char *const gp_op_names[] = {
    "gemm", "symm", "hemm", "syrk", "herk", "syr2k", "her2k", "trmm", "trsm", "gemv", "symv",
    "hemv", "conv",
#define OP(constant, name, ...) #name,
#include "problem/stream.def"
#undef OP
    NULL,
};
/* clang-format on */

bool gp_op_is(enum gp_op op, unsigned traits)
{
    enum {
        SYMM = GP_OP_SIDED | GP_OP_HALVED,
        SYRK = GP_OP_RANK | GP_OP_HALVED | GP_OP_TRANSPOSES,
        TRMM = SYMM | GP_OP_TRANSPOSES | GP_OP_IN_PLACE,
        SYMV = GP_OP_VECTOR | GP_OP_HALVED,
    };
    static const unsigned all[] = {
        [GP_GEMM] = GP_OP_TRANSPOSES,
        [GP_SYMM] = SYMM,
        [GP_HEMM] = SYMM | GP_OP_HERMITIAN,
        [GP_SYRK] = SYRK,
        [GP_HERK] = SYRK | GP_OP_HERMITIAN,
        [GP_SYR2K] = SYRK | GP_OP_TWOFOLD,
        [GP_HER2K] = SYRK | GP_OP_TWOFOLD | GP_OP_HERMITIAN,
        [GP_TRMM] = TRMM,
        [GP_TRSM] = TRMM,
        [GP_GEMV] = GP_OP_VECTOR | GP_OP_TRANSPOSES,
        [GP_SYMV] = SYMV,
        [GP_HEMV] = SYMV | GP_OP_HERMITIAN,
        [GP_CONV] = GP_OP_DESCRIBED,
    };
    return (op < GP_FIRST_STREAM ? all[op] : gp_stream_op(op)->traits) & traits;
}

static void settle_flags(struct gp_problem *p)
{
    bool is_complex = gp_dtype_is_complex(p->dtype);
    if (!gp_op_is(p->op, GP_OP_TRANSPOSES))
        p->trans_a = GP_NO_TRANS;
    if (p->trans_a == GP_CONJ_TRANS && !is_complex)
        p->trans_a = GP_TRANS;
    if (p->trans_a == GP_TRANS && is_complex && gp_op_is(p->op, GP_OP_HERMITIAN))
        p->trans_a = GP_CONJ_TRANS;
    if (p->op != GP_GEMM)
        p->trans_b = GP_NO_TRANS;
    if (!gp_op_is(p->op, GP_OP_SIDED))
        p->side = GP_LEFT;
    if (!gp_op_is(p->op, GP_OP_HALVED))
        p->uplo = GP_LOWER;
    if (gp_op_is(p->op, GP_OP_IN_PLACE))
        p->beta[0] = p->beta[1] = 0;
    else
        p->diag = GP_NON_UNIT;
    if (p->op != GP_GBMV)
        p->kl = p->ku = 0;
}

void gp_problem_settle(struct gp_problem *p)
{
    int64_t m = p->m, n = p->n;
    settle_flags(p);
    if (gp_op_is(p->op, GP_OP_STREAM)) {
        gp_stream_settle(p);
    } else if (gp_op_is(p->op, GP_OP_SIDED)) {
        p->k = p->side == GP_LEFT ? m : n;
    } else if (gp_op_is(p->op, GP_OP_RANK)) {
        p->m = n;
    } else if (gp_op_is(p->op, GP_OP_VECTOR)) {
        m = p->op == GP_GEMV ? m : n;
        p->m = p->trans_a == GP_NO_TRANS ? m : n;
        p->k = p->trans_a == GP_NO_TRANS ? n : m;
        p->n = 1;
    } else if (p->op == GP_CONV) {
        gp_conv_settle(p);
    }
}

void gp_problem_sizes(const struct gp_problem *p, int64_t sizes[3])
{
    bool is_vector = gp_op_is(p->op, GP_OP_VECTOR), turns = p->trans_a != GP_NO_TRANS;
    sizes[0] = is_vector && turns ? p->k : p->m;
    sizes[1] = !is_vector ? p->n : turns ? p->m : p->k;
    sizes[2] = p->k;
    for (int i = 0; i < 3; i++)
        sizes[i] = gp_op_takes(p->op, "mnk"[i]) ? sizes[i] : -1;
}

bool gp_op_takes(enum gp_op op, char size)
{
    if (gp_op_is(op, GP_OP_STREAM))
        return strchr(gp_stream_op(op)->sizes, size);
    if (op == GP_GEMM || op == GP_CONV)
        return op == GP_GEMM;
    return size == 'n' ||
           (size == 'k' ? gp_op_is(op, GP_OP_RANK) : op == GP_GEMV || gp_op_is(op, GP_OP_SIDED));
}

bool gp_op_has_operand(enum gp_op op, enum gp_operand operand)
{
    if (gp_op_is(op, GP_OP_STREAM))
        return gp_stream_op(op)->shapes[operand] != GP_SHAPE_ABSENT;
    return operand != GP_B || gp_op_is(op, GP_OP_TWOFOLD) ||
           !gp_op_is(op, GP_OP_RANK | GP_OP_IN_PLACE);
}

bool gp_op_writes(enum gp_op op, enum gp_operand operand)
{
    if (gp_op_is(op, GP_OP_STREAM))
        return strchr(gp_stream_op(op)->written, "axy"[operand]);
    return operand == GP_C;
}

bool gp_operand_is_vector(enum gp_op op, enum gp_operand operand)
{
    if (operand == GP_A || !gp_op_is(op, GP_OP_STREAM))
        return operand != GP_A && gp_op_is(op, GP_OP_VECTOR);
    enum gp_shape shape = gp_stream_op(op)->shapes[operand];
    return shape == GP_SHAPE_ROW || shape == GP_SHAPE_COLUMN;
}

bool gp_operand_has_ld(enum gp_op op, enum gp_operand operand)
{
    if (!gp_op_has_operand(op, operand) || gp_op_is(op, GP_OP_DESCRIBED))
        return false;
    return !gp_op_is(op, GP_OP_STREAM) || gp_stream_op(op)->shapes[operand] < GP_SHAPE_PACKED;
}

enum gp_dtype gp_operand_dtype(const struct gp_problem *p, enum gp_operand operand)
{
    if (operand != GP_C && p->coding[operand].format)
        return gp_formats[p->coding[operand].format].dtype;
    if (!gp_op_writes(p->op, operand))
        return p->dtype;
    enum gp_shape shape =
        gp_op_is(p->op, GP_OP_STREAM) ? gp_stream_op(p->op)->shapes[operand] : GP_SHAPE_FULL;
    if (shape == GP_SHAPE_NORM && gp_dtype_is_complex(p->dtype))
        return p->dtype == GP_C32 ? GP_F32 : GP_F64;
    return shape == GP_SHAPE_INDEX ? GP_I32 : p->out_dtype;
}

char gp_operand_letter(enum gp_op op, enum gp_operand operand)
{
    bool is_b = operand == GP_C && gp_op_is(op, GP_OP_IN_PLACE) && !gp_op_is(op, GP_OP_STREAM);
    return (char)(is_b ? 'b' : 'a' + (int)operand);
}

bool gp_problem_is_idle(const struct gp_problem *p)
{
    if (gp_op_is(p->op, GP_OP_STREAM))
        return gp_stream_is_idle(p);
    if (p->m == 0 || p->n == 0 || p->batch == 0 || (p->op == GP_GEMV && p->k == 0))
        return true;
    bool adds_nothing = p->k == 0 || (p->alpha[0] == 0 && p->alpha[1] == 0);
    return p->op != GP_GEMM && !p->epilogue && adds_nothing && p->beta[0] == 1 && p->beta[1] == 0;
}

void gp_routine_turn(struct gp_problem *p)
{
    if (gp_op_is(p->op, GP_OP_SIDED) || p->op == GP_CONV) {
        int64_t m = p->m;
        p->m = p->n;
        p->n = m;
    } else if (gp_op_is(p->op, GP_OP_TRANSPOSES)) {
        p->trans_a = p->trans_a == GP_NO_TRANS ? GP_TRANS : GP_NO_TRANS;
    }
    p->side = p->side == GP_LEFT ? GP_RIGHT : GP_LEFT;
    p->uplo = p->uplo == GP_LOWER ? GP_UPPER : GP_LOWER;
    p->order = GP_ROW_MAJOR;
    settle_flags(p);
}

enum gp_status gp_routine_check(const struct gp_problem *p, struct gp_error *err)
{
    const char *op = gp_op_names[p->op], *dtype = gp_dtype_names[p->dtype];
    bool is_complex = gp_dtype_is_complex(p->dtype);
    bool is_rank = gp_op_is(p->op, GP_OP_RANK), is_hermitian = gp_op_is(p->op, GP_OP_HERMITIAN);
    if (p->side > GP_RIGHT || p->uplo > GP_UPPER || p->diag > GP_UNIT)
        return gp_fail(err, "side, uplo or diag is not a value of its enum");
    bool takes_half = p->op != GP_TRSM;
    if (p->dtype != GP_F32 && p->dtype != GP_F64 && !is_complex &&
        (p->dtype != GP_F16 || !takes_half))
        return gp_fail(err, "op %s takes dtype %sf32, f64, c32 or c64, not %s", op,
                       takes_half ? "f16, " : "", dtype);
    if (p->epilogue)
        return gp_fail(err, "op %s takes no epilogue", op);
    if (is_rank && !is_hermitian && p->trans_a == GP_CONJ_TRANS)
        return gp_fail(err, "op %s does not conjugate; trans_a is N or T", op);
    if (is_rank && is_hermitian && p->beta[1] != 0)
        return gp_fail(err, "beta must be real for op %s", op);
    if (p->op == GP_HERK && p->alpha[1] != 0)
        return gp_fail(err, "alpha must be real for op %s", op);
    return gp_op_is(p->op, GP_OP_STREAM) ? gp_stream_check(p, err) : GP_OK;
}
