/* PTX's addresses, loads, stores, atomics, copies and barriers in memory. See gpuport-ptx(7). */
#ifndef GPUPORT_PTX_MEMORY_H
#define GPUPORT_PTX_MEMORY_H

#if defined(__HIP__) && !defined(__CUDACC__)

#include "intrinsics.h"
#include "phases.h"
#include "ptx_float.h"

#pragma clang system_header

namespace gpuport_ptx
{

/* ---- Addresses. One in shared memory is an offset of 32 bits, as it is on NVIDIA's GPUs. */

typedef reg<uint64_t> address;

GPUPORT_PTX address offset(address base, int64_t bytes)
{
    return base.value + bytes;
}

GPUPORT_PTX address generic_to_shared(address a)
{
    return gpuport_cvta_generic_to_shared((void *)a.value);
}

GPUPORT_PTX address shared_to_generic(address a)
{
    return gpuport_cvta_shared_to_generic(a.value);
}

template <class T, int Flags> GPUPORT_PTX T *pointer(address a)
{
    return Flags & in_shared ? (T *)gpuport_cvta_shared_to_generic(a.value) : (T *)a.value;
}

/* ---- Loads and stores. Those that other blocks are meant to see are atomic. */

template <int Flags> struct memory_model {
    enum {
        is_atomic = (Flags & (relaxed | acq_rel)) != 0,
        scope = Flags & (cta | in_shared) ? __HIP_MEMORY_SCOPE_WORKGROUP
                : Flags & sys             ? __HIP_MEMORY_SCOPE_SYSTEM
                                          : __HIP_MEMORY_SCOPE_AGENT,
        reading = Flags & acquire ? __ATOMIC_ACQUIRE : __ATOMIC_RELAXED,
        writing = Flags & release ? __ATOMIC_RELEASE : __ATOMIC_RELAXED,
        both = (Flags & acq_rel) == acq_rel ? __ATOMIC_ACQ_REL
               : Flags & acquire            ? reading
                                            : writing
    };
};

template <class T, int Count, int Flags = 0> GPUPORT_PTX regs<T, Count> load_vector(address a)
{
    typedef memory_model<Flags> Model;
    word<T> *from = pointer<word<T>, Flags>(a);
    regs<T, Count> result;
    if constexpr (Model::is_atomic) {
        for (int i = 0; i < Count; i++)
            result.at[i] = same_bits<T>(__hip_atomic_load(from + i, Model::reading, Model::scope));
    } else {
        __builtin_memcpy(&result, __builtin_assume_aligned(from, sizeof result), sizeof result);
    }
    return result;
}

template <class T, int Flags = 0> GPUPORT_PTX reg<T> load(address a)
{
    return load_vector<T, 1, Flags>(a)[0];
}

template <class T, int Flags = 0, class... Values>
GPUPORT_PTX void store(address a, Values... values)
{
    typedef memory_model<Flags> Model;
    word<T> *to = pointer<word<T>, Flags>(a), words[] = {same_bits<word<T>>(retype<T>(values))...};
    if constexpr (Model::is_atomic) {
        for (unsigned i = 0; i < sizeof...(Values); i++)
            __hip_atomic_store(to + i, words[i], Model::writing, Model::scope);
    } else {
        __builtin_memcpy(__builtin_assume_aligned(to, sizeof words), words, sizeof words);
    }
}

GPUPORT_PTX void prefetch(address)
{
}

/* ---- Atomics */

template <class T, int Flags = 0> GPUPORT_PTX reg<T> atom_cas(address a, reg<T> expected, reg<T> b)
{
    typedef memory_model<Flags> Model;
    __hip_atomic_compare_exchange_strong(pointer<T, Flags>(a), &expected.value, b.value,
                                         Model::both, Model::reading, Model::scope);
    return expected;
}

template <class T, int Flags, class Function> GPUPORT_PTX reg<T> update(address a, Function next)
{
    word<T> old = load<word<T>, (Flags & ~acq_rel) | relaxed>(a).value;
    for (word<T> seen;; old = seen)
        if ((seen = atom_cas<word<T>, Flags>(a, old, next(same_bits<T>(old))).value) == old)
            return old;
}

#define GPUPORT_ATOMIC(name, builtin)                                                              \
    template <class T, int Flags = 0> GPUPORT_PTX reg<T> atom_##name(address a, reg<T> b)          \
    {                                                                                              \
        if constexpr (std::is_enum<T>::value)                                                      \
            return update<T, Flags>(a, [=](T old) { return fadd<T>(old, b).value; });              \
        else                                                                                       \
            return __hip_atomic_##builtin(pointer<T, Flags>(a), b.value,                           \
                                          memory_model<Flags>::both, memory_model<Flags>::scope);  \
    }

GPUPORT_ATOMIC(add, fetch_add)
GPUPORT_ATOMIC(min, fetch_min)
GPUPORT_ATOMIC(max, fetch_max)
GPUPORT_ATOMIC(and, fetch_and)
GPUPORT_ATOMIC(or, fetch_or)
GPUPORT_ATOMIC(xor, fetch_xor)
GPUPORT_ATOMIC(exch, exchange)

template <class T, int Flags = 0> GPUPORT_PTX reg<T> atom_inc(address a, reg<T> b)
{
    return update<T, Flags>(a, [=](T old) -> T { return old >= b.value ? 0 : old + 1; });
}

template <class T, int Flags = 0> GPUPORT_PTX reg<T> atom_dec(address a, reg<T> b)
{
    return update<T, Flags>(
        a, [=](T old) -> T { return old == 0 || old > b.value ? b.value : old - 1; });
}

/* ---- cp.async, which copies at once */

/* `source` is how many of the bytes to read, or a predicate that says to read none. */
template <int Bytes, class Source = int>
GPUPORT_PTX void copy(address to, address from, Source source = Bytes)
{
    const uint32_t present = std::is_same<Source, bool>::value ? (source ? 0 : Bytes) : source;
    regs<uint32_t, Bytes / 4> words = {};
    if (present >= Bytes)
        words = load_vector<uint32_t, Bytes / 4>(from);
    else if (present)
        for (unsigned i = 0; i < Bytes; i++)
            words.at[i / 4] |=
                i < present ? (uint32_t)load<uint8_t>(offset(from, i)).value << i % 4 * 8 : 0;
    __builtin_memcpy(__builtin_assume_aligned(pointer<char, in_shared>(to), Bytes), &words, Bytes);
}

GPUPORT_PTX void copies_are_done()
{
}

/* ---- mbarrier */

typedef gpuport_phases<__HIP_MEMORY_SCOPE_WORKGROUP> mbarrier;

template <class T, int Flags = 0> GPUPORT_PTX void mbarrier_init(address a, uint32_t count)
{
    pointer<mbarrier, Flags>(a)->start(count);
}

template <class T, int Flags = 0> GPUPORT_PTX reg<T> mbarrier_arrive(address a, uint32_t count = 1)
{
    return pointer<mbarrier, Flags>(a)->arrive(count, 0);
}

template <class T, int Flags = 0>
GPUPORT_PTX reg<T> mbarrier_arrive_drop(address a, uint32_t count = 1)
{
    return pointer<mbarrier, Flags>(a)->arrive(count, count);
}

template <class T, int Flags = 0> GPUPORT_PTX bool mbarrier_test(address a, reg<T> phase)
{
    return pointer<mbarrier, Flags>(a)->has_ended(phase.value & 1);
}

template <class T, int Flags = 0> GPUPORT_PTX bool mbarrier_test_parity(address a, uint32_t parity)
{
    return mbarrier_test<T, Flags>(a, parity);
}

#undef GPUPORT_ATOMIC

} // namespace gpuport_ptx

#endif
#endif
