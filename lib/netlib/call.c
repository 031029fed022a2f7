/* A call's checks, as the reference BLAS makes them, and the choice of who does it. */
#include "netlib/call.h"

#include "base/number.h"
#include "base/text.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The program's own, or else that of its other BLAS. */
extern void xerbla_(const char *name, const int *position, size_t length) __attribute__((weak));

/*
 * The Fortran arguments of each routine: side, uplo, trans_a, trans_b (T), diag, the sizes, kl (L)
 * and ku (U), and the leading dimensions or increments of operands a, b and c. A dot cannot be
 * wrong, and level 1 reports nothing.
 */
static const char *const signatures[GP_OPS] = {
    [GP_GEMM] = "tTmnk..a.b..c", [GP_SYMM] = "sumn..a.b..c", [GP_HEMM] = "sumn..a.b..c",
    [GP_SYRK] = "utnk..a..c",    [GP_HERK] = "utnk..a..c",   [GP_SYR2K] = "utnk..a.b..c",
    [GP_HER2K] = "utnk..a.b..c", [GP_TRMM] = "sutdmn..a.c",  [GP_TRSM] = "sutdmn..a.c",
    [GP_GEMV] = "tmn..a.b..c",   [GP_SYMV] = "un..a.b..c",   [GP_HEMV] = "un..a.b..c",
    [GP_GBMV] = "tmnLU..a.b..c", [GP_SBMV] = "unk..a.b..c",  [GP_HBMV] = "unk..a.b..c",
    [GP_SPMV] = "un...b..c",     [GP_HPMV] = "un...b..c",    [GP_TRMV] = "utdn.a.b",
    [GP_TRSV] = "utdn.a.b",      [GP_TBMV] = "utdnk.a.b",    [GP_TBSV] = "utdnk.a.b",
    [GP_TPMV] = "utdn..b",       [GP_TPSV] = "utdn..b",      [GP_GER] = "mn..b.c.a",
    [GP_GERU] = "mn..b.c.a",     [GP_GERC] = "mn..b.c.a",    [GP_SYR] = "un..b.a",
    [GP_HER] = "un..b.a",        [GP_SPR] = "un..b",         [GP_HPR] = "un..b",
    [GP_SYR2] = "un..b.c.a",     [GP_HER2] = "un..b.c.a",    [GP_SPR2] = "un..b.c",
    [GP_HPR2] = "un..b.c",
};

static void read_scalar(const void *from, enum gp_dtype dtype, bool is_real, double to[2])
{
    bool is_double = dtype == GP_F64 || dtype == GP_C64;
    for (int part = 0; from && part <= (gp_dtype_is_complex(dtype) && !is_real); part++)
        to[part] = is_double ? ((const double *)from)[part] : ((const float *)from)[part];
}

static struct gp_problem problem_of(const struct call *call)
{
    struct gp_problem problem = {
        .op = call->op,
        .dtype = call->dtype,
        .out_dtype = call->dtype,
        .order = call->order,
        .trans_a = call->trans_a,
        .trans_b = call->trans_b,
        .side = call->side,
        .uplo = call->uplo,
        .diag = call->diag,
        .m = call->m,
        .n = call->n,
        .k = call->k,
        .kl = call->kl,
        .ku = call->ku,
        .batch = 1,
        .alpha = {1, 0},
    };
    if (call->trans_b == GP_CONJ_TRANS && !gp_dtype_is_complex(call->dtype))
        problem.trans_b = GP_TRANS;
    gp_problem_settle(&problem);
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        problem.layout[operand].ld = imaxabs(call->ld[operand]);
        problem.is_reversed[operand] = call->ld[operand] < 0;
    }
    return problem;
}

static bool is_right(const struct call *call, const struct gp_problem *problem, char argument)
{
    static const char letters[] = "sutTdmnkLU";
    const int values[] = {call->side, call->uplo, call->trans_a, call->trans_b, call->diag,
                          call->m,    call->n,    call->k,       call->kl,      call->ku};
    if (argument == 't' && gp_op_is(call->op, GP_OP_RANK) && gp_dtype_is_complex(call->dtype) &&
        call->trans_a == (gp_op_is(call->op, GP_OP_HERMITIAN) ? GP_TRANS : GP_CONJ_TRANS))
        return false;
    if (strchr(letters, argument))
        return values[strchr(letters, argument) - letters] >= 0;
    if (argument == '.')
        return true;
    enum gp_operand operand = argument - 'a';
    if (gp_operand_is_vector(call->op, operand))
        return call->ld[operand] != 0;
    return call->ld[operand] >= gp_max(gp_problem_extent(problem, operand).length, 1);
}

/* The pairs of arguments that change places in the transposed call. */
static const char *exchanged_by_order(enum gp_op op)
{
    if (op == GP_GER || op == GP_GERU || op == GP_GERC || op == GP_HER2 || op == GP_HPR2)
        return gp_op_takes(op, 'm') ? "mnbc" : "bc";
    return op == GP_GEMM ? "mnab" : gp_op_takes(op, 'm') ? "mnLU" : "";
}

/*
 * The position of the first wrong argument; 0 for CBLAS's order, and -1 if there is none. As in
 * other libraries, a row-major call counts as the column-major one with the same memory.
 */
static int find_fault(const struct call *call, const struct gp_problem *problem)
{
    const char *signature = signatures[call->op];
    const char *pairs = call->order == GP_ROW_MAJOR ? exchanged_by_order(call->op) : "";
    if (call->order < 0)
        return 0;
    for (int i = 0; signature && signature[i]; i++) {
        const char *paired = strchr(pairs, signature[i]);
        if (!is_right(call, problem, *(paired ? &pairs[(paired - pairs) ^ 1] : &signature[i])))
            return i + 1;
    }
    return -1;
}

static void report(const struct call *call, int position)
{
    static const char types[] = {[GP_F32] = 's', [GP_F64] = 'd', [GP_C32] = 'c', [GP_C64] = 'z'};
    char name[8] = "";
    gp_text_print(name, sizeof name, "%c%-5s", types[call->dtype], gp_op_names[call->op]);
    for (char *letter = name; *letter; letter++)
        *letter = (char)(*letter >= 'a' ? *letter - 'a' + 'A' : *letter);
    if (xerbla_)
        xerbla_(name, &position, strlen(name));
    else
        fprintf(stderr, "libgpuport-blas: argument %d of %.*s has an illegal value\n", position,
                (int)strcspn(name, " "), name);
}

bool call_takes_vectors;
static double threshold;

/* At loading, so that a call which is only handed on costs one test. */
__attribute__((constructor)) static void read_choice(void)
{
    const char *text = secure_getenv("GPUPORT_BLAS_VECTORS");
    call_takes_vectors = text && strcmp(text, "on") == 0;
    if (text && *text && !call_takes_vectors && strcmp(text, "off") != 0)
        fputs("libgpuport-blas: warning: GPUPORT_BLAS_VECTORS is not on or off; using off\n",
              stderr);
}

static void read_threshold(void)
{
    static const char name[] = "GPUPORT_BLAS_THRESHOLD";
    const char *text = secure_getenv(name);
    struct gp_error err;
    if (text && *text && gp_text_real(name, text, &threshold, &err) != GP_OK) {
        fprintf(stderr, "libgpuport-blas: warning: %s; using 0\n", err.message);
        threshold = 0;
    }
}

static double products_of(const struct gp_problem *problem)
{
    if (gp_op_is(problem->op, GP_OP_STREAM))
        return gp_problem_flops(problem) / (gp_dtype_is_complex(problem->dtype) ? 8 : 2);
    return (double)problem->m * (double)problem->n * (double)problem->k;
}

/* Level 1 has meanings of its own for no elements and for some increments. It moves no data then.
 */
static bool is_degenerate(const struct call *call)
{
    if (signatures[call->op] || !gp_op_takes(call->op, 'n'))
        return false;
    return call->n <= 0 || call->ld[GP_B] == 0 || call->ld[GP_C] == 0 ||
           (call->ld[GP_B] < 0 && !gp_op_has_operand(call->op, GP_C));
}

/* rotg and rotmg have four scalars in one operand. The cosine of a complex rotg is real. */
static enum gp_status make_rotation(const struct call *call, const struct gp_problem *problem,
                                    struct gp_error *err)
{
    size_t size = (size_t)gp_dtype_bytes(call->dtype);
    bool is_modified = call->op == GP_ROTMG, is_complex = gp_dtype_is_complex(call->dtype);
    char scalars[4 * sizeof(cl_double2)] = {0};
    for (size_t i = 0; i < (is_modified ? 4 : 2); i++)
        memcpy(scalars + i * size, i == 3 ? call->alpha : call->parts[i], size);
    GP_TRY(call_on_device(
        problem, (void *[]){is_modified ? call->data[GP_A] : scalars, scalars, NULL}, err));
    for (size_t i = 0; i < (is_modified ? 3 : 4); i++)
        if (i != 1 || !is_complex)
            memcpy(call->parts[i], scalars + i * size, i == 2 && is_complex ? size / 2 : size);
    return GP_OK;
}

bool call_serve(const struct call *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Atomic bool has_warned;
    struct gp_problem problem = problem_of(call);
    struct gp_error err;
    if (call->trans_a == CONJ_NO_TRANS || call->trans_b == CONJ_NO_TRANS || is_degenerate(call))
        return false;
    int fault = find_fault(call, &problem);
    if (fault >= 0) {
        report(call, fault);
        return true;
    }
    bool is_rotation = call->op == GP_ROTG || call->op == GP_ROTMG;
    read_scalar(is_rotation ? NULL : call->alpha, call->dtype, call->is_real_alpha, problem.alpha);
    read_scalar(call->beta, call->dtype, call->is_real_beta, problem.beta);
    pthread_once(&once, read_threshold);
    if (products_of(&problem) < threshold)
        return false;
    call_load_next();
    if (gp_problem_is_idle(&problem) ||
        (is_rotation ? make_rotation(call, &problem, &err)
                     : call_on_device(&problem, call->data, &err)) == GP_OK)
        return true;
    if (!has_warned)
        fprintf(stderr, "libgpuport-blas: warning: %s; such calls go to the next BLAS\n",
                err.message);
    has_warned = true;
    return false;
}
