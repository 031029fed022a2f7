/* Comparing a result with a trial's table, on the device. For verdict.c. */
#ifndef VERIFY_COMPARE_H
#define VERIFY_COMPARE_H

#include "verify/launch.h"

/* Overwrites the result with the background, and sets FLAG_WORST_ERROR to the bits of a float. */
enum gp_status compare_enqueue(struct harness *harness, const struct trial *trial,
                               struct gp_error *err);

struct wrong_word {
    int64_t at[AXES];
    int part;
    double got, expected;
};

/* The first wrong word, after a comparison whose worst error was above 1. */
enum gp_status compare_first_wrong(struct harness *harness, const struct trial *trial,
                                   struct wrong_word *wrong, struct gp_error *err);

#endif
