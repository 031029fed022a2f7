/* Heat spreads over a square plate whose edges are joined, so its total must not change. */
#ifndef HEAT_H
#define HEAT_H

#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

#define CHECK(call) check((call), __FILE__, __LINE__)

inline void check(cudaError_t status, const char *file, int line)
{
    if (status != cudaSuccess) {
        std::fprintf(stderr, "%s:%d: %s\n", file, line, cudaGetErrorString(status));
        std::exit(2);
    }
}

/* The share of a difference in temperature that flows between neighbours in one step. */
void set_rate(float rate);

/* All pointers are to device memory, and a plate has side * side cells. */
void step(const float *plate, float *next, int side, cudaStream_t stream);
float total(const float *plate, int side, cudaStream_t stream);

#endif
