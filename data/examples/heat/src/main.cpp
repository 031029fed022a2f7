#include "heat.h"

#include <cmath>
#include <utility>
#include <vector>

int main()
{
    const int side = 128;
    const float spark = 1000;
    std::vector<float> start(side * side);
    start[side * side / 2 + side / 2] = spark;

    size_t bytes = start.size() * sizeof(float);
    float *plate, *next;
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaMalloc(&plate, bytes));
    CHECK(cudaMalloc(&next, bytes));
    CHECK(cudaMemcpy(plate, start.data(), bytes, cudaMemcpyHostToDevice));

    set_rate(0.2f);
    for (int i = 0; i < 40; i++) {
        step(plate, next, side, stream);
        std::swap(plate, next);
    }
    float heat = total(plate, side, stream);
    std::printf("heat: %.2f at the start, %.2f at the end\n", spark, heat);

    CHECK(cudaFree(plate));
    CHECK(cudaFree(next));
    CHECK(cudaStreamDestroy(stream));
    return std::fabs(heat - spark) < 1e-3f * spark ? 0 : 1;
}
