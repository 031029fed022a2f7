/* Judging the result that lies in a harness. */
#ifndef VERIFY_VERDICT_H
#define VERIFY_VERDICT_H

#include "verify/harness.h"

struct verdict {
    bool is_wrong;
    bool has_strayed; /* something outside the result was written */
    double error;     /* the worst error over its tolerance; infinite where none is allowed */
    int64_t element;  /* the index in C's buffer of the element that `detail` names, or -1 */
    char detail[256];
};

/*
 * Checks every element of C, its padding and its guard zones, and that the inputs are as
 * harness_load left them. The result is lost.
 */
enum gp_status verdict_reach(struct harness *harness, const struct trial *trial,
                             struct verdict *verdict, struct gp_error *err);

#endif
