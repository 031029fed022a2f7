// A tiled product of two N x N matrices, with barriers. Every element is checked.
#include <hip/hip_runtime.h>
#include <cstdlib>

constexpr int TILE = 16;

__global__ void multiply(const float *a, const float *b, float *c, int n)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int k0 = 0; k0 < n; k0 += TILE) {
        a_tile[y][x] = a[row * n + k0 + x];
        b_tile[y][x] = b[(k0 + y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

// a[i][k] = u[i] + v[k] and b[k][j] = w[k] + u[j], so four sums over k give the exact product.
int main(int, char **argv)
{
    int n = atoi(argv[1]), *u = new int[n], *v = new int[n], *w = new int[n];
    long sum_v = 0, sum_w = 0, sum_vw = 0;
    float *a, *b, *c;
    for (float **matrix : {&a, &b, &c})
        if (hipMallocManaged(matrix, sizeof(float) * n * n) != hipSuccess)
            return 2;
    for (int i = 0; i < n; i++) {
        u[i] = rand() % 31 - 15, v[i] = rand() % 31 - 15, w[i] = rand() % 31 - 15;
        sum_v += v[i], sum_w += w[i], sum_vw += v[i] * w[i];
    }
    for (int i = 0; i < n * n; i++)
        a[i] = u[i / n] + v[i % n], b[i] = w[i / n] + u[i % n];
    multiply<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(a, b, c, n);
    if (hipDeviceSynchronize() != hipSuccess)
        return 2;
    for (int i = 0; i < n * n; i++)
        if (c[i] != u[i / n] * (sum_w + n * u[i % n]) + sum_vw + sum_v * u[i % n])
            return 1;
}
