/* What each op computes for one element. */
#include "gen/vector/forms.h"

static const char rotm[] =
    "const real flag = load_a(0), old = x;\n"
    "if (flag != -2) {\n"
    "    x = (flag == 0 ? 1 : load_a(1)) * old + (flag > 0 ? 1 : load_a(3)) * y;\n"
    "    y = (flag > 0 ? -1 : load_a(2)) * old + (flag == 0 ? 1 : load_a(4)) * y;\n"
    "}";

static const char real_rotg[] =
    "const real f = load_a(0), g = load_a(1);\n"
    "const bool is_f = fabs(f) > fabs(g);\n"
    "const real r = g == 0 ? f : f == 0 ? g : copysign(hypot(f, g), is_f ? f : g);\n"
    "const real cosine = g == 0 ? 1 : f / r, sine = g == 0 ? 0 : f == 0 ? 1 : g / r;\n"
    "store_a(0, r);\n"
    "store_a(1, is_f || g == 0 ? sine : cosine != 0 ? 1 / cosine : 1);\n"
    "store_a(2, cosine);\n"
    "store_a(3, sine);";

static const char complex_rotg[] =
    "const value f = load_a(0), g = load_a(1);\n"
    "const real f_size = hypot(f.x, f.y), norm = hypot(f_size, hypot(g.x, g.y));\n"
    "const value phase = f_size == 0 ? (value)(1, 0) : f / f_size;\n"
    "store_a(0, is_zero(g) ? f : phase * norm);\n"
    "store_a(2, (value)(is_zero(g) ? 1 : f_size / norm, 0));\n"
    "store_a(3, is_zero(g) ? g : times(phase, conjugated(1, g) / norm));";

static const char rotmg[] =
    "real d1 = load_b(0), d2 = load_b(1), x1 = load_b(2);\n"
    "const real y1 = load_b(3), p1 = d1 * x1, p2 = d2 * y1, q1 = p1 * x1, q2 = p2 * y1;\n"
    "real flag = -2, h11 = 1, h21 = -1, h12 = 1, h22 = 1;\n"
    "if (d1 < 0 || p2 != 0) {\n"
    "    flag = fabs(q1) > fabs(q2) ? 0 : 1;\n"
    "    if (flag == 0)\n"
    "        h21 = -y1 / x1, h12 = p2 / p1;\n"
    "    else\n"
    "        h11 = p1 / p2, h22 = x1 / y1;\n"
    "    const real u = flag == 0 ? 1 - h12 * h21 : 1 + h11 * h22, first = d1;\n"
    "    if (d1 < 0 || (flag == 0 ? !(u > 0) : q2 < 0)) {\n"
    "        flag = -1;\n"
    "        d1 = d2 = x1 = h11 = h21 = h12 = h22 = 0;\n"
    "    } else {\n"
    "        d1 = (flag == 0 ? first : d2) / u;\n"
    "        d2 = (flag == 0 ? d2 : first) / u;\n"
    "        x1 = (flag == 0 ? x1 : y1) * u;\n"
    "    }\n"
    "    /* Brings d1 and d2 to between 2^-24 and 2^24. */\n"
    "    while (d1 != 0 && isfinite(d1) && (d1 <= 0x1p-24f || d1 >= 0x1p24f)) {\n"
    "        const real by = d1 < 1 ? 0x1p-12f : 0x1p12f;\n"
    "        flag = -1, d1 /= by * by, x1 *= by, h11 *= by, h12 *= by;\n"
    "    }\n"
    "    while (d2 != 0 && isfinite(d2) && (fabs(d2) <= 0x1p-24f || fabs(d2) >= 0x1p24f)) {\n"
    "        const real by = fabs(d2) < 1 ? 0x1p-12f : 0x1p12f;\n"
    "        flag = -1, d2 /= by * by, h21 *= by, h22 *= by;\n"
    "    }\n"
    "    store_b(0, d1), store_b(1, d2), store_b(2, x1);\n"
    "    if (flag != 0)\n"
    "        store_a(1, h11), store_a(4, h22);\n"
    "    if (flag <= 0)\n"
    "        store_a(2, h21), store_a(3, h12);\n"
    "}\n"
    "store_a(0, flag);";

/* A line is a channel, and a position is one of the output. */
static const char im2col[] =
    "const index_t top = position / ow * sh - ph, left = position % ow * sw - pw;\n"
    "for (index_t down = 0; down < kh; down++) {\n"
    "    for (index_t along = 0; along < kw; along++) {\n"
    "        const index_t h = top + down * dh, w = left + along * dw, tap = down * kw + along;\n"
    "        const bool is_inside = h >= 0 && h < ih && w >= 0 && w < iw;\n"
    "        store_c(WINDOW(line, tap) + position,\n"
    "            is_inside ? load_b((line * ih + h) * iw + w) : (value)(0));\n"
    "    }\n"
    "}";

/* Here a position is one of the image, which gathers from the windows that cover it. */
static const char col2im[] =
    "const index_t h = position / iw + ph, w = position % iw + pw;\n"
    "value sum = is_zero(beta) ? (value)(0) : scaled(beta, load_c(line * length + position));\n"
    "for (index_t down = 0; down < kh; down++) {\n"
    "    const index_t top = h - down * dh, out_h = sh == 1 ? top : top / sh;\n"
    "    if (top < 0 || out_h * sh != top || out_h >= oh)\n"
    "        continue;\n"
    "    for (index_t along = 0; along < kw; along++) {\n"
    "        const index_t left = w - along * dw, out_w = sw == 1 ? left : left / sw;\n"
    "        if (left >= 0 && out_w * sw == left && out_w < ow)\n"
    "            sum += load_b(WINDOW(line, down * kw + along) + out_h * ow + out_w);\n"
    "    }\n"
    "}\n"
    "store_c(line * length + position, sum);";

/*
 * A rank update conjugates the factor that belongs to the column: that of the position in
 * row-major order, and else that of the line.
 */
#define OF_LINE(value) "conjugated(conjugate && !by_rows, " value ")"
#define OF_POSITION(value) "conjugated(conjugate && by_rows, " value ")"
#define X_POSITION "has_work ? load_b(position * ldb) : (value)(0)"
#define Y_POSITION "has_work ? load_c(position * ldc) : (value)(0)"

static const char general_factor[] =
    "if (!by_rows) { /* y runs across the lines */\n"
    "    const index_t increment = ldb;\n"
    "    ldb = ldc, ldc = increment;\n"
    "    b = c, c = b_buffer + offset_b + item * stride_b;\n"
    "}\n"
    "const value factor = scaled(alpha,\n    " OF_POSITION(Y_POSITION) ");\n";
static const char general_rank_1[] = "entry += times(" OF_LINE("x_line") ", factor);";

static const char rank_1_factor[] =
    "const value factor = scaled(alpha,\n    " OF_POSITION(X_POSITION) ");\n";
static const char rank_1[] = "entry = on_diagonal(conjugate && line == position,\n"
                             "    entry + times(" OF_LINE("x_line") ", factor));";

static const char rank_2_factors[] =
    "const value x = " X_POSITION ";\nconst value y = " Y_POSITION ";\n"
    "const value x_factor = " OF_POSITION(
        "scaled(conjugated(conjugate, alpha), y)") ";\n"
                                                   "const value y_factor = " OF_POSITION(
                                                       "scaled(alpha, x)") ";\n";
static const char rank_2[] =
    "entry = on_diagonal(conjugate && line == position,\n"
    "    entry + times(" OF_LINE("x_line") ", x_factor) +\n"
                                           "    times(" OF_LINE("y_line") ", y_factor));";

static const char copy[] =
    "target = scaled(alpha, conjugated(conjugate, entry)) + scaled(beta, target);";

#define SUM_OF(of) .type = (of), .start = "(total)(0)", .merge = "return s + t;"
static const struct total value_sum = {SUM_OF("value"), .result = "sum"};
static const struct total real_sum = {SUM_OF("real"), .result = "sum"};

/* Blue's three sums, of small, middling and large squares, each at a scale of its own. */
static const struct total squares = {
    SUM_OF("real4"), .result = "root(sum)", .quick = "quick += dot(x, x);",
    .if_quick = "if (quick > SMALL && quick < LARGE * LARGE)\n    sum.y += quick;"};

/* The greatest key, and the first position that has it. As in the reference BLAS, NaN wins in the
 * first place and loses in any other. */
static const struct total search = {
    "struct { real key; int at; }", "{-INFINITY, 0}",
    "return t.key > s.key || (t.key == s.key && t.at < s.at) ? t : s;",
    .result = "length && !isnan(magnitude(load_b(0))) ? sum.at : 0"};

/* clang-format off */
enum {
    SWAP, SCAL, COPY, AXPY, ROT, ROTM, ROTG, ROTMG, HAD,
    DOT, NRM2, ASUM, SUM, IAMAX, IAMIN, IMAX, IMIN,
    PRODUCT, GATHER, SOLVE, GER, SYR, SYR2, SPR, SPR2, MATCOPY, TRANSPOSE, IM2COL, COL2IM,
};
/* clang-format on */

const struct row stream_rows[] = {
    [SWAP] = {"x and y change places", stream_flat_map, X | Y, X | Y,
              "const value old = x;\nx = y;\ny = old;"},
    [SCAL] = {"x = alpha * x", stream_flat_map, X, X, "x = scaled(alpha, x);"},
    [COPY] = {"y = x", stream_flat_map, X, Y, "y = x;"},
    [AXPY] = {"y = alpha * x + y", stream_flat_map, X | Y, Y,
              "if (!is_zero(alpha))\n    y += scaled(alpha, x);", .takes_items = true},
    [ROT] = {"A plane rotation, with cosine alpha and sine beta", stream_flat_map, X | Y, X | Y,
             "const value old = x;\n"
             "x = scaled(alpha, old) + scaled(beta, y);\n"
             "y = scaled(alpha, y) - scaled(conjugated(1, beta), old);"},
    [ROTM] = {"A modified Givens rotation", stream_flat_map, X | Y, X | Y, rotm},
    [ROTG] = {"The making of a Givens rotation", stream_flat_map, 0, 0, real_rotg, complex_rotg},
    [ROTMG] = {"The making of a modified Givens rotation", stream_flat_map, 0, 0, rotmg},
    [HAD] = {"z = alpha * x * y + beta * z", stream_flat_map, X | Y, Z,
             "z = times(scaled(alpha, x), y) + scaled(beta, z);", .blends = Z},

    [DOT] = {"A dot product", stream_reduce, X | Y, 0, "sum += times(conjugated(conjugate, x), y);",
             .total = &value_sum},
    [NRM2] = {"The Euclidean norm", stream_reduce, X, 0, "sum += square(x);",
              "sum += square(x.x) + square(x.y);", .total = &squares},
    [ASUM] = {"The sum of magnitudes", stream_reduce, X, 0, "sum += magnitude(x);",
              .total = &real_sum},
    [SUM] = {"The sum of a vector", stream_reduce, X, 0, "sum += x;", .total = &value_sum},
    [IAMAX] = {"The index of the greatest magnitude", stream_reduce, X, 0,
               "sum = ranked(sum, magnitude(x), position);", .total = &search},
    [IAMIN] = {"The index of the least magnitude", stream_reduce, X, 0,
               "sum = ranked(sum, -magnitude(x), position);", .total = &search},
    [IMAX] = {"The index of the greatest value", stream_reduce, X, 0,
              "sum = ranked(sum, x, position);", "sum = ranked(sum, magnitude(x), position);",
              .total = &search},
    [IMIN] = {"The index of the least value", stream_reduce, X, 0,
              "sum = ranked(sum, -x, position);", "sum = ranked(sum, -magnitude(x), position);",
              .total = &search},

    [PRODUCT] = {"A matrix, band or triangle times a vector", stream_product},
    [GATHER] = {"A narrow band times a vector", stream_gather},
    [SOLVE] = {"The solution of a triangular system with one right-hand side", stream_solve},
    [GER] = {"The rank-1 update of a matrix", stream_matrix_map, ENTRY | X_LINE, ENTRY,
             general_rank_1, .factors = general_factor},
    [SYR] = {"The rank-1 update of a symmetric or Hermitian matrix", stream_matrix_map,
             ENTRY | X_LINE, ENTRY, rank_1, .factors = rank_1_factor},
    [SYR2] = {"The rank-2 update of a symmetric or Hermitian matrix", stream_matrix_map,
              ENTRY | X_LINE | Y_LINE, ENTRY, rank_2, .factors = rank_2_factors},
    [SPR] = {"The rank-1 update of a packed triangle", stream_packed_map, ENTRY | X_LINE, ENTRY,
             rank_1, .factors = rank_1_factor},
    [SPR2] = {"The rank-2 update of a packed triangle", stream_packed_map, ENTRY | X_LINE | Y_LINE,
              ENTRY, rank_2, .factors = rank_2_factors},
    [MATCOPY] = {"B = alpha * A + beta * B", stream_matrix_map, ENTRY, TARGET, copy,
                 .blends = TARGET, .takes_items = true},
    [TRANSPOSE] = {"B = alpha * op(A) + beta * B", stream_transpose, 0, 0, copy,
                   .takes_items = true},
    [IM2COL] = {"The windows of images, as a matrix", stream_matrix_map, 0, 0, im2col},
    [COL2IM] = {"The sum of windows into their images", stream_matrix_map, 0, 0, col2im},
};

int stream_row(const struct gp_problem *problem, const struct gp_config *config)
{
    /* clang-format off */
    static const int rows[GP_OPS] = {
        [GP_SWAP] = SWAP, [GP_SCAL] = SCAL, [GP_COPY] = COPY, [GP_AXPY] = AXPY, [GP_ROT] = ROT,
        [GP_ROTM] = ROTM, [GP_ROTG] = ROTG, [GP_ROTMG] = ROTMG, [GP_HAD] = HAD,
        [GP_DOT] = DOT, [GP_DOTU] = DOT, [GP_DOTC] = DOT, [GP_NRM2] = NRM2, [GP_ASUM] = ASUM,
        [GP_SUM] = SUM, [GP_IAMAX] = IAMAX, [GP_IAMIN] = IAMIN, [GP_IMAX] = IMAX, [GP_IMIN] = IMIN,
        [GP_GEMV] = PRODUCT, [GP_SYMV] = PRODUCT, [GP_HEMV] = PRODUCT, [GP_GBMV] = PRODUCT,
        [GP_SBMV] = PRODUCT, [GP_HBMV] = PRODUCT, [GP_SPMV] = PRODUCT, [GP_HPMV] = PRODUCT,
        [GP_TRMV] = PRODUCT, [GP_TBMV] = PRODUCT, [GP_TPMV] = PRODUCT,
        [GP_TRSV] = SOLVE, [GP_TBSV] = SOLVE, [GP_TPSV] = SOLVE,
        [GP_GER] = GER, [GP_GERU] = GER, [GP_GERC] = GER,
        [GP_SYR] = SYR, [GP_HER] = SYR, [GP_SPR] = SPR, [GP_HPR] = SPR,
        [GP_SYR2] = SYR2, [GP_HER2] = SYR2, [GP_SPR2] = SPR2, [GP_HPR2] = SPR2,
        [GP_OMATCOPY] = MATCOPY, [GP_IM2COL] = IM2COL, [GP_COL2IM] = COL2IM,
    };
    /* clang-format on */
    int row = rows[problem->op];
    if (row == MATCOPY && problem->trans_a != GP_NO_TRANS)
        return TRANSPOSE;
    /* A product in place would overwrite what its neighbours have yet to read. */
    bool gathers = config && config->tile_n == 1 && !gp_op_is(problem->op, GP_OP_IN_PLACE);
    return row == PRODUCT && gathers ? GATHER : row;
}
