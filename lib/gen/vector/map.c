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
    {"x_line", 'b', "line * ldb"},
    {"y_line", 'c', "line * ldc"},
    {"target", 'b', "line * ldb + position"},
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `i` */
#define EACH_VALUE(i, flags)                                                                       \
    for (unsigned i = 0; (i) < GP_COUNT(values); (i)++)                                            \
        if ((flags) >> (i)&1)
/* NOLINTEND(bugprone-macro-parentheses) */

static const char *each_item(struct stream *s, const char *place, const char *body)
{
    return text(s->g, "%sfor (int i = 0; i < ITEM; i++) {\n    %s\n}", stream_unroll(s),
                stream_indent(s, text(s->g, "%s%s", place, body), 1));
}

/* All loads come before the first store, so that they can be in flight together. */
const char *stream_visit(struct stream *s, const char *place, const char *holds, const char *work)
{
    struct gemm *g = s->g;
    const struct row *row = s->row;
    const char *arrays = "", *loads = "", *body = "";
    EACH_VALUE(i, row->reads | row->blends)
    {
        const char *name = values[i].name, *condition = holds;
        if (row->blends >> i & 1)
            condition = holds ? text(g, "%s && !is_zero(beta)", holds) : "!is_zero(beta)";
        const char *load = text(g, "load_%c(%s)", values[i].operand, values[i].index);
        arrays = text(g, "%svalue all_%s[ITEM];\n", arrays, name);
        loads = text(g, "%s\nall_%s[i] = %s;", loads, name,
                     condition ? text(g, "%s ? %s : (value)(0)", condition, load) : load);
        body = text(g, "%svalue %s = all_%s[i];\n", body, name, name);
    }
    EACH_VALUE(i, row->writes & ~(row->reads | row->blends))
    body = text(g, "%svalue %s;\n", body, values[i].name);
    body = text(g, "%s%s", body, work);
    EACH_VALUE(i, row->writes)
    body =
        text(g, "%s\nstore_%c(%s, %s);", body, values[i].operand, values[i].index, values[i].name);
    body = holds ? text(g, "\nif (%s) {\n    %s\n}", holds, stream_indent(s, body, 1))
                 : text(g, "\n%s", body);
    return text(g, "%s%s%s%s", arrays, *loads ? each_item(s, place, loads) : "", *loads ? "\n" : "",
                each_item(s, place, body));
}

/* Runs `work` on the values of the packs, and puts those that it writes back. */
static const char *visit_packs(struct stream *s, const char *work)
{
    struct gemm *g = s->g;
    const struct row *row = s->row;
    bool is_half = s->variant.dtype == GP_F16;
    const char *body = "";
    EACH_VALUE(i, row->reads | row->writes)
    {
        const char *cell = text(g, "packed_%s[i / WIDTH].cells[i %% WIDTH]", values[i].name);
        const char *value = is_half ? text(g, "vload_half(0, (half *)&%s)", cell) : cell;
        body = text(
            g, (row->reads | row->blends) >> i & 1 ? "%s\nvalue %s = %s;" : "%s\nvalue %s;%.0s",
            body, values[i].name, value);
        if (row->writes >> i & 1)
            work = is_half
                       ? text(g, "%s\nvstore_half(%s, 0, (half *)&%s);", work, values[i].name, cell)
                       : text(g, "%s\n%s = %s;", work, cell, values[i].name);
    }
    return each_item(
        s, "const index_t position = start + (i / WIDTH * THREADS + thread) * WIDTH + i % WIDTH;",
        text(g, "%s\n%s", body, work));
}

/* A whole tile of adjacent, aligned elements moves in packs of 16 bytes. */
static const char *move_packs(struct stream *s, const char *work, const char **is_dense)
{
    struct gemm *g = s->g;
    const struct row *row = s->row;
    const char *arrays = "", *loads = "", *stores = "";
    *is_dense = "length - start >= THREADS * ITEM";
    EACH_VALUE(i, row->reads | row->writes)
    {
        const char *name = values[i].name;
        const char *pack =
            text(g, "((__global uint4 *)(%c + start))[i * THREADS + thread]", values[i].operand);
        *is_dense = text(g, "%s &&\n    ld%c == 1 && (size_t)%c %% 16 == 0", *is_dense,
                         values[i].operand, values[i].operand);
        arrays = text(g, "%spack packed_%s[ITEM / WIDTH];\n", arrays, name);
        if ((row->reads | row->blends) >> i & 1)
            loads = text(g, "%s\n    packed_%s[i].bits = %s%s;", loads, name,
                         row->blends >> i & 1 ? "is_zero(beta) ? (uint4)(0) : " : "", pack);
        if (row->writes >> i & 1)
            stores = text(g, "%s\n    %s = packed_%s[i].bits;", stores, pack, name);
    }
    /* In a swap, a store could otherwise meet the load of its own address still in flight. */
    if (row->writes == (X | Y))
        work = text(g, "%s\nmem_fence(CLK_GLOBAL_MEM_FENCE);", work);
    const char *loop = "#pragma unroll\nfor (int i = 0; i < ITEM / WIDTH; i++) {";
    return text(g, "%s%s%s\n}\n%s%s", arrays, loop, loads, work,
                *stores ? text(g, "\n%s%s\n}", loop, stores) : "");
}

const char *stream_tile(struct stream *s, const char *count, const char *work)
{
    struct gemm *g = s->g;
    const struct total *total = s->row->total;
    int width = VECTOR_BYTES / gp_dtype_bytes(s->variant.dtype);
    const char *any = stream_visit(s, "const index_t position = start + i * THREADS + thread;",
                                   text(g, "BUSY && position < %s", count), work);
    if (g->plan.target->is_cpu || !s->row->reads || s->variant.item % width != 0)
        return any;
    stream_define(s, "#define WIDTH %d\ntypedef union { uint4 bits; %s cells[WIDTH]; } pack;",
                  width, s->variant.dtype == GP_F16 ? "ushort" : "value");
    const char *is_dense, *dense = visit_packs(s, work);
    if (total && total->quick)
        dense = text(g, "real quick = 0;\n%s\n%s\nelse {\n    %s\n}", visit_packs(s, total->quick),
                     total->if_quick, stream_indent(s, dense, 1));
    dense = move_packs(s, dense, &is_dense);
    return text(g, "if (%s) {\n    %s\n} else {\n    %s\n}", is_dense, stream_indent(s, dense, 1),
                stream_indent(s, any, 1));
}

void stream_flat_kernel(struct stream *s, const char *count, const char *body)
{
    gen_formula(s->g, "tiles", 1, "max(1, ceil(%s, %d))", count,
                s->variant.threads * s->variant.item);
    stream_kernel(
        s, "map", "tiles * batch",
        "const index_t item = group / tiles, start = group %% tiles * THREADS * ITEM;\n%s",
        stream_tile(s, count, body));
}

void stream_flat_map(struct stream *s)
{
    stream_flat_kernel(s, "length", stream_body(s));
}

/*
 * A group takes `span` adjacent positions of `depth` lines at a time. Each work-item goes down
 * its position, ITEM lines in each of its passes. A small matrix has one pass, to fill the device.
 */
void stream_matrix_map(struct stream *s)
{
    struct gemm *g = s->g;
    const struct stream_variant *v = &s->variant;
    const char *place = "const index_t line = first + i * depth;", *work = stream_body(s);
    gen_formula(g, "span", 1, "max(1, min(length, %d))", v->threads);
    gen_formula(g, "depth", 1, "%d / span", v->threads);
    gen_formula(g, "across", 1, "max(1, ceil(length, span))");
    gen_formula(g, "passes", 1, "max(1, min(%d, across * lines / depth * batch / %d))",
                (int)gp_max(v->lines / v->item, 1),
                64 * v->item * (int)gp_max(g->plan.device->compute_units, 1));
    gen_formula(g, "tiles", 1, "across * max(1, ceil(lines, depth * passes * %d))", v->item);
    const char *pass = stream_visit(s, place, "line < end && line >= begin", work);
    if (!g->plan.target->is_cpu && s->row->reads)
        pass = text(g,
                    "if (first >= begin && first + (ITEM - 1) * depth < end) {\n    %s\n} else {\n "
                    "   %s\n}",
                    stream_indent(s, stream_visit(s, place, NULL, work), 1),
                    stream_indent(s, pass, 1));
    stream_kernel(
        s, "map", "tiles * batch",
        "const index_t item = group / tiles, tile = group %% tiles;\n"
        "const index_t position = tile %% across * span + thread %% span;\n"
        "const index_t top = tile / across * passes * depth * ITEM;\n"
        "/* The lines of this tile that have the position. */\n"
        "const index_t begin = max(top, position - after);\n"
        "const index_t end = min(min(lines, top + passes * depth * ITEM), position + before + 1);\n"
        "const bool has_work = BUSY && thread < depth * span && position < length && begin < end;\n"
        "%sfor (index_t first = top + thread / span; has_work && first < end; first += depth * "
        "ITEM) {\n"
        "    %s\n"
        "}",
        s->row->factors ? s->row->factors : "", stream_indent(s, pass, 1));
}

/*
 * A packed triangle is taken as one run of entries, since stores along its lines would straddle
 * the memory's sectors. A square root gives a line at or before the first entry's.
 */
void stream_packed_map(struct stream *s)
{
    struct gemm *g = s->g;
    const char *place = "const index_t at = first + i * THREADS;\n", *work = s->row->factors;
    EACH_VALUE(i, s->row->reads & ~ENTRY)
    work = text(g, "%sconst value %s = load_%c(%s);\n", work, values[i].name, values[i].operand,
                values[i].index);
    work = text(g,
                "while (at - AT(line, 0) > min(length - 1, line + after))\n"
                "    line++;\n"
                "const index_t position = at - AT(line, 0);\n"
                "%svalue entry = all_entry[i];\n%s\nstore_a(at, entry);",
                work, stream_body(s));
    gen_formula(g, "entries", 0, "lines * (lines + 1) / 2");
    gen_formula(g, "tiles", 1, "max(1, ceil(entries, %d))", s->variant.threads * s->variant.item);
    stream_kernel(
        s, "map", "tiles * batch",
        "const index_t item = group / tiles, first = group %% tiles * THREADS * ITEM + thread;\n"
        "const bool has_work = BUSY && first < entries;\n"
        "const index_t side = sqrt(2.0f * (!has_work ? 0 : bend > 0 ? first : entries - first));\n"
        "index_t line = max((index_t)0, (bend > 0 ? side : lines - side) - 2 - (side >> 20));\n"
        "value all_entry[ITEM];\n%s\n%s",
        each_item(s, place, "all_entry[i] = has_work && at < entries ? load_a(at) : (value)(0);"),
        each_item(
            s, place,
            text(g, "if (has_work && at < entries) {\n    %s\n}", stream_indent(s, work, 1))));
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
        "/* Along diagonals, so that groups which run together spread over the memory's banks. */\n"
        "const index_t top = tile / across * LINES, left = (tile + tile / across) %% across * "
        "LINES;\n"
        "value entries[(LINES * LINES + THREADS - 1) / THREADS];\n"
        "%sfor (int i = 0; i < LINES * LINES; i += THREADS) {\n"
        "    const index_t line = top + (i + thread) / LINES, position = left + (i + thread) %% "
        "LINES;\n"
        "    entries[i / THREADS] = PEEK(BUSY && line < lines && position < length, line * lda + "
        "position);\n"
        "}\n"
        "%sfor (int i = 0; i < LINES * LINES; i += THREADS)\n"
        "    if (i + thread < LINES * LINES)\n"
        "        square_of_a[(i + thread) / LINES][(i + thread) %% LINES] = entries[i / THREADS];\n"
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
        stream_unroll(s), stream_unroll(s), stream_unroll(s), stream_body(s));
}
