/* The built-in rules and search spaces that are particular to a vendor. */
#ifndef GP_GEN_VENDORS_H
#define GP_GEN_VENDORS_H

#include "gen/search/search.h"

struct proposal {
    const struct gp_problem *problem;
    const struct gp_device *device;
    bool (*take)(void *context, struct gp_config config); /* says whether it fits and suits */
    void *context;
};

#define EACH(name, ...)                                                                            \
    for (int name##_list[] = {__VA_ARGS__}, name##_at = 0, name;                                   \
         name##_at < (int)GP_COUNT(name##_list) && (name = name##_list[name##_at], 1);             \
         name##_at++)

/* The device's mfma, wmma or dpas for the type; else fma. */
enum gp_product gen_builtin_product(enum gp_dtype dtype, const struct gp_device *device);
void gen_builtin_rules(const struct proposal *to, enum gp_product product);
void gen_builtin_space(const struct proposal *to, enum gp_product product);
void gen_wide_rules(const struct proposal *to); /* fma, on elements of 8 bytes or more */
void gen_mobile_rules(const struct proposal *to);
void gen_mobile_space(const struct proposal *to, enum gp_family family);

/* Family tiles with fma, and with NVIDIA's instructions by the two that follow. */
void gen_tiles_rules(const struct proposal *to);
void gen_wgmma_rules(const struct proposal *to);
void gen_double_rules(const struct proposal *to);
/* Offers a config with copies of the misaligned operands that it reads often, if there are any. */
void gen_offer_copies(const struct proposal *to, struct gp_config config);

/* Whether a plan is worth running there: no spills, enough waves, no local memory that is slow. */
bool gen_suits(const struct plan *plan);

#endif
