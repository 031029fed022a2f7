/* libgpuport-blas.so: the standard BLAS names, on host memory. See gpuport-blas(7). */
#ifndef GP_NETLIB_CALL_H
#define GP_NETLIB_CALL_H

#include "problem/problem.h"

/* An extension of OpenBLAS's, which is left to it. */
enum { CONJ_NO_TRANS = GP_CONJ_TRANS + 1 };

/* A call as its caller made it. A flag that has no meaning is -1. */
struct call {
    enum gp_op op;
    enum gp_dtype dtype;
    int order, side, uplo, trans_a, trans_b, diag;
    int m, n, k;
    const void *alpha, *beta; /* of the type, or real where the routine has them so; or null */
    const void *data[3];      /* by enum gp_operand */
    int ld[3];                /* or the increment of a vector */
};

/* Does the call, or reports its bad argument. False if it is for the next BLAS. */
bool call_serve(const struct call *call);

/*
 * Loads the next BLAS, once. It comes before any use of the device, since a process that is forked
 * while the driver loads a library can load none itself.
 */
void call_load_next(void);

/* The next BLAS's function of this name, which `found` keeps. Aborts if there is none. */
void (*call_next(const char *name, void (*_Atomic *found)(void)))(void);

/* Copies the operands to the device, and the result back. It is unchanged after a failure. */
enum gp_status call_on_device(const struct gp_problem *problem, const void *const data[3],
                              struct gp_error *err);

#endif
