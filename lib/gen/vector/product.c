/*
 * A matrix times a vector, through the view of struct gp_stream. Each entry is read once, along
 * its line, also where a symmetric matrix uses it twice.
 *
 * A work-group takes a block of LINES lines and a chunk of their positions. It leaves in scratch a
 * part of the sum along each line, and a part of the sum across the lines at each position. A
 * second kernel adds the parts in a fixed order, so the result may replace x.
 */
#include "gen/vector/forms.h"

enum { LOAD_BYTES = 128 }; /* in flight for one work-item */

/* From the `sum` of the entries within the band to y. */
static const char update[] =
    "if (diagonal == DIAGONAL_UNIT)\n"
    "    sum += load_b(position * ldb);\n"
    "else if (diagonal)\n"
    "    sum += times(on_diagonal(diagonal == DIAGONAL_REAL, load_a(AT(position, position))),\n"
    "        load_b(position * ldb));\n"
    "sum = is_zero(alpha) ? (value)(0) : scaled(alpha, sum);\n"
    "if (!is_zero(beta))\n"
    "    sum += scaled(beta, load_c(position * ldc));\n"
    "store_c(position * ldc, sum);";

static void declare(struct stream *s)
{
    gen_formula(s->g, "outputs", 0, "is_along ? lines : length");
    stream_define(s, "#define DIAGONAL_UNIT %d\n#define DIAGONAL_REAL %d", GP_DIAGONAL_UNIT,
                  GP_DIAGONAL_REAL);
}

void stream_gather(struct stream *s)
{
    gen_header_line(s->g, "needs: in_place == 0");
    declare(s);
    stream_flat_kernel(
        s, "outputs",
        text(s->g,
             "value sum = 0;\n"
             "const index_t last_position = is_along ? min(length - 1, position + after) : -1;\n"
             "for (index_t p = max((index_t)0, position - before); p <= last_position; p++)\n"
             "    sum += times(conjugated(conjugate, load_a(AT(position, p))), load_b(p * ldb));\n"
             "const index_t last_line = is_across ? min(lines - 1, position + before) : -1;\n"
             "for (index_t l = max((index_t)0, position - after); l <= last_line; l++)\n"
             "    sum += times(conjugated(conjugate_across, load_a(AT(l, position))), load_b(l * "
             "ldb));\n"
             "%s",
             update));
}

/* What one direction adds to the first kernel; an absent one adds nothing. */
struct direction {
    const char *before, *start, *use, *end, *after, *bounds, *collect;
};

static const struct direction absent = {"", "", "", "", "", "", ""};

static const struct direction along = {
    "value sums[LINES] = {0};\n",
    "\nconst value x = load_b(position * ldb);",
    "\nsums[j + i] = holds ? sums[j + i] + times(conjugated(conjugate, entries[i]), x) : sums[j + "
    "i];",
    "",
    "\n"
    "/* The work-items' sums for each line are added in two steps. */\n"
    "__local value cells[LINES][THREADS + 1];\n"
    "#pragma unroll\n"
    "for (int i = 0; i < LINES; i++)\n"
    "    cells[i][thread] = sums[i];\n"
    "barrier(CLK_LOCAL_MEM_FENCE);\n"
    "__local value *share = &cells[thread % LINES][thread / LINES * LINES];\n"
    "value whole = 0;\n"
    "for (int i = 0; BUSY && i < LINES; i++)\n"
    "    whole += share[i];\n"
    "*share = whole;\n"
    "barrier(CLK_LOCAL_MEM_FENCE);\n"
    "if (BUSY && thread < count) {\n"
    "    for (int i = LINES; i < THREADS; i += LINES)\n"
    "        whole += cells[thread][i];\n"
    "    ALONG(chunk, line + thread) = whole;\n"
    "}",
    "\n"
    "const index_t first = FIRST(position / LINES), end = END(position / LINES);\n",
    "for (index_t chunk = slice; first + chunk * passes * THREADS < end; chunk += slices)\n"
    "    sum += ALONG(chunk, position);",
};

static const struct direction across = {
    "__local value x_of_lines[LINES] __attribute__((aligned(16)));\n"
    "for (int i = thread; BUSY && i < LINES; i += THREADS)\n"
    "    x_of_lines[i] = i < count ? load_b((line + i) * ldb) : (value)(0);\n"
    "barrier(CLK_LOCAL_MEM_FENCE);"
    "\n",
    "\nvalue sum = 0;",
    "\nconst value more = sum + times(conjugated(conjugate_across, entries[i]), x_of_lines[j + i]);"
    "\nsum = holds ? more : sum;",
    "\nACROSS(block, position) = sum;",
    "",
    "\n"
    "const index_t low = max((index_t)0, position - after), high = min(lines - 1, position + "
    "before);\n"
    "const index_t last = low <= high ? high / LINES : -1;\n",
    "for (index_t block = low / LINES + slice; block <= last; block += slices)\n"
    "    sum += ACROSS(block, position);",
};

static void declare_parts(struct stream *s)
{
    struct gemm *g = s->g;
    const struct stream_variant *v = &s->variant;
    int bytes = stream_value_bytes(v->dtype);
    gen_header_line(g, "needs: is_along == %d && is_across == %d", v->is_along, v->is_across);
    gen_formula(g, "blocks", 1, "max(1, ceil(lines, %d))", v->lines);
    gen_formula(g, "width", 1, "max(1, min(length, %d + before + after))", v->lines);
    /* A small matrix gets shorter chunks, so that it still fills the device. */
    gen_formula(g, "passes", 1, "max(1, min(%d, blocks * ceil(width, %d) * batch / %d))", v->item,
                v->threads, 32 * (int)gp_max(g->plan.device->compute_units, 1));
    gen_formula(g, "chunks", 1, "ceil(width, passes * %d)", v->threads);
    gen_formula(g, "slices", 1, "max(1, min(%d, (%s) / 8))", v->threads / 16,
                v->is_across ? text(g, "min(blocks, width / %d)", v->lines) : "chunks");
    gen_formula(g, "span", 1, "%d / slices", v->threads);
    gen_formula(g, "tiles", 1, "max(1, ceil(outputs, span))");
    stream_define(s, "/* The positions that the lines of a block have. */\n"
                     "#define FIRST(block) max((index_t)0, (block) * LINES - before)\n"
                     "#define END(block) min(length, min(lines, ((block) + 1) * LINES) + after)");
    if (v->is_along) {
        gen_scratch(g, "along_at", text(g, "batch * chunks * lines * %d", bytes));
        stream_define(s, "#define ALONG(chunk, line) \\\n"
                         "    ((__global value *)(scratch + along_at))[((long)item * chunks + "
                         "(chunk)) * lines + (line)]");
    }
    if (v->is_across) {
        gen_scratch(g, "across_at", text(g, "batch * blocks * width * %d", bytes));
        stream_define(
            s, "#define ACROSS(block, position) ((__global value *)(scratch + across_at)) \\\n"
               "    [((long)item * blocks + (block)) * width + (position) - FIRST(block)]");
    }
}

/* The loads and products for one position of the block's lines: all of them, or low to high. */
static const char *multiply_position(struct stream *s, const char *use, bool is_whole)
{
    struct gemm *g = s->g;
    const char *unroll = stream_indent(s, stream_unroll(s), 1),
               *holds = "low <= j + i && j + i <= high";
    return text(g,
                "%sfor (int j = 0; j < LINES; j += LOADS) {\n"
                "    value entries[LOADS];\n"
                "    %sfor (int i = 0; i < LOADS; i++, at += step, step += bend)\n"
                "        entries[i] = %s;\n"
                "    %sfor (int i = 0; i < LOADS; i++) {\n"
                "        const bool holds = %s;%s\n"
                "    }\n"
                "}",
                s->variant.is_along ? stream_unroll(s) : "", unroll,
                is_whole ? "load_a(at)" : text(g, "PEEK(%s, at)", holds), unroll,
                is_whole ? "true" : holds, stream_indent(s, use, 2));
}

static void add_multiply(struct stream *s, const struct direction *p, const struct direction *q)
{
    struct gemm *g = s->g;
    bool is_cpu = g->plan.target->is_cpu;
    const char *use = text(g, "%s%s", p->use, q->use), *work = multiply_position(s, use, false);
    if (!is_cpu)
        work =
            text(g, "if (low == 0 && high == LINES - 1) {\n    %s\n} else {\n    %s\n}",
                 stream_indent(s, multiply_position(s, use, true), 1), stream_indent(s, work, 1));
    stream_define(s, "#define LOADS %d",
                  (int)gp_min(s->variant.lines, LOAD_BYTES / stream_value_bytes(s->variant.dtype)));
    /* PoCL miscompiles a return before a barrier. */
    stream_kernel(
        s, "multiply", "chunks * blocks * batch",
        "const index_t item = group / chunks / blocks, block = group / chunks %% blocks;\n"
        "const index_t chunk = group %% chunks, line = block * LINES;\n"
        "const int count = min((index_t)LINES, lines - line);\n"
        "const index_t first = FIRST(block) + chunk * passes * THREADS;\n"
        "const index_t end = min(END(block), first + passes * THREADS);\n"
        "%s%s%sfor (index_t position = first + thread; BUSY && position < end; position += "
        "THREADS) {\n"
        "    /* Lines low to high of the block have this position. */\n"
        "    const int low = max((index_t)0, position - after - line);\n"
        "    const int high = min((index_t)count - 1, position + before - line);\n"
        "    index_t at = AT(line, position), step = lda + bend * (line + 1);%s\n"
        "}%s",
        is_cpu ? "" : "if (first >= end)\n    return;\n", p->before, q->before,
        stream_indent(s, text(g, "%s%s\n%s%s", p->start, q->start, work, q->end), 1), p->after);
}

void stream_product(struct stream *s)
{
    const struct direction *p = s->variant.is_along ? &along : &absent;
    const struct direction *q = s->variant.is_across ? &across : &absent;
    const char *unroll =
        s->variant.is_across && !s->g->plan.target->is_cpu ? "#pragma unroll 8\n" : "";
    declare(s);
    declare_parts(s);
    add_multiply(s, p, q);
    stream_kernel(
        s, "finish", "tiles * batch",
        "const index_t item = group / tiles, position = group %% tiles * span + thread %% span;\n"
        "const int slice = thread / span;\n"
        "const bool holds = BUSY && slice < slices && position < outputs;\n"
        "__local value sums[THREADS];\n"
        "value sum = 0;\n"
        "if (holds) {%s\n"
        "}\n"
        "sums[thread] = sum;\n"
        "barrier(CLK_LOCAL_MEM_FENCE);\n"
        "if (holds && slice == 0) {\n"
        "    for (int other = 1; other < slices; other++)\n"
        "        sum += sums[thread + other * span];\n"
        "    %s\n"
        "}",
        stream_indent(
            s, text(s->g, "%s%s%s%s%s", p->bounds, p->collect, q->bounds, unroll, q->collect), 1),
        stream_indent(s, update, 1));
}
