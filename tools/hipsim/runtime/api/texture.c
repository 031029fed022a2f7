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
