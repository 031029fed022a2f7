/* CLBlast's functions for its cache of kernels and for their parameters. */
#include "clblast/call.h"

#include "problem/stream.h"

#include <stdlib.h>
#include <string.h>

CLBlastStatusCode CLBlastClearCache(void)
{
    clblast_release();
    return CLBlastSuccess;
}

/* One size of each op. Other sizes of a streaming op mostly share its kernel. */
static enum gp_status build_type(cl_command_queue queue, enum gp_dtype dtype, struct gp_error *err)
{
    enum { SIZE = 1024 };
    const struct gp_conv_shape shape = {
        1, 1, 1, 1, {{1, 1, 1, 1, 0, 0}, {8, 0, 3, 1, 1, 0}, {8, 0, 3, 1, 1, 0}}};
    struct gp_gemm_args gemm = gp_gemm_args_make(dtype, SIZE, SIZE, SIZE, NULL, NULL, NULL);
    struct gp_blas_args args = gp_blas_args_make(dtype, SIZE, SIZE, SIZE, NULL, NULL, NULL);
    args.shape = &shape;
    GP_TRY(gp_gemm_prepare(queue, &gemm, err));
    for (enum gp_op op = GP_GEMM + 1; op < GP_OPS; op++) {
        bool is_absent = op == GP_CONV || (op == GP_TRSM && dtype == GP_F16) ||
                         (gp_op_is(op, GP_OP_REAL) && gp_dtype_is_complex(dtype));
        for (args.trans = GP_NO_TRANS; args.trans <= GP_TRANS && !is_absent; args.trans++)
            GP_TRY(gp_blas_explain(queue, gp_op_names[op], &args, NULL, err));
    }
    return GP_OK;
}

CLBlastStatusCode CLBlastFillCache(cl_device_id device)
{
    static const enum gp_dtype dtypes[] = {GP_F32, GP_C32, GP_F16, GP_F64, GP_C64};
    struct gp_error err;
    cl_int code;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    if (code != CL_SUCCESS)
        return (CLBlastStatusCode)code;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
    for (size_t i = 0; i < GP_COUNT(dtypes) && code == CL_SUCCESS; i++)
        if (build_type(queue, dtypes[i], &err) != GP_OK && err.status != GP_UNFIT)
            code = clblast_status(&err, dtypes[i]);
    gp_release(context);
    if (queue)
        clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return (CLBlastStatusCode)code;
}

/* CLBlast's kernels, and the parameters that it asks of each. */
static const char *const kernels[][2] = {
    {"Copy", "COPY_DIMX COPY_DIMY COPY_VW COPY_WPT"},
    {"GemmRoutine", "XGEMM_MIN_INDIRECT_SIZE"},
    {"Invert", "INTERNAL_BLOCK_SIZE"},
    {"Pad", "PAD_DIMX PAD_DIMY PAD_WPTX PAD_WPTY"},
    {"Padtranspose", "PADTRA_PAD PADTRA_TILE PADTRA_WPT"},
    {"Transpose", "TRA_DIM TRA_PAD TRA_SHUFFLE TRA_WPT"},
    {"TrsvRoutine", "TRSV_BLOCK_SIZE"},
    {"Xaxpy", "VW WGS WPT"},
    {"Xconvgemm", "KWID MDIMAD MDIMCD NDIMBD NDIMCD PADA PADB VWMD VWND WGD"},
    {"Xdot", "WGS1 WGS2"},
    {"Xgemm", "GEMMK KREG KWG KWI MDIMA MDIMC MWG NDIMB NDIMC NWG SA SB STRM STRN VWM VWN"},
    {"XgemmDirect", "KWID MDIMAD MDIMCD NDIMBD NDIMCD PADA PADB VWMD VWND WGD"},
    {"Xgemv", "WGS1 WPT1"},
    {"XgemvFast", "VW2 WGS2 WPT2"},
    {"XgemvFastRot", "VW3 WGS3 WPT3"},
    {"Xger", "WGS1 WGS2 WPT"},
};

static bool has_all(const char *wanted, size_t count, const char *const *names)
{
    for (size_t length; (length = strcspn(wanted, " ")); wanted += length + !!wanted[length]) {
        size_t i = 0;
        while (i < count && (strncmp(names[i], wanted, length) != 0 || names[i][length]))
            i++;
        if (i == count)
            return false;
    }
    return true;
}

CLBlastStatusCode CLBlastOverrideParameters(cl_device_id device, const char *kernel_name,
                                            CLBlastPrecision precision, size_t num_parameters,
                                            const char **parameters_names,
                                            const size_t *parameters_values)
{
    (void)device, (void)precision, (void)parameters_values;
    for (size_t i = 0; kernel_name && i < GP_COUNT(kernels); i++)
        if (strcmp(kernels[i][0], kernel_name) == 0)
            return has_all(kernels[i][1], num_parameters, parameters_names)
                       ? CLBlastSuccess
                       : CLBlastMissingOverrideParameter;
    return CLBlastDatabaseError;
}

/* ---- The same for C++. The mangled name pins libstdc++'s layout of a string and of a hash map. */

struct string {
    const char *text;
    size_t length;
    char room[16];
};

struct map {
    void *buckets;
    size_t bucket_count;
    const struct node {
        const struct node *next;
        struct string key;
    } * first;
    size_t count;
};

CLBLAST_EXPORTED CLBlastStatusCode clear_cache(void) __asm__("_ZN7clblast10ClearCacheEv");
CLBLAST_EXPORTED CLBlastStatusCode
fill_cache(cl_device_id device) __asm__("_ZN7clblast9FillCacheEP13_cl_device_id");
CLBLAST_EXPORTED CLBlastStatusCode override_parameters(
    cl_device_id device, const struct string *kernel_name, CLBlastPrecision precision,
    const struct map *parameters) __asm__("_ZN7clblast18OverrideParametersEP13_cl_device_idRKNSt7__"
                                          "cxx1112basic_stringIcSt11char_"
                                          "traitsIcESaIcEEENS_9PrecisionERKSt13unordered_mapIS7_"
                                          "mSt4hashIS7_ESt8equal_toIS7_ESaISt4"
                                          "pairIS8_mEEE");

CLBlastStatusCode clear_cache(void)
{
    return CLBlastClearCache();
}

CLBlastStatusCode fill_cache(cl_device_id device)
{
    return CLBlastFillCache(device);
}

CLBlastStatusCode override_parameters(cl_device_id device, const struct string *kernel_name,
                                      CLBlastPrecision precision, const struct map *parameters)
{
    const char **names = calloc(parameters->count + 1, sizeof *names);
    size_t count = 0;
    if (!names)
        return CLBlastOpenCLOutOfHostMemory;
    for (const struct node *node = parameters->first; node; node = node->next)
        names[count++] = node->key.text;
    CLBlastStatusCode code =
        CLBlastOverrideParameters(device, kernel_name->text, precision, count, names, NULL);
    free(names);
    return code;
}
