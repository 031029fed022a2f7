/*
 * Reductions to one value. Each work-group totals a fixed share of the vector, and a second kernel
 * totals those parts. The order depends only on the call, the config and the device, so results
 * repeat.
 */
#include "gen/vector/forms.h"

enum { MOST_TOTAL_BYTES = 32 };

/* Leaves the group's total in the `sum` of its first work-item. */
static const char merge_group[] =
    "__local total totals[THREADS];\n"
    "totals[thread] = sum;\n"
    "for (int others = THREADS / 2; others > 0; others /= 2) {\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    if (thread < others)\n"
    "        totals[thread] = sum = merge(sum, totals[thread + others]);\n"
    "}";

void stream_reduce(struct stream *s)
{
    struct gemm *g = s->g;
    const struct total *total = s->row->total;
    int64_t most =
        gp_max(g->plan.device->compute_units, 1) *
        (g->plan.target->is_cpu ? 8 : gp_max(s->variant.lines * 16 / s->variant.threads, 1));
    gen_formula(g, "parts", 1, "max(1, min(ceil(length, %d), ceil(%d, max(1, batch))))",
                s->variant.threads * s->variant.item, (int)most);
    gen_scratch(g, "parts_at", text(g, "parts * batch * %d", MOST_TOTAL_BYTES));
    stream_define(s, "typedef %s total;\nINLINE total merge(total s, total t)\n{\n    %s\n}",
                  total->type, total->merge);
    stream_define(s, "#define PARTS ((__global total *)(scratch + parts_at))");

    const char *visit = stream_tile(s, "length", stream_body(s));
    stream_kernel(s, "reduce", "parts * batch",
                  "const index_t item = group / parts, step = parts * THREADS * ITEM;\n"
                  "total sum = %s;\n"
                  "for (index_t start = group %% parts * THREADS * ITEM; BUSY && start < length; "
                  "start += step) {\n"
                  "    %s\n"
                  "}\n"
                  "%s\n"
                  "if (BUSY && thread == 0 && parts == 1)\n"
                  "    store_a(0, %s);\n"
                  "else if (BUSY && thread == 0)\n"
                  "    PARTS[group] = sum;",
                  total->start, stream_indent(s, visit, 1), merge_group, total->result);
    stream_kernel(s, "finish", "(parts > 1) * batch",
                  "const index_t item = group;\n"
                  "total sum = %s;\n"
                  "for (index_t part = thread; BUSY && part < parts; part += THREADS)\n"
                  "    sum = merge(sum, PARTS[item * parts + part]);\n"
                  "%s\n"
                  "if (BUSY && thread == 0)\n"
                  "    store_a(0, %s);",
                  total->start, merge_group, total->result);
}
