/*
 * The logs of cuBLASLt and hipBLASLt: a Trace line for each product.
 *
 *     [...][cublasLt][718][Trace][cublasLtMatmul] A=0X7F11 Adesc=[type=R_16F rows=512 cols=512
 *     ld=512] ... computeDesc=[computeType=COMPUTE_32F transa=OP_T] ... beta=0
 */
#include "kshapes.h"

#include "base/number.h"
#include "base/text.h"

#include <stdlib.h>

enum { A, B, C, D, COMPUTE, GROUPS };

/* cuBLASLt's name for it, or hipBLASLt's. */
static const char *either(const struct gp_row *group, const char *one, const char *other)
{
    return gp_row_get(group, gp_row_has(group, one) ? one : other);
}

/* An operand that is stored in the other order than the result is its transpose. */
static enum gp_status set_operand(const struct gp_row *groups, int operand, struct gp_row *row,
                                  struct gp_error *err)
{
    static const struct {
        const char *trans, *own_trans, *ld, *stride;
    } names[] = {{"transa", "trans_a", "lda", "stride_a"},
                 {"transb", "trans_b", "ldb", "stride_b"},
                 [D] = {"", "", "ldc", "stride_c"}};
    const struct gp_row *group = &groups[operand];
    const char *order = gp_row_get(group, "order"),
               *trans = gp_row_get(&groups[COMPUTE], names[operand].trans);
    if (*order && strcmp(order, "ORDER_ROW") != 0 && strcmp(order, "ORDER_COL") != 0)
        return gp_fail_as(err, GP_UNFIT, "gpuport has no layout like %.40s", order);
    gp_row_set(row, names[operand].ld, gp_row_get(group, "ld"));
    const char *stride = either(group, "stridedBatchOffset", "batch_stride");
    if (*gp_row_get(row, "batch"))
        gp_row_set(row, names[operand].stride, *stride || operand == D ? stride : "0");
    bool is_row = strcmp(order, "ORDER_ROW") == 0;
    if (operand == D) {
        gp_row_set(row, "order", is_row ? "row" : "col");
        return GP_OK;
    }
    bool transposes = *trans && strcmp(trans, "OP_N") != 0;
    bool is_flipped = is_row != (strcmp(gp_row_get(row, "order"), "row") == 0);
    gp_row_set(row, names[operand].own_trans,
               transposes == is_flipped     ? "N"
               : strcmp(trans, "OP_C") == 0 ? "C"
                                            : "T");
    if (operand == A)
        gp_row_set(row, "k", gp_row_get(group, transposes ? "rows" : "cols"));
    return GP_OK;
}

static enum gp_status set_problem(const struct gp_row *groups, struct gp_row *row,
                                  struct gp_error *err)
{
    if (groups[COMPUTE].count == 0)
        return gp_fail(err, "the line is cut short");
    gp_row_set(row, "m", gp_row_get(&groups[D], "rows"));
    gp_row_set(row, "n", gp_row_get(&groups[D], "cols"));
    gp_row_set(row, "batch", either(&groups[D], "batchCount", "batch_count"));
    GP_TRY(set_operand(groups, D, row, err));
    GP_TRY(set_operand(groups, A, row, err));
    GP_TRY(set_operand(groups, B, row, err));
    /* A gradient has no counterpart here, and the product beneath it is still worth tuning. */
    const char *epilogue = gp_row_get(&groups[COMPUTE], "epilogue");
    epilogue_set(strstr(epilogue, "_BIAS"), strstr(epilogue, "_RELU"), strstr(epilogue, "_GELU"),
                 row);
    /* "?" stands for a value in the device's memory. */
    const char *beta = gp_row_get(&groups[COMPUTE], "beta");
    if (*beta && *beta != '?')
        gp_row_set(row, "beta", gp_text_real("", beta, &(double){0}, NULL) == GP_OK ? beta : "1");
    const char *compute = gp_row_get(&groups[COMPUTE], "computeType");
    return types_set((struct types){gp_row_get(&groups[A], "type"), gp_row_get(&groups[B], "type"),
                                    gp_row_get(&groups[D], "type"),
                                    strstr(compute, "TF32") || strstr(compute, "32XF")},
                     row, err);
}

/* The text has the words of each group on a line. */
static enum gp_status convert(char *text, struct gp_row *row, struct gp_error *err)
{
    struct gp_row groups[GROUPS] = {0};
    for (int i = 0; i < GROUPS && text; i++)
        for (char *words = strsep(&text, "\n"); words;)
            gp_row_set_word(&groups[i], strsep(&words, " "));
    enum gp_status status = set_problem(groups, row, err);
    for (int i = 0; i < GROUPS; i++)
        gp_row_free(&groups[i]);
    return status;
}

/* Copies the words of the next group, without the digits of addresses. */
static char *copy_group(char *out, const char **at, const char *end)
{
    const char *open = memchr(*at, '[', (size_t)(end - *at));
    const char *close = open ? memchr(open, ']', (size_t)(end - open)) : NULL;
    if (!close)
        return out;
    *at = close;
    for (const char *from = open + 1; from < close;) {
        const char *x = memchr(from, 'x', (size_t)(close - from));
        out = mempcpy(out, from, (size_t)((x ? x + 1 : close) - from));
        from = !x ? close : x + 1 + (x[-1] == '0' ? strspn(x + 1, "0123456789abcdef") : 0);
    }
    return out;
}

/* The end of the function's name, if it is a product. */
static const char *find_product(const struct log *log, const char *name)
{
    const char *end = strchr(name, ']');
    if (starts(name, "rocblaslt_matmul]"))
        return end;
    if (!starts(name, "cublasLt") || !end || !starts(end - strlen("Matmul"), "Matmul]"))
        return NULL;
    /* Names such as cublasLtHSHMatmul are cuBLAS's own calls, which its log has already told. */
    return log->has_cublas && !starts(name, "cublasLtMatmul]") ? NULL : end;
}

bool cublaslt_line(struct log *log, char *line, size_t length)
{
    static const char mark[] = "[Trace][";
    const char *name = strstr(line, mark), *end = line + length;
    if (!name)
        return false;
    name += strlen(mark);
    const char *at = find_product(log, name);
    if (!at)
        return true;

    char text[2 * CALL_TEXT], *out = text;
    end = end - at > CALL_TEXT ? at + CALL_TEXT : end;
    for (int i = 0; i < GROUPS; i++) {
        out = copy_group(out, &at, end);
        *out++ = i < COMPUTE ? '\n' : ' ';
    }
    const char *beta = strstr(at, " beta=");
    if (beta && beta < end)
        out = mempcpy(out, beta + 1, (size_t)gp_min((int64_t)strcspn(beta + 1, " "), 64));
    tally_call(log->tally, log->place, convert, text, (size_t)(out - text));
    if (starts(name, "roc"))
        tally_expect_echo(log->tally);
    return true;
}
