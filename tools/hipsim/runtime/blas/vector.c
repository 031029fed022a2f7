/* hipBLAS, level 1. The vectors x and y are the call's a and b. */
#include "blas.h"

#include <math.h>

#define X call->a.start, call->a.ld
#define Y call->b.start, call->b.ld
#define TWO_VECTORS void *, int, void *, int

static bool is_single(enum type type)
{
    return type == F32 || type == C32;
}

static enum type real_type(enum type type)
{
    return is_single(type) ? F32 : F64;
}

static void axpy(const struct call *call)
{
    WITH_SCALARS(
        call, CBLAS(void, "?axpy", call->type, (int, scalar, TWO_VECTORS))(call->n, alpha, X, Y));
}

static void scale(const struct call *call)
{
    WITH_SCALARS(call, CBLAS(void, call->routine, call->a.type,
                             (int, scalar, void *, int))(call->n, alpha, X));
}

static void move(const struct call *call)
{
    CBLAS(void, call->routine, call->type, (int, TWO_VECTORS))(call->n, X, Y);
}

static void dot(const struct call *call)
{
    if (call->type == F32)
        *(float *)call->result = CBLAS(float, "sdot", F32, (int, TWO_VECTORS))(call->n, X, Y);
    else if (call->type == F64)
        *(double *)call->result = CBLAS(double, "ddot", F64, (int, TWO_VECTORS))(call->n, X, Y);
    else
        CBLAS(void, call->routine, call->type, (int, TWO_VECTORS, void *))
    (call->n, X, Y, call->result);
}

static double vector_get(const struct matrix *vector, ptrdiff_t i)
{
    return element_get(vector->start, vector->type,
                       (vector->ld < 0 ? i + 1 - vector->columns : i) * vector->ld);
}

static void mixed_dot(const struct call *call)
{
    double sum = 0;
    if (call->type == C32 || call->type == C64) {
        dot(call);
        return;
    }
    for (int i = 0; i < call->n; i++)
        sum += vector_get(&call->a, i) * vector_get(&call->b, i);
    element_set(call->result, call->type, 0, sum);
}

static void norm(const struct call *call)
{
    if (is_single(call->type))
        *(float *)call->result = CBLAS(float, call->routine, F32, (int, void *, int))(call->n, X);
    else
        *(double *)call->result = CBLAS(double, call->routine, F64, (int, void *, int))(call->n, X);
}

/* CBLAS has no amin. `k` is 1 for the largest magnitude and -1 for the smallest. */
static void find_extreme(const struct call *call)
{
    enum type real = real_type(call->type);
    int parts = call->type == real ? 1 : 2, found = 0;
    double best = 0;
    for (int i = 0; i < call->n && call->a.ld > 0; i++) {
        double size = 0;
        for (int part = 0; part < parts; part++)
            size +=
                fabs(element_get(call->a.start, real, (ptrdiff_t)i * call->a.ld * parts + part));
        if (i == 0 || size * call->k > best) {
            best = size * call->k;
            found = i + 1;
        }
    }
    *(int *)call->result = found;
}

static void rotate(const struct call *call)
{
    WITH_SCALARS(call, CBLAS(void, "?rot", call->type,
                             (int, TWO_VECTORS, scalar, scalar))(call->n, X, Y, alpha, beta));
}

static void rotate_modified(const struct call *call)
{
    CBLAS(void, "?rotm", call->type, (int, TWO_VECTORS, const void *))(call->n, X, Y, call->alpha);
}

#define WITH_X(T) .n = n, .batch = 1, .a = VECTOR(x, T, n, incx)
#define WITH_XY(T) WITH_X(T), .b = VECTOR(y, T, n, incy)
#define XY_PARAMETERS void *x, int incx, void *y, int incy

#define OF_EVERY_TYPE(L, T)                                                                        \
    ROUTINE(L##axpy, (int n, const void *alpha, XY_PARAMETERS), axpy, T, WITH_XY(T),               \
            .alpha = alpha)                                                                        \
    ROUTINE(L##copy, (int n, XY_PARAMETERS), move, T, WITH_XY(T), .routine = "?copy")              \
    ROUTINE(L##swap, (int n, XY_PARAMETERS), move, T, WITH_XY(T), .routine = "?swap")              \
    SCALE(L##scal, T, T, "?scal")
#define SCALE(name, T, alpha_type, cblas_name)                                                     \
    ROUTINE(name, (int n, const void *alpha, void *x, int incx), scale, alpha_type, WITH_X(T),     \
            .alpha = alpha, .routine = (cblas_name))
#define DOT(name, T, cblas_name)                                                                   \
    ROUTINE(name, (int n, XY_PARAMETERS, void *result), dot, T, WITH_XY(T), .result = result,      \
            .routine = (cblas_name))
#define REDUCTION(name, run, T, ...)                                                               \
    ROUTINE(name, (int n, void *x, int incx, void *result), run, T, WITH_X(T), .result = result,   \
            __VA_ARGS__)
#define REDUCTIONS(prefix, cblas_prefix, letter, T)                                                \
    REDUCTION(prefix##nrm2, norm, T, .routine = #cblas_prefix "nrm2")                              \
    REDUCTION(prefix##asum, norm, T, .routine = #cblas_prefix "asum")                              \
    REDUCTION(I##letter##amax, find_extreme, T, .k = 1)                                            \
    REDUCTION(I##letter##amin, find_extreme, T, .k = -1)

#define ROTATIONS(L, T, real)                                                                      \
    ROUTINE(L##rot, (int n, XY_PARAMETERS, const void *c, const void *s), rotate, T, WITH_XY(T),   \
            .alpha = c, .beta = s)                                                                 \
    ROUTINE(L##rotm, (int n, XY_PARAMETERS, const void *matrix), rotate_modified, T, WITH_XY(T),   \
            .alpha = matrix, .alpha_size = 5 * sizeof(real))                                       \
    API hipblas##L##rotg(const struct handle *handle, void *a, void *b, void *c, void *s)          \
    {                                                                                              \
        CBLAS(void, "?rotg", T, (void *, void *, void *, void *))(a, b, c, s);                     \
        return handle ? SUCCESS : BLAS_NOT_INITIALIZED;                                            \
    }                                                                                              \
    API hipblas##L##rotmg(const struct handle *handle, void *d1, void *d2, void *x, const real *y, \
                          void *matrix)                                                            \
    {                                                                                              \
        CBLAS(void, "?rotmg", T, (void *, void *, void *, real, void *))(d1, d2, x, *y, matrix);   \
        return handle ? SUCCESS : BLAS_NOT_INITIALIZED;                                            \
    }

FOR_EACH_TYPE(OF_EVERY_TYPE)
SCALE(Csscal, C32, F32, "csscal")
SCALE(Zdscal, C64, F64, "zdscal")
DOT(Sdot, F32, NULL)
DOT(Ddot, F64, NULL)
DOT(Cdotu, C32, "?dotu_sub")
DOT(Cdotc, C32, "?dotc_sub")
DOT(Zdotu, C64, "?dotu_sub")
DOT(Zdotc, C64, "?dotc_sub")
REDUCTIONS(S, s, s, F32)
REDUCTIONS(D, d, d, F64)
REDUCTIONS(Sc, sc, c, C32)
REDUCTIONS(Dz, dz, z, C64)
ROTATIONS(S, F32, float)
ROTATIONS(D, F64, double)

ROUTINE(DotEx,
        (int n, void *x, int x_type, int incx, void *y, int y_type, int incy, void *result,
         int result_type),
        mixed_dot, type_of(result_type, __func__), WITH_X(type_of(x_type, __func__)),
        .b = VECTOR(y, type_of(y_type, __func__), n, incy), .result = result,
        .routine = "?dotu_sub")
