/* A generator: one kind of kernel, with its shares of the functions of gen.h. */
#ifndef GP_GEN_GENERATOR_H
#define GP_GEN_GENERATOR_H

#include "gen/gen.h"

struct generator {
    __typeof__(gp_config_fit) *fit;
    __typeof__(gp_config_default) *choose;
    __typeof__(gp_config_list) *list;
    __typeof__(gp_config_cost) *cost;
    __typeof__(gp_config_split) *split;
    __typeof__(gp_kernel_key) *key;
    __typeof__(gp_kernel_is_wide) *is_wide;
    __typeof__(gp_kernel_can_idle) *can_idle;
    __typeof__(gp_kernel_is_alike) *is_alike;
    __typeof__(gp_kernel_generate) *generate;
};

/* The tiled product's. */
__typeof__(gp_config_fit) gen_tiled_fit;
__typeof__(gp_config_default) gen_tiled_default;
__typeof__(gp_config_list) gen_tiled_list;
__typeof__(gp_config_cost) gen_tiled_cost;
__typeof__(gp_config_split) gen_tiled_split;
__typeof__(gp_kernel_key) gen_tiled_key;
__typeof__(gp_kernel_is_wide) gen_tiled_is_wide;
__typeof__(gp_kernel_can_idle) gen_tiled_can_idle;
__typeof__(gp_kernel_is_alike) gen_tiled_is_alike;
__typeof__(gp_kernel_generate) gen_tiled_generate;

#endif
