/*
 * nvcuda::wmma, with the layouts that NVIDIA's GPUs have from sm_80 on, from shuffles and plain
 * multiply-adds. See gpuport-compat(7).
 */
#ifndef GPUPORT_WMMA_H
#define GPUPORT_WMMA_H

#if defined(__CUDACC__) && !defined(__HIP__)

#include <mma.h>

#else

#include <hip/hip_runtime.h>

#include <hip/hip_fp16.h>

namespace nvcuda
{
}

#endif

#if defined(__HIP__) && !defined(__CUDACC__)

#include "ptx_matrix.h"

#pragma clang system_header

struct __hip_bfloat16;

namespace nvcuda
{
namespace wmma
{

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision
{
struct tf32;
}

namespace experimental
{
namespace precision
{
struct u4;
struct s4;
struct b1;
} // namespace precision
enum bmmaBitOp { bmmaBitOpXOR = 1, bmmaBitOpAND };
enum bmmaAccumulateOp { bmmaAccumulateOpPOPC = 1 };
} // namespace experimental

namespace detail
{
namespace ptx = ::gpuport_ptx;

/* How a fragment stores a T, and what PTX calls it. */
template <class T> struct element {
    typedef T storage, number;
};

#define GPUPORT_ELEMENT(T, Storage, Number)                                                        \
    template <> struct element<T> {                                                                \
        typedef Storage storage;                                                                   \
        typedef ptx::Number number;                                                                \
    };

GPUPORT_ELEMENT(__half, __half, f16)
GPUPORT_ELEMENT(__hip_bfloat16, __hip_bfloat16, bf16)
GPUPORT_ELEMENT(precision::tf32, float, tf32)
GPUPORT_ELEMENT(experimental::precision::u4, unsigned, u4)
GPUPORT_ELEMENT(experimental::precision::s4, int, s4)
GPUPORT_ELEMENT(experimental::precision::b1, unsigned, b1)

#undef GPUPORT_ELEMENT

/*
 * A line is a row of A or a column of B, and a tile is 8 lines of four registers each. The shape
 * 8x32 is computed transposed, so that there B is the left operand.
 */
template <class Use, int M, int N, int K, class T> struct tiling {
    typedef typename element<T>::number number;
    typedef ptx::holder<number> holder;
    enum {
        is_a = std::is_same<Use, matrix_a>::value,
        is_transposed = M < N,
        bits = ptx::integer<number>::bits,
        per_holder = 8 * sizeof(holder) / bits,
        across = (is_a ? M : N) / 8,
        along = K / 4 / per_holder,
        /* Fragments of halves repeat their elements, up to the number that Volta needed. */
        elements = std::is_same<T, __half>::value ? 16 : across * along * per_holder
    };

    /* The left operand's tiles come in pairs of 16 lines. */
    __device__ static int index(int line, int k)
    {
        return is_a == is_transposed || across == 1 ? line * along + k
                                                    : (line / 2 * along + k) * 2 + line % 2;
    }
};

template <int M, int N, int K, class T> struct tiling<accumulator, M, N, K, T> {
    enum { bits = 8 * sizeof(T), elements = M * N / 32, left_tiles = (M < N ? N : M) / 8 };

    /* Where this lane's element i lies in memory. */
    __device__ static size_t place(int i, size_t stride, layout_t layout)
    {
        int lane = gpuport_lane();
        int left = i / 2 % left_tiles * 8 + lane / 4;
        int right = i / 2 / left_tiles * 8 + lane % 4 * 2 + i % 2;
        return (layout == mem_row_major) != (M < N) ? left * stride + right : right * stride + left;
    }
};

} // namespace detail

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {
    typedef detail::tiling<Use, M, N, K, T> tiling;
    typedef typename detail::element<T>::storage storage_element_type;
    typedef gpuport_ptx::either<(tiling::bits < 8), T, storage_element_type> element_type;
    enum {
        num_elements = tiling::elements,
        num_storage_elements = num_elements * tiling::bits / 8 / sizeof(storage_element_type)
    };

    alignas(4) alignas(storage_element_type) storage_element_type x[num_storage_elements];
};

/* ---- Filling, loading and storing */

template <class Use, int M, int N, int K, class T, class Layout>
__device__ void fill_fragment(fragment<Use, M, N, K, T, Layout> &it,
                              const typename detail::element<T>::storage &value)
{
    const int bits = detail::tiling<Use, M, N, K, T>::bits;
    for (auto &element : it.x) {
        if constexpr (bits < 8)
            element = (value & ((1u << bits) - 1)) * (~0u / ((1u << bits) - 1));
        else
            element = value;
    }
}

template <class Use, int M, int N, int K, class T, class Layout>
__device__ void load_matrix_sync(fragment<Use, M, N, K, T, Layout> &it, const void *from,
                                 unsigned stride)
{
    typedef detail::tiling<Use, M, N, K, T> Tiling;
    typedef typename Tiling::holder Holder;
    const size_t bytes = (Tiling::bits + 7) / 8, line_bytes = (size_t)stride * Tiling::bits / 8;
    Holder tiles[Tiling::across * Tiling::along];
    int lane = gpuport_lane();
    gpuport_syncwarp();
    for (int i = 0; i < Tiling::across * Tiling::along; i++) {
        char *to = (char *)&tiles[Tiling::index(i / Tiling::along, i % Tiling::along)];
        int line = i / Tiling::along * 8 + lane / 4, holder = i % Tiling::along * 4 + lane % 4;
        if (Tiling::is_a == std::is_same<Layout, row_major>::value)
            __builtin_memcpy(to, (const char *)from + line * line_bytes + holder * sizeof(Holder),
                             sizeof(Holder));
        else
            for (int k = 0; k < Tiling::per_holder; k++)
                __builtin_memcpy(to + k * bytes,
                                 (const char *)from +
                                     (holder * Tiling::per_holder + k) * line_bytes + line * bytes,
                                 bytes);
    }
    gpuport_syncwarp();
    for (size_t at = 0; at < sizeof it.x; at += sizeof tiles)
        __builtin_memcpy((char *)it.x + at, tiles, sizeof tiles);
}

template <int M, int N, int K, class T>
__device__ void load_matrix_sync(fragment<accumulator, M, N, K, T> &it, const T *from,
                                 unsigned stride, layout_t layout)
{
    gpuport_syncwarp();
    for (int i = 0; i < it.num_elements; i++)
        it.x[i] = from[detail::tiling<accumulator, M, N, K, T>::place(i, stride, layout)];
    gpuport_syncwarp();
}

template <int M, int N, int K, class T>
__device__ void store_matrix_sync(T *to, const fragment<accumulator, M, N, K, T> &it,
                                  unsigned stride, layout_t layout)
{
    gpuport_syncwarp();
    for (int i = 0; i < it.num_elements; i++)
        to[detail::tiling<accumulator, M, N, K, T>::place(i, stride, layout)] = it.x[i];
    gpuport_syncwarp();
}

/* ---- Products */

namespace detail
{

template <int Flags, class Left, class Right, class Sum>
__device__ void multiply(Sum *sums, const Left &left, const Right &right)
{
    typedef typename Left::tiling L;
    typedef typename Right::tiling R;
    typename L::holder a[L::across * L::along], b[R::across * R::along], rows[L::across];
    __builtin_memcpy(a, left.x, sizeof a);
    __builtin_memcpy(b, right.x, sizeof b);
#pragma unroll
    for (int k = 0; k < L::along; k++) {
        for (int i = 0; i < L::across; i++)
            rows[i] = a[L::index(i, k)];
#pragma unroll
        for (int j = 0; j < R::across; j++)
            ptx::multiply_tiles<typename L::number, typename R::number, Flags, L::across>(
                sums + 2 * L::across * j, rows, b[R::index(j, k)]);
    }
}

template <int Flags, int M, int N, int K, class D, class A, class B, class C>
__device__ void multiply_add(fragment<accumulator, M, N, K, D> &d, const A &a, const B &b,
                             const fragment<accumulator, M, N, K, C> &c, bool saturates)
{
    typedef typename element<D>::number Number;
    ptx::sum_of<Number> sums[M * N / 32];
    for (int i = 0; i < M * N / 32; i++)
        sums[i] = ptx::widened(ptx::same_bits<typename element<C>::number>(c.x[i]));
    if constexpr (M < N)
        multiply<Flags>(sums, b, a);
    else
        multiply<Flags>(sums, a, b);
    for (int i = 0; i < M * N / 32; i++) {
        Number sum = ptx::from_sum<Number, 0>(sums[i]);
        if (saturates)
            sum = ptx::from_sum<Number, ptx::satfinite>(sums[i] == sums[i] ? sums[i] : 0);
        __builtin_memcpy((void *)&d.x[i], &sum, sizeof sum);
    }
}

} // namespace detail

template <int M, int N, int K, class D, class A, class B, class C, class OfA, class OfB>
__device__ void mma_sync(fragment<accumulator, M, N, K, D> &d,
                         const fragment<matrix_a, M, N, K, A, OfA> &a,
                         const fragment<matrix_b, M, N, K, B, OfB> &b,
                         const fragment<accumulator, M, N, K, C> &c, bool saturates = false)
{
    detail::multiply_add<0>(d, a, b, c, saturates);
}

template <class Sums, class A, class B>
__device__ void bmma_sync(Sums &d, const A &a, const B &b, const Sums &c,
                          experimental::bmmaBitOp operation = experimental::bmmaBitOpXOR,
                          experimental::bmmaAccumulateOp = experimental::bmmaAccumulateOpPOPC)
{
    if (operation == experimental::bmmaBitOpXOR)
        detail::multiply_add<gpuport_ptx::with_xor>(d, a, b, c, false);
    else
        detail::multiply_add<0>(d, a, b, c, false);
}

__device__ inline float __float_to_tf32(float a)
{
    return gpuport_ptx::cvt<gpuport_ptx::tf32, float, gpuport_ptx::rna>(a);
}

} // namespace wmma
} // namespace nvcuda

#endif
#endif
