/*
 * cuBLAS's log: a record of several lines for each call.
 *
 *     I! cuBLAS (v13.1.0) function cublasStatus_t cublasSgemm_v2(cublasHandle_t, ...) called:
 *     i!  m: type=int; val=1536
 *     i!Process=695; Thread=...; MathMode=CUBLAS_DEFAULT_MATH
 */
#include "kshapes.h"

#include "base/text.h"

/* The column for each argument, and what comes before the value in its enum's names. */
static const struct {
    const char *argument, *column, *prefix;
} arguments[] = {
    {"m", "m", ""},
    {"n", "n", ""},
    {"k", "k", ""},
    {"kl", "kl", ""},
    {"ku", "ku", ""},
    {"lda", "lda", ""},
    {"ldb", "ldb", ""},
    {"ldc", "ldc", ""},
    {"strideA", "stride_a", ""},
    {"strideB", "stride_b", ""},
    {"strideC", "stride_c", ""},
    {"batchCount", "batch", ""},
    {"incx", "incx", ""},
    {"incy", "incy", ""},
    {"trans", "trans_a", "CUBLAS_OP_"},
    {"transa", "trans_a", "CUBLAS_OP_"},
    {"transb", "trans_b", "CUBLAS_OP_"},
    {"side", "side", "CUBLAS_SIDE_"},
    {"uplo", "uplo", "CUBLAS_FILL_MODE_"},
    {"diag", "diag", "CUBLAS_DIAG_"},
};

/* From a name such as Sgemm_v2_64, GemmStridedBatchedEx or Cgemm3m. */
static enum gp_status read_function(const char *name, char type[2], struct gp_row *row,
                                    struct gp_error *err)
{
    char routine[32];
    size_t length = *name ? 1 + strspn(name + 1, "abcdefghijklmnopqrstuvwxyz2") : 0;
    gp_text_print(routine, sizeof routine, "%.*s", (int)length, name);
    if (strstr(name, "Grouped"))
        return gp_fail_as(err, GP_UNFIT, "the log does not hold the sizes of a grouped call");
    return op_set_typed(routine, type, row, err);
}

static enum gp_status convert(char *text, struct gp_row *row, struct gp_error *err)
{
    char type[2] = "", *rest, *function = strtok_r(text, "\n", &rest);
    struct types types = {.a = type};
    GP_TRY(read_function(function, type, row, err));
    for (char *value; (value = strtok_r(NULL, "\n", &rest));) {
        const char *name = strsep(&value, "=");
        if (!starts(value, "UNKNOWN"))
            value[strcspn(value, "(")] = '\0';
        for (size_t i = 0; i < GP_COUNT(arguments); i++)
            if (strcmp(name, arguments[i].argument) == 0)
                gp_row_print(
                    row, arguments[i].column, "%.*s", *arguments[i].prefix ? 1 : 40,
                    value + (starts(value, arguments[i].prefix) ? strlen(arguments[i].prefix) : 0));
        if (strlen(name) == 5 && strcmp(name + 1, "type") == 0)
            *(*name == 'A' ? &types.a : *name == 'B' ? &types.b : &types.c) = value;
        if (strcmp(name, "xType") == 0)
            types.a = value;
        types.allows_tf32 |= strstr(value, "TF32") != NULL;
    }
    if (strstr(function, "Batched") && !gp_row_has(row, "batch"))
        return gp_fail(err, "the record is cut short");
    gp_row_set(row, "order", "col");
    return types_set(types, row, err);
}

/* The line that closes a record may have been filtered out. Sizes and types all precede ldc. */
void cublas_end(struct log *log)
{
    if (memmem(log->record, log->record_length, "\nldc=", 5))
        tally_call(log->tally, log->record_place, convert, log->record, log->record_length);
    else if (log->record_length > 0)
        tally_unusable(log->tally, log->record_place, 1, "the record is cut short");
    log->record_length = 0;
}

static void add(struct log *log, const char *text, size_t length, char end)
{
    if (log->record_length + length < sizeof log->record) {
        memcpy(log->record + log->record_length, text, length);
        log->record_length += length;
        log->record[log->record_length++] = end;
    }
}

static void start_record(struct log *log, const char *line, size_t length)
{
    /* Calls that compute nothing. */
    static const char *const chores[] = {"Set", "Get", "Create", "Destroy", "Logger", "Xerbla"};
    const char *end = line + length, *name = memmem(line, length, "function ", 9);
    cublas_end(log);
    const char *open = name ? memchr(name, '(', (size_t)(end - name)) : NULL;
    if (!open)
        return;
    name = (const char *)memrchr(name, ' ', (size_t)(open - name)) + 1;
    if (!starts(name, "cublas") || name + strlen("cublas") == open)
        return;
    name += strlen("cublas");
    for (size_t i = 0; i < GP_COUNT(chores); i++)
        if (starts(name, chores[i]))
            return;
    log->record_place = log->place;
    log->has_cublas = true;
    add(log, name, strnlen(name, (size_t)(open - name)), '\n');
}

static void add_argument(struct log *log, const char *name, const char *end)
{
    const char *colon = memchr(name, ':', (size_t)(end - name));
    const char *value = colon ? memchr(colon, ';', (size_t)(end - colon)) : NULL;
    if (!value || !starts(value, "; val=") || colon == name)
        return;
    value += strlen("; val=");
    if (starts(value, "POINTER") || starts(value, "NULL_PTR") ||
        log->record_length + (size_t)(end - name) >= sizeof log->record ||
        memchr(name, 0, end - name))
        return;
    add(log, name, (size_t)(colon - name), '=');
    add(log, value, (size_t)(end - value), '\n');
}

bool cublas_line(struct log *log, char *line, size_t length)
{
    char *end = line + length;
    /* A launcher may put a rank or a time before each line. */
    char *bang =
        length > 1 && line[1] == '!' ? line + 1 : memchr(line, '!', length < 64 ? length : 64);
    if (!bang || bang == line || (bang[-1] != 'i' && !starts(bang - 1, "I! cuBLAS")))
        return false;
    if (bang[-1] == 'i' && log->record_length == 0)
        return false;
    if (bang[-1] == 'I') {
        start_record(log, bang, (size_t)(end - bang));
    } else if (starts(bang, "!Process=")) {
        if (strstr(bang, "MathMode=CUBLAS_TF32") && log->record_length + 16 < sizeof log->record)
            add(log, "mode=TF32", strlen("mode=TF32"), '\n');
        tally_call(log->tally, log->record_place, convert, log->record, log->record_length);
        log->record_length = 0;
    } else {
        add_argument(log, bang + 1 + strspn(bang + 1, " "), end);
    }
    return true;
}
