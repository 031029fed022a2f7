/* What ptx.c shares with hopper.c: one instruction of an asm statement, parsed. */
#ifndef STAND_IN_PTX_H
#define STAND_IN_PTX_H

#include "stand-in.h"

struct step {
    char name[128];
    const struct operation *operation;
    enum type types[4];
    bool is_pair; /* its first type ends with x2 */
    struct list {
        int count;
        uint8_t at[128];
        long offset;       /* of an address */
        bool is_predicate; /* a register that the statement itself declares */
    } lists[8];
    int count;
    struct matrix matrix;
};

#define R(list, i) r[step->lists[list].at[i]]
#define ADDRESS(list) (R(list, 0) + (uint64_t)step->lists[list].offset)

struct operation {
    const char *name; /* its start */
    void (*run)(const struct step *, uint64_t *);
};

/* These come before those of sm_80, and end with a null name. */
extern const struct operation hopper_operations[];

void ptx_ignore(const struct step *step, uint64_t *r);
/* Ends this work-item's copies by cp.async, of the groups before `end`. */
void ptx_land_copies(int end);

#endif
