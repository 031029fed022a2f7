/* Writing trees so that every reader gives the same answers. */
#include "base/text.h"
#include "mlgo/mlgo.h"

#include <string.h>

/* The fewest decimals that read back as the same value. The format has no exponent. */
void gp_threshold_format(float threshold, char text[GP_THRESHOLD_TEXT])
{
    for (int decimals = 1; decimals < GP_THRESHOLD_TEXT - 3; decimals++) {
        gp_text_print(text, GP_THRESHOLD_TEXT, "%.*f", decimals, (double)threshold);
        if (gp_text_strtof(text, NULL) == threshold)
            return;
    }
}

void gp_leaf_format(enum gp_tree_kind kind, const struct gp_leaf *leaf, char *text, size_t size)
{
    gp_text_print(text, size, "%s",
                  kind == GP_TREE_CONFIG ? leaf->config
                  : kind == GP_TREE_TYPE ? gp_arm_kernel_names[leaf->fields[0]]
                                         : "");
    for (int i = 0; kind < GP_TREE_TYPE && gp_arm_fields[kind][i]; i++)
        gp_text_append(text, size, "%s%d", i ? " " : "", leaf->fields[i]);
}

/* A token that began with one of these would be skipped or read as a number. */
#define NOT_TEXT " .0123456789"

/* Escapes what would end the token, a last blank, and a first byte that is among `first`. */
static void write_text(const char *text, const char *first, FILE *out)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at < ' ' || strchr(",[]%", *at) || (*at == ' ' && !at[1]) ||
            (at == (const unsigned char *)text && strchr(first, *at)))
            fprintf(out, "%%%02X", *at);
        else
            fputc(*at, out);
}

static void write_entry(const struct gp_tree *tree, FILE *out)
{
    if (tree->kind != GP_TREE_CONFIG) {
        fprintf(out, "%u, %s, 1, %s, best-performance, static, %s, [m,n,k,b]\n", tree->id, tree->ip,
                gp_dtype_names[tree->dtype], gp_tree_kind_names[tree->kind]);
        return;
    }
    fprintf(out, "%u, %s, [", tree->id, gp_tree_kind_names[tree->kind]);
    for (int i = 0, written = 0; i < GP_LABELS; i++)
        if (tree->labels[i]) {
            fprintf(out, "%s%s=", written++ ? ", " : "", gp_label_names[i]);
            write_text(tree->labels[i], "", out);
        }
    fputs("]\n", out);
}

/* Samples are in the order of their leaves. */
static void write_samples(const struct gp_tree *tree, uint32_t leaf, FILE *out)
{
    size_t first = 0;
    for (size_t end = tree->sample_count; first < end;) {
        size_t middle = (first + end) / 2;
        if (tree->samples[middle].leaf < leaf)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t i = first; i < tree->sample_count && tree->samples[i].leaf == leaf; i++) {
        const uint32_t *size = tree->samples[i].size;
        char time[GP_THRESHOLD_TEXT];
        gp_threshold_format(tree->samples[i].time_ms, time);
        fprintf(out, "    measured, [%u,%u,%u,%u], %s", size[0], size[1], size[2], size[3], time);
        if (tree->samples[i].words) {
            fputs(", [", out);
            write_text(tree->samples[i].words, NOT_TEXT, out);
            fputc(']', out);
        }
        fputc('\n', out);
    }
}

static void write_leaf(const struct gp_tree *tree, const struct gp_node *node, FILE *out)
{
    const struct gp_leaf *leaf = &tree->leaves[node->next[0]];
    fprintf(out, "l, %u, %s, ", node->id, gp_tree_kind_names[tree->kind]);
    if (tree->kind == GP_TREE_TYPE) {
        fprintf(out, "%s\n", gp_arm_kernel_names[leaf->fields[0]]);
        return;
    }
    fputc('[', out);
    if (tree->kind == GP_TREE_CONFIG)
        write_text(leaf->config, NOT_TEXT, out);
    for (int i = 0; tree->kind != GP_TREE_CONFIG && gp_arm_fields[tree->kind][i]; i++)
        fprintf(out, "%s%d", i ? "," : "", leaf->fields[i]);
    fputs("]\n", out);
    write_samples(tree, node->next[0], out);
}

static void write_block(const struct gp_tree *tree, FILE *out)
{
    fprintf(out, "<heuristic, %u>\n", tree->id);
    for (const struct gp_node *node = tree->nodes; node < tree->nodes + tree->node_count; node++) {
        if (node->feature == GP_LEAF) {
            write_leaf(tree, node, out);
            continue;
        }
        char threshold[GP_THRESHOLD_TEXT];
        gp_threshold_format(node->threshold, threshold);
        fprintf(out, "b, %u, var, %s, %s, num, %s, %u, %u\n", node->id,
                gp_feature_names[node->feature], gp_comparison_names[node->comparison], threshold,
                tree->nodes[node->next[0]].id, tree->nodes[node->next[1]].id);
    }
    fputs("</heuristic>\n", out);
}

void gp_mlgo_write(const struct gp_mlgo *mlgo, FILE *out)
{
    fputs("<header>\ngemm-version, [1,2,1]\nip-type, gpu\n", out);
    if (mlgo->version)
        fprintf(out, "gpuport-version, %d\n", mlgo->version);
    fputs("</header>\n<heuristics-table>\n", out);
    for (size_t i = 0; i < mlgo->count; i++)
        write_entry(&mlgo->trees[i], out);
    fputs("</heuristics-table>\n", out);
    for (size_t i = 0; i < mlgo->count; i++)
        write_block(&mlgo->trees[i], out);
}
