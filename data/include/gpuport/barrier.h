/*
 * libcu++'s cuda::barrier, cuda::pipeline and cuda::memcpy_async, and CUDA's primitives for them.
 * A copy is done at once. See gpuport-compat(7).
 */
#ifndef GPUPORT_BARRIER_H
#define GPUPORT_BARRIER_H

#if defined(__CUDACC__)

#include <cuda/barrier>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline_primitives.h>

#elif defined(__HIP__)

#include "atomic.h"
#include "groups.h"

#pragma clang system_header

namespace gpuport_cuda
{

/* ---- Barriers */

struct no_completion {
    __host__ __device__ void operator()() const
    {
    }
};

template <thread_scope Scope, class Completion = no_completion> class barrier
{
    gpuport_phases<hip_scope(Scope)> phases_;
    [[no_unique_address]] Completion complete_;

  public:
    typedef uint64_t arrival_token;

    barrier() = default;
    barrier(const barrier &) = delete;

    __host__ __device__ barrier(ptrdiff_t expected, Completion complete = Completion())
        : complete_(complete)
    {
        phases_.start(expected);
    }

    __host__ __device__ friend void init(barrier *it, ptrdiff_t expected,
                                         Completion complete = Completion())
    {
        __builtin_memcpy((void *)&it->complete_, &complete,
                         ::std::is_empty<Completion>::value ? 0 : sizeof complete);
        it->phases_.start(expected);
    }

    __host__ __device__ arrival_token arrive(ptrdiff_t count = 1)
    {
        return phases_.arrive(count, 0, complete_);
    }

    /* clang-format off */
    __host__ __device__ void arrive_and_drop() { phases_.arrive(1, 1, complete_); }
    __host__ __device__ void arrive_and_wait() { wait(arrive()); }
    __host__ __device__ void wait(arrival_token token) const { phases_.wait(token); }
    __host__ __device__ void wait_parity(bool parity) const { phases_.wait(parity); }
    static constexpr ptrdiff_t(max)() { return (1 << 20) - 1; }
    /* clang-format on */
};

template <thread_scope Scope> class latch
{
    atomic<ptrdiff_t, Scope> left_;

  public:
    /* clang-format off */
    latch() = default;
    constexpr latch(ptrdiff_t expected) : left_(expected) {}
    __host__ __device__ void count_down(ptrdiff_t count = 1) { left_.fetch_sub(count); }
    __host__ __device__ bool try_wait() const { return left_.load() <= 0; }
    __host__ __device__ void wait() const { while (!try_wait()) continue; }
    __host__ __device__ void arrive_and_wait(ptrdiff_t count = 1) { count_down(count), wait(); }
    /* clang-format on */
};

namespace std
{
template <class Completion = no_completion>
using barrier = gpuport_cuda::barrier<thread_scope_system, Completion>;
typedef gpuport_cuda::latch<thread_scope_system> latch;
} // namespace std

/* ---- Pipelines */

enum class pipeline_role { producer, consumer };

struct pipeline_stage {
    gpuport_phases<__HIP_MEMORY_SCOPE_AGENT> filled, emptied;
};

template <thread_scope Scope, uint8_t Stages> struct pipeline_shared_state {
    pipeline_stage stages[Stages];
    atomic<unsigned, Scope> members;
};

/* That of one thread has no stages, and nothing to wait for. */
template <thread_scope Scope> class pipeline
{
    pipeline_stage *stages_;
    atomic<unsigned, Scope> *members_;
    unsigned count_, head_ = 0, tail_ = 0; /* the last two go round twice, once for each parity */

  public:
    __host__ __device__ explicit pipeline(pipeline_stage *stages = nullptr, unsigned count = 0,
                                          atomic<unsigned, Scope> *members = nullptr)
        : stages_(stages), members_(members), count_(count)
    {
    }

    __host__ __device__ void producer_acquire()
    {
        if (count_)
            stages_[head_ % count_].emptied.wait(head_ < count_);
    }

    __host__ __device__ void producer_commit()
    {
        if (count_) {
            stages_[head_ % count_].filled.arrive(1, 0);
            head_ = (head_ + 1) % (2 * count_);
        }
    }

    __host__ __device__ void consumer_wait()
    {
        if (count_)
            stages_[tail_ % count_].filled.wait(tail_ >= count_);
    }

    __host__ __device__ void consumer_release()
    {
        if (count_) {
            stages_[tail_ % count_].emptied.arrive(1, 0);
            tail_ = (tail_ + 1) % (2 * count_);
        }
    }

    __host__ __device__ bool quit()
    {
        return !members_ || members_->fetch_sub(1) == 1;
    }
};

__host__ __device__ inline pipeline<thread_scope_thread> make_pipeline()
{
    return pipeline<thread_scope_thread>();
}

template <class Group, thread_scope Scope, uint8_t Stages>
__device__ pipeline<Scope> start_pipeline(const Group &group,
                                          pipeline_shared_state<Scope, Stages> *state,
                                          unsigned producers, unsigned consumers)
{
    group.sync();
    if (group.thread_rank() == 0) {
        for (pipeline_stage &stage : state->stages)
            stage.filled.start(producers), stage.emptied.start(consumers);
        state->members = group.size();
    }
    group.sync();
    return pipeline<Scope>(state->stages, Stages, &state->members);
}

template <class Group, class State> __device__ auto make_pipeline(const Group &group, State *state)
{
    return start_pipeline(group, state, group.size(), group.size());
}

template <class Group, class State>
__device__ auto make_pipeline(const Group &group, State *state, size_t producers)
{
    return start_pipeline(group, state, producers, group.size() - producers);
}

template <class Group, class State>
__device__ auto make_pipeline(const Group &group, State *state, pipeline_role role)
{
    if (group.thread_rank() == 0)
        state->members = 0;
    group.sync();
    state->members += role == pipeline_role::producer;
    group.sync();
    return make_pipeline(group, state, (size_t)state->members.load());
}

template <uint8_t Prior>
__host__ __device__ void pipeline_consumer_wait_prior(pipeline<thread_scope_thread> &)
{
}

template <class Barrier>
__host__ __device__ void pipeline_producer_commit(pipeline<thread_scope_thread> &, Barrier &)
{
}

/* ---- Copies */

template <size_t Alignment> struct aligned_size_t {
    static constexpr size_t align = Alignment;
    size_t value;

    /* clang-format off */
    constexpr explicit aligned_size_t(size_t size) : value(size) {}
    constexpr operator size_t() const { return value; }
    /* clang-format on */
};

enum class async_contract_fulfillment { none, async };

template <class Sync>
__host__ __device__ async_contract_fulfillment memcpy_async(void *to, const void *from,
                                                            size_t bytes, Sync &)
{
    gpuport_groups::copy_share(to, from, bytes, 0, 1);
    return async_contract_fulfillment::none;
}

template <class Group, class Sync>
__device__ async_contract_fulfillment memcpy_async(const Group &group, void *to, const void *from,
                                                   size_t bytes, Sync &)
{
    gpuport_groups::copy_share(to, from, bytes, group.thread_rank(), group.size());
    return async_contract_fulfillment::none;
}

} // namespace gpuport_cuda

/* ---- The primitives */

typedef gpuport_phases<__HIP_MEMORY_SCOPE_WORKGROUP> __mbarrier_t;
typedef uint64_t __mbarrier_token_t;

__device__ inline void __pipeline_memcpy_async(void *to, const void *from, size_t bytes,
                                               size_t zeros = 0)
{
    gpuport_groups::copy_share(to, from, bytes - zeros, 0, 1);
    for (size_t i = bytes - zeros; i < bytes; i++)
        ((char *)to)[i] = 0;
}

/* clang-format off */
__device__ inline void __pipeline_commit() {}
__device__ inline void __pipeline_wait_prior(size_t) {}
__device__ inline void __pipeline_arrive_on(__mbarrier_t *) {}
__device__ inline uint32_t __mbarrier_maximum_count() { return (1 << 20) - 1; }
__device__ inline void __mbarrier_init(__mbarrier_t *it, uint32_t count) { it->start(count); }
__device__ inline void __mbarrier_inval(__mbarrier_t *) {}
__device__ inline uint64_t __mbarrier_arrive(__mbarrier_t *it) { return it->arrive(1, 0); }
__device__ inline uint64_t __mbarrier_arrive_and_drop(__mbarrier_t *it) { return it->arrive(1, 1); }
/* clang-format on */

#define GPUPORT_TEST(name)                                                                         \
    __device__ inline bool name(__mbarrier_t *it, uint64_t phase, uint32_t = 0)                    \
    {                                                                                              \
        return it->has_ended(phase);                                                               \
    }

GPUPORT_TEST(__mbarrier_test_wait)
GPUPORT_TEST(__mbarrier_test_wait_parity)
GPUPORT_TEST(__mbarrier_try_wait)
GPUPORT_TEST(__mbarrier_try_wait_parity)

#undef GPUPORT_TEST

#endif
#endif
