/* What the peers on CUDA share. peer_cublas opens the device, and moves the operands. */
#ifndef BENCH_CUDA_H
#define BENCH_CUDA_H

#include "peer.h"

/* An address on the device, which the libraries declare as a pointer and the driver as an integer.
 */
typedef unsigned long long address;

/* The first element of an operand that has been loaded. */
address cuda_operand(const struct gp_problem *problem, enum gp_operand operand);

/* Memory that is kept to the end. */
enum gp_status cuda_allocate(address *memory, size_t bytes, struct gp_error *err);

/* A routine beside gemm, from the library that `files` names. */
enum gp_status cublas_routine(const char *const *files, void *handle,
                              const struct gp_problem *problem, const void *alpha, const void *beta,
                              struct gp_error *err);

#endif
