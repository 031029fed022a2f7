/* oneDNN's problems, as both benchdnn and the verbose output spell them. */
#include "kshapes.h"

#include "base/number.h"
#include "base/text.h"

#include <stdlib.h>

enum { MOST_RANK = 12 };

struct tensor {
    int64_t sizes[MOST_RANK];
    int rank;
};

static bool read_number(const char **at, int64_t *value)
{
    char *end;
    if (**at < '0' || **at > '9')
        return false;
    *value = strtoll(*at, &end, 10);
    *at = end;
    return *value <= GP_MOST_SIZE;
}

static bool read_tensor(const char **at, struct tensor *tensor)
{
    for (tensor->rank = 0; tensor->rank < MOST_RANK; ++*at) {
        if (!read_number(at, &tensor->sizes[tensor->rank++]))
            return false;
        if (**at != 'x')
            return true;
    }
    return false;
}

/* Saturates, so that a product which is too large is refused by name later. */
static int64_t times(int64_t a, int64_t b)
{
    return gp_min(a * b, (int64_t)GP_MOST_SIZE + 1);
}

/* In a plain tag such as ba or acb, the last letter is the dimension whose elements are adjacent.
 */
static const char *transpose_of(const char *tag, int rank)
{
    size_t length = tag ? strspn(tag, "abcdefghijkl") : 0;
    return (int)length == rank && !tag[length] && tag[length - 1] == 'a' + rank - 2 ? "T" : "N";
}

/* Before version 2.1 a matmul is b12m10n20k30, or has no b. */
static bool respell_matmul(const char *at, char *sizes, size_t size)
{
    int64_t batch = 1, m, n, k;
    if ((*at == 'b' && (at++, !read_number(&at, &batch))) || *at++ != 'm' ||
        !read_number(&at, &m) || *at++ != 'n' || !read_number(&at, &n) || *at++ != 'k' ||
        !read_number(&at, &k) || *at)
        return false;
    char outer[24] = "";
    if (batch != 1)
        gp_text_print(outer, sizeof outer, "%" PRId64 "x", batch);
    gp_text_print(sizes, size, "%s%" PRId64 "x%" PRId64 ":%s%" PRId64 "x%" PRId64, outer, m, k,
                  outer, k, n);
    return true;
}

static enum gp_status set_matmul(const struct primitive *primitive, const char *at,
                                 struct gp_row *row, struct gp_error *err)
{
    struct tensor source, weights, result;
    if (!read_tensor(&at, &source) || *at++ != ':' || !read_tensor(&at, &weights) ||
        (*at == ':' && (at++, !read_tensor(&at, &result))) || *at || source.rank < 2 ||
        weights.rank > source.rank)
        return gp_fail(err, "\"%.60s\" is not a matmul such as 10x30:30x20", primitive->descriptor);
    int rank = source.rank;
    while (weights.rank < rank)
        weights.sizes[weights.rank++] = 1;
    if (source.sizes[rank - 1] != weights.sizes[rank - 2])
        return gp_fail(err, "in \"%.60s\" the two values of K differ", primitive->descriptor);

    int64_t batch = 1, source_batch = 1, weights_batch = 1;
    for (int i = 0; i < rank - 2; i++) {
        int64_t a = source.sizes[i], b = weights.sizes[i];
        batch = times(batch, a && b ? gp_max(a, b) : 0);
        source_batch = times(source_batch, a);
        weights_batch = times(weights_batch, b);
    }
    gp_row_print(row, "m", "%" PRId64, source.sizes[rank - 2]);
    gp_row_print(row, "n", "%" PRId64, weights.sizes[rank - 1]);
    gp_row_print(row, "k", "%" PRId64, source.sizes[rank - 1]);
    gp_row_print(row, "batch", "%" PRId64, batch);
    gp_row_set(row, "trans_a", transpose_of(primitive->source_tag, rank));
    gp_row_set(row, "trans_b", transpose_of(primitive->weights_tag, rank));
    if (batch > 1 && (source_batch == 1 || weights_batch == 1))
        gp_row_set(row, source_batch == 1 ? "stride_a" : "stride_b", "0");
    return GP_OK;
}

/* The weights of an inner product have a row for each output, unless their tag ends in `a`. */
static enum gp_status set_inner_product(const struct primitive *primitive, const char *at,
                                        struct gp_row *row, struct gp_error *err)
{
    enum { MB, OC, IC, ID, IH, IW, KEYS };
    static const char *const keys[] = {"mb", "oc", "ic", "id", "ih", "iw"};
    int64_t values[KEYS] = {2};
    while (*at) {
        int key = 0;
        while (key < KEYS && !starts(at, keys[key]))
            key++;
        if (key == KEYS || (at += 2, !read_number(&at, &values[key])))
            break;
        at += *at == '_';
    }
    if (*at || !values[IC] || !values[OC])
        return gp_fail(err, "\"%.60s\" is not a descriptor such as mb8ic512oc1000",
                       primitive->descriptor);
    if (!values[IH] && !values[IW])
        values[IH] = values[ID];
    if (!values[IW])
        values[IW] = values[IH];
    int64_t depth = values[IC];
    for (int key = ID; key <= IW; key++)
        depth = times(depth, gp_max(values[key], 1));
    const char *tag = primitive->weights_tag ? primitive->weights_tag : "";
    if (primitive->mb)
        gp_row_set(row, "m", primitive->mb);
    else
        gp_row_print(row, "m", "%" PRId64, values[MB]);
    gp_row_print(row, "n", "%" PRId64, values[OC]);
    gp_row_print(row, "k", "%" PRId64, depth);
    gp_row_set(row, "trans_b", starts(tag, "b") || starts(tag, "io") ? "N" : "T");
    return GP_OK;
}

static enum gp_status set_convolution(const struct primitive *primitive, struct gp_row *row,
                                      struct gp_error *err)
{
    static const char *const channels_last[] = {"nwc",  "nhwc",  "ndhwc", "acb",
                                                "acdb", "acdeb", "axb",   NULL};
    GP_TRY(op_set("conv", row, err));
    gp_row_set(row, "descriptor", primitive->descriptor);
    if (primitive->mb)
        gp_row_set(row, "mb", primitive->mb);
    if (primitive->source_tag && gp_text_find(channels_last, primitive->source_tag) >= 0)
        gp_row_set(row, "layout", "nhwc");
    return GP_OK;
}

/* A name that ends in *3 is that of a layer which occurs three times. */
static void set_name(const char *name, struct gp_row *row)
{
    name += *name == '"';
    int length = (int)strcspn(name, "\"");
    const char *star = memrchr(name, '*', (size_t)length);
    int digits = star ? (int)strspn(star + 1, "0123456789") : 0;
    if (digits > 0 && star + 1 + digits == name + length) {
        gp_row_print(row, "count", "%.*s", digits, star + 1);
        length = (int)(star - name);
    }
    gp_row_print(row, "name", "%.*s", length, name);
}

static void set_epilogue(const struct primitive *primitive, struct gp_row *row)
{
    const char *post_ops = primitive->post_ops ? primitive->post_ops : "";
    bool is_integer = strcmp(gp_row_get(row, "dtype"), "qasymm8") == 0;
    char epilogue[32] = "";
    if (primitive->has_bias)
        gp_text_append(epilogue, sizeof epilogue, "+bias");
    if (strstr(post_ops, "relu"))
        gp_text_append(epilogue, sizeof epilogue, "+relu");
    if (strstr(post_ops, "gelu") && !is_integer)
        gp_text_append(epilogue, sizeof epilogue, "+gelu");
    gp_row_set(row, "epilogue", epilogue + (*epilogue != '\0'));
    if (strstr(post_ops, "sum") && !is_integer && strcmp(primitive->kind, "conv") != 0)
        gp_row_set(row, "beta", "1");
}

enum gp_status primitive_convert(const struct primitive *primitive, struct gp_row *row,
                                 struct gp_error *err)
{
    char sizes[CALL_TEXT], respelt[96];
    const char *descriptor = respell_matmul(primitive->descriptor, respelt, sizeof respelt)
                                 ? respelt
                                 : primitive->descriptor;
    const char *name = strchr(descriptor, 'n');
    int length = (int)(name ? (size_t)(name - descriptor) : strlen(descriptor));
    if (name)
        set_name(name + 1, row);
    gp_text_print(sizes, sizeof sizes, "%.*s", length - (length && descriptor[length - 1] == '_'),
                  descriptor);
    GP_TRY(types_set(primitive->types, row, err));
    set_epilogue(primitive, row);
    if (strcmp(primitive->kind, "matmul") == 0)
        return set_matmul(primitive, sizes, row, err);
    if (strcmp(primitive->kind, "ip") == 0)
        return set_inner_product(primitive, sizes, row, err);
    return set_convolution(primitive, row, err);
}
