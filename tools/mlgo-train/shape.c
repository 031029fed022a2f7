#include "train.h"

#include <math.h>
#include <stdlib.h>

void shape_finish(struct shape *shape)
{
    float worst = 0;
    shape->best_ms = INFINITY;
    for (size_t i = 0; i < shape->timing_count; i++) {
        shape->best_ms = fminf(shape->best_ms, shape->timings[i].ms);
        worst = fmaxf(worst, shape->timings[i].ms);
    }
    /* A search skips what looks hopeless, so no measured answer should lose to an unknown one. */
    shape->absent_ms = fmaxf(1.05f * worst, 2 * shape->best_ms);
}

static int by_answer(const void *a, const void *b)
{
    uint32_t x = ((const struct timing *)a)->answer, y = ((const struct timing *)b)->answer;
    return (x > y) - (x < y);
}

const struct timing *shape_timing(const struct shape *shape, uint32_t answer)
{
    return bsearch(&(struct timing){.answer = answer}, shape->timings, shape->timing_count,
                   sizeof *shape->timings, by_answer);
}

void group_free(struct group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        free(group->shapes[i].timings);
        free(group->shapes[i].words);
    }
    free(group->shapes);
    gp_row_free(&group->labels);
}
