/* hipBLAS on the system's CBLAS. The two number their enumerations alike. */
#ifndef HIPSIM_BLAS_H
#define HIPSIM_BLAS_H

#include "../api/api.h"

enum { BLAS_NOT_INITIALIZED = 1, BLAS_INVALID_VALUE = 3, BLAS_MAPPING_ERROR, BLAS_FAILED };
enum {
    COLUMN_MAJOR = 102,
    NO_TRANSPOSE = 111,
    TRANSPOSE,
    CONJUGATE,
    UPPER = 121,
    LOWER,
    NON_UNIT = 131,
    UNIT,
    LEFT = 141,
    RIGHT
};

/* hipDataType. */
enum type { F32, F64, F16, I8, C32, C64, I32 = 10, BF16 = 14 };

struct handle {
    struct stream *stream;
    int has_device_scalars, math_mode, atomics_mode;
};

/* A matrix, or a vector as one row whose `ld` is the increment. Without rows it is unused. */
struct matrix {
    void *start; /* or, in a batch of pointers, their array */
    enum type type;
    int rows, columns, ld;
    int64_t stride;
};

struct call {
    const char *name;
    void (*run)(const struct call *call);
    enum type type; /* of the scalars */
    int m, n, k, trans_a, trans_b, side, uplo, diag, batch, member;
    bool has_pointers;
    struct matrix a, b, c;
    const void *alpha, *beta;
    size_t alpha_size; /* if not that of `type` */
    void *result;
    const char *routine; /* CBLAS's, where `run` serves several */
    bool has_own_scalars;
    double own_alpha[5], own_beta[2];
};

/* Checks the call, and has its stream run it for each member of the batch. */
int blas_submit(const struct handle *handle, struct call call);

size_t type_size(enum type type);
char type_letter(enum type type);

/* Of the real types. */
double element_get(const void *array, enum type type, ptrdiff_t index);
void element_set(void *array, enum type type, ptrdiff_t index, double value);

/* Also takes the older hipblasDatatype_t. Stops the program at one that is not simulated. */
enum type type_of(int code, const char *name);

/* `format` is the name after "cblas_", where ? stands for the letter of `type`. */
typedef void cblas_function(void);
cblas_function *cblas(const char *format, enum type type);
#define CBLAS(result, format, type, parameters) ((result(*) parameters)cblas(format, type))

/* Runs `statement` with `alpha` and `beta` of the type `scalar`, as CBLAS takes them. */
#define WITH_SCALARS(call, statement)                                                              \
    do {                                                                                           \
        if ((call)->type == F32)                                                                   \
            WITH_SCALARS_AS(float, *(const float *), call, statement)                              \
        else if ((call)->type == F64)                                                              \
            WITH_SCALARS_AS(double, *(const double *), call, statement)                            \
        else                                                                                       \
            WITH_SCALARS_AS(const void *, , call, statement)                                       \
    } while (0)
#define WITH_SCALARS_AS(T, read, call, statement)                                                  \
    {                                                                                              \
        typedef T scalar;                                                                          \
        scalar alpha = read(call)->alpha,                                                          \
               beta = read((call)->beta ? (call)->beta : (call)->alpha);                           \
        (void)beta;                                                                                \
        statement;                                                                                 \
    }

/* Defines hipblasNAME and hipblasNAME_v2. What follows the parameters fills in the call. */
#define ROUTINE(routine_name, parameters, ...)                                                     \
    API hipblas##routine_name(const struct handle *handle, UNWRAP parameters)                      \
    {                                                                                              \
        return blas_submit(handle, (struct call){"hipblas" #routine_name, __VA_ARGS__});           \
    }                                                                                              \
    ALIAS(hipblas##routine_name##_v2, hipblas##routine_name);

#define FOR_EACH_TYPE(define) define(S, F32) define(D, F64) define(C, C32) define(Z, C64)
#define VECTOR(start, type, n, increment)                                                          \
    {                                                                                              \
        start, type, 1, (n) > 0 ? (n) : 0, increment, 0                                            \
    }

/* Appends a line of rocblas-bench's options to the file of --blas-log. */
void blas_log(const char *format, ...) GP_PRINTF(1, 2);

#endif
