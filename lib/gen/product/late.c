/* Late scaling, for the families weights and skinny. See unpack.h. */
#include "gen/product/product.h"
#include "gen/product/unpack.h"

void gen_pair_run(struct gemm *g, const char *words)
{
    for (int j = 0; j < 4; j++)
        gp_line(g->out, "%s[%d] = %s;", words, j,
                gen_is_interleaved(&g->plan)
                    ? gen_permute(g, j < 2 ? "run.x" : "run.y", j < 2 ? "run.z" : "run.w",
                                  j % 2 ? "0x7632" : "0x5410")
                    : text(g, "run.%c", "xyzw"[j]));
}

void gen_correction_declare(struct gemm *g, const char *dimensions)
{
    gp_line(g->out, "const uint constants[2] = {%s, %s};", gen_correction(g, 0),
            gen_correction(g, 1));
    gp_line(g->out, "float correction%s[4] = {0};", dimensions);
}

void gen_correction_add(struct gemm *g, const char *correction, const char *activations)
{
    for (int h = 0; h < 2; h++)
        gen_mma_call(g, text(g, "&%s[0], &%s[2]", correction, correction), "constants, constants",
                     text(g, "&%s[%d]", activations, 2 * h));
}

static bool shift_varies(const struct gemm *g)
{
    return gen_factor_words(&g->plan) == 2;
}

/* A correction that needs no factor of its own is where the sums start. */
void gen_sums_declare(struct gemm *g, int blocks, const char *correction)
{
    gp_line(g->out, "float sums[%d][4];", blocks);
    gp_for(g->out, "j", GP_UNROLLED, "%d", 4 * blocks);
    gp_line(g->out, "sums[$(j / 4)][$(j %% 4)] = %s;",
            correction && !shift_varies(g) ? text(g, "%s[$(j / 4)][$(j %% 4)]", correction) : "0");
    gp_close(g->out);
}

void gen_sums_scale(struct gemm *g, int blocks, const char *factor, const char *correction)
{
    const char *acc = "acc[$(i * 2 + low)][$(j)]", *at = "[$(j / 2)][$(low * 2 + j % 2)]";
    gp_for(g->out, "low", GP_UNROLLED, "2");
    gp_line(g->out, "const float%s factor = %s;", shift_varies(g) ? "2" : "", factor);
    gp_for(g->out, "j", GP_UNROLLED, "%d", blocks * 2);
    gp_line(g->out, "%s = fma(factor%s, sums%s, %s);", acc, shift_varies(g) ? ".x" : "", at, acc);
    if (shift_varies(g))
        gp_line(g->out, "%s = fma(factor.y, %s%s, %s);", acc, correction, at, acc);
    gen_close(g, 2);
}
