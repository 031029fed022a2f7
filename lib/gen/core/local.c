/* Local memory is one array, which the tiles, the slices' accumulators and C's blocks use in turn.
 */
#include "gen/core/emit.h"

void gen_local_declare(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    /* cp.async fetches a sector twice if it lands across two, and NVIDIA's arrays start at 16. */
    int least = plan->has_ptx ? SWIZZLE_BYTES : VECTOR_BYTES;
    if (plan->local_bytes == 0)
        return;
    gp_line(g->out, "__local uint4 memory[%d] __attribute__((aligned(%d)));",
            (int)gp_ceil_div(plan->local_bytes, 16),
            (int)gp_max(plan->schedule->local_align, least));
    /* Drivers do not honour so large an alignment. */
    int align = plan->product->local_align;
    gp_line(g->out, "__local uchar *bytes = (__local uchar *)memory%s;",
            align ? text(g, " + (-(uint)(size_t)memory & %d)", align - 1) : "");
}

void gen_local_pointer(struct gemm *g, enum gp_dtype dtype, const char *name, int at)
{
    const char *type = gen_raw_type(g, dtype, 1);
    gp_line(g->out, "__local %s *%s = (__local %s *)(bytes + $(%d));", type, name, type, at);
}

struct memory gen_tile_memory(struct gemm *g, const struct side *side)
{
    return (struct memory){"__local", text(g, "%c_tile", side->letter),
                           g->plan.is_raw ? side->format.dtype : g->plan.acc.dtype, .align = 16};
}

void gen_local_tiles(struct gemm *g)
{
    FOR_SIDES (side, &g->plan) {
        struct memory tile = gen_tile_memory(g, side);
        gen_local_pointer(g, tile.dtype, tile.pointer, side->at);
    }
}

void gen_barrier(struct gemm *g)
{
    gp_line(g->out, "barrier(CLK_LOCAL_MEM_FENCE);");
}

static const char *tile_index(struct gemm *g, const struct side *side, const char *stage,
                              const char *x, const char *k)
{
    bool along_k =
        side->layout == TILE_SWIZZLED ? side->view.along_k : side->layout == TILE_ALONG_K;
    const char *line = along_k ? x : k, *place = along_k ? k : x;
    if (side->swizzle > 1) {
        int vector = VECTOR_BYTES / side->format.bytes, count = side->swizzle;
        place = text(g, "((%s) / %d %% %d ^ (%s) / %d %% %d) * %d + (%s) / %d * %d + (%s) %% %d",
                     place, vector, count, line, 8 / count, count, vector, place, count * vector,
                     count * vector, place, vector);
    }
    if (side->layout != TILE_SWIZZLED)
        return text(g, "(%s) * %d + (%s) * %d + (%s)", stage, side->stage_size, line, side->pitch,
                    place);
    /* Columns 128 bytes wide, in each line of which the eight vectors trade places. */
    int wide = side->pitch, vector = wide / 8, lines = along_k ? side->tile : g->plan.config.tile_k;
    /* Elements that are whole vectors are read four of two lines, or two of four, at a time. */
    const char *by = vector > 1 ? text(g, "(%s) %% 8", line)
                                : text(g, "((%s) %% 2 * 4 + (%s) / 2 %% 2 * 2)", line, line);
    return text(g,
                "(%s) * %d + (%s) / %d * %d + (%s) * %d + ((%s) / %d %% 8 ^ %s) * %d + (%s) %% %d",
                stage, side->stage_size, place, wide, lines * wide, line, wide, place, vector, by,
                vector, place, vector);
}

const char *gen_tile_at(struct gemm *g, const struct side *side, const char *name,
                        const char *stage, const char *own_x, const char *own_k, const char *x,
                        const char *k)
{
    struct memory tile = gen_tile_memory(g, side);
    const char *own = tile_index(g, side, stage, own_x, own_k);
    gp_line(g->out, "__local %s *%s = %s + $(%s);", gen_raw_type(g, tile.dtype, 1), name,
            tile.pointer, own);
    return text(g, "%s - (%s)", tile_index(g, side, stage, x, k), own);
}
