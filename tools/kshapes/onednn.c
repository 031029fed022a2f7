/*
 * oneDNN's verbose output, of versions 0.x to 3.x. After "exec" come the engine, the primitive, its
 * implementation, direction, tensors, attributes, extras, descriptor and time:
 *
 *     onednn_verbose,v1,primitive,exec,cpu,matmul,gemm:jit,undef,src:f32::blocked:ab::f0 ...
 */
#include "kshapes.h"

#include "base/text.h"

enum { KIND, IMPLEMENTATION, DIRECTION, TENSORS, ATTRIBUTES, MOST_FIELDS = 16 };

/* "src:f32::blocked:ab::f0", or before version 3.6 "src_f32::blocked:ab:f0". */
static void read_tensor(char *word, struct primitive *primitive)
{
    const char *name = strsep(&word, "_:"), *parts[4] = {"", "", "", ""};
    for (size_t i = 0; i < GP_COUNT(parts) && word; i++)
        parts[i] = strsep(&word, ":");
    if (strcmp(name, "src") == 0) {
        primitive->types.a = parts[0];
        primitive->source_tag = parts[3];
    } else if (strcmp(name, "wei") == 0) {
        primitive->types.b = parts[0];
        primitive->weights_tag = parts[3];
    } else if (strcmp(name, "dst") == 0) {
        primitive->types.c = parts[0];
    } else if (strcmp(name, "bia") == 0) {
        primitive->has_bias = strcmp(parts[0], "undef") != 0;
    }
}

static enum gp_status convert(char *text, struct gp_row *row, struct gp_error *err)
{
    char *fields[MOST_FIELDS];
    size_t count = 0;
    while (text && count < MOST_FIELDS)
        fields[count++] = strsep(&text, ",");
    if (count <= ATTRIBUTES + 1)
        return gp_fail(err, "the line is cut short");
    const char *kind = fields[KIND];
    if (starts(fields[DIRECTION], "backward") || starts(kind, "deconv"))
        return gp_fail_as(err, GP_UNFIT, "gpuport has no %s",
                          *kind == 'd' ? kind : "backward pass");

    struct primitive primitive = {
        .kind = starts(kind, "conv")    ? "conv"
                : starts(kind, "inner") ? "ip"
                                        : "matmul",
        .descriptor = fields[count - 1],
        .post_ops = fields[ATTRIBUTES],
        .types.allows_tf32 = strstr(fields[ATTRIBUTES], "fpmath:tf32"),
    };
    for (char *words = fields[TENSORS]; words;)
        read_tensor(strsep(&words, " "), &primitive);
    return primitive_convert(&primitive, row, err);
}

bool onednn_line(struct log *log, char *line, size_t length)
{
    static const char *const kinds[] = {"matmul,", "gemm_api,", "inner_product,", "convolution,",
                                        "deconvolution,"};
    char *at = strstr(line, "_verbose,");
    if (!at)
        return false;
    at = strstr(at, ",exec");
    char *engine = at ? strchr(at + 1, ',') : NULL, *kind = engine ? strchr(engine + 1, ',') : NULL;
    if (!kind)
        return true;
    kind++;
    for (size_t i = 0; i < GP_COUNT(kinds); i++)
        if (starts(kind, kinds[i])) {
            const char *time = memrchr(line, ',', length);
            tally_call(log->tally, log->place, convert, kind, (size_t)(time - kind));
        }
    return true;
}
