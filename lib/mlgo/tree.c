/* Walking a tree. */
#include "mlgo/mlgo.h"

#include <math.h>
#include <stdlib.h>

const char *const gp_feature_names[] = {"m",     "n",    "k",     "b",        "r_mn",
                                        "r_mk",  "r_nk", "r_mnk", "workload", "mnkb",
                                        "align", "taps", "r_io",  NULL};
const char *const gp_comparison_names[] = {"<", "<=", "==", ">=", ">", NULL};

enum { MOST_ALIGN = 16 };

/* Each assignment rounds to binary32, as Arm's reader does. */
void gp_features_of_sizes(const uint32_t size[4], float features[GP_FEATURES])
{
    float m = (float)size[0], n = (float)size[1], k = (float)size[2], b = (float)size[3];
    float area = m * n, outputs = area * b;
    features[GP_BY_M] = m;
    features[GP_BY_N] = n;
    features[GP_BY_K] = k;
    features[GP_BY_B] = b;
    features[GP_BY_R_MN] = m / n;
    features[GP_BY_R_MK] = m / k;
    features[GP_BY_R_NK] = n / k;
    features[GP_BY_R_MNK] = m / features[GP_BY_R_NK];
    features[GP_BY_WORKLOAD] = (float)((double)outputs / 20.0);
    features[GP_BY_MNKB] = outputs * k;
    features[GP_BY_ALIGN] = MOST_ALIGN;
    features[GP_BY_TAPS] = features[GP_BY_R_IO] = 1;
}

void gp_features_of_problem(const struct gp_problem *problem, float features[GP_FEATURES])
{
    struct gp_problem same = gp_problem_row_major(problem);
    gp_features_of_sizes(
        (uint32_t[]){(uint32_t)same.m, (uint32_t)same.n, (uint32_t)same.k, (uint32_t)same.batch},
        features);
    int64_t distances = MOST_ALIGN;
    for (enum gp_operand operand = GP_A; operand <= GP_B; operand++) {
        const struct gp_layout *layout = &same.layout[operand];
        distances |= (layout->offset | layout->ld | (same.batch > 1 ? layout->stride : 0)) *
                     gp_dtype_bytes(same.dtype);
    }
    features[GP_BY_ALIGN] = (float)(distances & -distances);
    if (same.op == GP_CONV) {
        struct gp_conv_volumes volumes = gp_conv_volumes(&same.conv);
        features[GP_BY_TAPS] = (float)volumes.taps;
        features[GP_BY_R_IO] = (float)volumes.in / (float)volumes.out;
    }
}

/* Without jumps, which a walk could not predict. */
bool gp_node_holds(const struct gp_node *branch, const float features[GP_FEATURES])
{
    float value = features[branch->feature], threshold = branch->threshold;
    float distance = fabsf(value - threshold);
    unsigned holding = (value < threshold) << GP_LESS | (value <= threshold) << GP_AT_MOST |
                       (distance < 0.0001f) << GP_EQUAL | (value >= threshold) << GP_AT_LEAST |
                       (value > threshold) << GP_GREATER;
    return holding >> branch->comparison & 1;
}

const struct gp_node *gp_tree_walk(const struct gp_tree *tree, const float features[GP_FEATURES])
{
    const struct gp_node *node = tree->nodes;
    for (int depth = 0; node->feature != GP_LEAF; depth++) {
        if (depth == GP_MLGO_MOST_DEPTH)
            return NULL;
        node = &tree->nodes[node->next[!gp_node_holds(node, features)]];
    }
    return node;
}

void gp_tree_free(struct gp_tree *tree)
{
    for (int i = 0; i < GP_LABELS; i++)
        free(tree->labels[i]);
    for (size_t i = 0; i < tree->leaf_count; i++)
        free(tree->leaves[i].config);
    for (size_t i = 0; i < tree->sample_count; i++)
        free(tree->samples[i].words);
    free(tree->ip);
    free(tree->nodes);
    free(tree->leaves);
    free(tree->samples);
    *tree = (struct gp_tree){0};
}

void gp_mlgo_free(struct gp_mlgo *mlgo)
{
    for (size_t i = 0; i < mlgo->count; i++)
        gp_tree_free(&mlgo->trees[i]);
    free(mlgo->trees);
    free(mlgo->by_key);
    *mlgo = (struct gp_mlgo){0};
}
