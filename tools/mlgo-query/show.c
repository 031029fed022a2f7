#include "query.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare the names */
#define EACH_TREE(heuristics, file, tree)                                                          \
    for (const struct gp_heuristics_file *file = (heuristics)->files;                              \
         (file) != (heuristics)->files + (heuristics)->count; (file)++)                            \
        for (const struct gp_tree *tree = (file)->mlgo.trees;                                      \
             (tree) && (tree) != (file)->mlgo.trees + (file)->mlgo.count; (tree)++)
/* NOLINTEND(bugprone-macro-parentheses) */

static void format_node(const struct gp_tree *tree, const struct gp_node *node,
                        char text[GP_CONFIG_TEXT])
{
    char threshold[GP_THRESHOLD_TEXT];
    if (node->feature == GP_LEAF) {
        gp_leaf_format(tree->kind, &tree->leaves[node->next[0]], text, GP_CONFIG_TEXT);
        return;
    }
    gp_threshold_format(node->threshold, threshold);
    gp_text_print(text, GP_CONFIG_TEXT, "%s %s %s", gp_feature_names[node->feature],
                  gp_comparison_names[node->comparison], threshold);
}

void show_path(const char *file, const struct gp_tree *tree, const float features[GP_FEATURES])
{
    char text[GP_CONFIG_TEXT];
    gp_tree_describe(tree, text, sizeof text);
    cli_remark("%s:%u: tree %u, for %s", file, tree->line, tree->id, text);
    for (const struct gp_node *node = tree->nodes;;) {
        format_node(tree, node, text);
        if (node->feature == GP_LEAF) {
            cli_remark("%s:%u: leaf %u: %s", file, node->line, node->id, text);
            return;
        }
        bool holds = gp_node_holds(node, features);
        cli_remark("%s:%u: node %u: %s is %s, as %s is %.9g", file, node->line, node->id, text,
                   holds ? "true" : "false", gp_feature_names[node->feature],
                   (double)features[node->feature]);
        node = &tree->nodes[node->next[!holds]];
    }
}

/* The most branches on a path. */
static uint32_t depth_of(const struct gp_tree *tree)
{
    struct step {
        uint32_t node, depth;
    } *queue = cli_need(calloc(tree->node_count, sizeof *queue));
    for (size_t head = 0, tail = 1; head < tail; head++) {
        const struct gp_node *node = &tree->nodes[queue[head].node];
        for (int side = 0; side < 2 && node->feature != GP_LEAF; side++)
            queue[tail++] = (struct step){node->next[side], queue[head].depth + 1};
    }
    uint32_t depth = queue[tree->node_count - 1].depth;
    free(queue);
    return depth;
}

static void check_tree(const char *file, const struct gp_tree *tree)
{
    /* clang-format off */
    static const char *const ips[] = {
        "t600", "t700", "t800", "g31", "g51", "g51big", "g51lit", "g52", "g52lit", "g57", "g68",
        "g71", "g72", "g76", "g77", "g78", "g78ae", "g310", "g510", "g610", "g615", "g620", "g710",
        "g715", "g720", "midgard", "bifrost", "valhall", "fifthgen", NULL};
    /* clang-format on */
    if (depth_of(tree) > GP_MLGO_MOST_DEPTH)
        cli_remark("%s:%u: warning: tree %u has paths of more than %d branches, which are misses",
                   file, tree->line, tree->id, GP_MLGO_MOST_DEPTH);
    const char *generator = tree->labels[GP_LABEL_GENERATOR];
    if (generator && strcmp(generator, GP_GENERATOR_VERSION) != 0)
        cli_remark("%s:%u: warning: tree %u was tuned with generator %s, and this is %s; it still "
                   "works, but tune again for the best speed",
                   file, tree->line, tree->id, generator, GP_GENERATOR_VERSION);
    if (tree->kind == GP_TREE_CONFIG)
        return;
    int ip = gp_text_find(ips, tree->ip);
    if (ip < 0 || strcmp(ips[ip], tree->ip) != 0)
        cli_remark("%s:%u: warning: Arm Compute Library 24.11 never asks for ip \"%.40s\"; its "
                   "names are such as g76 and valhall",
                   file, tree->line, tree->ip);
    for (const struct gp_leaf *leaf = tree->leaves; leaf < tree->leaves + tree->leaf_count;
         leaf++) {
        struct gp_error err;
        if (gp_arm_allows(tree->kind, tree->dtype, leaf->fields, &err) != GP_OK)
            cli_remark("%s:%u: warning: %s", file, leaf->line, err.message);
    }
}

void show_check(const struct gp_heuristics *heuristics)
{
    EACH_TREE(heuristics, file, tree)
    check_tree(file->name, tree);
}

static void add_columns(struct gp_row *header, const char *const *names)
{
    for (; *names; names++)
        gp_row_add(header, *names, "");
}

static void set_labels(struct gp_row *row, const struct gp_tree *tree, enum gp_label first)
{
    for (int i = first; i < GP_LABELS; i++)
        if (tree->labels[i])
            gp_row_set(row, gp_label_names[i], tree->labels[i]);
}

void show_list(const struct gp_heuristics *heuristics)
{
    struct gp_row header = {0}, row = {0};
    add_columns(&header, (const char *const[]){"id", "heuristic", "ip", NULL});
    add_columns(&header, gp_label_names);
    add_columns(&header, (const char *const[]){"nodes", "leaves", "depth", "shapes", "file", NULL});
    cli_write(&header, NULL);
    EACH_TREE(heuristics, file, tree)
    {
        gp_row_print(&row, "id", "%u", tree->id);
        gp_row_set(&row, "heuristic", gp_tree_kind_names[tree->kind]);
        if (tree->ip) {
            gp_row_set(&row, "ip", tree->ip);
            gp_row_set(&row, "dtype", gp_dtype_names[tree->dtype]);
        }
        set_labels(&row, tree, 0);
        gp_row_print(&row, "nodes", "%zu", tree->node_count);
        gp_row_print(&row, "leaves", "%zu", tree->leaf_count);
        gp_row_print(&row, "depth", "%u", depth_of(tree));
        gp_row_print(&row, "shapes", "%zu", tree->sample_count);
        gp_row_set(&row, "file", file->name);
        cli_write(&header, &row);
        gp_row_free(&row);
    }
    gp_row_free(&header);
}

static void set_job(struct gp_row *row, const struct gp_tree *tree, const struct gp_sample *sample)
{
    static const char *const sizes[] = {"m", "n", "k", "batch"};
    char *words = cli_need(strdup(sample->words ? sample->words : ""));
    set_labels(row, tree, sample->words ? GP_LABEL_DEVICE : 0);
    for (size_t i = 0; i < GP_COUNT(sizes) && !sample->words; i++)
        gp_row_print(row, sizes[i], "%u", sample->size[i]);
    for (char *rest = words; rest;)
        gp_row_set_word(row, strsep(&rest, " "));
    gp_row_set(row, "config", tree->leaves[sample->leaf].config);
    gp_row_print(row, "time_ms", "%.6g", (double)sample->time_ms);
    free(words);
}

/* The first pass finds the columns. */
void show_leaves(const struct gp_heuristics *heuristics)
{
    struct gp_row header = {0}, row = {0};
    add_columns(&header, (const char *const[]){"m", "n", "k", "batch", "config", "time_ms", NULL});
    for (int pass = 0; pass < 2; pass++) {
        if (pass == 1)
            cli_write(&header, NULL);
        EACH_TREE(heuristics, file, tree)
        {
            for (size_t i = 0; i < tree->sample_count; i++) {
                set_job(&row, tree, &tree->samples[i]);
                if (pass == 0)
                    gp_row_merge(&header, &row);
                else
                    cli_write(&header, &row);
                gp_row_free(&row);
            }
        }
    }
    gp_row_free(&header);
}

/* Graphviz also reads entities such as &lt; in a label. */
static void print_label(const char *text, bool breaks_words)
{
    fputs("label=\"", stdout);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at == ' ' && breaks_words)
            fputs("\\n", stdout);
        else if (*at == '&')
            fputs("&amp;", stdout);
        else
            printf("%s%c", strchr("\"\\", *at) ? "\\" : "", *at < ' ' ? '?' : *at);
    putchar('"');
}

static void draw_tree(const struct gp_tree *tree, size_t number)
{
    char text[GP_CONFIG_TEXT];
    gp_tree_describe(tree, text, sizeof text);
    printf("  subgraph cluster_%zu {\n    ", number);
    print_label(text, false);
    puts(";");
    for (const struct gp_node *node = tree->nodes; node < tree->nodes + tree->node_count; node++) {
        bool is_leaf = node->feature == GP_LEAF;
        format_node(tree, node, text);
        printf("    t%zu_%u [%s", number, node->id, is_leaf ? "shape=box, " : "");
        print_label(text, is_leaf && tree->kind == GP_TREE_CONFIG);
        puts("];");
        for (int side = 0; side < 2 && !is_leaf; side++)
            printf("    t%zu_%u -> t%zu_%u [label=%s];\n", number, node->id, number,
                   tree->nodes[node->next[side]].id, side ? "no" : "yes");
    }
    puts("  }");
}

void show_dot(const struct gp_heuristics *heuristics)
{
    size_t number = 0;
    puts("digraph heuristics {");
    EACH_TREE(heuristics, file, tree)
    draw_tree(tree, number++);
    puts("}");
}
