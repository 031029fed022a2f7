/*
 * PTX's ldmatrix and mma, with NVIDIA's layouts, from shuffles and plain multiply-adds. A warp
 * holds a matrix in tiles of 8 rows: row r of a tile is in one register of lanes 4r to 4r + 3.
 * See gpuport-ptx(7).
 */
#ifndef GPUPORT_PTX_MATRIX_H
#define GPUPORT_PTX_MATRIX_H

#if defined(__HIP__) && !defined(__CUDACC__)

#include "ptx_memory.h"
#include "warp.h"

#pragma clang system_header

namespace gpuport_ptx
{

/* ---- Moving tiles of 8 by 8 halves */

GPUPORT_PTX reg32 movmatrix(reg32 a)
{
    int lane = gpuport_lane(), source = lane % 4 * 8 + lane / 8, shift = lane & 4 ? 16 : 0;
    return (gpuport_read_lane(a.value, source) >> shift & 0xffff) |
           gpuport_read_lane(a.value, source + 4) >> shift << 16;
}

/* This lane's word of that tile. Lane 8 * tile + r knows where row r lies. */
template <int Flags> GPUPORT_PTX address place_in_tile(address a, int tile)
{
    typedef either<(Flags & in_shared) != 0, uint32_t, uint64_t> Address;
    int lane = gpuport_lane();
    return gpuport_read_lane((Address)a.value, 8 * tile + lane / 4) + lane % 4 * 4;
}

template <int Count, int Flags = 0> GPUPORT_PTX regs<uint32_t, Count> ldmatrix(address a)
{
    regs<uint32_t, Count> tiles;
    gpuport_syncwarp();
    for (int i = 0; i < Count; i++) {
        reg32 tile = load<uint32_t, Flags>(place_in_tile<Flags>(a, i));
        tiles.at[i] = (Flags & trans ? movmatrix(tile) : tile).value;
    }
    gpuport_syncwarp();
    return tiles;
}

template <int Count, int Flags = 0>
GPUPORT_PTX void stmatrix(address a, const reg32 (&tiles)[Count])
{
    gpuport_syncwarp();
    for (int i = 0; i < Count; i++)
        store<uint32_t, Flags>(place_in_tile<Flags>(a, i),
                               (Flags & trans ? movmatrix(tiles[i]) : tiles[i]).value);
    gpuport_syncwarp();
}

/* ---- Products */

/* The register that holds elements of T, and the type in which their products are summed. */
template <class T> using holder = either<std::is_same<T, double>::value, uint64_t, uint32_t>;
template <class T> using sum_of = either<std::is_integral<T>::value, int64_t, real<T>>;

/* `sum`, plus the products of the elements of two registers. */
template <class A, class B, int Flags, class Sum>
GPUPORT_PTX Sum add_products(Sum sum, holder<A> a, holder<B> b)
{
    const int bits = integer<A>::bits, count = 8 * sizeof a / bits;
    if constexpr (bits == 1) {
        return sum + __builtin_popcount(Flags & with_xor ? a ^ b : a & b);
    } else if constexpr (std::is_integral<Sum>::value) {
        int products = 0;
        for (int i = 0; i < count; i++)
            products += field<bits, integer<A>::is_signed>(a, bits * i) *
                        field<bits, integer<B>::is_signed>(b, bits * i);
        return sum + products;
    } else {
        for (int i = 0; i < count; i++)
            sum = fused<Sum>(widened(same_bits<regs<A, count>>(a).at[i]),
                             widened(same_bits<regs<B, count>>(b).at[i]), sum);
        return sum;
    }
}

/*
 * Adds to the two sums that this lane has of a tile: at row lane / 4, from column lane % 4 * 2.
 * Does so for `Tiles` tiles of rows in `a`, with the one tile of columns in `b`.
 */
template <class A, class B, int Flags, int Tiles, class Sum>
GPUPORT_PTX void multiply_tiles(Sum *sums, const holder<A> *a, holder<B> b)
{
    int lane = gpuport_lane();
#pragma unroll
    for (int k = 0; k < 4; k++) {
        holder<B> left = gpuport_read_lane(b, lane % 4 * 8 + k);
        holder<B> right = gpuport_read_lane(b, lane % 4 * 8 + k + 4);
        for (int i = 0; i < Tiles; i++) {
            holder<A> row = gpuport_read_lane(a[i], (lane & ~3) + k);
            sums[2 * i] = add_products<A, B, Flags>(sums[2 * i], row, left);
            sums[2 * i + 1] = add_products<A, B, Flags>(sums[2 * i + 1], row, right);
        }
    }
}

template <class T, int Flags> GPUPORT_PTX T from_sum(sum_of<T> sum)
{
    if constexpr (std::is_integral<T>::value)
        return Flags & satfinite ? saturated<T>(sum) : sum;
    else if constexpr (std::is_same<T, double>::value)
        return sum;
    else if constexpr (Flags & satfinite)
        return rounded_bitwise<T, satfinite>(sum);
    else
        return rounded<T>(sum);
}

/* The lengths of the operands tell the shape. Sums of halves come two to a register. */
template <class D, class A, class B, int Flags = 0, int As, int Bs, int Cs>
GPUPORT_PTX regs<holder<D>, Cs> mma(const reg<holder<A>> (&a)[As], const reg<holder<B>> (&b)[Bs],
                                    const reg<holder<D>> (&c)[Cs])
{
    const int tiles = As / Bs;
    regs<D, 2 * tiles> elements;
    sum_of<D> sums[2 * tiles];
    holder<A> rows[As];
    __builtin_memcpy(&elements, c, sizeof elements);
    __builtin_memcpy(rows, a, sizeof rows);
    for (int i = 0; i < 2 * tiles; i++)
        sums[i] = widened(elements.at[i]);
#pragma unroll
    for (int k = 0; k < Bs; k++)
        multiply_tiles<A, B, Flags, tiles>(sums, rows + k * tiles, b[k].value);
    for (int i = 0; i < 2 * tiles; i++)
        elements.at[i] = from_sum<D, Flags>(sums[i]);
    return same_bits<regs<holder<D>, Cs>>(elements);
}

/* ---- Volta's shape: lanes 4q to 4q + 3, and those 16 higher, compute product q of four */

enum layout { by_rows, by_columns };

/* Element k of row `line` of A, or of column `line` of B. */
template <bool IsAlongK> GPUPORT_PTX float quad_element(const reg32 (&a)[2], int line, int k)
{
    int first = (gpuport_lane() & 12) + line / 4 * 16;
    uint64_t four = gpuport_read_lane((uint64_t)a[1].value << 32 | a[0].value,
                                      first + (IsAlongK ? line % 4 : k));
    return widened((f16)(four >> 16 * (IsAlongK ? k : line % 4)));
}

template <class D, layout A, layout B, int Cs>
GPUPORT_PTX regs<uint32_t, Cs> mma_m8n8k4(const reg32 (&a)[2], const reg32 (&b)[2],
                                          const reg32 (&c)[Cs])
{
    int lane = gpuport_lane();
    regs<D, 8> elements;
    __builtin_memcpy(&elements, c, sizeof elements);
    for (int i = 0; i < 8; i++) {
        int row = (sizeof(D) == 2 ? lane % 4 : (lane & 1) + (i & 2)) + lane / 16 * 4;
        int column = sizeof(D) == 2 ? i : (i & 5) + (lane & 2);
        float sum = widened(elements.at[i]);
        for (int k = 0; k < 4; k++)
            sum +=
                quad_element<A == by_rows>(a, row, k) * quad_element<B == by_columns>(b, column, k);
        elements.at[i] = rounded<D>(sum);
    }
    return same_bits<regs<uint32_t, Cs>>(elements);
}

} // namespace gpuport_ptx

#endif
#endif
