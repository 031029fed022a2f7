/*
 * rocBLAS's trace, ROCBLAS_LAYER=1: a function and its arguments, in the order of its prototype.
 *
 *     rocblas_sgemm,N,T,64,32,16,1,0x7f2e,64,0x7f2f,32,0,0x7f30,64,atomics_allowed
 */
#include "kshapes.h"

#include "base/text.h"

/* A strided function has a stride after each ld or inc, and a batched one then has the count. */
static const struct {
    const char *routines, *arguments;
} prototypes[] = {
    {" gemm_ex ",
     "transA transB m n k alpha A a_type lda B b_type ldb beta C c_type ldc D d_type ldd"},
    {" gemm ", "transA transB m n k alpha A lda B ldb beta C ldc"},
    {" symm hemm ", "side uplo m n alpha A lda B ldb beta C ldc"},
    {" syrk herk ", "uplo transA n k alpha A lda beta C ldc"},
    {" syr2k her2k ", "uplo transA n k alpha A lda B ldb beta C ldc"},
    {" trmm trsm ", "side uplo transA diag m n alpha A lda B ldb"},
    {" gemv ", "transA m n alpha A lda x incx beta y incy"},
    {" symv hemv ", "uplo n alpha A lda x incx beta y incy"},
    {" ger geru gerc ", "m n alpha x incx y incy A lda"},
    {" trsv ", "uplo transA diag n A lda x incx"},
    {" axpy ", "n alpha x incx y incy"},
    {" scal ", "n alpha x incx"},
    {" dot dotu dotc ", "n x incx y incy"},
    {" nrm2 ", "n x incx"},
};

char *field_next(char **text)
{
    char *field = *text, *end = field;
    if (!field)
        return NULL;
    while (*(end += strcspn(end, ",(")) == '(')
        end += strcspn(end, ")");
    *text = *end ? end + 1 : NULL;
    *end = '\0';
    return field;
}

static enum gp_status find_prototype(const char *function, const char **arguments,
                                     struct gp_error *err)
{
    struct gp_row row = {0};
    char routine[32], letter[2];
    gp_text_print(routine, sizeof routine, "%.*s", (int)strcspn(function, "_"), function);
    GP_TRY(op_set_typed(routine, letter, &row, err));
    gp_text_print(routine, sizeof routine, " %s%s ", gp_row_get(&row, "op"),
                  strstr(function, "_ex") ? "_ex" : "");
    gp_row_free(&row);
    for (size_t i = 0; i < GP_COUNT(prototypes); i++)
        if (strstr(prototypes[i].routines, routine)) {
            *arguments = prototypes[i].arguments;
            return GP_OK;
        }
    return gp_fail_as(err, GP_UNFIT, "the trace of%sis not read; record with ROCBLAS_LAYER=2",
                      routine);
}

static bool take(char **text, const char *name, struct gp_row *arguments)
{
    const char *field = field_next(text);
    if (field)
        gp_row_set(arguments, name, field);
    return field;
}

static enum gp_status read_arguments(char *text, struct gp_row *arguments, struct gp_error *err)
{
    const char *function = field_next(&text) + strlen("rocblas_"), *prototype = "";
    bool is_strided = strstr(function, "_strided"), is_whole = true;
    char name[16], stride[16];
    GP_TRY(find_prototype(function, &prototype, err));
    gp_row_set(arguments, "function", function);
    for (; *prototype; prototype += strlen(name) + (prototype[strlen(name)] == ' ')) {
        gp_text_print(name, sizeof name, "%.*s", (int)strcspn(prototype, " "), prototype);
        gp_text_print(stride, sizeof stride, "stride_%c", name[strlen(name) - 1]);
        is_whole &= take(&text, name, arguments);
        if (is_strided && (starts(name, "ld") || starts(name, "inc")))
            is_whole &= take(&text, stride, arguments);
    }
    /* Later versions of trmm write to a third matrix. */
    for (int i = text && starts(text, "0x") ? 2 + is_strided : 0; i > 0; i--)
        field_next(&text);
    if (strstr(function, "_batched"))
        is_whole &= take(&text, "batch_count", arguments);
    return is_whole ? GP_OK : gp_fail(err, "the line is cut short");
}

static enum gp_status convert(char *text, struct gp_row *row, struct gp_error *err)
{
    struct gp_row arguments = {0};
    enum gp_status status = read_arguments(text, &arguments, err);
    if (status == GP_OK)
        status = rocblas_convert(&arguments, row, err);
    gp_row_free(&arguments);
    return status;
}

bool rocblas_trace_line(struct log *log, char *line, size_t length)
{
    /* Calls that compute nothing. */
    static const char *const chores[] = {"create_", "destroy_", "set_", "get_", "query_"};
    const char *at = strstr(line, "rocblas_");
    char text[CALL_TEXT + 1], *out = text;
    if (!at || (at > line && at[-1] != ' ') || strstr(line, "function: ") ||
        at[strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789_")] != ',')
        return false;
    for (size_t i = 0; i < GP_COUNT(chores); i++)
        if (starts(at + strlen("rocblas_"), chores[i]))
            return true;
    /* The digits of addresses would make every call a new one. */
    for (; at < line + length && out < text + sizeof text; at++) {
        *out++ = *at;
        if (*at == 'x' && at[-1] == '0')
            at += strspn(at + 1, "0123456789abcdef");
    }
    tally_call(log->tally, log->place, convert, text, (size_t)(out - text));
    tally_expect_echo(log->tally);
    return true;
}
