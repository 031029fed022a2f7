/* The exported functions: each routine under its Fortran and its CBLAS name, for each type. */
#include "netlib/call.h"

#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

/* The spellings of a flag's values, in the order of its enum. Fortran's come in both cases. */
struct spellings {
    const char *letters;
    int count, numbers[4];
};

static const struct spellings order_names = {"", 2, {101, 102}},
                              side_names = {"LlRr", 2, {141, 142}},
                              uplo_names = {"LlUu", 2, {122, 121}},
                              diag_names = {"NnUu", 2, {131, 132}},
                              trans_a_names = {"NnTtCc", CONJ_NO_TRANS + 1, {111, 112, 113, 114}};
#define trans_b_names trans_a_names

static int fortran_flag(const char *flag, const struct spellings *names)
{
    const char *at = *flag ? strchr(names->letters, *flag) : NULL;
    return at ? (int)(at - names->letters) / 2 : -1;
}

static int cblas_flag(int flag, const struct spellings *names)
{
    for (int i = 0; i < names->count; i++)
        if (flag == names->numbers[i])
            return i;
    return -1;
}

static int fortran_size(const int *size)
{
    return *size;
}

static int cblas_size(int size)
{
    return size;
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists */

/*
 * The parameters of each routine, for an interface I: F for Fortran, or CBLAS's S, D, C or Z.
 * No BLAS reads the lengths that Fortran passes for its flags.
 */
#define ORDER(P, I) I##_ONLY(P(I, FLAG, order))
#define ALPHA(P, I) P(I, SCALAR, alpha)
#define BETA(P, I) P(I, SCALAR, beta)
#define N(P, I) P(I, SIZE, n)
#define MN(P, I) P(I, SIZE, m) N(P, I)
#define NK(P, I) N(P, I) P(I, SIZE, k)
#define A(P, I) P(I, ARRAY, GP_A)
#define X(P, I) P(I, ARRAY, GP_B)
#define Y(P, I) P(I, ARRAY, GP_C)
#define AP(P, I) P(I, POINTER, GP_A)
#define UPLO(P, I) ORDER(P, I) P(I, FLAG, uplo)
#define TRIANGLE(P, I) P(I, FLAG, uplo) P(I, FLAG, trans_a) P(I, FLAG, diag)
#define PRODUCT(P, I) ALPHA(P, I) A(P, I) X(P, I) BETA(P, I) Y(P, I)
#define RANK(P, I) UPLO(P, I) P(I, FLAG, trans_a) NK(P, I)

#define GEMM(P, I) ORDER(P, I) P(I, FLAG, trans_a) P(I, FLAG, trans_b) P(I, SIZE, m) NK(P, I) PRODUCT(P, I)
#define SYMM(P, I) ORDER(P, I) P(I, FLAG, side) P(I, FLAG, uplo) MN(P, I) PRODUCT(P, I)
#define SYRK(P, I) RANK(P, I) ALPHA(P, I) A(P, I) BETA(P, I) Y(P, I)
#define HERK(P, I) RANK(P, I) P(I, REAL, alpha) A(P, I) P(I, REAL, beta) Y(P, I)
#define SYR2K(P, I) RANK(P, I) PRODUCT(P, I)
#define HER2K(P, I) RANK(P, I) ALPHA(P, I) A(P, I) X(P, I) P(I, REAL, beta) Y(P, I)
#define TRMM(P, I) ORDER(P, I) P(I, FLAG, side) TRIANGLE(P, I) MN(P, I) ALPHA(P, I) A(P, I) Y(P, I)

#define GEMV(P, I) ORDER(P, I) P(I, FLAG, trans_a) MN(P, I) PRODUCT(P, I)
#define GBMV(P, I) ORDER(P, I) P(I, FLAG, trans_a) MN(P, I) P(I, SIZE, kl) P(I, SIZE, ku) PRODUCT(P, I)
#define SYMV(P, I) UPLO(P, I) N(P, I) PRODUCT(P, I)
#define SBMV(P, I) UPLO(P, I) NK(P, I) PRODUCT(P, I)
#define SPMV(P, I) UPLO(P, I) N(P, I) ALPHA(P, I) AP(P, I) X(P, I) BETA(P, I) Y(P, I)
#define TRMV(P, I) ORDER(P, I) TRIANGLE(P, I) N(P, I) A(P, I) X(P, I)
#define TBMV(P, I) ORDER(P, I) TRIANGLE(P, I) NK(P, I) A(P, I) X(P, I)
#define TPMV(P, I) ORDER(P, I) TRIANGLE(P, I) N(P, I) AP(P, I) X(P, I)
#define GER(P, I) ORDER(P, I) MN(P, I) ALPHA(P, I) X(P, I) Y(P, I) A(P, I)
#define SYR(P, I) UPLO(P, I) N(P, I) P(I, REAL, alpha) X(P, I) A(P, I)
#define SPR(P, I) UPLO(P, I) N(P, I) P(I, REAL, alpha) X(P, I) AP(P, I)
#define SYR2(P, I) UPLO(P, I) N(P, I) ALPHA(P, I) X(P, I) Y(P, I) A(P, I)
#define SPR2(P, I) UPLO(P, I) N(P, I) ALPHA(P, I) X(P, I) Y(P, I) AP(P, I)

#define NRM2(P, I) N(P, I) X(P, I)
#define SWAP(P, I) N(P, I) X(P, I) Y(P, I)
#define SCAL(P, I) N(P, I) ALPHA(P, I) X(P, I)
#define REAL_SCAL(P, I) N(P, I) P(I, REAL, alpha) X(P, I)
#define AXPY(P, I) SCAL(P, I) Y(P, I)
#define ROT(P, I) SWAP(P, I) P(I, REAL, alpha) P(I, REAL, beta)
#define ROTM(P, I) SWAP(P, I) AP(P, I)
#define ROTG(P, I) P(I, PART, 0) P(I, PART, 1) P(I, PART, 2) P(I, PART, 3)
#define ROTMG(P, I) P(I, PART, 0) P(I, PART, 1) P(I, PART, 2) P(I, REAL, alpha) AP(P, I)
/* Some libraries take the address of a complex result first, so a sixth argument is handed on. */
#define COMPLEX_DOT(P, I) SWAP(P, I) P(I, PART, 0)

/* Each interface's types of a flag, a size, a scalar and a real scalar. */
#define F_TYPES const char *, const int *, const void *, const void *
#define S_TYPES int, int, float, float
#define D_TYPES int, int, double, double
#define C_TYPES int, int, const void *, float
#define Z_TYPES int, int, const void *, double
#define F_ONLY(...)
#define S_ONLY(...) __VA_ARGS__
#define D_ONLY S_ONLY
#define C_ONLY S_ONLY
#define Z_ONLY S_ONLY

/* The three things that a parameter becomes: a declaration, an argument, and a field of the call. */
#define APPLY(macro, ...) macro(__VA_ARGS__)
#define DECLARE(I, kind, name) , APPLY(DECLARE_##kind, name, I##_TYPES)
#define DECLARE_FLAG(name, flag, size, scalar, real) flag name
#define DECLARE_SIZE(name, flag, size, scalar, real) size name
#define DECLARE_SCALAR(name, flag, size, scalar, real) scalar name
#define DECLARE_REAL(name, flag, size, scalar, real) real name
#define DECLARE_ARRAY(name, flag, size, scalar, real) void *data_##name, size ld_##name
#define DECLARE_POINTER(name, ...) void *data_##name
#define DECLARE_PART(name, ...) void *part_##name

#define PASS(I, kind, name) , PASS_##kind(name)
#define PASS_FLAG(name) name
#define PASS_SIZE(name) name
#define PASS_SCALAR(name) name
#define PASS_REAL(name) name
#define PASS_ARRAY(name) data_##name, ld_##name
#define PASS_POINTER(name) data_##name
#define PASS_PART(name) part_##name

#define SIZE_OF(size) _Generic(size, int: cblas_size, default: fortran_size)(size)
#define SET(I, kind, name) SET_##kind(name);
#define SET_FLAG(name) call.name = _Generic(name, int: cblas_flag, default: fortran_flag)(name, &name##_names)
#define SET_SIZE(name) call.name = SIZE_OF(name)
#define SET_SCALAR(name) call.name = _Generic(name, const void *: name, default: &name)
#define SET_REAL(name) SET_SCALAR(name), call.is_real_##name = true
#define SET_ARRAY(name) SET_POINTER(name), call.ld[name] = SIZE_OF(ld_##name)
#define SET_POINTER(name) call.data[name] = data_##name
#define SET_PART(name) call.parts[name] = part_##name

#define REST(first, ...) __VA_ARGS__
#define LIST(...) REST(__VA_ARGS__)

/* A function's result: its type, the type that the device leaves it in, and how it is returned. */
#define NOTHING void, char, return,
#define VALUE(type) type, type, return result, return
#define INDEX(type, first) type, int, return (type)result + first, return

#define FUNCTION(name, I, list, op, dtype, type, result_type, served, forward)                     \
    EXPORTED type name(LIST(list(DECLARE, I)))                                                     \
    {                                                                                              \
        static void (*_Atomic next)(void);                                                         \
        if (op < GP_FIRST_STREAM || call_takes_vectors) {                                          \
            result_type result;                                                                    \
            struct call call = {op, dtype, GP_COL_MAJOR, .data = {&result}, .ld = {1, 1, 1}};      \
            list(SET, I)                                                                           \
            if (call_serve(&call))                                                                 \
                served;                                                                            \
        }                                                                                          \
        forward ((__typeof__(name) *)(next ? next : call_next(#name, &next)))(LIST(list(PASS, I))); \
    }
#define DEFINE(...) FUNCTION(__VA_ARGS__)

#define S_DTYPE GP_F32
#define D_DTYPE GP_F64
#define C_DTYPE GP_C32
#define Z_DTYPE GP_C64
#define BOTH(name, I, list, op, ...)                                                               \
    DEFINE(name##_, F, list, op, I##_DTYPE, __VA_ARGS__)                                           \
    DEFINE(cblas_##name, I, list, op, I##_DTYPE, __VA_ARGS__)
#define REALS(name, list, op) BOTH(s##name, S, list, op, NOTHING) BOTH(d##name, D, list, op, NOTHING)
#define COMPLEXES(name, list, op) BOTH(c##name, C, list, op, NOTHING) BOTH(z##name, Z, list, op, NOTHING)
#define ALL(name, list, op) REALS(name, list, op) COMPLEXES(name, list, op)
#define NORMS(name, op)                                                                            \
    BOTH(s##name, S, NRM2, op, VALUE(float)) BOTH(d##name, D, NRM2, op, VALUE(double))             \
    BOTH(sc##name, C, NRM2, op, VALUE(float)) BOTH(dz##name, Z, NRM2, op, VALUE(double))
#define IAMAX(letter, I)                                                                           \
    DEFINE(i##letter##amax_, F, NRM2, GP_IAMAX, I##_DTYPE, INDEX(int, 1))                          \
    DEFINE(cblas_i##letter##amax, I, NRM2, GP_IAMAX, I##_DTYPE, INDEX(size_t, 0))
#define DOT(name, I, op, type)                                                                     \
    DEFINE(name##_, F, COMPLEX_DOT, op, I##_DTYPE, VALUE(type _Complex))                           \
    DEFINE(cblas_##name##_sub, I, ROTM, op, I##_DTYPE, NOTHING)
/* NOLINTEND(bugprone-macro-parentheses) */

ALL(gemm, GEMM, GP_GEMM)
ALL(symm, SYMM, GP_SYMM)        COMPLEXES(hemm, SYMM, GP_HEMM)
ALL(syrk, SYRK, GP_SYRK)        COMPLEXES(herk, HERK, GP_HERK)
ALL(syr2k, SYR2K, GP_SYR2K)     COMPLEXES(her2k, HER2K, GP_HER2K)
ALL(trmm, TRMM, GP_TRMM)        ALL(trsm, TRMM, GP_TRSM)

ALL(gemv, GEMV, GP_GEMV)        ALL(gbmv, GBMV, GP_GBMV)
REALS(symv, SYMV, GP_SYMV)      COMPLEXES(hemv, SYMV, GP_HEMV)
REALS(sbmv, SBMV, GP_SBMV)      COMPLEXES(hbmv, SBMV, GP_HBMV)
REALS(spmv, SPMV, GP_SPMV)      COMPLEXES(hpmv, SPMV, GP_HPMV)
ALL(trmv, TRMV, GP_TRMV)        ALL(trsv, TRMV, GP_TRSV)
ALL(tbmv, TBMV, GP_TBMV)        ALL(tbsv, TBMV, GP_TBSV)
ALL(tpmv, TPMV, GP_TPMV)        ALL(tpsv, TPMV, GP_TPSV)
REALS(ger, GER, GP_GER)         COMPLEXES(geru, GER, GP_GERU)   COMPLEXES(gerc, GER, GP_GERC)
REALS(syr, SYR, GP_SYR)         COMPLEXES(her, SYR, GP_HER)
REALS(spr, SPR, GP_SPR)         COMPLEXES(hpr, SPR, GP_HPR)
REALS(syr2, SYR2, GP_SYR2)      COMPLEXES(her2, SYR2, GP_HER2)
REALS(spr2, SPR2, GP_SPR2)      COMPLEXES(hpr2, SPR2, GP_HPR2)

ALL(swap, SWAP, GP_SWAP)        ALL(copy, SWAP, GP_COPY)        ALL(axpy, AXPY, GP_AXPY)
ALL(scal, SCAL, GP_SCAL)
BOTH(csscal, C, REAL_SCAL, GP_SCAL, NOTHING)    BOTH(zdscal, Z, REAL_SCAL, GP_SCAL, NOTHING)
REALS(rot, ROT, GP_ROT)
BOTH(csrot, C, ROT, GP_ROT, NOTHING)            BOTH(zdrot, Z, ROT, GP_ROT, NOTHING)
ALL(rotg, ROTG, GP_ROTG)        REALS(rotm, ROTM, GP_ROTM)      REALS(rotmg, ROTMG, GP_ROTMG)
BOTH(sdot, S, SWAP, GP_DOT, VALUE(float))       BOTH(ddot, D, SWAP, GP_DOT, VALUE(double))
DOT(cdotu, C, GP_DOTU, float)                   DOT(zdotu, Z, GP_DOTU, double)
DOT(cdotc, C, GP_DOTC, float)                   DOT(zdotc, Z, GP_DOTC, double)
NORMS(nrm2, GP_NRM2)            NORMS(asum, GP_ASUM)
IAMAX(s, S)     IAMAX(d, D)     IAMAX(c, C)     IAMAX(z, Z)
    /* clang-format on */
