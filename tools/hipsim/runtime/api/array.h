/* Arrays: the memory behind textures and surfaces. */
#ifndef HIPSIM_ARRAY_H
#define HIPSIM_ARRAY_H

#include "api.h"

enum channel_kind { SIGNED, UNSIGNED, FLOATING };

struct channels {
    int bits[4];
    enum channel_kind kind;
};

/* Its beginning is HIP 5's hipArray, which is public. `depth` also counts layers and faces. */
struct array {
    char *start;
    struct channels channels;
    unsigned flags, width, height, depth;
    size_t texel_size, pitch;
};

struct copy3d {
    const struct array *from_array;
    struct size3 from_at;
    struct pitched from;
    const struct array *to_array;
    struct size3 to_at;
    struct pitched to;
    struct size3 size;
    unsigned direction;
};

static inline unsigned at_least_one(unsigned size)
{
    return size ? size : 1;
}

/* `at.x` is in bytes. */
static inline struct region array_region(const struct array *array, struct size3 at)
{
    if (!array)
        return (struct region){0};
    size_t slice = array->pitch * at_least_one(array->height);
    return (struct region){array->start + at.z * slice + at.y * array->pitch + at.x, array->pitch,
                           slice};
}

#endif
