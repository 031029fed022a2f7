/*
 * Hopper's wgmma: four warps multiply 64 rows by up to 256 columns, straight from swizzled tiles.
 * Its instructions stand behind the marker that gp_nvidia_retarget removes.
 */
#include "gen/product/product.h"
#include "gen/view/view.h"

/* The swizzle is a function of the address, and repeats after SWIZZLE_PERIOD bytes. */
enum { ROWS = 64, WARP_GROUP = 128, SWIZZLE_PERIOD = 1024 };

static void plan_product(struct plan *plan)
{
    struct gp_config *config = &plan->config;
    struct side *left = &plan->sides[LEFT], *right = &plan->sides[RIGHT];
    int wide = SWIZZLE_BYTES / left->format.bytes;
    plan->depth = plan->instruction->k;
    plan->threads = left->teams * right->teams * WARP_GROUP;
    config->tile_k = (int)gp_round_up(config->tile_k, wide);
    left->axis = (struct axis){left->item / ROWS * 2, 2, 8, ROWS, 16};
    right->axis = (struct axis){right->item / 4, 2, 1, 8, 8};
    for (struct side *side = left; side <= right; side++) {
        /* It transposes only 16-bit types, and each team starts at a column of the swizzle. */
        if (!side->view.along_k &&
            (side->format.bits != 16 || (side->item % wide != 0 && side->teams > 1)))
            gen_plan_pack(side, true);
        else if (side->view.align * side->format.bytes < plan->copy_align)
            gen_plan_pack(side, side->view.along_k);
        side->layout = TILE_SWIZZLED;
        side->pitch = wide;
        side->stage_size =
            (int)gp_round_up(side->tile, side->view.along_k ? 1 : wide) * config->tile_k;
    }
}

/* In the 16-byte units of a descriptor. x and k are multiples of 8 and of the product's depth. */
static const char *tile_offset(struct gemm *g, const struct side *side, const char *stage,
                               const char *x, const char *k)
{
    bool along_k = side->view.along_k;
    int lines = along_k ? side->tile : g->plan.config.tile_k,
        unit = VECTOR_BYTES / side->format.bytes;
    const char *line = along_k ? x : k, *place = along_k ? k : x;
    return text(g, "%s * %d + (%s) / %d * %d + (%s) * 8 + (%s) %% %d / %d", stage,
                side->stage_size / unit, place, side->pitch, lines * 8, line, place, side->pitch,
                unit);
}

static void begin(struct gemm *g)
{
    const struct side *left = &g->plan.sides[LEFT], *right = &g->plan.sides[RIGHT];
    gen_warp_declare(g, true);
    gp_let(g->out, "slice", "0");
    gp_let(g->out, "member", "thread %% %d", g->plan.threads);
    gp_let(g->out, "team", "warp / 4 %% %d", left->teams * right->teams);
    gp_let(g->out, "row_team", "team / %d * %d + warp %% 4 * 16", right->teams, left->item);
    gp_let(g->out, "column_team", "team %% %d * %d", right->teams, right->item);
    gp_let(g->out, "row_base", "row_team + thread %% 32 / 4");
    gp_let(g->out, "column_base", "column_team + thread %% 4 * 2");
    for (const struct side *side = left; side <= right; side++) {
        /* The swizzle of 128 bytes, the distance of 8 lines, and that of the swizzle's columns. */
        uint64_t columns = side->view.along_k ? 1 : (uint64_t)g->plan.config.tile_k * 8;
        uint64_t layout = UINT64_C(1) << 62 | UINT64_C(64) << 32 | columns << 16;
        const char *x =
            text(g, side == left ? "team / %d * %d" : "team %% %d * %d", right->teams, side->item);
        gp_line(g->out, "const uint %c_start = ((uint)(size_t)%c_tile & 0x3ffff) / 16 + $(%s);",
                side->letter, side->letter, tile_offset(g, side, "0", x, "0"));
        gp_line(g->out, "const ulong %c_layout = 0x%llxul;", side->letter,
                (unsigned long long)layout);
    }
}

static void emit_instruction(struct gemm *g)
{
    const struct side *left = &g->plan.sides[LEFT], *right = &g->plan.sides[RIGHT];
    const char *numbers = "", *registers = "";
    int count = right->item / 2;
    for (int i = 0; i < count; i++) {
        numbers = text(g, "%s%s%s%%%d", numbers, i ? "," : "", i % 16 ? "" : "\"\n    \"", i);
        registers = text(g, "%s%s\"+f\"(%s[%d])", registers,
                         !i      ? ""
                         : i % 4 ? ", "
                                 : ",\n      ",
                         i / 2 % 2 ? "low" : "top", i / 4 * 2 + i % 2);
    }
    gp_line(g->out,
            "asm volatile(\"//@@wgmma.mma_async.sync.aligned.m64n%dk%d.%s {%s}, %%%d, %%%d, "
            "1, 1, 1%s;\"\n"
            "    : %s\n    : \"l\"(left), \"l\"(right));",
            right->item, g->plan.depth, gen_instruction_name(g), numbers, count, count + 1,
            left->format.bits == 16 ? text(g, ", %d, %d", !left->view.along_k, !right->view.along_k)
                                    : "",
            registers);
}

static const char *descriptor(struct gemm *g, const struct side *side, const char *x)
{
    const char *k = text(g, "round * %d", g->plan.depth);
    return text(g, "%c_layout | (uint)(%c_start + $(%s))", side->letter, side->letter,
                tile_offset(g, side, "stage", x, k));
}

static void multiply(struct gemm *g, const char *buffer)
{
    const struct side *left = &g->plan.sides[LEFT], *right = &g->plan.sides[RIGHT];
    (void)buffer;
    if (gp_helper(g->out, "void", "wgmma", "float *top, float *low, ulong left, ulong right")) {
        emit_instruction(g);
        gp_close(g->out);
    }
    gp_line(g->out, "asm volatile(\"//@@wgmma.fence.sync.aligned;\" ::: \"memory\");");
    gp_for(g->out, "round", GP_UNROLLED, "%d", g->plan.config.tile_k / g->plan.depth);
    gp_for(g->out, "i", GP_UNROLLED, "%d", left->item / ROWS);
    gp_line(g->out, "wgmma(acc[$(i * 2)], acc[$(i * 2 + 1)],\n    %s,\n    %s);",
            descriptor(g, left, text(g, "i * %d", ROWS)), descriptor(g, right, "0"));
    gen_close(g, 2);
    gp_line(g->out, "asm volatile(\"//@@wgmma.commit_group.sync.aligned;\" ::: \"memory\");");
}

static void wait(struct gemm *g, int pending)
{
    gp_line(g->out, "asm volatile(\"//@@wgmma.wait_group.sync.aligned %d;\" ::: \"memory\");",
            pending);
}

static void end(struct gemm *g)
{
    wait(g, 0);
    gp_line(g->out, "/* No use of the accumulators may move above that wait. */");
    gen_for_acc(g, 1);
    gp_line(g->out, "asm volatile(\"\" : \"+f\"(acc[$(i)][$(j)]) :: \"memory\");");
    gen_close(g, 2);
}

static void publish(struct gemm *g)
{
    gp_line(g->out, "asm volatile(\"fence.proxy.async.shared::cta;\" ::: \"memory\");");
}

const struct product gen_wgmma = {GP_FEATURE_PTX | GP_FEATURE_WGMMA,
                                  ROWS,
                                  8,
                                  WARP_GROUP,
                                  64,
                                  SWIZZLE_PERIOD,
                                  plan_product,
                                  NULL,
                                  begin,
                                  NULL,
                                  multiply,
                                  end,
                                  gen_warp_barrier,
                                  wait,
                                  .publish = publish};
