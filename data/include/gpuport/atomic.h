/* libcu++'s cuda::atomic and cuda::atomic_ref. See gpuport-compat(7). */
#ifndef GPUPORT_ATOMIC_H
#define GPUPORT_ATOMIC_H

#if defined(__CUDACC__) && !defined(__HIP__)

#include <cuda/atomic>

#else

#include "std.h"

#include <atomic>

#pragma GCC system_header

#if defined(__HIP_DEVICE_COMPILE__)
#define GPUPORT_ATOMIC(name, suffix, ...) __hip_atomic_##name(__VA_ARGS__, hip_scope(Scope))
#else
#define GPUPORT_ATOMIC(name, suffix, ...) __atomic_##name##suffix(__VA_ARGS__)
#endif

namespace gpuport_cuda
{

using ::std::memory_order;
using ::std::memory_order_acq_rel;
using ::std::memory_order_acquire;
using ::std::memory_order_consume;
using ::std::memory_order_relaxed;
using ::std::memory_order_release;
using ::std::memory_order_seq_cst;

enum thread_scope {
    thread_scope_system,
    thread_scope_device,
    thread_scope_block,
    thread_scope_thread = 10
};

#if defined(__HIP__)
constexpr int hip_scope(thread_scope scope)
{
    return scope == thread_scope_system   ? __HIP_MEMORY_SCOPE_SYSTEM
           : scope == thread_scope_device ? __HIP_MEMORY_SCOPE_AGENT
                                          : __HIP_MEMORY_SCOPE_WORKGROUP;
}
#endif

GPUPORT_ANYWHERE inline void atomic_thread_fence(memory_order order,
                                                 thread_scope scope = thread_scope_system)
{
#if defined(__HIP_DEVICE_COMPILE__)
    if (order == memory_order_relaxed)
        return;
    if (scope == thread_scope_system)
        __threadfence_system();
    else if (scope == thread_scope_device)
        __threadfence();
    else
        __threadfence_block();
#else
    __atomic_thread_fence((int)order);
#endif
}

/* What an atomic does with the place that `Self` gives. */
template <class T, thread_scope Scope, class Self> class atomic_operations
{
    static_assert(sizeof(T) <= 8 && !(sizeof(T) & (sizeof(T) - 1)), "it has 1, 2, 4 or 8 bytes");
    typedef ::std::conditional_t<sizeof(T) == 1, uint8_t, uint16_t> Short;
    typedef ::std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t> Long;
    typedef ::std::conditional_t<(sizeof(T) < 4), Short, Long> Word;
    typedef ::std::conditional_t<::std::is_pointer<T>::value, ptrdiff_t, T> Step;

    GPUPORT_ANYWHERE Word *word() const volatile
    {
        return (Word *)((const Self *)this)->place();
    }

    template <class To, class From> GPUPORT_ANYWHERE static To same_bits(From from)
    {
        alignas(To) char to[sizeof(To)];
        __builtin_memcpy(to, &from, sizeof to);
        return *(To *)to;
    }

    template <class Function>
    GPUPORT_ANYWHERE T update(Function next, memory_order order) const volatile
    {
        T old = load(memory_order_relaxed);
        while (!compare_exchange_strong(old, next(old), order))
            continue;
        return old;
    }

  public:
    typedef T value_type;
    static constexpr bool is_always_lock_free = true;
    static constexpr size_t required_alignment = sizeof(T);

    GPUPORT_ANYWHERE bool is_lock_free() const volatile
    {
        return true;
    }

    GPUPORT_ANYWHERE T load(memory_order order = memory_order_seq_cst) const volatile
    {
        return same_bits<T>(GPUPORT_ATOMIC(load, _n, word(), (int)order));
    }

    GPUPORT_ANYWHERE void store(T value, memory_order order = memory_order_seq_cst) const volatile
    {
        GPUPORT_ATOMIC(store, _n, word(), same_bits<Word>(value), (int)order);
    }

    GPUPORT_ANYWHERE T exchange(T value, memory_order order = memory_order_seq_cst) const volatile
    {
        return same_bits<T>(
            GPUPORT_ATOMIC(exchange, _n, word(), same_bits<Word>(value), (int)order));
    }

    GPUPORT_ANYWHERE bool compare_exchange_strong(T &expected, T value, memory_order success,
                                                  memory_order failure) const volatile
    {
        Word seen = same_bits<Word>(expected), next = same_bits<Word>(value);
#if defined(__HIP_DEVICE_COMPILE__)
        bool is_done = GPUPORT_ATOMIC(compare_exchange_strong, , word(), &seen, next, (int)success,
                                      (int)failure);
#else
        bool is_done = GPUPORT_ATOMIC(compare_exchange, _n, word(), &seen, next, 0, (int)success,
                                      (int)failure);
#endif
        if (!is_done)
            expected = same_bits<T>(seen);
        return is_done;
    }

    GPUPORT_ANYWHERE bool compare_exchange_strong(T &expected, T value,
                                                  memory_order order = memory_order_seq_cst) const
        volatile
    {
        return compare_exchange_strong(expected, value, order,
                                       order == memory_order_acq_rel   ? memory_order_acquire
                                       : order == memory_order_release ? memory_order_relaxed
                                                                       : order);
    }

    template <class... Orders>
    GPUPORT_ANYWHERE bool compare_exchange_weak(T &expected, T value, Orders... orders) const
        volatile
    {
        return compare_exchange_strong(expected, value, orders...);
    }

/* Integers have an instruction, on the device at least. The others take a loop. */
#define GPUPORT_FETCH(name, has_builtin, builtin, operand, expression)                             \
    GPUPORT_ANYWHERE T fetch_##name(Step b, memory_order order = memory_order_seq_cst)             \
        const volatile                                                                             \
    {                                                                                              \
        if constexpr (has_builtin)                                                                 \
            return GPUPORT_ATOMIC(fetch_##builtin, , (T *)word(), (T)(operand), (int)order);       \
        else                                                                                       \
            return update([=](T a) -> T { return expression; }, order);                            \
    }

#define GPUPORT_OPERATOR(name, sign, builtin, operand)                                             \
    GPUPORT_FETCH(name, ::std::is_integral<T>::value, builtin, operand, a sign b)                  \
    GPUPORT_ANYWHERE T operator sign##=(Step b) const volatile                                     \
    {                                                                                              \
        return fetch_##name(b) sign b;                                                             \
    }

    GPUPORT_OPERATOR(add, +, add, b)
    GPUPORT_OPERATOR(sub, -, add, -(Word)b)
    GPUPORT_OPERATOR(and, &, and, b)
    GPUPORT_OPERATOR(or, |, or, b)
    GPUPORT_OPERATOR(xor, ^, xor, b)
#if defined(__HIP_DEVICE_COMPILE__)
    GPUPORT_FETCH(min, ::std::is_integral<T>::value, min, b, b < a ? b : a)
    GPUPORT_FETCH(max, ::std::is_integral<T>::value, max, b, a < b ? b : a)
#else
    GPUPORT_FETCH(min, false, add, b, b < a ? b : a)
    GPUPORT_FETCH(max, false, add, b, a < b ? b : a)
#endif

    /* clang-format off */
    GPUPORT_ANYWHERE operator T() const volatile { return load(); }
    GPUPORT_ANYWHERE T operator++() const volatile { return *this += 1; }
    GPUPORT_ANYWHERE T operator--() const volatile { return *this -= 1; }
    GPUPORT_ANYWHERE T operator++(int) const volatile { return fetch_add(1); }
    GPUPORT_ANYWHERE T operator--(int) const volatile { return fetch_sub(1); }
    GPUPORT_ANYWHERE void notify_one() const volatile {}
    GPUPORT_ANYWHERE void notify_all() const volatile {}
    /* clang-format on */

    GPUPORT_ANYWHERE void wait(T old, memory_order order = memory_order_seq_cst) const volatile
    {
        while (same_bits<Word>(load(order)) == same_bits<Word>(old))
            continue;
    }
};

template <class T, thread_scope Scope = thread_scope_system>
class atomic : public atomic_operations<T, Scope, atomic<T, Scope>>
{
    typedef atomic_operations<T, Scope, atomic> Operations;
    friend Operations;
    alignas(sizeof(T)) T value_;

    GPUPORT_ANYWHERE const T *place() const
    {
        return &value_;
    }

  public:
    atomic() = default;
    atomic(const atomic &) = delete;
    atomic &operator=(const atomic &) = delete;

    constexpr atomic(T value) : value_(value)
    {
    }

    GPUPORT_ANYWHERE T operator=(T value)
    {
        return this->store(value), value;
    }
};

template <class T, thread_scope Scope = thread_scope_system>
class atomic_ref : public atomic_operations<::std::remove_cv_t<T>, Scope, atomic_ref<T, Scope>>
{
    typedef atomic_operations<::std::remove_cv_t<T>, Scope, atomic_ref> Operations;
    friend Operations;
    T *place_;

    GPUPORT_ANYWHERE T *place() const
    {
        return place_;
    }

  public:
    atomic_ref(const atomic_ref &) = default;
    atomic_ref &operator=(const atomic_ref &) = delete;

    constexpr explicit atomic_ref(T &object) : place_(&object)
    {
    }

    GPUPORT_ANYWHERE T operator=(T value) const
    {
        return this->store(value), value;
    }
};

namespace std
{
template <class T> using atomic = gpuport_cuda::atomic<T>;
template <class T> using atomic_ref = gpuport_cuda::atomic_ref<T>;
typedef atomic<bool> atomic_bool;
typedef atomic<int> atomic_int, atomic_int32_t;
typedef atomic<unsigned> atomic_uint, atomic_uint32_t;
typedef atomic<int64_t> atomic_int64_t;
typedef atomic<uint64_t> atomic_uint64_t;
typedef atomic<size_t> atomic_size_t;

constexpr struct fence_function {
    GPUPORT_ANYWHERE void operator()(memory_order order) const
    {
        gpuport_cuda::atomic_thread_fence(order, thread_scope_system);
    }
} atomic_thread_fence{};
} // namespace std

} // namespace gpuport_cuda

#undef GPUPORT_ATOMIC
#undef GPUPORT_FETCH
#undef GPUPORT_OPERATOR

#endif
#endif
