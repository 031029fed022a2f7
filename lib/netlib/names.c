/* The exported functions: each routine under its Fortran and its CBLAS name, for each type. */
#include "netlib/call.h"

#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

/* The index of a Fortran flag in `letters`, which has each in both cases; -1 if it is not there. */
static int letter(const char *flag, const char *letters)
{
    const char *at = *flag ? strchr(letters, *flag) : NULL;
    return at ? (int)(at - letters) / 2 : -1;
}

static int number(int flag, int first, int count)
{
    return flag >= first && flag < first + count ? flag - first : -1;
}

/* How each interface passes a flag, a size and a scalar, and what comes before and after them. */
#define FORTRAN_FLAG const char *
#define FORTRAN_SIZE const int *
#define FORTRAN_REAL(type) const type *
#define FORTRAN_COMPLEX(type) const void *
#define FORTRAN_FIRST(...)
#define FORTRAN_ORDER GP_COL_MAJOR
#define FORTRAN_SIDE(flag) letter(flag, "LlRr")
#define FORTRAN_UPLO(flag) letter(flag, "LlUu")
#define FORTRAN_TRANS(flag) letter(flag, "NnTtCc")
#define FORTRAN_DIAG(flag) letter(flag, "NnUu")
#define FORTRAN_VALUE(size) (*(size))
#define FORTRAN_REAL_AT(scalar) (scalar)
#define FORTRAN_COMPLEX_AT(scalar) (scalar)

#define CBLAS_FLAG int
#define CBLAS_SIZE int
#define CBLAS_REAL(type) type
#define CBLAS_COMPLEX(type) const void *
#define CBLAS_FIRST(...) __VA_ARGS__,
#define CBLAS_ORDER number(order, 101, 2)
#define CBLAS_SIDE(flag) number(flag, 141, 2)
#define CBLAS_UPLO(flag) ((flag) == 121 ? GP_UPPER : (flag) == 122 ? GP_LOWER : -1)
#define CBLAS_TRANS(flag) number(flag, 111, CONJ_NO_TRANS + 1)
#define CBLAS_DIAG(flag) number(flag, 131, 2)
#define CBLAS_VALUE(size) (size)
#define CBLAS_REAL_AT(scalar) (&(scalar))
#define CBLAS_COMPLEX_AT(scalar) (scalar)

/*
 * `I` is the interface, `real` the type's real type, and `A` and `B` say whether alpha and beta are
 * REAL or COMPLEX. No BLAS reads the lengths that Fortran passes for its flags.
 */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists */
#define DEFINE(I, name, which, type, parameters, arguments, ...)                                   \
    EXPORTED void name parameters                                                                  \
    {                                                                                              \
        static void (*_Atomic next)(void);                                                         \
        if (!call_serve(&(struct call){which, type, I##_ORDER, __VA_ARGS__}))                      \
            ((void (*) parameters)call_next(#name, &next)) arguments;                              \
    }

#define GEMM(I, name, op, dtype, real, A, B)                                                       \
    DEFINE(I, name, op, dtype,                                                                     \
           (I##_FIRST(int order) I##_FLAG ta, I##_FLAG tb, I##_SIZE m, I##_SIZE n, I##_SIZE k,     \
            I##_##A(real) alpha, const void *a, I##_SIZE lda, const void *b, I##_SIZE ldb,         \
            I##_##B(real) beta, void *c, I##_SIZE ldc),                                            \
           (I##_FIRST(order) ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc),                \
           .trans_a = I##_TRANS(ta), I##_TRANS(tb), .m = I##_VALUE(m), I##_VALUE(n), I##_VALUE(k), \
           I##_##A##_AT(alpha), I##_##B##_AT(beta),                                                \
           {a, b, c}, {I##_VALUE(lda), I##_VALUE(ldb), I##_VALUE(ldc)})

#define SYMM(I, name, op, dtype, real, A, B)                                                       \
    DEFINE(I, name, op, dtype,                                                                     \
           (I##_FIRST(int order) I##_FLAG s, I##_FLAG u, I##_SIZE m, I##_SIZE n,                   \
            I##_##A(real) alpha, const void *a, I##_SIZE lda, const void *b, I##_SIZE ldb,         \
            I##_##B(real) beta, void *c, I##_SIZE ldc),                                            \
           (I##_FIRST(order) s, u, m, n, alpha, a, lda, b, ldb, beta, c, ldc),                     \
           .side = I##_SIDE(s), I##_UPLO(u), .m = I##_VALUE(m), I##_VALUE(n), 0,                   \
           I##_##A##_AT(alpha), I##_##B##_AT(beta),                                                \
           {a, b, c}, {I##_VALUE(lda), I##_VALUE(ldb), I##_VALUE(ldc)})

#define SYRK(I, name, op, dtype, real, A, B)                                                       \
    DEFINE(I, name, op, dtype,                                                                     \
           (I##_FIRST(int order) I##_FLAG u, I##_FLAG t, I##_SIZE n, I##_SIZE k,                   \
            I##_##A(real) alpha, const void *a, I##_SIZE lda,                                      \
            I##_##B(real) beta, void *c, I##_SIZE ldc),                                            \
           (I##_FIRST(order) u, t, n, k, alpha, a, lda, beta, c, ldc),                             \
           .uplo = I##_UPLO(u), I##_TRANS(t), .n = I##_VALUE(n), I##_VALUE(k),                     \
           I##_##A##_AT(alpha), I##_##B##_AT(beta),                                                \
           {a, NULL, c}, {I##_VALUE(lda), 1, I##_VALUE(ldc)})

#define SYR2K(I, name, op, dtype, real, A, B)                                                      \
    DEFINE(I, name, op, dtype,                                                                     \
           (I##_FIRST(int order) I##_FLAG u, I##_FLAG t, I##_SIZE n, I##_SIZE k,                   \
            I##_##A(real) alpha, const void *a, I##_SIZE lda, const void *b, I##_SIZE ldb,         \
            I##_##B(real) beta, void *c, I##_SIZE ldc),                                            \
           (I##_FIRST(order) u, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc),                     \
           .uplo = I##_UPLO(u), I##_TRANS(t), .n = I##_VALUE(n), I##_VALUE(k),                     \
           I##_##A##_AT(alpha), I##_##B##_AT(beta),                                                \
           {a, b, c}, {I##_VALUE(lda), I##_VALUE(ldb), I##_VALUE(ldc)})

#define TRMM(I, name, op, dtype, real, A, B)                                                       \
    DEFINE(I, name, op, dtype,                                                                     \
           (I##_FIRST(int order) I##_FLAG s, I##_FLAG u, I##_FLAG t, I##_FLAG d, I##_SIZE m,       \
            I##_SIZE n, I##_##A(real) alpha, const void *a, I##_SIZE lda, void *b, I##_SIZE ldb),  \
           (I##_FIRST(order) s, u, t, d, m, n, alpha, a, lda, b, ldb),                             \
           .side = I##_SIDE(s), I##_UPLO(u), I##_TRANS(t), 0, I##_DIAG(d), I##_VALUE(m),           \
           I##_VALUE(n), 0, I##_##A##_AT(alpha), NULL,                                             \
           {a, NULL, b}, {I##_VALUE(lda), 1, I##_VALUE(ldb)})

#define GEMV(I, name, op, dtype, real, A, B)                                                       \
    DEFINE(I, name, op, dtype,                                                                     \
           (I##_FIRST(int order) I##_FLAG t, I##_SIZE m, I##_SIZE n,                               \
            I##_##A(real) alpha, const void *a, I##_SIZE lda, const void *x, I##_SIZE incx,        \
            I##_##B(real) beta, void *y, I##_SIZE incy),                                           \
           (I##_FIRST(order) t, m, n, alpha, a, lda, x, incx, beta, y, incy),                      \
           .trans_a = I##_TRANS(t), .m = I##_VALUE(m), I##_VALUE(n), 0,                            \
           I##_##A##_AT(alpha), I##_##B##_AT(beta),                                                \
           {a, x, y}, {I##_VALUE(lda), I##_VALUE(incx), I##_VALUE(incy)})

#define SYMV(I, name, op, dtype, real, A, B)                                                       \
    DEFINE(I, name, op, dtype,                                                                     \
           (I##_FIRST(int order) I##_FLAG u, I##_SIZE n,                                           \
            I##_##A(real) alpha, const void *a, I##_SIZE lda, const void *x, I##_SIZE incx,        \
            I##_##B(real) beta, void *y, I##_SIZE incy),                                           \
           (I##_FIRST(order) u, n, alpha, a, lda, x, incx, beta, y, incy),                         \
           .uplo = I##_UPLO(u), .n = I##_VALUE(n), 0,                                              \
           I##_##A##_AT(alpha), I##_##B##_AT(beta),                                                \
           {a, x, y}, {I##_VALUE(lda), I##_VALUE(incx), I##_VALUE(incy)})
/* NOLINTEND(bugprone-macro-parentheses) */

#define BOTH(form, name, ...) form(FORTRAN, name##_, __VA_ARGS__) form(CBLAS, cblas_##name, __VA_ARGS__)
#define REALS(form, name, op)                                                                      \
    BOTH(form, s##name, op, GP_F32, float, REAL, REAL)                                             \
    BOTH(form, d##name, op, GP_F64, double, REAL, REAL)
#define COMPLEXES(form, name, op, A, B)                                                            \
    BOTH(form, c##name, op, GP_C32, float, A, B)                                                   \
    BOTH(form, z##name, op, GP_C64, double, A, B)
#define ALL(form, name, op) REALS(form, name, op) COMPLEXES(form, name, op, COMPLEX, COMPLEX)

ALL(GEMM, gemm, GP_GEMM)
ALL(SYMM, symm, GP_SYMM)
ALL(SYRK, syrk, GP_SYRK)
ALL(SYR2K, syr2k, GP_SYR2K)
ALL(TRMM, trmm, GP_TRMM)
ALL(TRMM, trsm, GP_TRSM)
ALL(GEMV, gemv, GP_GEMV)
REALS(SYMV, symv, GP_SYMV)
COMPLEXES(SYMM, hemm, GP_HEMM, COMPLEX, COMPLEX)
COMPLEXES(SYRK, herk, GP_HERK, REAL, REAL)
COMPLEXES(SYR2K, her2k, GP_HER2K, COMPLEX, REAL)
COMPLEXES(SYMV, hemv, GP_HEMV, COMPLEX, COMPLEX)
/* clang-format on */
