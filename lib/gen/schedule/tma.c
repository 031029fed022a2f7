/*
 * The producer that feeds the ring through Hopper's copy engine. OpenCL cannot make tensor maps on
 * the host, so each group builds them in scratch.
 */
#include "gen/schedule/schedule.h"

enum { MAP_BYTES = 128, MOST_BOX = 256 };

/* The lines of a tile, and how many of them one instruction copies. */
static int tile_lines(const struct gemm *g, const struct side *side)
{
    return side->view.along_k ? side->tile : g->plan.config.tile_k;
}

static int box_lines(const struct gemm *g, const struct side *side)
{
    int lines = tile_lines(g, side);
    return lines <= MOST_BOX ? lines : gen_width(lines, MOST_BOX);
}

/*
 * The engine takes almost three times as long to fill a line with zeros as to copy it. So a tile
 * whose lines run along k has no more of them than the operand, and the last is moved back.
 */
static const char *lines_within(struct gemm *g, const struct side *side, int lines)
{
    bool is_cut = side->view.along_k && side->tile <= MOST_BOX;
    return is_cut ? text(g, "min(%d, %s)", lines, side->extent) : text(g, "%d", lines);
}

static const char *tile_bytes(struct gemm *g, const struct side *side)
{
    int lines = tile_lines(g, side);
    return text(g, "%s * %d", lines_within(g, side, lines),
                side->stage_size / lines * side->format.bytes);
}

static void set_field(struct gemm *g, const char *field, const char *operands, const char *value)
{
    bool is_long = field[0] == 'g' && field[7] != 'd';
    gp_line(g->out,
            "asm volatile(\"//@@tensormap.replace.tile.%s.shared::cta.b1024.b%d [%%0], %s;\"\n"
            "    :: \"r\"(draft)%s : \"memory\");",
            field, is_long ? 64 : 32, operands,
            value ? text(g, ", \"%c\"(%s)", is_long ? 'l' : 'r', value) : "");
}

static void define_map_helper(struct gemm *g)
{
    int bytes = g->plan.sides[LEFT].format.bytes;
    if (!gp_helper(
            g->out, "void", "make_map",
            "__global uchar *map, __local uint *words, ulong address, uint length, uint lines,\n"
            "    uint items, ulong line_bytes, ulong item_bytes, uint box_lines"))
        return;
    gp_line(g->out, "const uint draft = (uint)(size_t)words;");
    gp_line(g->out, "words[get_local_id(0) %% 32] = 0;");
    gen_warp_barrier(g);
    gp_open(g->out, "if (get_local_id(0) %% 32 == 0)");
    set_field(g, "global_address", "%1", "address");
    set_field(g, "rank", "2", NULL);
    set_field(g, "box_dim", text(g, "0, %d", SWIZZLE_BYTES / bytes), NULL);
    set_field(g, "box_dim", "1, %1", "box_lines");
    set_field(g, "box_dim", "2, 1", NULL);
    set_field(g, "global_dim", "0, %1", "length");
    set_field(g, "global_dim", "1, %1", "lines");
    set_field(g, "global_dim", "2, %1", "items");
    set_field(g, "global_stride", "0, %1", "line_bytes");
    set_field(g, "global_stride", "1, %1", "item_bytes");
    for (int axis = 0; axis < 3; axis++)
        set_field(g, "element_stride", text(g, "%d, 1", axis), NULL);
    /* Plain bytes or 16-bit words, or floats that the engine rounds to tf32. */
    set_field(g, "elemtype", bytes == 1 ? "0" : bytes == 2 ? "1" : "11", NULL);
    set_field(g, "interleave_layout", "0", NULL);
    set_field(g, "swizzle_mode", "3", NULL);
    set_field(g, "fill_mode", "0", NULL);
    gp_close(g->out);
    gen_warp_barrier(g);
    gp_line(g->out,
            "asm volatile(\"//@@tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic\"\n"
            "    \".release.gpu.sync.aligned [%%0], [%%1], 128;\" :: \"l\"(map), \"r\"(draft) : "
            "\"memory\");");
    gp_close(g->out);
}

/* The first two warps make one map each, at the same time. */
static void emit_maps(struct gemm *g)
{
    define_map_helper(g);
    gp_line(g->out, "__global uchar *maps = scratch + maps_at + get_group_id(0) * %d;",
            2 * MAP_BYTES);
    for (int s = LEFT; s <= RIGHT; s++) {
        const struct side *side = &g->plan.sides[s];
        char c = side->letter;
        bool is_packed = gen_is_packed(side), along_k = side->view.along_k;
        const char *stride =
            is_packed ? text(g, "(long)%c_lines * %c_length", c, c) : text(g, "stride_%c", c);
        gp_if(g->out, "thread / %d == %d", gen_subgroup(&g->plan), s);
        gp_line(g->out,
                "make_map(maps + %d, (__local uint *)(bytes + %d), (ulong)(%s),\n"
                "    $(%s), $(%s), %s ? items : 1,\n    ((long)%s * %d + 15) & -16, max((%s * %d + "
                "15) & -16, 16L), $(%s));",
                s * MAP_BYTES, gen_producer_local_at(&g->plan) + s * MAP_BYTES,
                is_packed ? text(g, "scratch + %s", gen_packed_at(g, side))
                          : text(g, "%c_buffer + offset_%c", c, c),
                along_k ? "max(k, 1)" : side->extent, along_k ? side->extent : "max(k, 1)", stride,
                gen_view_ld(g, side, &side->view), side->format.bytes, stride, side->format.bytes,
                lines_within(g, side, box_lines(g, side)));
        gp_close(g->out);
    }
}

static void acquire_maps(struct gemm *g)
{
    for (int s = LEFT; s <= RIGHT; s++)
        gp_line(g->out,
                "asm volatile(\"//@@fence.proxy.tensormap::generic.acquire.gpu [%%0], 128;\"\n"
                "    :: \"l\"(maps + %d) : \"memory\");",
                s * MAP_BYTES);
}

static void emit_copies(struct gemm *g, int axis)
{
    const struct side *side = &g->plan.sides[axis];
    bool along_k = side->view.along_k;
    int tile_k = g->plan.config.tile_k, lines = tile_lines(g, side), box = box_lines(g, side);
    if (gp_helper(g->out, "void", "copy",
                  "__local void *to, __global const uchar *map, int place, int line, int item, "
                  "uint flag")) {
        gp_line(g->out,
                "asm "
                "volatile(\"//"
                "@@cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes\"\n"
                "    \" [%%0], [%%1, {%%2, %%3, %%4}], [%%5];\"\n"
                "    :: \"r\"((uint)(size_t)to), \"l\"(map), \"r\"(place), \"r\"(line), "
                "\"r\"(item), \"r\"(flag) : \"memory\");");
        gp_close(g->out);
    }
    const char *x = gen_origin(g, axis), *k = text(g, "step * %d", tile_k);
    const char *line = text(g, "i * %d", box);
    gp_for(g->out, "j", GP_UNROLLED, "%d",
           (int)gp_ceil_div(along_k ? tile_k : side->tile, side->pitch));
    gp_for(g->out, "i", GP_UNROLLED, "%d", lines / box);
    gp_line(g->out,
            "copy(%c_tile + $(stage * %d + (j * %d + %s) * %d), maps + $(%d),\n    $(%s + j * %d), "
            "$(%s + %s), %s, %s);",
            side->letter, side->stage_size, lines, line, side->pitch, axis * MAP_BYTES,
            along_k ? k : x, side->pitch, along_k ? x : k, line,
            gen_is_packed(side) ? "item" : text(g, "stride_%c ? item : 0", side->letter),
            gen_full_flag(g, "stage"));
    gen_close(g, 2);
}

static void emit(struct gemm *g)
{
    const struct side *sides = g->plan.sides;
    gp_if(g->out, "thread < %d", g->plan.consumers + gen_subgroup(&g->plan));
    gen_for_works(g);
    gp_if(g->out, "work == group");
    gen_await_start(g);
    acquire_maps(g);
    gp_close(g->out);
    gp_for_range(g->out, "step", "step_begin", "step_end", "1");
    gen_await(g, true);
    gp_if(g->out, "thread == %d", g->plan.consumers);
    gp_line(g->out,
            "asm volatile(\"//@@mbarrier.arrive.expect_tx.shared::cta.b64 _, [%%0], %%1;\"\n"
            "    :: \"r\"(%s), \"r\"((uint)($(%s + %s))) : \"memory\");",
            gen_full_flag(g, "stage"), tile_bytes(g, &sides[LEFT]), tile_bytes(g, &sides[RIGHT]));
    emit_copies(g, LEFT);
    emit_copies(g, RIGHT);
    for (int s = LEFT; s <= RIGHT && g->options.debug & GP_DEBUG_LOADS; s++)
        gen_debug_load(g, &sides[s], gen_origin(g, s), text(g, "step * %d", g->plan.config.tile_k),
                       1);
    gp_close(g->out);
    gen_advance(g);
    gen_close(g, 3);
}

static void declare(struct gemm *g)
{
    gen_formula(g, "items", 1, "batch");
    gen_scratch(g, "maps_at", text(g, "groups * %d", 2 * MAP_BYTES));
}

const struct producer gen_tma = {declare, emit_maps, emit, 2 * MAP_BYTES, .is_one_warp = true};
