/*
 * Random DotMLGO files: what is written reads back the same, to the last bit of each threshold, and
 * a file with bytes changed either loads or is refused and leaves the earlier one in place.
 */
#include "base/number.h"
#include "base/text.h"
#include "cli/cli.h"
#include "mlgo/mlgo.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static uint64_t seed;

#define REQUIRE(condition) ((condition) ? (void)0 : cli_die("line %d: %s", __LINE__, #condition))

static uint32_t below(int64_t bound)
{
    return (uint32_t)gp_random_below(&seed, bound);
}

static float any_threshold(void)
{
    uint32_t bits = below(0x7f800000);
    float value;
    memcpy(&value, &bits, sizeof value);
    return below(2) ? value : (float)below(100000) / 16;
}

static char *any_text(const char *start)
{
    char *text = cli_need(gp_text_format("%s    ", start));
    for (char *at = text + strlen(start); *at; at++)
        *at = (char)(below(2) ? ",[]% \n"[below(6)] : 1 + (int)below(255));
    return text;
}

static void make_leaf(struct gp_tree *tree, struct gp_node *node)
{
    node->feature = GP_LEAF;
    node->next[0] = (uint32_t)tree->leaf_count;
    struct gp_leaf *leaf = &tree->leaves[tree->leaf_count++];
    if (tree->kind == GP_TREE_TYPE)
        leaf->fields[0] = (int)below(GP_TREE_TYPE);
    for (int i = 0; tree->kind < GP_TREE_TYPE && gp_arm_fields[tree->kind][i]; i++)
        leaf->fields[i] = (int)below(i < gp_arm_sizes[tree->kind] ? INT32_MAX : 2);
    if (tree->kind != GP_TREE_CONFIG)
        return;
    leaf->config = any_text("family=");
    for (uint32_t count = below(3); count > 0; count--)
        tree->samples[tree->sample_count++] =
            (struct gp_sample){{below(9999), below(99), below(INT32_MAX), 1},
                               any_threshold(),
                               node->next[0],
                               below(2) ? any_text("") : NULL};
}

static void make_tree(struct gp_tree *tree, uint32_t id, bool is_extended)
{
    enum { MOST = 63 };
    char name[16];
    gp_text_print(name, sizeof name, "g%u", id);
    *tree = (struct gp_tree){.id = id, .kind = below(GP_TREE_CONFIG + is_extended)};
    if (tree->kind == GP_TREE_CONFIG) {
        tree->labels[below(GP_LABELS)] = any_text(name);
    } else {
        tree->ip = cli_need(strdup(name));
        tree->ip_length = strlen(name);
        tree->dtype = (enum gp_dtype[]){GP_F32, GP_F16, GP_QASYMM8}[below(3)];
    }
    tree->nodes = cli_need(calloc(MOST, sizeof *tree->nodes));
    tree->leaves = cli_need(calloc(MOST, sizeof *tree->leaves));
    tree->samples = cli_need(calloc(2 * MOST, sizeof *tree->samples));
    tree->node_count = 1;
    for (uint32_t i = 0; i < tree->node_count; i++) {
        struct gp_node *node = &tree->nodes[i];
        node->id = i ? node[-1].id + 1 + below(3) : 0;
        if (tree->node_count == MOST || below(3) == 0) {
            make_leaf(tree, node);
            continue;
        }
        node->feature = (uint8_t)below(is_extended ? GP_FEATURES : GP_ARM_FEATURES);
        node->comparison = (uint8_t)below(GP_GREATER + 1);
        node->threshold = any_threshold();
        node->next[0] = (uint32_t)tree->node_count++;
        node->next[1] = (uint32_t)tree->node_count++;
    }
}

static void compare(const struct gp_tree *a, const struct gp_tree *b)
{
    REQUIRE(a->id == b->id && gp_tree_compare(a, b) == 0);
    REQUIRE(a->node_count == b->node_count && a->leaf_count == b->leaf_count);
    for (size_t i = 0; i < a->node_count; i++) {
        const struct gp_node *x = &a->nodes[i], *y = &b->nodes[i];
        REQUIRE(x->id == y->id && x->feature == y->feature && x->comparison == y->comparison);
        REQUIRE(x->threshold == y->threshold);
        REQUIRE(x->next[0] == y->next[0] && x->next[1] == y->next[1]);
    }
    for (size_t i = 0; i < a->leaf_count; i++) {
        const struct gp_leaf *x = &a->leaves[i], *y = &b->leaves[i];
        REQUIRE(memcmp(x->fields, y->fields, sizeof x->fields) == 0);
        REQUIRE(!x->config || strcmp(x->config, y->config) == 0);
    }
    REQUIRE(a->sample_count == b->sample_count);
    for (size_t i = 0; i < a->sample_count; i++) {
        const struct gp_sample *x = &a->samples[i], *y = &b->samples[i];
        REQUIRE(memcmp(x->size, y->size, sizeof x->size) == 0);
        REQUIRE(x->time_ms == y->time_ms && x->leaf == y->leaf);
        REQUIRE(x->words ? y->words && strcmp(x->words, y->words) == 0 : !y->words);
    }
}

static void damage(const char *text, size_t size, struct gp_mlgo *loaded)
{
    struct gp_error err;
    const struct gp_tree *before = loaded->trees;
    size_t kept = below(4) ? size : below((int64_t)size) + 1;
    char *copy = memcpy(cli_need(malloc(kept)), text, kept);
    copy[below((int64_t)kept)] = (char)(below(2) ? "0123.,[]%"[below(9)] : (int)below(256));
    if (gp_mlgo_parse("file", copy, kept, loaded, &err) != GP_OK)
        REQUIRE(loaded->trees == before && strtol(err.message + strlen("file:"), NULL, 10) > 0);
    free(copy);

    float features[GP_FEATURES];
    gp_features_of_sizes((uint32_t[]){below(99), below(99), below(99), below(3)}, features);
    for (size_t i = 0; i < loaded->count; i++)
        REQUIRE(gp_tree_walk(&loaded->trees[i], features)->next[0] < loaded->trees[i].leaf_count);
}

/* Decimals within a hair of the middle of two binary32 values, which rounding twice gets wrong. */
static void check_rounding(void)
{
    float low = ldexpf((float)(0x800000 + below(0x800000)), (int)below(30) - 30);
    char number[32], text[512];
    gp_text_print(number, sizeof number, "%#.15g", ((double)low + nextafterf(low, INFINITY)) / 2);
    gp_text_print(
        text, sizeof text,
        "<header>,gemm-version,[1,2,1],ip-type,gpu,</header>,<heuristics-table>,0,g,1,f32,"
        "best-performance,static,gemm-type,[],</heuristics-table>,<heuristic,0>,b,0,var,m,"
        "<,num,%s,1,2,l,1,gemm-type,native,l,2,gemm-type,native,</heuristic>",
        number);
    struct gp_error err;
    struct gp_mlgo mlgo = {0};
    cli_check(gp_mlgo_parse("file", text, strlen(text), &mlgo, &err), &err);
    REQUIRE(mlgo.trees[0].nodes[0].threshold == gp_text_strtof(number, NULL));
    gp_mlgo_free(&mlgo);
}

int main(int argc, char **argv)
{
    cli_start("trees");
    seed = argc > 1 ? (uint64_t)cli_integer("seed", argv[1], 0, INT32_MAX) : 1;
    for (int round = 0; round < 300; round++) {
        struct gp_error err;
        struct gp_mlgo made = {.version = round % 2, .count = 1 + below(5)}, loaded = {0};
        made.trees = cli_need(calloc(made.count, sizeof *made.trees));
        for (size_t i = 0; i < made.count; i++)
            make_tree(&made.trees[i], (uint32_t)(made.count - i) * 7, made.version);
        char *text;
        size_t size;
        FILE *out = cli_need(open_memstream(&text, &size));
        gp_mlgo_write(&made, out);
        REQUIRE(fclose(out) == 0);
        cli_check(gp_mlgo_parse("file", text, size, &loaded, &err), &err);
        REQUIRE(loaded.version == made.version && loaded.count == made.count);
        for (size_t i = 0; i < made.count; i++)
            compare(&made.trees[i], &loaded.trees[i]);
        for (int i = 0; i < 20; i++) {
            damage(text, size, &loaded);
            check_rounding();
        }
        free(text);
        gp_mlgo_free(&made);
        gp_mlgo_free(&loaded);
    }
    return cli_finish(CLI_DONE);
}
