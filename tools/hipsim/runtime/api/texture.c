/* Making arrays, textures and surfaces. */
#include "texture.h"

enum { LAYERED = 1, CUBE = 4, MAX_SIDE = 16384 };

/* hipResourceDesc. */
struct resource {
    enum { ARRAY, MIPMAP, LINEAR, PITCHED } kind;
    void *object;
    struct channels channels;
    size_t width, height, pitch; /* of LINEAR, the width is in bytes */
};

EXPORT struct channels hipCreateChannelDesc(int x, int y, int z, int w, enum channel_kind kind)
{
    return (struct channels){{x, y, z, w}, kind};
}

/* 0 unless there are one, two or four channels of one size. */
static size_t texel_size(const struct channels *channels)
{
    const int *bits = channels->bits;
    bool is_regular = (bits[0] == 8 || bits[0] == 16 || bits[0] == 32) && bits[2] == bits[3] &&
                      (bits[1] == bits[0] || !bits[1]) && (bits[2] == bits[1] || !bits[2]);
    return is_regular ? (bits[0] + bits[1] + bits[2] + bits[3]) / 8 : 0;
}

static int allocate_array(struct array *array, const struct channels *channels, struct size3 size,
                          unsigned flags)
{
    size_t texel = channels ? texel_size(channels) : 0;
    if (!texel || !size.x || size.x > MAX_SIDE || size.y > MAX_SIDE || size.z > MAX_SIDE)
        return fail(INVALID_VALUE);
    *array = (struct array){NULL, *channels, flags, size.x, size.y, size.z, texel, size.x * texel};
    array->start = memory_allocate(array->pitch * at_least_one(size.y) * at_least_one(size.z),
                                   MEMORY_DEVICE, 0);
    return array->start ? SUCCESS : fail(OUT_OF_MEMORY);
}

static void *duplicate(const void *object, size_t size)
{
    return memcpy(need(malloc(size)), object, size);
}

API hipMalloc3DArray(struct array **handle, const struct channels *channels, struct size3 size,
                     unsigned flags)
{
    struct array array;
    int status = allocate_array(&array, channels, size, flags);
    return status == SUCCESS ? ANSWER(handle, duplicate(&array, sizeof array)) : status;
}

API hipMallocArray(struct array **array, const struct channels *channels, size_t width,
                   size_t height, unsigned flags)
{
    return hipMalloc3DArray(array, channels, (struct size3){width, height, 0}, flags);
}

API hipFreeArray(struct array *array)
{
    int status = array ? hipFree(array->start) : SUCCESS;
    free(array);
    return status;
}
ALIAS(hipArrayDestroy, hipFreeArray);

API hipGetChannelDesc(struct channels *channels, const struct array *array)
{
    return array ? ANSWER(channels, array->channels) : fail(INVALID_VALUE);
}

API hipArrayGetInfo(struct channels *channels, struct size3 *size, unsigned *flags,
                    const struct array *array)
{
    if (!array)
        return fail(INVALID_HANDLE);
    if (size)
        *size = (struct size3){array->width, array->height, array->depth};
    if (flags)
        *flags = array->flags;
    return channels ? hipGetChannelDesc(channels, array) : SUCCESS;
}

static size_t halve(size_t size)
{
    return size > 1 ? size / 2 : size;
}

API hipMallocMipmappedArray(struct mipmap **handle, const struct channels *channels,
                            struct size3 size, unsigned count, unsigned flags)
{
    struct mipmap mipmap = {.count = count};
    int status = count && count <= MAX_LEVELS ? SUCCESS : fail(INVALID_VALUE);
    for (unsigned i = 0; i < count && status == SUCCESS; i++) {
        status = allocate_array(&mipmap.levels[i], channels, size, flags);
        size = (struct size3){halve(size.x), halve(size.y),
                              flags & (LAYERED | CUBE) ? size.z : halve(size.z)};
    }
    return status == SUCCESS ? ANSWER(handle, duplicate(&mipmap, sizeof mipmap)) : status;
}

API hipGetMipmappedArrayLevel(struct array **array, struct mipmap *mipmap, unsigned level)
{
    return mipmap && level < mipmap->count ? ANSWER(array, &mipmap->levels[level])
                                           : fail(INVALID_VALUE);
}

API hipFreeMipmappedArray(struct mipmap *mipmap)
{
    for (unsigned i = 0; mipmap && i < mipmap->count; i++)
        hipFree(mipmap->levels[i].start);
    free(mipmap);
    return SUCCESS;
}

static bool view_memory(struct array *array, const struct resource *resource)
{
    size_t texel = texel_size(&resource->channels);
    if (!texel)
        return false;
    *array = (struct array){resource->object, resource->channels, .texel_size = texel};
    array->width = resource->kind == LINEAR ? resource->width / texel : resource->width;
    array->height = resource->kind == LINEAR ? 1 : resource->height;
    array->pitch = resource->kind == LINEAR ? resource->width : resource->pitch;
    return true;
}

API hipCreateTextureObject(struct texture **handle, const struct resource *resource,
                           const struct sampler *sampler, const void *view)
{
    struct texture texture = {.mipmap.count = 1};
    if (view)
        hipsim_lacks("hipCreateTextureObject with a resource view", NULL);
    if (!resource || !resource->object || !sampler)
        return fail(INVALID_VALUE);
    if (sampler->is_srgb)
        hipsim_lacks("an sRGB texture", NULL);
    texture.sampler = *sampler;
    if (resource->kind == ARRAY)
        texture.mipmap.levels[0] = *(const struct array *)resource->object;
    else if (resource->kind == MIPMAP)
        texture.mipmap = *(const struct mipmap *)resource->object;
    else if (!view_memory(texture.mipmap.levels, resource))
        return fail(INVALID_VALUE);
    return ANSWER(handle, duplicate(&texture, sizeof texture));
}

API hipCreateSurfaceObject(struct texture **surface, const struct resource *resource)
{
    return hipCreateTextureObject(surface, resource, &(struct sampler){0}, NULL);
}

API hipDestroyTextureObject(struct texture *texture)
{
    free(texture);
    return SUCCESS;
}
ALIAS(hipDestroySurfaceObject, hipDestroyTextureObject);

/* HIP 5.2 declares these two outside extern "C". */
ALIAS(_Z22hipCreateSurfaceObjectPP13__hip_surfacePK15hipResourceDesc, hipCreateSurfaceObject);
ALIAS(_Z23hipDestroySurfaceObjectP13__hip_surface, hipDestroyTextureObject);

/* ---- The same in the driver API's terms */

/* A hipArray_Format, and how many channels have it. */
struct format {
    int code;
    unsigned count;
};

static struct channels channels_of(struct format format)
{
    enum { FIRST_SIGNED = 8, HALF = 0x10, FLOAT = 0x20 };
    int code = format.code;
    struct channels channels = {.kind = code >= HALF           ? FLOATING
                                        : code >= FIRST_SIGNED ? SIGNED
                                                               : UNSIGNED};
    for (unsigned i = 0; i < format.count && i < 4; i++)
        channels.bits[i] = code == HALF    ? 16
                           : code == FLOAT ? 32
                                           : 8 << ((code >= FIRST_SIGNED ? code : code - 1) & 3);
    return channels;
}

struct descriptor3d {
    struct size3 size;
    struct format format;
    unsigned flags;
};

API hipArray3DCreate(struct array **array, const struct descriptor3d *descriptor)
{
    if (!descriptor)
        return fail(INVALID_VALUE);
    struct channels channels = channels_of(descriptor->format);
    return hipMalloc3DArray(array, &channels, descriptor->size, descriptor->flags);
}

struct descriptor2d {
    size_t width, height;
    struct format format;
};

API hipArrayCreate(struct array **array, const struct descriptor2d *d)
{
    return hipArray3DCreate(
        array, d ? &(struct descriptor3d){{d->width, d->height, 0}, d->format, 0} : NULL);
}

struct driver_resource {
    int kind;
    void *object;
    struct format format;
    size_t width, height, pitch;
};

struct driver_sampler {
    enum address_mode modes[3];
    int is_linear;
    unsigned flags, anisotropy;
    int is_linear_between_levels;
    float level_bias, least_level, most_level, border[4];
};

API hipTexObjectCreate(struct texture **texture, const struct driver_resource *r,
                       const struct driver_sampler *s, const void *view)
{
    enum { AS_INTEGER = 1, NORMALIZED = 2, SRGB = 16 };
    if (!r || !s)
        return fail(INVALID_VALUE);
    struct resource resource = {r->kind,  r->object, channels_of(r->format),
                                r->width, r->height, r->pitch};
    struct sampler sampler = {{s->modes[0], s->modes[1], s->modes[2]},
                              s->is_linear,
                              !(s->flags & AS_INTEGER),
                              s->flags & SRGB,
                              {s->border[0], s->border[1], s->border[2], s->border[3]},
                              s->flags & NORMALIZED,
                              s->anisotropy,
                              s->is_linear_between_levels,
                              s->level_bias,
                              s->least_level,
                              s->most_level};
    return hipCreateTextureObject(texture, &resource, &sampler, view);
}
ALIAS(hipTexObjectDestroy, hipDestroyTextureObject);
