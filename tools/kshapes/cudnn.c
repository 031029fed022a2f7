/*
 * cuDNN's log: a record of several lines for each call, with its descriptors nested in it. The
 * legacy functions and cudnnBackendExecute give a convolution's descriptors the same names.
 *
 *     I! CuDNN (v91900 56) function cudnnConvolutionForward() called:
 *     i!     xDesc: type=cudnnTensorDescriptor_t:
 *     i!         dimA: type=int; val=[2,16,20,24];
 */
#include "kshapes.h"

#include "base/text.h"

#include <stdlib.h>

enum { MOST_RANK = 5 };

/* The numbers of a list such as [2,16,20,24]. Returns how many there are, up to one too many. */
static int read_list(const char *text, int64_t values[MOST_RANK + 1])
{
    int count = 0;
    while (count <= MOST_RANK && *text == (count ? ',' : '[')) {
        char *end;
        values[count++] = strtoll(text + 1, &end, 10);
        text = end;
    }
    return *text == ']' ? count : 0;
}

static enum gp_status set_shape(const struct gp_row *fields, struct gp_row *row,
                                struct gp_error *err)
{
    enum { X, W, Y, X_STRIDES, PADS, STRIDES, DILATIONS, LISTS };
    static const char *const names[] = {"x_dimA", "w_dimA",    "y_dimA",     "x_strideA",
                                        "c_padA", "c_strideA", "c_dilationA"};
    int64_t lists[LISTS][MOST_RANK + 1] = {0};
    char descriptor[2 * GP_CONV_TEXT];
    int rank = read_list(gp_row_get(fields, names[X]), lists[X]);
    bool is_whole = rank >= 3 && rank <= MOST_RANK;
    for (int i = 0; i < LISTS; i++)
        is_whole &=
            read_list(gp_row_get(fields, names[i]), lists[i]) == (i < PADS ? rank : rank - 2);
    if (!is_whole || lists[W][1] < 1)
        return gp_fail(err, "the record is cut short");
    gp_text_print(descriptor, sizeof descriptor, "g%" PRId64 "mb%" PRId64 "ic%" PRId64 "oc%" PRId64,
                  lists[X][1] / lists[W][1], lists[X][0], lists[X][1], lists[W][0]);
    for (int i = 2; i < rank; i++) {
        char axis = "dhw"[MOST_RANK - rank + i - 2];
        const int64_t values[] = {
            lists[X][i],        lists[Y][i],
            lists[W][i],        lists[STRIDES][i - 2],
            lists[PADS][i - 2], lists[DILATIONS][i - 2] - (lists[DILATIONS][i - 2] > 0)};
        for (size_t key = 0; key < GP_COUNT(values); key++)
            gp_text_append(descriptor, sizeof descriptor, "%c%c%" PRId64, "iokspd"[key], axis,
                           values[key]);
    }
    if (lists[X_STRIDES][1] == 1 && lists[X][1] > 1)
        gp_row_set(row, "layout", "nhwc");
    return descriptor_set(descriptor, row, err);
}

static enum gp_status set_problem(const struct gp_row *fields, struct gp_row *row,
                                  struct gp_error *err)
{
    const char *type = gp_row_get(fields, "x_type"), *other = gp_row_get(fields, "other");
    if (!gp_row_has(fields, "forward") && *other)
        return gp_fail_as(err, GP_UNFIT, "gpuport has no %.60s",
                          strcasestr(other, "backward") ? "backward pass" : other);
    GP_TRY(set_shape(fields, row, err));
    GP_TRY(types_set(
        (struct types){.a = type + (starts(type, "CUDNN_DATA_") ? strlen("CUDNN_DATA_") : 0)}, row,
        err));
    epilogue_set(gp_row_has(fields, "bias"), gp_row_has(fields, "relu"), gp_row_has(fields, "gelu"),
                 row);
    gp_row_set(row, "bias_by", "");
    return GP_OK;
}

static enum gp_status convert(char *text, struct gp_row *row, struct gp_error *err)
{
    struct gp_row fields = {0};
    while (text)
        gp_row_set_word(&fields, strsep(&text, "\n"));
    enum gp_status status = set_problem(&fields, row, err);
    gp_row_free(&fields);
    return status;
}

void cudnn_end(struct log *log)
{
    struct cudnn_record *record = &log->cudnn;
    if (record->is_call)
        tally_call(log->tally, record->place, convert, record->text, strlen(record->text));
    record->is_call = false;
}

static void note(struct cudnn_record *record, const char *name, const char *value)
{
    gp_text_append(record->text, sizeof record->text, "%s=%.*s\n", name,
                   (int)strcspn(value, " ;:("), value);
}

/* A legacy function, or an operation of a graph. */
static void start_operation(struct cudnn_record *record, const char *name, bool is_forward)
{
    record->is_forward = is_forward;
    note(record, is_forward ? "forward" : "other", name);
}

static void start_record(struct log *log, const char *line)
{
    struct cudnn_record *record = &log->cudnn;
    const char *name = strstr(line, "function cudnn");
    cudnn_end(log);
    name = name ? name + strlen("function ") : "";
    record->is_call = starts(name, "cudnnConvolution") || starts(name, "cudnnBackendExecute(");
    record->place = log->place;
    record->is_forward = false;
    record->text[0] = record->descriptor = '\0';
    if (starts(name, "cudnnConvolution"))
        start_operation(record, name, strstr(name, "Forward("));
    if (starts(name, "cudnnConvolutionBias"))
        note(record, "bias", "");
}

static void add_field(struct cudnn_record *record, char *text)
{
    static const char *const wanted[] = {"type", "dimA", "strideA", "padA", "dilationA", NULL};
    const char *name = strsep(&text, ":"), *value = text ? strstr(text, "; val=") : NULL;
    char key[32];
    if (!text)
        return;
    /* The call's result comes in a second record. */
    record->is_call &= strcmp(name, "status") != 0;
    if (strcmp(name, "operation") == 0 && starts(text, " type="))
        start_operation(record, text + strlen(" type="), strstr(text, "CONVOLUTION_FORWARD"));
    if (!value && *text && text[strlen(text) - 1] == ':')
        record->descriptor = (char)(strstr(name, "Desc") ? *name : '\0');
    if (!value)
        return;
    value += strlen("; val=");
    if (starts(value, "CUDNN_POINTWISE_ADD "))
        note(record, "bias", "");
    if (strcmp(name, "mode") == 0 && (strstr(value, "_RELU") || strstr(value, "_GELU")))
        note(record, strstr(value, "_RELU") ? "relu" : "gelu", "");
    name = strcmp(name, "dataType") == 0 ? "type" : strcmp(name, "lowerPadA") == 0 ? "padA" : name;
    gp_text_print(key, sizeof key, "%c_%s", record->descriptor, name);
    if (record->is_forward && record->descriptor && gp_text_find(wanted, name) >= 0)
        note(record, key, value);
}

bool cudnn_line(struct log *log, char *line, size_t length)
{
    /* A launcher may put a rank or a time before each line. */
    char *bang = memchr(line, '!', length < 64 ? length : 64);
    if (!bang || bang == line)
        return false;
    if (starts(bang - 1, "I! CuDNN"))
        start_record(log, bang);
    else if (bang[-1] != 'i' || !log->cudnn.is_call)
        return false;
    else if (starts(bang, "! Process="))
        cudnn_end(log);
    else
        add_field(&log->cudnn, bang + 1 + strspn(bang + 1, " "));
    return true;
}
