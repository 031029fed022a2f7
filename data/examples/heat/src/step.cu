#include "heat.h"

__constant__ float flow_rate;

__device__ float cell(const float *plate, int side, int x, int y)
{
    const float *at = plate + (y + side) % side * side + (x + side) % side;
#if __CUDA_ARCH__ >= 350
    return __ldg(at);
#else
    return *at;
#endif
}

__global__ void spread(const float *plate, float *next, int side)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= side || y >= side)
        return;
    float here = cell(plate, side, x, y);
    float around = cell(plate, side, x - 1, y) + cell(plate, side, x + 1, y) +
                   cell(plate, side, x, y - 1) + cell(plate, side, x, y + 1);
    next[y * side + x] = here + flow_rate * (around - 4 * here);
}

void set_rate(float rate)
{
    CHECK(cudaMemcpyToSymbol(flow_rate, &rate, sizeof rate));
}

void step(const float *plate, float *next, int side, cudaStream_t stream)
{
    dim3 block(16, 16), grid((side + 15) / 16, (side + 15) / 16);
    spread<<<grid, block, 0, stream>>>(plate, next, side);
    CHECK(cudaGetLastError());
}
