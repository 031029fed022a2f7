/*
 * The tables of PyTorch's TunableOp, tuned or untuned. A row is one column-major problem.
 *
 *     GemmStridedBatchedTunableOp_Half_TN,tn_128_96_64_B_12_ld_64_64_128,Gemm_Rocblas_21,0.01
 */
#include "kshapes.h"

#include "base/text.h"

#define GAPS ",;\t \"" /* between cells, also after a spreadsheet has saved them */

/* The types come before the transposes, as in Float8_e4m3fn_Float8_e5m2_Half_TN. */
static enum gp_status set_types(char *names, struct gp_row *row, struct gp_error *err)
{
    const char *types[4] = {NULL};
    size_t count = 0;
    while (names && count < GP_COUNT(types)) {
        const char *name = strsep(&names, "_");
        if (names && strcmp(name, "Float8") != 0)
            types[count++] = name;
    }
    bool is_tf32 = count > 0 && strcmp(types[0], "tf32") == 0;
    return types_set((struct types){is_tf32 ? "f32" : types[0], types[1], types[2], is_tf32}, row,
                     err);
}

/* After the transposes come m, n and k, and then values behind a tag. */
static enum gp_status set_sizes(char *words, struct gp_row *row, bool *has_bias,
                                struct gp_error *err)
{
    static const char *const sizes[] = {"m", "n", "k"}, *const lds[] = {"lda", "ldb", "ldc"};
    const char *transposes = strsep(&words, "_"), *scaling = "1";
    for (size_t i = 0; i < GP_COUNT(sizes) && words; i++)
        gp_row_set(row, sizes[i], strsep(&words, "_"));
    if (strlen(transposes) != 2 || !gp_row_has(row, "k"))
        return gp_fail(err, "the line is cut short");
    gp_row_print(row, "trans_a", "%c", transposes[0]);
    gp_row_print(row, "trans_b", "%c", transposes[1]);
    for (const char *tag; (tag = strsep(&words, "_")) && words;)
        if (strcmp(tag, "B") == 0)
            gp_row_set(row, "batch", strsep(&words, "_"));
        else if (strcmp(tag, "rw") == 0)
            scaling = strcmp(strsep(&words, "_"), "1") == 0 ? "2" : "1";
        else if (strcmp(tag, "bias") == 0)
            *has_bias = strcmp(strsep(&words, "_"), "None") != 0;
        else
            for (size_t i = 0; i < GP_COUNT(lds) && words && strcmp(tag, "ld") == 0; i++)
                gp_row_set(row, lds[i], strsep(&words, "_"));
    scaling_set("scaling_a", scaling, row);
    scaling_set("scaling_b", scaling, row);
    return GP_OK;
}

static enum gp_status convert(char *text, struct gp_row *row, struct gp_error *err)
{
    char *operation = strsep(&text, GAPS), *types = strchr(operation, '_');
    bool has_bias = strstr(operation, "AndBias");
    if (!text || !types)
        return gp_fail(err, "the line is cut short");
    gp_row_set(row, "order", "col");
    GP_TRY(set_types(types + 1, row, err));
    GP_TRY(set_sizes(text + strspn(text, GAPS), row, &has_bias, err));
    epilogue_set(has_bias, false, false, row);
    return GP_OK;
}

bool tunableop_line(struct log *log, char *line, size_t length)
{
    const char *name = strstr(line, "TunableOp_");
    (void)length;
    if (!name)
        return false;
    const char *end = name + strcspn(name, GAPS);
    end += strspn(end, GAPS);
    end += strcspn(end, GAPS);
    while (name > line && !strchr(GAPS, name[-1]))
        name--;
    tally_call(log->tally, log->place, convert, name, (size_t)(end - name));
    return true;
}
