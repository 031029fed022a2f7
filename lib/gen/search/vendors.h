/* The built-in rules and the search space of GPUs other than NVIDIA's. */
#ifndef GP_GEN_VENDORS_H
#define GP_GEN_VENDORS_H

#include "gen/search/search.h"

struct proposal {
    const struct gp_problem *problem;
    const struct gp_device *device;
    bool (*take)(void *context, struct gp_config config); /* says whether it fits and suits */
    void *context;
};

/* The device's mfma, wmma or dpas for the type; else fma. */
enum gp_product gen_builtin_product(enum gp_dtype dtype, const struct gp_device *device);
void gen_builtin_rules(const struct proposal *to, enum gp_product product);
void gen_builtin_space(const struct proposal *to, enum gp_product product);
void gen_mobile_rules(const struct proposal *to);

/* Whether a plan is worth running there: no spills, enough waves, no local memory that is slow. */
bool gen_suits(const struct plan *plan);

#endif
