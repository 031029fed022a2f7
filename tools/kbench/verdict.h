/* Judging the result that lies in a rig. */
#ifndef KBENCH_VERDICT_H
#define KBENCH_VERDICT_H

#include "rig.h"

struct verdict {
    bool is_wrong;
    bool has_strayed; /* something outside the result was written */
    double error;     /* the worst error over its tolerance; infinite where none is allowed */
    int64_t element;  /* the index in C's buffer of the first bad element; -1 if there is none */
    char detail[256];
};

/* Checks every element of C, its padding and its guard zones. The result is lost. */
enum gp_status verdict_reach(struct rig *rig, const struct trial *trial, struct verdict *verdict,
                             struct gp_error *err);

#endif
