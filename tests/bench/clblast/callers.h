/* Each function of CLBlast's C interface, to be called on any library that has it. */
#ifndef BENCH_CALLERS_H
#define BENCH_CALLERS_H

#include "clblast/call.h"

struct caller {
    const char *name;
    enum gp_op op;
    enum gp_dtype dtype;
    bool has_batch, has_offsets;
    int (*call)(void (*function)(void), const struct clblast_call *call);
};

/* Ends with a null name. lib/clblast/interface.awk prints it. */
extern const struct caller callers[];

#endif
