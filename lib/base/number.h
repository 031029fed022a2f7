/* Small arithmetic that every part needs: rounding, seeded random numbers, the clock. */
#ifndef GP_BASE_NUMBER_H
#define GP_BASE_NUMBER_H

#include <stdint.h>
#include <time.h>

static inline int64_t gp_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t gp_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* For a >= 0 and b > 0. */
static inline int64_t gp_ceil_div(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

static inline int64_t gp_round_up(int64_t a, int64_t b)
{
    return gp_ceil_div(a, b) * b;
}

/* SplitMix64. Any value, such as --seed, is a good first state. */
static inline uint64_t gp_random_next(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15u;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9u;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebu;
    return z ^ (z >> 31);
}

/* In [0, bound). */
static inline int64_t gp_random_below(uint64_t *state, int64_t bound)
{
    return (int64_t)(gp_random_next(state) % (uint64_t)bound);
}

/* In [0, 1). */
static inline double gp_random_real(uint64_t *state)
{
    return (double)(gp_random_next(state) >> 11) * 0x1p-53;
}

/* Seconds on the monotonic clock. */
static inline double gp_clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
