/* Finding the tree for a query. */
#include "base/text.h"
#include "mlgo/mlgo.h"
#include "problem/format.h"
#include "problem/lower.h"

#include <stdlib.h>
#include <string.h>

const char *const gp_tree_kind_names[] = {"gemm-config-native",   "gemm-config-reshaped-only-rhs",
                                          "gemm-config-reshaped", "gemm-type",
                                          "gpuport-config",       NULL};

const char *const gp_label_names[] = {
    "op",           "dtype",          "trans_a",    "trans_b",   "side",     "layout",
    "format_b",     "allow_winograd", "allow_half", "out_dtype", "epilogue", "device",
    "architecture", "vendor",         "driver",     "generator", "cold",     NULL};

static int compare_arm_key(enum gp_tree_kind kind, const char *ip, size_t length,
                           enum gp_dtype dtype, const struct gp_tree *tree)
{
    if (kind != tree->kind)
        return kind < tree->kind ? -1 : 1;
    if (dtype != tree->dtype)
        return dtype < tree->dtype ? -1 : 1;
    if (length != tree->ip_length)
        return length < tree->ip_length ? -1 : 1;
    return memcmp(ip, tree->ip, length);
}

int gp_tree_compare(const struct gp_tree *a, const struct gp_tree *b)
{
    if (a->kind != GP_TREE_CONFIG || b->kind != GP_TREE_CONFIG)
        return compare_arm_key(a->kind, a->ip, a->ip_length, a->dtype, b);
    for (int i = 0; i < GP_LABELS; i++) {
        const char *x = a->labels[i], *y = b->labels[i];
        int order = x && y ? strcmp(x, y) : !y - !x;
        if (order != 0)
            return order;
    }
    return 0;
}

void gp_tree_describe(const struct gp_tree *tree, char *text, size_t size)
{
    *text = '\0';
    if (tree->kind != GP_TREE_CONFIG) {
        gp_text_print(text, size, "heuristic=%s ip=%s dtype=%s", gp_tree_kind_names[tree->kind],
                      tree->ip, gp_dtype_names[tree->dtype]);
        return;
    }
    /* The architecture stands in for an absent device, and the vendor for both. */
    for (int i = 0; i <= GP_LABEL_VENDOR; i++) {
        const char *label = tree->labels[i];
        if (!label || (i == GP_LABEL_EPILOGUE && strcmp(label, "none") == 0) ||
            (i == GP_LABEL_OUT_DTYPE && tree->labels[GP_LABEL_DTYPE] &&
             strcmp(label, tree->labels[GP_LABEL_DTYPE]) == 0))
            continue;
        gp_text_append(text, size, "%s%s=%s", *text ? " " : "", gp_label_names[i], label);
        if (i >= GP_LABEL_DEVICE)
            break;
    }
    if (!*text)
        gp_text_print(text, size, "any problem");
}

enum gp_status gp_mlgo_miss(const struct gp_mlgo *mlgo, const char *wanted, struct gp_error *err)
{
    char held[640] = "", key[256];
    size_t shown = 0;
    for (; err && shown < mlgo->count; shown++) {
        gp_tree_describe(&mlgo->trees[shown], key, sizeof key);
        if (strlen(held) + strlen(key) + 32 > sizeof held)
            break;
        gp_text_append(held, sizeof held, "%s%s", shown ? "; " : "", key);
    }
    if (shown < mlgo->count)
        gp_text_append(held, sizeof held, "; and %zu more", mlgo->count - shown);
    return gp_fail_as(err, GP_MISS, "no tree for %s; the file has %s", wanted,
                      mlgo->count ? held : "no tree");
}

enum gp_status gp_mlgo_find(const struct gp_mlgo *mlgo, enum gp_tree_kind kind, const char *ip,
                            enum gp_dtype dtype, const struct gp_tree **tree, struct gp_error *err)
{
    size_t length = strlen(ip);
    for (size_t low = 0, high = mlgo->count; low < high;) {
        size_t middle = (low + high) / 2;
        *tree = mlgo->by_key[middle];
        int order = compare_arm_key(kind, ip, length, dtype, *tree);
        if (order == 0)
            return GP_OK;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    char wanted[256];
    gp_tree_describe(&(struct gp_tree){.kind = kind, .ip = (char *)ip, .dtype = dtype}, wanted,
                     sizeof wanted);
    *tree = NULL;
    return gp_mlgo_miss(mlgo, wanted, err);
}

void gp_label_problem(const struct gp_problem *problem, struct gp_row *row)
{
    struct gp_problem same = gp_problem_row_major(problem);
    struct gp_row columns = {0};
    if (problem->epilogue)
        gp_problem_write(problem, &columns);
    gp_row_set(row, "op", gp_op_names[same.op]);
    gp_row_set(row, "dtype", gp_dtype_names[same.dtype]);
    /* Conjugating costs nothing, so it shares the trees of a transpose. */
    gp_row_set(row, "trans_a", same.trans_a == GP_NO_TRANS ? "0" : "1");
    gp_row_set(row, "trans_b", same.trans_b == GP_NO_TRANS ? "0" : "1");
    if (gp_op_is(same.op, GP_OP_SIDED))
        gp_row_set(row, "side", same.side == GP_LEFT ? "left" : "right");
    if (same.op == GP_CONV)
        gp_row_set(row, "layout", same.conv_layout == GP_NCHW ? "nchw" : "nhwc");
    if (gp_problem_allows_half(problem))
        gp_row_set(row, "allow_half", "1");
    if (gp_problem_allows_winograd(problem))
        gp_row_set(row, "allow_winograd", "1");
    /* Column-major order puts the weights on the other side of the product. */
    if (problem->coding[GP_B].format)
        gp_row_print(row, "format_b", "%s%s", gp_format_names[problem->coding[GP_B].format],
                     problem->order == GP_COL_MAJOR ? "-col" : "");
    gp_row_set(row, "out_dtype", gp_dtype_names[same.out_dtype]);
    gp_row_set(row, "epilogue", problem->epilogue ? gp_row_get(&columns, "epilogue") : "none");
    row->failed |= columns.failed;
    gp_row_free(&columns);
}

/* Drivers spell a vendor in many ways, of which the first word is the steady part. */
static bool agrees(const struct gp_tree *tree, const struct gp_row *wanted, enum gp_label label)
{
    const char *own = tree->labels[label], *other = gp_row_get(wanted, gp_label_names[label]);
    if (!own || !*other)
        return false;
    if (label != GP_LABEL_VENDOR)
        return strcmp(own, other) == 0;
    size_t length = strcspn(own, " (,");
    return length == strcspn(other, " (,") && strncasecmp(own, other, length) == 0;
}

int gp_tree_match(const struct gp_tree *tree, const struct gp_row *wanted)
{
    static const enum gp_label by_importance[] = {
        GP_LABEL_DEVICE, GP_LABEL_ARCHITECTURE, GP_LABEL_VENDOR,   GP_LABEL_OP,
        GP_LABEL_DTYPE,  GP_LABEL_TRANS_A,      GP_LABEL_TRANS_B,  GP_LABEL_SIDE,
        GP_LABEL_LAYOUT, GP_LABEL_OUT_DTYPE,    GP_LABEL_EPILOGUE, GP_LABEL_GENERATOR,
        GP_LABEL_DRIVER};
    char *const *labels = tree->labels;
    if (tree->kind != GP_TREE_CONFIG ||
        (!labels[GP_LABEL_FORMAT] && *gp_row_get(wanted, "format_b")) ||
        (!labels[GP_LABEL_HALF] && *gp_row_get(wanted, "allow_half")) ||
        (!labels[GP_LABEL_WINOGRAD] && *gp_row_get(wanted, "allow_winograd")))
        return 0;
    for (enum gp_label label = 0; label < GP_LABEL_OUT_DTYPE; label++)
        if (labels[label] && !agrees(tree, wanted, label))
            return 0;
    bool is_bound = false, is_related = false;
    int rank = 1;
    for (size_t i = 0; i < GP_COUNT(by_importance); i++) {
        enum gp_label label = by_importance[i];
        bool names_hardware = label >= GP_LABEL_DEVICE && label <= GP_LABEL_VENDOR;
        bool agreed = agrees(tree, wanted, label);
        /* Once the device or the architecture agrees, what it implies adds nothing. */
        rank = 2 * rank + (agreed && !(names_hardware && is_related));
        is_bound |= names_hardware && labels[label];
        is_related |= names_hardware && agreed;
    }
    bool is_cold = labels[GP_LABEL_COLD] && strcmp(labels[GP_LABEL_COLD], "0") != 0;
    return is_bound && !is_related ? 0 : 2 * rank + !is_cold;
}
