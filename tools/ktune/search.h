/*
 * A seeded search for the fastest of a finite list of points. It knows nothing of kernels: it
 * asks for a point, and is told its time. Several asks may be pending. Dies if memory runs out.
 */
#ifndef KTUNE_SEARCH_H
#define KTUNE_SEARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct space {
    size_t count;
    int dimensions;
    const double *values; /* `dimensions` numbers for each point; number any words from 0 */
    const double *guess;  /* a model's time for each point, in any unit; or null */
};

struct search;

/* The search keeps nothing of `space`. */
struct search *search_new(const struct space *space, uint64_t seed);
void search_free(struct search *search);

/* How much the caller would like a point just now, such as 1 / its cost. 0 rules it out. */
typedef double search_weight(void *context, size_t point);

/*
 * The most promising point that is neither told nor pending. False if there is none, or if
 * `weight`, which may be null, rules out all that are worth a look.
 */
bool search_ask(struct search *search, search_weight *weight, void *context, size_t *point);

/* Puts a point pending, asked for or not. False if it is pending or told. */
bool search_claim(struct search *search, size_t point);

/* Gives a point's time, asked for or not, and replaces an earlier one. INFINITY is a failure. */
void search_tell(struct search *search, size_t point, double time);

#endif
