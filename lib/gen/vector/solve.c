/*
 * A triangular solve in place, one block of THREADS rows in each round. Every work-group takes the
 * block that the last round solved out of its own rows, and the first group then solves its rows by
 * substitution. Rows are counted in the order in which they are solved.
 */
#include "gen/vector/forms.h"

/* Loads the square of op(A) whose corner is at row `first` and column `corner`, along A's lines. */
static const char load_square[] =
    "#pragma unroll %d\n"
    "for (int other = 0; other < THREADS; other++) {\n"
    "    const int i = is_along ? other : thread, j = is_along ? thread : other;\n"
    "    const index_t line = ROW(is_along ? first + i : %s + j);\n"
    "    const index_t position = ROW(is_along ? %s + j : first + i);\n"
    "    const bool holds = %s && first + i < length && IS_STORED(line, position);\n"
    "    const value entry = PEEK(holds, AT(line, position));\n"
    "    square_of_a[i][j] = holds ? conjugated(conjugate, entry) : (value)(0);\n"
    "}\n"
    "barrier(CLK_LOCAL_MEM_FENCE);";

void stream_solve(struct stream *s)
{
    struct gemm *g = s->g;
    int threads = s->variant.threads, loads = g->plan.target->is_cpu ? 1 : 32;
    gen_header_line(g, "rounds: ceil(length, %d)", threads);
    gen_formula(g, "solved", 0, "round * %d", threads);
    gen_formula(g, "reach", 0, "max(before, after)");
    gen_formula(g, "is_backward", 0, "is_along ? after > 0 : before > 0");
    gen_formula(g, "blocks", 1, "round ? max(1, ceil(min(reach, length - solved), %d)) : 1",
                threads);
    stream_define(s, "#define ROW(i) (is_backward ? length - 1 - (i) : (i))");
    stream_kernel(
        s, "solve", "blocks * batch",
        "const index_t item = group / blocks, first = solved + group %% blocks * THREADS;\n"
        "const index_t row = first + thread, earlier = solved - THREADS;\n"
        "const bool is_row = BUSY && row < length, updates = BUSY && solved > 0;\n"
        "const int steps = BUSY && first == solved ? min((index_t)THREADS, length - first) : 0;\n"
        "__local value square_of_a[THREADS][THREADS + 1], known[THREADS];\n"
        "value sum = is_row ? load_b(ROW(row) * ldb) : (value)(0);\n"
        "known[thread] = updates ? load_b(ROW(earlier + thread) * ldb) : (value)(0);\n"
        "%s\n"
        "for (int j = 0; updates && j < THREADS; j++)\n"
        "    if (row - earlier - j <= reach)\n"
        "        sum -= times(square_of_a[thread][j], known[j]);\n"
        "barrier(CLK_LOCAL_MEM_FENCE);\n"
        "%s\n"
        "for (int j = 0; j < steps; j++) {\n"
        "    if (thread == j)\n"
        "        known[j] = sum = diagonal ? sum : quotient(sum, square_of_a[j][j]);\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    if (thread > j && thread - j <= reach)\n"
        "        sum -= times(square_of_a[thread][j], known[j]);\n"
        "}\n"
        "if (is_row)\n"
        "    store_b(ROW(row) * ldb, sum);",
        text(g, load_square, loads, "earlier", "earlier", "updates"),
        text(g, load_square, loads, "first", "first", "j < steps"));
}
