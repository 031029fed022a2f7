#include "heat.h"

/* Each warp adds up its share, and its first lane adds that to the sum. */
__global__ void add_up(const float *plate, int cells, float *sum)
{
    float share = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < cells; i += gridDim.x * blockDim.x)
        share += plate[i];
    for (int distance = 16; distance > 0; distance /= 2)
        share += __shfl_down_sync(0xffffffff, share, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd(sum, share);
}

float total(const float *plate, int side, cudaStream_t stream)
{
    float *sum, result;
    CHECK(cudaMalloc(&sum, sizeof *sum));
    CHECK(cudaMemsetAsync(sum, 0, sizeof *sum, stream));
    add_up<<<64, 256, 0, stream>>>(plate, side * side, sum);
    CHECK(cudaMemcpyAsync(&result, sum, sizeof result, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaFree(sum));
    return result;
}
