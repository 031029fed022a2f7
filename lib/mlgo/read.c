/* The grammar of DotMLGO. Whether a block's nodes make a tree is for link.c. */
#include "base/text.h"
#include "mlgo/link.h"
#include "mlgo/token.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct reader {
    struct tokens tokens;
    struct gp_mlgo mlgo;
    struct gp_tree **by_id;
    uint32_t fault_line; /* 0 for that of the current token */
    struct gp_error *err;
};

#define fail_at(reader, line, ...)                                                                 \
    ((reader)->fault_line = (line), gp_fail((reader)->err, __VA_ARGS__))

/* Adds a zeroed element to an array whose room is the least power of two that holds it. */
static void *append(void *array_pointer, size_t *count, size_t size)
{
    char *array;
    memcpy(&array, array_pointer, sizeof array);
    if ((*count & (*count - 1)) == 0) {
        array = reallocarray(array, *count ? 2 * *count : 1, size);
        if (!array)
            return NULL;
        memcpy(array_pointer, &array, sizeof array);
    }
    return memset(array + (*count)++ * size, 0, size);
}

static enum gp_status refuse(struct reader *reader, const char *what)
{
    mlgo_token_refuse(&reader->tokens.token, what, reader->err);
    return GP_INVALID;
}

static inline bool accept(struct reader *reader, const char *word)
{
    const struct token *token = &reader->tokens.token;
    if (token->length != strlen(word) || memcmp(token->start, word, strlen(word)) != 0)
        return false;
    mlgo_tokens_advance(&reader->tokens);
    return true;
}

#define expect(reader, word) (accept(reader, word) ? GP_OK : refuse(reader, "\"" word "\""))

static enum gp_status read_integer(struct reader *reader, const char *what, uint32_t *value)
{
    if (reader->tokens.token.kind != TOKEN_INT)
        return refuse(reader, what);
    *value = reader->tokens.token.integer;
    mlgo_tokens_advance(&reader->tokens);
    return GP_OK;
}

static enum gp_status read_real(struct reader *reader, const char *what, float *value)
{
    if (reader->tokens.token.kind != TOKEN_FLOAT)
        return refuse(reader, what);
    GP_TRY(mlgo_token_real(&reader->tokens.token, value, reader->err));
    mlgo_tokens_advance(&reader->tokens);
    return GP_OK;
}

static bool spells(const struct token *token, const char *word, bool any_case)
{
    size_t i = 0;
    for (; i < token->length && word[i]; i++) {
        char byte = token->start[i];
        if ((any_case && byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte) != word[i])
            return false;
    }
    return i == token->length && !word[i];
}

/* One of the first `count` words. */
static enum gp_status read_word(struct reader *reader, const char *const *words, int count,
                                int *index)
{
    for (*index = 0; *index < count; ++*index)
        if (spells(&reader->tokens.token, words[*index], words == gp_feature_names)) {
            mlgo_tokens_advance(&reader->tokens);
            return GP_OK;
        }
    char list[256] = "";
    for (int i = 0; i < count; i++)
        gp_text_append(list, sizeof list, "%s%s",
                       i == 0          ? ""
                       : i + 1 < count ? ", "
                                       : " or ",
                       words[i]);
    return refuse(reader, list);
}

static enum gp_status skip_either(struct reader *reader, const char *one, const char *other)
{
    int index;
    return read_word(reader, (const char *const[]){one, other}, 2, &index);
}

static bool is_name(const struct token *token)
{
    return token->kind == TOKEN_TEXT && *token->start != '[' && *token->start != ']';
}

/* The extension's text, in which %2C stands for a comma. The caller frees it. */
static enum gp_status read_text(struct reader *reader, const char *what, size_t skip, char **text)
{
    const struct token *token = &reader->tokens.token;
    if (!is_name(token))
        return refuse(reader, what);
    char *out = *text = calloc(token->length + 1, 1);
    if (!out)
        return gp_fail_memory(reader->err);
    for (const char *at = token->start + skip, *end = token->start + token->length; at < end;) {
        char byte = *at++;
        if (byte == '%') {
            if (end - at < 2 || !isxdigit((unsigned char)at[0]) || !isxdigit((unsigned char)at[1]))
                return refuse(reader, "two hexadecimal digits after each %");
            byte = (char)strtol((char[]){at[0], at[1], '\0'}, NULL, 16);
            at += 2;
        }
        if (byte == '\0')
            return refuse(reader, "text without a null byte");
        *out++ = byte;
    }
    mlgo_tokens_advance(&reader->tokens);
    return GP_OK;
}

static enum gp_status read_header(struct reader *reader)
{
    uint32_t number;
    GP_TRY(expect(reader, "<header>"));
    GP_TRY(expect(reader, "gemm-version"));
    GP_TRY(expect(reader, "["));
    for (int i = 0; i < 3; i++)
        GP_TRY(read_integer(reader, "a version of three whole numbers", &number));
    GP_TRY(expect(reader, "]"));
    GP_TRY(expect(reader, "ip-type"));
    GP_TRY(skip_either(reader, "gpu", "cpu"));
    uint32_t line = reader->tokens.token.line;
    if (accept(reader, "gpuport-version")) {
        GP_TRY(read_integer(reader, "the version of the extension", &number));
        if (number < 1 || number > GP_MLGO_VERSION)
            return fail_at(reader, line,
                           "gpuport-version %u is unknown; this release reads version %d, so "
                           "upgrade it or train the trees again",
                           number, GP_MLGO_VERSION);
        reader->mlgo.version = (int)number;
    }
    return expect(reader, "</header>");
}

static enum gp_status read_label(struct reader *reader, struct gp_tree *tree)
{
    const struct token *token = &reader->tokens.token;
    char list[256] = "\"]\" or KEY=VALUE with a key of";
    for (int i = 0; i < GP_LABELS; i++) {
        size_t length = strlen(gp_label_names[i]);
        if (token->length <= length || token->start[length] != '=' ||
            memcmp(token->start, gp_label_names[i], length) != 0)
            continue;
        if (tree->labels[i])
            return gp_fail(reader->err, "%s appears twice in this entry", gp_label_names[i]);
        return read_text(reader, "a label", length + 1, &tree->labels[i]);
    }
    for (int i = 0; i < GP_LABELS; i++)
        gp_text_append(list, sizeof list, "%s %s", i ? "," : "", gp_label_names[i]);
    return refuse(reader, list);
}

static enum gp_status read_arm_key(struct reader *reader, struct gp_tree *tree)
{
    static const char *const dtype_names[] = {"f32", "f16", "qasymm8"};
    static const enum gp_dtype dtypes[] = {GP_F32, GP_F16, GP_QASYMM8};
    const struct token *token = &reader->tokens.token;
    uint32_t cores;
    int dtype, kind;
    if (!is_name(token))
        return refuse(reader, "the name of a GPU, which cannot begin with a digit or a dot");
    tree->ip_length = token->length;
    tree->ip = calloc(token->length + 1, 1);
    if (!tree->ip)
        return gp_fail_memory(reader->err);
    memcpy(tree->ip, token->start, token->length);
    mlgo_tokens_advance(&reader->tokens);
    GP_TRY(read_integer(reader, "a number of cores", &cores));
    GP_TRY(read_word(reader, dtype_names, GP_COUNT(dtypes), &dtype));
    GP_TRY(skip_either(reader, "best-performance", "best-memory-usage"));
    GP_TRY(skip_either(reader, "static", "dynamic"));
    GP_TRY(read_word(reader, gp_tree_kind_names, GP_TREE_CONFIG, &kind));
    tree->dtype = dtypes[dtype];
    tree->kind = kind;
    GP_TRY(expect(reader, "["));
    while (is_name(token))
        mlgo_tokens_advance(&reader->tokens);
    return expect(reader, "]");
}

static enum gp_status read_entry(struct reader *reader)
{
    struct gp_mlgo *mlgo = &reader->mlgo;
    struct gp_tree *tree = append(&mlgo->trees, &mlgo->count, sizeof *tree);
    if (!tree)
        return gp_fail_memory(reader->err);
    tree->line = reader->tokens.token.line;
    GP_TRY(read_integer(reader, "a tree's id or \"</heuristics-table>\"", &tree->id));
    if (!mlgo->version && mlgo->count > GP_MLGO_MOST_TREES)
        return fail_at(reader, tree->line, "there are more than %d trees", GP_MLGO_MOST_TREES);
    if (!mlgo->version || !accept(reader, "gpuport-config"))
        return read_arm_key(reader, tree);
    tree->kind = GP_TREE_CONFIG;
    GP_TRY(expect(reader, "["));
    while (!accept(reader, "]"))
        GP_TRY(read_label(reader, tree));
    return GP_OK;
}

static enum gp_status read_branch(struct reader *reader, struct gp_node *node)
{
    int feature, comparison;
    GP_TRY(expect(reader, "var"));
    GP_TRY(read_word(reader, gp_feature_names, reader->mlgo.version ? GP_FEATURES : GP_ARM_FEATURES,
                     &feature));
    GP_TRY(read_word(reader, gp_comparison_names, GP_GREATER + 1, &comparison));
    node->feature = (uint8_t)feature;
    node->comparison = (uint8_t)comparison;
    GP_TRY(expect(reader, "num"));
    GP_TRY(read_real(reader, "a threshold with a point, such as 10.0", &node->threshold));
    GP_TRY(read_integer(reader, "the id of the node for true", &node->next[0]));
    return read_integer(reader, "the id of the node for false", &node->next[1]);
}

/* Each is [m n k batch], a time, and perhaps [words]. */
static enum gp_status read_samples(struct reader *reader, struct gp_tree *tree)
{
    while (accept(reader, "measured")) {
        struct gp_sample *sample = append(&tree->samples, &tree->sample_count, sizeof *sample);
        if (!sample)
            return gp_fail_memory(reader->err);
        sample->leaf = (uint32_t)tree->leaf_count - 1;
        GP_TRY(expect(reader, "["));
        for (size_t i = 0; i < GP_COUNT(sample->size); i++)
            GP_TRY(read_integer(reader, "the four sizes m, n, k and batch", &sample->size[i]));
        GP_TRY(expect(reader, "]"));
        GP_TRY(read_real(reader, "milliseconds with a point, such as 1.0", &sample->time_ms));
        if (accept(reader, "[")) {
            GP_TRY(read_text(reader, "a problem's KEY=VALUE words", 0, &sample->words));
            GP_TRY(expect(reader, "]"));
        }
    }
    return GP_OK;
}

static enum gp_status read_leaf(struct reader *reader, struct gp_tree *tree, struct gp_node *node)
{
    const char *kind = gp_tree_kind_names[tree->kind];
    if (!accept(reader, kind)) {
        char what[80];
        gp_text_print(what, sizeof what, "%s, the kind of tree %u", kind, tree->id);
        return refuse(reader, what);
    }
    node->feature = GP_LEAF;
    node->next[0] = (uint32_t)tree->leaf_count;
    struct gp_leaf *leaf = append(&tree->leaves, &tree->leaf_count, sizeof *leaf);
    if (!leaf)
        return gp_fail_memory(reader->err);
    leaf->line = node->line;
    if (tree->kind == GP_TREE_TYPE)
        return read_word(reader, gp_arm_kernel_names, GP_TREE_TYPE, &leaf->fields[0]);
    GP_TRY(expect(reader, "["));
    if (tree->kind == GP_TREE_CONFIG) {
        GP_TRY(read_text(reader, "a config", 0, &leaf->config));
        GP_TRY(expect(reader, "]"));
        return read_samples(reader, tree);
    }
    for (int i = 0; gp_arm_fields[tree->kind][i]; i++) {
        uint32_t value;
        if (read_integer(reader, "a whole number", &value) != GP_OK)
            return gp_fail(reader->err, "%s: %s", gp_arm_fields[tree->kind][i],
                           reader->err->message);
        leaf->fields[i] = i < gp_arm_sizes[tree->kind] ? (int)value : value != 0;
    }
    return accept(reader, "]") ? GP_OK : refuse(reader, "\"]\" after the leaf's last field");
}

static enum gp_status read_node(struct reader *reader, struct gp_tree *tree)
{
    uint32_t line = reader->tokens.token.line;
    bool is_branch = accept(reader, "b");
    if (!is_branch && !accept(reader, "l"))
        return refuse(reader, "\"b\", \"l\" or \"</heuristic>\"");
    if (tree->node_count == GP_MLGO_MOST_NODES)
        return fail_at(reader, line, "tree %u has more than %d nodes", tree->id,
                       GP_MLGO_MOST_NODES);
    struct gp_node *node = append(&tree->nodes, &tree->node_count, sizeof *node);
    if (!node)
        return gp_fail_memory(reader->err);
    node->line = line;
    GP_TRY(read_integer(reader, "a node's id", &node->id));
    return is_branch ? read_branch(reader, node) : read_leaf(reader, tree, node);
}

static enum gp_status read_block(struct reader *reader)
{
    uint32_t id, line = reader->tokens.token.line;
    if (!accept(reader, "<heuristic"))
        return refuse(reader, "\"<heuristic, ID>\" or the end of the file");
    GP_TRY(read_integer(reader, "a tree's id", &id));
    GP_TRY(expect(reader, ">"));
    struct gp_tree *tree = mlgo_tree_with_id(reader->by_id, reader->mlgo.count, id);
    if (!tree)
        return fail_at(reader, line, "tree %u has no entry in the table", id);
    /* Arm's reader lets an empty block follow for a tree that is finished. */
    if (tree->node_count > 0)
        return accept(reader, "</heuristic>")
                   ? GP_OK
                   : fail_at(reader, line, "tree %u already has a block", id);
    while (!accept(reader, "</heuristic>"))
        GP_TRY(read_node(reader, tree));
    reader->fault_line = line;
    GP_TRY(mlgo_link_nodes(tree, &reader->fault_line, reader->err));
    reader->fault_line = 0;
    return GP_OK;
}

static enum gp_status read_file(struct reader *reader)
{
    struct gp_mlgo *mlgo = &reader->mlgo;
    GP_TRY(read_header(reader));
    GP_TRY(expect(reader, "<heuristics-table>"));
    while (!accept(reader, "</heuristics-table>"))
        GP_TRY(read_entry(reader));
    GP_TRY(mlgo_index_trees(mlgo, &reader->by_id, &reader->fault_line, reader->err));
    while (reader->tokens.token.kind != TOKEN_END)
        GP_TRY(read_block(reader));
    for (size_t i = 0; i < mlgo->count; i++)
        if (mlgo->trees[i].node_count == 0)
            return fail_at(reader, mlgo->trees[i].line, "tree %u has an entry and no block",
                           mlgo->trees[i].id);
    return GP_OK;
}

enum gp_status gp_mlgo_parse(const char *name, const char *text, size_t size, struct gp_mlgo *mlgo,
                             struct gp_error *err)
{
    if (size > GP_MLGO_MOST_BYTES)
        return gp_fail(err, "%s: is larger than the limit of %zu bytes", name, GP_MLGO_MOST_BYTES);
    struct gp_error unwanted;
    struct reader reader = {.err = err ? err : &unwanted};
    mlgo_tokens_start(&reader.tokens, size ? text : "", size);
    enum gp_status status = read_file(&reader);
    free(reader.by_id);
    if (status != GP_OK) {
        gp_error_locate(err, name,
                        reader.fault_line ? reader.fault_line : reader.tokens.token.line);
        gp_mlgo_free(&reader.mlgo);
        return status;
    }
    gp_mlgo_free(mlgo);
    *mlgo = reader.mlgo;
    return GP_OK;
}
