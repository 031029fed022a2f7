/*
 * oneDNN's verbose output, of versions 0.x to 3.x. After "exec" come the engine, the primitive, its
 * implementation, direction, tensors, attributes, extras, descriptor and time. Versions 0.x have no
 * engine or attributes, and the first of them no implementation.
 *
 *     onednn_verbose,v1,primitive,exec,cpu,matmul,gemm:jit,undef,src:f32::blocked:ab::f0 ...
 */
#include "kshapes.h"

#include "base/text.h"

enum { MOST_FIELDS = 16 };

/* "src:f32::blocked:ab::f0", before version 3.6 "src_f32::blocked:ab:f0", and in 0.x "fsrc:nchw".
 */
static void read_tensor(char *word, struct primitive *primitive)
{
    const char *name = strsep(&word, "_:"), *parts[4] = {"", "", "", ""};
    for (size_t i = 0; i < GP_COUNT(parts) && word; i++)
        parts[i] = strsep(&word, ":");
    if (*name == 'f') {
        name++;
        parts[3] = parts[0];
        parts[0] = strcmp(parts[3], "undef") == 0 ? "undef" : "";
    }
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
    size_t tensors = 2;
    while (tensors < count && !strstr(fields[tensors], "src"))
        tensors++;
    if (tensors + 2 >= count)
        return gp_fail(err, "the line is cut short");
    const char *kind = fields[0], *attributes = fields[tensors + 1];
    if (starts(fields[tensors - 1], "backward") || starts(kind, "deconv"))
        return gp_fail_as(err, GP_UNFIT, "gpuport has no %s",
                          *kind == 'd' ? kind : "backward pass");

    struct primitive primitive = {
        .kind = starts(kind, "conv")    ? "conv"
                : starts(kind, "inner") ? "ip"
                                        : "matmul",
        .descriptor = fields[count - 1],
        .post_ops = attributes,
        .types.allows_tf32 = strstr(attributes, "fpmath:tf32"),
    };
    bool has_no_types = starts(fields[tensors], "fsrc:");
    for (char *words = fields[tensors]; words;)
        read_tensor(strsep(&words, " "), &primitive);
    if (has_no_types && (strstr(fields[1], "int8") || strstr(fields[1], "8s8")))
        primitive.types.a = "u8";
    return primitive_convert(&primitive, row, err);
}

bool onednn_line(struct log *log, char *line, size_t length)
{
    static const char *const kinds[] = {"matmul,", "gemm_api,", "inner_product,", "convolution,",
                                        "deconvolution,"};
    char *at = strstr(line, "_verbose,");
    if (!at)
        return false;
    const char *exec = strstr(at, ",exec,"), *time = memrchr(line, ',', length);
    exec = exec ? exec : strstr(at, ",exec:external,");
    if (!exec)
        return true;
    const char *kind = strchr(exec + 1, ',') + 1;
    kind += starts(kind, "cpu") || starts(kind, "gpu") ? strcspn(kind, ",") : 0;
    kind += *kind == ',';
    for (size_t i = 0; i < GP_COUNT(kinds); i++)
        if (starts(kind, kinds[i]))
            tally_call(log->tally, log->place, convert, kind, (size_t)(time - kind));
    return true;
}
