/* The points of a search space, with each parameter's values numbered as levels. */
#ifndef KTUNE_POINTS_H
#define KTUNE_POINTS_H

#include "search.h"

enum { MOST_LEVELS = 64 };

/* A parameter that varies. Past MOST_LEVELS values, adjacent ones share a level. */
struct axis {
    int levels;
    bool is_guess;              /* not a parameter, but the rank of the guessed time */
    bool is_power[MOST_LEVELS]; /* of two, which hardware tends to favour */
    uint8_t *level;             /* of each point */
};

struct points {
    size_t count;
    int axis_count;
    struct axis *axes;
    float *guess; /* each point's guessed speed, where the fastest has 1; or null */
};

void points_make(struct points *points, const struct space *space);
void points_free(struct points *points);

/* In how many parameters two points differ. */
int points_distance(const struct points *points, size_t a, size_t b);

#endif
