/* Maps: a row's text, run once for each position of a vector or each stored entry of a matrix. */
#include "gen/vector/forms.h"

/* By the bits of enum value. */
static const struct {
    const char *name;
    char operand;
    const char *index;
} values[] = {
    {"x", 'b', "position * ldb"},
    {"y", 'c', "position * ldc"},
    {"z", 'a', "position * lda"},
    {"entry", 'a', "AT(line, position)"},
    {"x_row", 'b', "row * ldb"},
    {"x_column", 'b', "column * ldb"},
    {"y_row", 'c', "row * ldc"},
    {"y_column", 'c', "column * ldc"},
    {"target", 'b', "line * ldb + position"},
};

/* All loads come before the first store, so that they can be in flight together. */
const char *stream_visit(struct stream *s, const char *place, const char *holds, const char *work)
{
    struct gemm *g = s->g;
    const struct row *row = s->row;
    const char *arrays = "", *loads = "", *names = "", *stores = "";
    for (unsigned i = 0, bit = 1; i < GP_COUNT(values); i++, bit *= 2) {
        const char *name = values[i].name, *index = values[i].index;
        if ((row->reads | row->blends) & bit) {
            arrays = text(g, "%svalue all_%s[ITEM];\n", arrays, name);
            loads = text(g, "%s\nall_%s[i] = holds%s ? load_%c(%s) : (value)(0);", loads, name,
                         row->blends & bit ? " && !is_zero(beta)" : "", values[i].operand, index);
            names = text(g, "%svalue %s = all_%s[i];\n", names, name, name);
        } else if (row->writes & bit) {
            names = text(g, "%svalue %s;\n", names, name);
        }
        if (row->writes & bit)
            stores = text(g, "%s\nstore_%c(%s, %s);", stores, values[i].operand, index, name);
    }
    const char *loop =
        text(g, "%sfor (int i = 0; i < ITEM; i++) {\n    %s\n    const bool holds = %s;",
             stream_unroll(s), stream_indent(s, place, 1), holds);
    if (*loads)
        arrays = text(g, "%s%s%s\n}\n", arrays, loop, stream_indent(s, loads, 1));
    return text(g, "%s%s\n    if (holds) {\n        %s\n    }\n}", arrays, loop,
                stream_indent(s, text(g, "%s%s%s", names, work, stores), 2));
}

void stream_flat_kernel(struct stream *s, const char *count, const char *body)
{
    gen_formula(s->g, "tiles", 1, "max(1, ceil(%s, %d))", count,
                s->variant.threads * s->variant.item);
    stream_kernel(
        s, "map", "tiles * batch",
        "const index_t item = group / tiles, first = group %% tiles * THREADS * ITEM + thread;\n"
        "%s",
        stream_visit(s, "const index_t position = first + i * THREADS;",
                     text(s->g, "BUSY && position < %s", count), body));
}

void stream_flat_map(struct stream *s)
{
    stream_flat_kernel(s, "length", stream_body(s));
}

/* A group takes `span` adjacent positions, of as many lines as its work-items allow. */
void stream_matrix_map(struct stream *s)
{
    struct gemm *g = s->g;
    gen_formula(g, "span", 1, "max(1, min(length, %d))", s->variant.threads);
    gen_formula(g, "depth", 1, "%d / span", s->variant.threads);
    gen_formula(g, "across", 1, "max(1, ceil(length, span))");
    gen_formula(g, "tiles", 1, "across * max(1, ceil(lines, depth * %d))", s->variant.item);
    stream_kernel(
        s, "map", "tiles * batch",
        "const index_t item = group / tiles, tile = group %% tiles;\n"
        "const index_t position = tile %% across * span + thread %% span;\n"
        "const index_t first = tile / across * depth * ITEM + thread / span;\n"
        "const bool has_work = BUSY && thread < depth * span && position < length;\n"
        "%s",
        stream_visit(
            s,
            "const index_t line = first + i * depth;\n"
            "const index_t row = by_rows ? line : position, column = by_rows ? position : line;",
            "has_work && line < lines && IS_STORED(line, position)", stream_body(s)));
}

/* A square goes through local memory, so that both sides are accessed along their lines. */
void stream_transpose(struct stream *s)
{
    struct gemm *g = s->g;
    gen_formula(g, "across", 1, "max(1, ceil(length, %d))", s->variant.lines);
    gen_formula(g, "tiles", 1, "across * max(1, ceil(lines, %d))", s->variant.lines);
    stream_kernel(
        s, "transpose", "tiles * batch",
        "const index_t item = group / tiles, tile = group %% tiles;\n"
        "__local value square_of_a[LINES][LINES + 1];\n"
        "const index_t top = tile / across * LINES, left = tile %% across * LINES;\n"
        "%sfor (int i = 0; i < LINES * LINES; i += THREADS) {\n"
        "    const int down = (i + thread) / LINES, along = (i + thread) %% LINES;\n"
        "    if (BUSY && down < LINES && top + down < lines && left + along < length)\n"
        "        square_of_a[down][along] = load_a((top + down) * lda + left + along);\n"
        "}\n"
        "barrier(CLK_LOCAL_MEM_FENCE);\n"
        "%sfor (int i = 0; i < LINES * LINES; i += THREADS) {\n"
        "    const int down = (i + thread) %% LINES, along = (i + thread) / LINES;\n"
        "    if (BUSY && along < LINES && top + down < lines && left + along < length) {\n"
        "        const index_t at = (left + along) * ldb + top + down;\n"
        "        const value entry = square_of_a[down][along];\n"
        "        value target = is_zero(beta) ? (value)(0) : load_b(at);\n"
        "        %s\n"
        "        store_b(at, target);\n"
        "    }\n"
        "}",
        stream_unroll(s), stream_unroll(s), stream_body(s));
}
