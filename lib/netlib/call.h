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
    int m, n, k, kl, ku;
    const void *alpha, *beta; /* or null. The y1 of rotmg is its alpha */
    bool is_real_alpha, is_real_beta;
    void *data[3];  /* by enum gp_operand */
    int ld[3];      /* or the increment of a vector */
    void *parts[4]; /* the scalars of rotg and rotmg */
};

/* Whether GPUPORT_BLAS_VECTORS asks for the streaming ops. */
extern bool call_takes_vectors;

/* Does the call, or reports its bad argument. False if it is for the next BLAS. */
bool call_serve(const struct call *call);

/*
 * Loads the next BLAS, once. It comes before any use of the device, since a process that is forked
 * while the driver loads a library can load none itself.
 */
void call_load_next(void);

/* The next BLAS's function of this name, which `found` keeps. Aborts if there is none. */
void (*call_next(const char *name, void (*_Atomic *found)(void)))(void);

/* Copies the operands to the device, and the results back. They are unchanged after a failure. */
enum gp_status call_on_device(const struct gp_problem *problem, void *const data[3],
                              struct gp_error *err);

#endif
