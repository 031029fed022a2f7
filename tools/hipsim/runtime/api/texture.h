/* A texture or a surface. Device code passes its address to the functions of sample.c. */
#ifndef HIPSIM_TEXTURE_H
#define HIPSIM_TEXTURE_H

#include "array.h"

enum address_mode { WRAP, CLAMP, MIRROR, BORDER };
enum { MAX_LEVELS = 16 };

/* hipTextureDesc. */
struct sampler {
    enum address_mode modes[3];
    int is_linear, normalizes_values, is_srgb;
    float border[4];
    int has_normalized_coordinates;
    unsigned anisotropy;
    int is_linear_between_levels;
    float level_bias, least_level, most_level;
};

struct mipmap {
    struct array levels[MAX_LEVELS];
    unsigned count;
};

struct texture {
    struct mipmap mipmap;
    struct sampler sampler;
};

#endif
