/* benchdnn's batch files: options that stay in force, and descriptors. */
#include "kshapes.h"

#include "base/text.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOST_DEPTH = 16, MOST_FILES = 10000, MOST_VARIANTS = 4096 };

/* The options that bear on a shape. A list of values stands for a problem with each. */
enum { DT, STAG, WTAG, MB, DIRECTION, POST_OPS, BIAS_DT, FPMATH, OPTIONS };
static const char *const option_names[] = {"dt",  "stag",          "wtag",   "mb",
                                           "dir", "attr-post-ops", "bia-dt", "attr-fpmath"};

struct batch {
    struct tally *tally;
    struct gp_row options;
    char driver[16]; /* "" until one is named */
    int depth, files;
};

static const char *kind_of(const struct batch *batch, const char *descriptor)
{
    size_t sizes = strcspn(descriptor, "n");
    if (*batch->driver)
        return batch->driver;
    if (memchr(descriptor, ':', sizes))
        return "matmul";
    return memchr(descriptor, 'k', sizes) ? "conv" : "ip";
}

static enum gp_status convert(const char *kind, const char *descriptor, char *const *values,
                              struct gp_row *row, struct gp_error *err)
{
    if (gp_text_find((const char *const[]){"matmul", "ip", "conv", NULL}, kind) < 0)
        return gp_fail_as(err, GP_UNFIT, "gpuport has no %s", kind);
    if (starts(values[DIRECTION], "BWD"))
        return gp_fail_as(err, GP_UNFIT, "gpuport has no backward pass");
    char types[64], *rest = types;
    gp_text_print(types, sizeof types, "%s", values[DT]);
    struct primitive primitive = {
        .kind = kind,
        .descriptor = descriptor,
        .source_tag = values[STAG],
        .weights_tag = values[WTAG],
        .post_ops = values[POST_OPS],
        .mb = *values[MB] && strcmp(values[MB], "0") != 0 ? values[MB] : NULL,
        .has_bias = strcmp(values[DIRECTION], "FWD_B") == 0 ||
                    (*values[BIAS_DT] && strcmp(values[BIAS_DT], "undef") != 0),
        .types.allows_tf32 = starts(values[FPMATH], "tf32"),
    };
    primitive.types.a = strsep(&rest, ":");
    primitive.types.b = strsep(&rest, ":");
    primitive.types.c = strsep(&rest, ":");
    return primitive_convert(&primitive, row, err);
}

/* Counts the descriptor once for each choice of values of the options from `option` on. */
static void expand(struct batch *batch, struct place place, const char *descriptor,
                   char *values[OPTIONS], int option)
{
    if (option < OPTIONS) {
        char *list = cli_need(strdup(gp_row_get(&batch->options, option_names[option])));
        for (char *rest = list; (values[option] = strsep(&rest, ","));)
            expand(batch, place, descriptor, values, option + 1);
        free(list);
        return;
    }
    struct gp_error err;
    struct gp_row row = {.file = place.file, .line = place.line};
    enum gp_status status = convert(kind_of(batch, descriptor), descriptor, values, &row, &err);
    if (status == GP_OK)
        tally_row(batch->tally, &row);
    else if (status == GP_UNFIT)
        tally_unusable(batch->tally, place, 1, err.message);
    else
        cli_die("%s:%" PRId64 ": %s", place.file, place.line, err.message);
    gp_row_free(&row);
}

static void add_descriptor(struct batch *batch, struct place place, const char *descriptor)
{
    double variants = 1;
    for (int i = 0; i < OPTIONS; i++) {
        int count = 1;
        for (const char *at = gp_row_get(&batch->options, option_names[i]); *at; at++)
            count += *at == ',';
        variants *= count;
    }
    if (variants > MOST_VARIANTS)
        cli_die("%s:%" PRId64 ": the options give more than the limit of %d problems for one "
                "descriptor",
                place.file, place.line, MOST_VARIANTS);
    expand(batch, place, descriptor, (char *[OPTIONS]){0}, 0);
}

static void read_words(struct batch *batch, struct source *source);

/* A file is looked for beside the one that names it, then from the current folder. */
static void include(struct batch *batch, struct place place, const char *name)
{
    const char *slash = strrchr(place.file, '/');
    char *beside = cli_need(gp_text_format(
        "%.*s%s", slash && *name != '/' ? (int)(slash + 1 - place.file) : 0, place.file, name));
    const char *path = access(beside, F_OK) == 0 ? beside : name;
    if (access(path, R_OK) != 0)
        cli_die("%s:%" PRId64 ": %s: %m", place.file, place.line, beside);
    if (++batch->depth > MOST_DEPTH || ++batch->files > MOST_FILES)
        cli_die("%s:%" PRId64 ": --batch goes past the limit of %d levels or %d files; does a file "
                "include itself?",
                place.file, place.line, MOST_DEPTH, MOST_FILES);
    struct source *source = source_open(path);
    read_words(batch, source);
    source_close(source);
    batch->depth--;
    free(beside);
}

static void take_word(struct batch *batch, struct place place, char *word)
{
    static const char *const drivers[] = {"matmul", "ip",      "conv",    "deconv",  "pool",
                                          "bnorm",  "lnorm",   "eltwise", "rnn",     "binary",
                                          "sum",    "reorder", "concat",  "softmax", NULL};
    if (!starts(word, "--")) {
        add_descriptor(batch, place, word);
        return;
    }
    char *value = word + 2, *name = strsep(&value, "=");
    for (char *at = name; (at = strchr(at, '_'));)
        *at = '-';
    if (strcmp(name, "reset") == 0)
        gp_row_free(&batch->options);
    else if (gp_text_find(drivers, name) >= 0)
        gp_text_print(batch->driver, sizeof batch->driver, "%s", name);
    else if (strcmp(name, "batch") == 0 && value)
        include(batch, place, value);
    for (int i = 0; i < OPTIONS && value; i++)
        if (strcmp(name, option_names[i]) == 0)
            gp_row_set(&batch->options, name, value);
}

static void read_words(struct batch *batch, struct source *source)
{
    char whole[4 * CALL_TEXT] = "";
    size_t length;
    for (char *line, *rest; (line = source_line(source, &length));)
        for (char *word = strtok_r(line, " \t\r", &rest); word && *word != '#';
             word = strtok_r(NULL, " \t\r", &rest)) {
            struct place place = source_place(source);
            if (strlen(whole) + strlen(word) >= sizeof whole)
                cli_die("%s:%" PRId64 ": a word is longer than the limit of %zu bytes", place.file,
                        place.line, sizeof whole - 1);
            gp_text_append(whole, sizeof whole, "%s", word);
            char *last = whole + strlen(whole) - 1;
            if (*last == '\\') {
                *last = '\0';
                continue;
            }
            take_word(batch, place, whole);
            *whole = '\0';
        }
}

void benchdnn_read(struct source *source, struct tally *tally)
{
    struct batch batch = {.tally = tally};
    read_words(&batch, source);
    gp_row_free(&batch.options);
}
