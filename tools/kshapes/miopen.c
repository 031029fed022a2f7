/*
 * Command lines of MIOpenDriver, as MIOPEN_ENABLE_LOGGING_CMD=1 logs them.
 *
 *     ./bin/MIOpenDriver convfp16 -n 4 -c 48 -H 40 -W 56 -k 96 -y 3 -x 3 -p 1 -q 1 ... -F 1
 */
#include "kshapes.h"

#include "base/text.h"

/* Each option with its letter, the descriptor's key for it, and the driver's default. */
static const struct {
    const char *letter, *name, *key;
    int usual;
} options[] = {
    {"g", "group_count", "g", 1},    {"n", "batchsize", "mb", 100},
    {"c", "in_channels", "ic", 3},   {"k", "out_channels", "oc", 32},
    {"!", "in_d", "id", 32},         {"H", "in_h", "ih", 32},
    {"W", "in_w", "iw", 32},         {"@", "fil_d", "kd", 3},
    {"y", "fil_h", "kh", 3},         {"x", "fil_w", "kw", 3},
    {"#", "conv_stride_d", "sd", 1}, {"u", "conv_stride_h", "sh", 1},
    {"v", "conv_stride_w", "sw", 1}, {"$", "pad_d", "pd", 0},
    {"p", "pad_h", "ph", 0},         {"q", "pad_w", "pw", 0},
    {"^", "dilation_d", "dd", 1},    {"l", "dilation_h", "dh", 1},
    {"j", "dilation_w", "dw", 1},    {"m", "mode", NULL, 0},
    {"F", "forw", NULL, 0},          {"I", "in_layout", NULL, 0},
    {"_", "spatial_dim", NULL, 0},
};

/* Letters differ by their case, which the names of a row's cells do not. */
static const char *long_name(const char *name)
{
    for (size_t i = 0; i < GP_COUNT(options); i++)
        if (strcmp(name, options[i].letter) == 0)
            return options[i].name;
    return name;
}

static enum gp_status set_descriptor(const struct gp_row *given, struct gp_row *row,
                                     struct gp_error *err)
{
    bool has_depth = strcmp(gp_row_get(given, "spatial_dim"), "3") == 0;
    char descriptor[GP_CONV_TEXT] = "";
    for (size_t i = 0; options[i].key; i++) {
        const char *key = options[i].key, *text = gp_row_get(given, options[i].name);
        int64_t value = options[i].usual;
        bool is_dilation = *key == 'd'; /* a descriptor has the gap between taps */
        if (gp_row_has(given, options[i].name))
            GP_TRY(gp_text_integer(options[i].name, text, is_dilation, GP_MOST_SIZE, &value, err));
        if (has_depth || key[1] != 'd')
            gp_text_append(descriptor, sizeof descriptor, "%s%" PRId64, key, value - is_dilation);
    }
    return descriptor_set(descriptor, row, err);
}

static enum gp_status set_problem(const char *type, const struct gp_row *given, struct gp_row *row,
                                  struct gp_error *err)
{
    /* The directions are bits, and 0 is all three. */
    const char *directions = gp_row_get(given, "forw");
    if (strcmp(gp_row_get(given, "mode"), "trans") == 0)
        return gp_fail_as(err, GP_UNFIT, "gpuport has no deconvolution");
    if (*directions && strchr("246", *directions))
        return gp_fail_as(err, GP_UNFIT, "gpuport has no backward pass");
    GP_TRY(types_set((struct types){.a = type}, row, err));
    if (strstr(gp_row_get(given, "in_layout"), "HWC"))
        gp_row_set(row, "layout", "nhwc");
    return set_descriptor(given, row, err);
}

static enum gp_status convert(char *text, struct gp_row *row, struct gp_error *err)
{
    struct gp_row given = {0};
    const char *command = strsep(&text, " ");
    if (!starts(command, "conv"))
        return gp_fail_as(err, GP_UNFIT, "gpuport has no routine %.40s", command);
    if (!text || !strstr(text, "-"))
        return gp_fail(err, "the line is cut short");
    options_read(text, long_name, &given);
    enum gp_status status = set_problem(command + strlen("conv"), &given, row, err);
    gp_row_free(&given);
    return status;
}

bool miopen_line(struct log *log, char *line, size_t length)
{
    static const char mark[] = "MIOpenDriver ";
    char *command = strstr(line, mark);
    if (!command)
        return false;
    command += strlen(mark);
    bool is_logged = strstr(line, "[LogCmd");
    if (strstr(line, "[LogCmdFind"))
        tally_unusable(log->tally, log->place, 1, "it is MIOpen's search for an algorithm");
    else if (is_logged && starts(command, "conv") && !strstr(command, " -F "))
        tally_unusable(log->tally, log->place, 1, "the line is cut short");
    else if (line[strspn(line, " \t")] != '#')
        tally_call(log->tally, log->place, convert, command, length - (size_t)(command - line));
    return true;
}
