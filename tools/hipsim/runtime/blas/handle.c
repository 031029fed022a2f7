/* Handles, transfers, and what every call of hipBLAS goes through. */
#include "base/text.h"
#include "blas.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

API hipblasCreate(struct handle **handle)
{
    return handle ? (*handle = need(calloc(1, sizeof **handle)), SUCCESS) : BLAS_INVALID_VALUE;
}

API hipblasDestroy(struct handle *handle)
{
    free(handle);
    return handle ? SUCCESS : BLAS_NOT_INITIALIZED;
}

#define SETTING(name, field)                                                                       \
    API hipblasSet##name(struct handle *handle, __typeof__(handle->field) value)                   \
    {                                                                                              \
        return handle ? (handle->field = value, SUCCESS) : BLAS_NOT_INITIALIZED;                   \
    }                                                                                              \
    API hipblasGet##name(struct handle *handle, __typeof__(handle->field) *value)                  \
    {                                                                                              \
        return handle && value ? (*value = handle->field, SUCCESS) : BLAS_NOT_INITIALIZED;         \
    }

SETTING(Stream, stream)
SETTING(PointerMode, has_device_scalars)
SETTING(MathMode, math_mode)
SETTING(AtomicsMode, atomics_mode)
SUCCEEDS(hipblasSetWorkspace)

EXPORT const char *hipblasStatusToString(unsigned status)
{
    static const char *const names[] = {
        "HIPBLAS_STATUS_SUCCESS",       "HIPBLAS_STATUS_NOT_INITIALIZED",
        "HIPBLAS_STATUS_ALLOC_FAILED",  "HIPBLAS_STATUS_INVALID_VALUE",
        "HIPBLAS_STATUS_MAPPING_ERROR", "HIPBLAS_STATUS_EXECUTION_FAILED"};
    return status < COUNT(names) ? names[status] : "HIPBLAS_STATUS_UNKNOWN";
}

API hipblasSetMatrixAsync(int rows, int columns, int size, char *from, int from_ld, char *to,
                          int to_ld, struct stream *stream)
{
    if (rows < 0 || columns < 0 || size <= 0 || from_ld <= 0 || to_ld <= 0)
        return BLAS_INVALID_VALUE;
    int status = hipMemcpy2DAsync(to, (size_t)to_ld * size, from, (size_t)from_ld * size,
                                  (size_t)rows * size, columns, 0, stream);
    return status == SUCCESS ? SUCCESS : BLAS_MAPPING_ERROR;
}

API hipblasSetMatrix(int rows, int columns, int size, char *from, int from_ld, char *to, int to_ld)
{
    return hipblasSetMatrixAsync(rows, columns, size, from, from_ld, to, to_ld, NULL);
}

API hipblasSetVectorAsync(int n, int size, char *from, int from_step, char *to, int to_step,
                          struct stream *stream)
{
    return hipblasSetMatrixAsync(1, n, size, from, from_step, to, to_step, stream);
}

API hipblasSetVector(int n, int size, char *from, int from_step, char *to, int to_step)
{
    return hipblasSetMatrixAsync(1, n, size, from, from_step, to, to_step, NULL);
}
ALIAS(hipblasGetMatrix, hipblasSetMatrix);
ALIAS(hipblasGetMatrixAsync, hipblasSetMatrixAsync);
ALIAS(hipblasGetVector, hipblasSetVector);
ALIAS(hipblasGetVectorAsync, hipblasSetVectorAsync);

size_t type_size(enum type type)
{
    static const size_t sizes[] = {
        [F32] = 4, [F64] = 8, [F16] = 2, [I8] = 1, [C32] = 8, [C64] = 16, [I32] = 4, [BF16] = 2};
    return (size_t)type < COUNT(sizes) ? sizes[type] : 0;
}

char type_letter(enum type type)
{
    return type == F32 ? 's' : type == F64 ? 'd' : type == C32 ? 'c' : 'z';
}

enum type type_of(int code, const char *name)
{
    static const int older[][2] = {{150, F16}, {151, F32}, {152, F64}, {154, C32},
                                   {155, C64}, {160, I8},  {162, I32}, {168, BF16}};
    for (size_t i = 0; i < COUNT(older); i++)
        code = code == older[i][0] ? older[i][1] : code;
    if (!type_size(code))
        fatal_finding("unsupported", NULL, "%s with the data type %d is not simulated", name, code);
    return code;
}

double element_get(const void *array, enum type type, ptrdiff_t index)
{
    uint32_t bits = type == BF16 ? (uint32_t)((const uint16_t *)array)[index] << 16 : 0;
    float value;
    memcpy(&value, &bits, sizeof value);
    return type == F32   ? ((const float *)array)[index]
           : type == F64 ? ((const double *)array)[index]
           : type == F16 ? half_to_float(((const uint16_t *)array)[index])
           : type == I8  ? ((const int8_t *)array)[index]
           : type == I32 ? (double)((const int32_t *)array)[index]
                         : value;
}

void element_set(void *array, enum type type, ptrdiff_t index, double value)
{
    if (type == F32)
        ((float *)array)[index] = value;
    else if (type == F64)
        ((double *)array)[index] = value;
    else if (type == I32)
        ((int32_t *)array)[index] = (int64_t)value;
    else if (type == I8)
        ((int8_t *)array)[index] = (int64_t)value;
    else
        ((uint16_t *)array)[index] =
            type == F16 ? half_from_float(value) : bfloat_from_float(value);
}

/* Opened late, since OpenBLAS starts threads when it is loaded. */
static void *library;

static void open_library(void)
{
    library = dlopen("libblas.so.3", RTLD_NOW);
}

cblas_function *cblas(const char *format, enum type type)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char name[64];
    pthread_once(&once, open_library);
    gp_text_print(name, sizeof name, "cblas_%s", format);
    if (strchr(name, '?'))
        *strchr(name, '?') = type_letter(type);
    cblas_function *function = library ? (cblas_function *)dlsym(library, name) : NULL;
    if (!function)
        fatal_finding("error", NULL, "hipBLAS needs libblas.so.3 with %s; install libopenblas0",
                      name);
    return function;
}

void blas_log(const char *format, ...)
{
    const char *path = getenv("HIPSIM_BLAS_LOG");
    char options[512];
    if (!path)
        return;
    va_list arguments;
    va_start(arguments, format);
    gp_text_vprint(options, sizeof options, format, arguments);
    va_end(arguments);
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0 || dprintf(fd, "./rocblas-bench %s\n", options) < 0 || close(fd) != 0)
        fatal_finding("error", NULL, "cannot append to %s", path);
}

/* Moves to one member of the batch. False, with a finding, if that is not all device memory. */
static bool select_member(const struct call *call, struct matrix *matrix, int index)
{
    size_t size = type_size(matrix->type);
    char what[64];
    if (matrix->rows == 0 || matrix->columns == 0)
        return true;
    gp_text_print(what, sizeof what, "%s's access", call->name);
    void **pointer = (void **)matrix->start + index;
    if (call->has_pointers && !memory_check(pointer, sizeof *pointer, what, NULL))
        return false;
    matrix->start =
        call->has_pointers ? *pointer : (char *)matrix->start + index * matrix->stride * size;
    size_t span = (size_t)(matrix->columns - 1) * abs(matrix->ld) + matrix->rows;
    return memory_check(matrix->start, span * size, what, NULL);
}

static void run_batch(void *data)
{
    const struct call *call = data;
    for (int i = 0; i < call->batch; i++) {
        struct call member = *call;
        member.member = i;
        if (call->has_own_scalars) {
            member.alpha = call->alpha ? call->own_alpha : NULL;
            member.beta = call->beta ? call->own_beta : NULL;
        }
        if (!select_member(call, &member.a, i) || !select_member(call, &member.b, i) ||
            !select_member(call, &member.c, i))
            fatal_finding("crash", NULL, "%s cannot go on", call->name);
        call->run(&member);
    }
}

static bool is_valid(const struct matrix *matrix)
{
    return matrix->rows >= 0 && matrix->columns >= 0 &&
           (matrix->rows <= 1 || matrix->ld >= matrix->rows);
}

/* An enumeration that a routine does not take is 0. */
static bool is_within(int value, int least, int most)
{
    return value == 0 || (value >= least && value <= most);
}

int blas_submit(const struct handle *handle, struct call call)
{
    if (!handle)
        return BLAS_NOT_INITIALIZED;
    if (!is_valid(&call.a) || !is_valid(&call.b) || !is_valid(&call.c) || call.batch < 0 ||
        !is_within(call.trans_a, NO_TRANSPOSE, CONJUGATE) ||
        !is_within(call.trans_b, NO_TRANSPOSE, CONJUGATE) || !is_within(call.side, LEFT, RIGHT) ||
        !is_within(call.uplo, UPPER, LOWER) || !is_within(call.diag, NON_UNIT, UNIT))
        return BLAS_INVALID_VALUE;
    call.has_own_scalars = !handle->has_device_scalars;
    if (call.has_own_scalars && call.alpha)
        memcpy(call.own_alpha, call.alpha,
               call.alpha_size ? call.alpha_size : type_size(call.type));
    if (call.has_own_scalars && call.beta)
        memcpy(call.own_beta, call.beta, type_size(call.type));
    struct operation operation = {HOST, .function = run_batch, .data = &call,
                                  .data_size = sizeof call};
    operation = operation_copy(&operation);
    return submit(handle->stream, &operation) == SUCCESS ? SUCCESS : BLAS_FAILED;
}
