/*
 * libcu++'s cuda::std, from the host's C++ library: clang lets a kernel call whatever is constexpr
 * there. See gpuport-compat(7).
 */
#ifndef GPUPORT_STD_H
#define GPUPORT_STD_H

#if defined(__CUDACC__) && !defined(__HIP__)

#include <cuda/functional>
#include <cuda/std/array>
#include <cuda/std/bit>
#include <cuda/std/cmath>
#include <cuda/std/complex>
#include <cuda/std/limits>
#include <cuda/std/optional>
#include <cuda/std/span>
#include <cuda/std/tuple>

#elif __cplusplus < 201402L

#error "libcu++ needs C++14 or later: compile with -std=c++17, as nvcc does unasked"

#else

#if defined(__HIP__)
#include <hip/hip_runtime.h>
#define GPUPORT_ANYWHERE __host__ __device__
#else
#define GPUPORT_ANYWHERE
#endif

#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <chrono>
#include <climits>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <limits>
#include <numeric>
#include <tuple>
#include <type_traits>
#include <utility>
#if __cplusplus >= 201703L
#include <optional>
#include <variant>
#endif

#pragma GCC system_header

/* A namespace of its own lets what libhipcxx declares come first. */
namespace gpuport_cuda
{
namespace std
{
using namespace ::std;

/* ---- What libcu++ has in C++17, and the host's library has for kernels only in C++20 */

/* Numbers come back by value, since rocThrust would keep a reference to its own temporary. */
struct identity {
    template <class T>
    GPUPORT_ANYWHERE constexpr conditional_t<is_arithmetic<decay_t<T>>::value, decay_t<T>, T &&>
    operator()(T &&value) const
    {
        return static_cast<T &&>(value);
    }
};

/* As objects, these are not joined by the host's functions of that name when they are called. */
#define GPUPORT_FUNCTION(name, types, parameters, ...)                                             \
    constexpr struct name##_function {                                                             \
        template <GPUPORT_LIST types> GPUPORT_ANYWHERE constexpr auto operator() parameters const  \
        {                                                                                          \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } name{};
#define GPUPORT_LIST(...) __VA_ARGS__

GPUPORT_FUNCTION(exchange, (class T, class U), (T & a, U &&b), T old = ::std::move(a);
                 a = ::std::forward<U>(b); return old)
GPUPORT_FUNCTION(swap, (class T), (T & a, T &b), b = exchange_function()(a, ::std::move(b)))
GPUPORT_FUNCTION(popcount, (class T), (T a), return __builtin_popcountll(a))
GPUPORT_FUNCTION(has_single_bit, (class T), (T a), return __builtin_popcountll(a) == 1)
GPUPORT_FUNCTION(bit_width, (class T), (T a), return a ? 64 - __builtin_clzll(a) : 0)
GPUPORT_FUNCTION(countl_zero, (class T), (T a), return 8 * (int)sizeof a - bit_width_function()(a))
GPUPORT_FUNCTION(countr_zero, (class T), (T a), return a ? __builtin_ctzll(a) : 8 * (int)sizeof a)
GPUPORT_FUNCTION(countl_one, (class T), (T a), return countl_zero_function()(T(~a)))
GPUPORT_FUNCTION(countr_one, (class T), (T a), return countr_zero_function()(T(~a)))
GPUPORT_FUNCTION(bit_floor, (class T), (T a), return T(a ? 1ull << (63 - __builtin_clzll(a)) : 0))
GPUPORT_FUNCTION(bit_ceil, (class T), (T a),
                 return T(a > 1 ? 1ull << bit_width_function()(a - 1) : 1))
GPUPORT_FUNCTION(rotl, (class T), (T a, int n),
                 return T(a << (n & (8 * sizeof a - 1)) | a >> (-n & (8 * sizeof a - 1))))
GPUPORT_FUNCTION(rotr, (class T), (T a, int n), return rotl_function()(a, -n))

#undef GPUPORT_FUNCTION
#undef GPUPORT_LIST

template <class To, class From> GPUPORT_ANYWHERE constexpr To bit_cast(const From &from)
{
    return __builtin_bit_cast(To, from);
}

template <class T> using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;

constexpr ::std::size_t dynamic_extent = -1;

/* The extent is kept at run time, whatever the type says. */
template <class T, ::std::size_t Extent = dynamic_extent> class span
{
    T *data_ = nullptr;
    ::std::size_t size_ = 0;

  public:
    typedef T element_type, *pointer, *iterator, &reference;
    typedef remove_cv_t<T> value_type;
    typedef ::std::size_t size_type;
    static constexpr size_type extent = Extent;

    /* clang-format off */
    span() = default;
    constexpr span(T *data, size_type size) : data_(data), size_(size) {}
    template <class End, class = enable_if_t<is_pointer<End>::value>>
    constexpr span(T *data, End end) : span(data, end - data) {}
    template <size_type N> constexpr span(T (&array)[N]) : span(array, N) {}
    template <class Range,
              class = enable_if_t<is_convertible<decltype(declval<Range>().data()), T *>::value>>
    constexpr span(Range &&range) : span(range.data(), range.size()) {}

    constexpr T *data() const { return data_; }
    constexpr T *begin() const { return data_; }
    constexpr T *end() const { return data_ + size_; }
    constexpr T &front() const { return data_[0]; }
    constexpr T &back() const { return data_[size_ - 1]; }
    constexpr T &operator[](size_type i) const { return data_[i]; }
    constexpr size_type size() const { return size_; }
    constexpr size_type size_bytes() const { return size_ * sizeof(T); }
    constexpr bool empty() const { return size_ == 0; }
    constexpr span<T> first(size_type count) const { return {data_, count}; }
    constexpr span<T> last(size_type count) const { return {end() - count, count}; }
    /* clang-format on */

    constexpr span<T> subspan(size_type start, size_type count = dynamic_extent) const
    {
        return {data_ + start, count == dynamic_extent ? size_ - start : count};
    }
};

} // namespace std

template <class A, class B> constexpr ::std::common_type_t<A, B> ceil_div(A a, B b)
{
    return a / b + (a % b != 0);
}

template <class A, class B> constexpr ::std::common_type_t<A, B> round_up(A a, B b)
{
    return ceil_div(a, b) * b;
}

template <class A, class B> constexpr ::std::common_type_t<A, B> round_down(A a, B b)
{
    return a / b * b;
}

#define GPUPORT_EXTREME(name, expression)                                                          \
    template <class T = void> struct name {                                                        \
        template <class A, class B,                                                                \
                  class Result = ::std::conditional_t<::std::is_void<T>::value,                    \
                                                      ::std::common_type_t<A, B>, T>>              \
        constexpr Result operator()(const A &first, const B &second) const                         \
        {                                                                                          \
            const Result a = first, b = second;                                                    \
            return expression;                                                                     \
        }                                                                                          \
    };

GPUPORT_EXTREME(minimum, b < a || a != a ? b : a)
GPUPORT_EXTREME(maximum, a < b || a != a ? b : a)

#undef GPUPORT_EXTREME

} // namespace gpuport_cuda

namespace cuda
{
using namespace gpuport_cuda;
}

#endif
#endif
