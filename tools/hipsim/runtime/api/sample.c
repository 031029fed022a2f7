/* Reading textures and surfaces, and writing surfaces. Each function replaces one of AMD's ockl. */
#include "texture.h"

#include <math.h>

/* A texel's integers travel as the bits of floats. */
typedef float float4 __attribute__((vector_size(16)));
typedef int int4 __attribute__((vector_size(16)));
typedef float float2 __attribute__((vector_size(8)));
typedef int int2 __attribute__((vector_size(8)));

/* The hardware weighs neighbours in steps of 1/256. */
enum { WEIGHT_STEPS = 256, FACES = 6 };

static int4 size_of(const struct array *array)
{
    return (int4){array->width, at_least_one(array->height), at_least_one(array->depth)};
}

/* Null outside the array, or if its memory is gone. */
static char *texel_at(const struct array *array, int4 at)
{
    int4 is_outside = (at < 0) | (at >= size_of(array));
    if (is_outside[0] | is_outside[1] | is_outside[2])
        return NULL;
    char *texel =
        array_region(array, (struct size3){at[0] * array->texel_size, at[1], at[2]}).start;
    uintptr_t address = (uintptr_t)texel;
    bool is_usable = address % PAGE + array->texel_size <= usable_bytes[address / PAGE] ||
                     memory_check(texel, array->texel_size, "a texture's access", NULL);
    return is_usable ? texel : NULL;
}

static float4 decode(const struct texture *texture, const char *texel)
{
    const struct channels *channels = &texture->mipmap.levels[0].channels;
    int bits = channels->bits[0], unused = 32 - bits;
    bool is_signed = channels->kind == SIGNED;
    if (texel && bits == 32 && !channels->bits[1])
        return (float4){*(const float *)texel};
    int4 words = {0};
    float4 values = {0};
    for (int i = 0; texel && i < 4 && channels->bits[i]; i++, texel += bits / 8) {
        uint32_t word = bits == 32   ? *(const uint32_t *)texel
                        : bits == 16 ? *(const uint16_t *)texel
                                     : (uint8_t)*texel;
        words[i] = is_signed ? (int32_t)(word << unused) >> unused : (int32_t)word;
    }
    if (bits == 32 || (channels->kind != FLOATING && !texture->sampler.normalizes_values))
        return (float4)words;
    for (int i = 0; i < 4; i++)
        values[i] =
            channels->kind == FLOATING
                ? half_to_float(words[i])
                : fmaxf((float)words[i] / ((bits == 8 ? UINT8_MAX : UINT16_MAX) >> is_signed), -1);
    return values;
}

static float4 load(const struct texture *texture, int4 at)
{
    return decode(texture, texel_at(texture->mipmap.levels, at));
}

static void store(const struct texture *texture, int4 at, float4 value)
{
    const struct channels *channels = &texture->mipmap.levels[0].channels;
    char *texel = texel_at(texture->mipmap.levels, at);
    int size = channels->bits[0] / 8;
    for (int i = 0; texel && i < 4 && channels->bits[i]; i++) {
        int word =
            channels->kind == FLOATING && size == 2 ? half_from_float(value[i]) : ((int4)value)[i];
        memcpy(texel + i * size, &word, size);
    }
}

static int clamp(int index, int size)
{
    return index < 0 ? 0 : index >= size ? size - 1 : index;
}

/* Wrapping and mirroring need normalized coordinates. */
static int apply_mode(const struct sampler *sampler, int axis, int index, int size)
{
    enum address_mode mode = sampler->modes[axis];
    if (mode == BORDER || (index >= 0 && index < size))
        return index;
    if (mode == CLAMP || !sampler->has_normalized_coordinates)
        return clamp(index, size);
    int period = mode == WRAP ? size : 2 * size;
    index = (index % period + period) % period;
    return index < size ? index : period - 1 - index;
}

/* The first `axes` coordinates are sampled, and `layer` is the third index if there are fewer. */
struct lookup {
    const struct texture *texture;
    const struct sampler *sampler;
    float4 at;
    int axes, layer;
};

static float4 fetch(const struct lookup *lookup, const struct array *array, int4 at)
{
    int4 size = size_of(array);
    float4 border;
    for (int i = 0; i < lookup->axes; i++)
        at[i] = apply_mode(lookup->sampler, i, at[i], size[i]);
    const char *texel = texel_at(array, at);
    memcpy(&border, lookup->sampler->border, sizeof border);
    return texel ? decode(lookup->texture, texel) : border;
}

/* The lowest of the texels around the point, and the weights of those after it. */
static int4 locate(const struct lookup *lookup, const struct array *array, bool is_linear,
                   float4 *weights)
{
    int4 size = size_of(array), first = {0, 0, clamp(lookup->layer, size[2])};
    for (int i = 0; i < lookup->axes; i++) {
        float x = lookup->at[i] * (lookup->sampler->has_normalized_coordinates ? size[i] : 1);
        x = !(x > -1e9F) ? -1e9F : x > 1e9F ? 1e9F : x - (is_linear ? 0.5F : 0);
        first[i] = (int)x - (x < (int)x);
        int half_steps = (x - first[i]) * 2 * WEIGHT_STEPS;
        (*weights)[i] = (float)((half_steps + 1) >> 1) / WEIGHT_STEPS;
    }
    return first;
}

static float4 sample_level(const struct lookup *lookup, int level)
{
    const struct array *array = &lookup->texture->mipmap.levels[level];
    float4 weights, sum = {0};
    int4 first = locate(lookup, array, lookup->sampler->is_linear, &weights);
    if (!lookup->sampler->is_linear)
        return fetch(lookup, array, first);
    for (int corner = 0; corner < 1 << lookup->axes; corner++) {
        float weight = 1;
        for (int i = 0; i < lookup->axes; i++)
            weight *= corner >> i & 1 ? weights[i] : 1 - weights[i];
        if (weight > 0)
            sum += weight *
                   fetch(lookup, array, first + (int4){corner & 1, corner >> 1 & 1, corner >> 2});
    }
    return sum;
}

static float4 sample_levels(const struct lookup *lookup, float level)
{
    const struct sampler *sampler = lookup->sampler;
    int last = lookup->texture->mipmap.count - 1;
    if (last == 0)
        return sample_level(lookup, 0);
    level = fminf(fmaxf(level + sampler->level_bias, sampler->least_level), sampler->most_level);
    level = fminf(fmaxf(level, 0), last);
    float weight = level - floorf(level);
    if (!sampler->is_linear_between_levels || weight == 0)
        return sample_level(lookup, lroundf(level));
    return (1 - weight) * sample_level(lookup, level) + weight * sample_level(lookup, level + 1);
}

static float4 sample(const struct texture *texture, float4 at, int axes, float layer, float level)
{
    return sample_levels(
        &(struct lookup){texture, &texture->sampler, at, axes, layer ? lroundf(layer) : 0}, level);
}

/* The longest component of the direction chooses the face. */
static float4 sample_cube(const struct texture *texture, float4 at, float layer, float level)
{
    float x = at[0], y = at[1], z = at[2];
    int axis = fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y) ? 2 : fabsf(y) >= fabsf(x);
    int face = 2 * axis + (at[axis] < 0);
    const float4 points[FACES] = {{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}};
    struct sampler sampler = texture->sampler;
    sampler.modes[0] = sampler.modes[1] = CLAMP;
    sampler.has_normalized_coordinates = true;
    return sample_levels(&(struct lookup){texture, &sampler,
                                          (points[face] / fabsf(at[axis]) + 1) / 2, 2,
                                          lroundf(layer) * FACES + face},
                         level);
}

static float4 gather(const struct texture *texture, float2 at, int channel)
{
    static const int4 corners[] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
    struct lookup lookup = {texture, &texture->sampler, {at[0], at[1]}, 2, 0};
    float4 weights, result;
    int4 first = locate(&lookup, texture->mipmap.levels, true, &weights);
    for (int i = 0; i < 4; i++)
        result[i] = fetch(&lookup, texture->mipmap.levels, first + corners[i])[channel];
    return result;
}

/* HSA's numbers. The headers use them only to learn the size of a texel. */
static int channel_type(const struct texture *texture)
{
    enum { UINT8 = 11, UINT16, UINT32 };
    int bits = texture->mipmap.levels[0].channels.bits[0];
    return bits == 8 ? UINT8 : bits == 16 ? UINT16 : UINT32;
}

static int channel_order(const struct texture *texture)
{
    enum { R = 1, RG = 3, RGBA = 8 };
    const int *bits = texture->mipmap.levels[0].channels.bits;
    return bits[3] ? RGBA : bits[1] ? RG : R;
}

#define IMAGE(result, name, parameters, call)                                                      \
    EXPORT result hipsim_image_##name(const struct texture *t UNWRAP parameters)                   \
    {                                                                                              \
        call;                                                                                      \
    }

#define SURFACE(shape, parameters, ...)                                                            \
    IMAGE(float4, load_##shape, parameters, return load(t, ((int4){__VA_ARGS__})))                 \
    IMAGE(void, store_##shape, (UNWRAP parameters, float4 value),                                  \
          store(t, ((int4){__VA_ARGS__}), value))                                                  \
    IMAGE(int, channel_data_type_##shape, (), return channel_type(t))                              \
    IMAGE(int, channel_order_##shape, (), return channel_order(t))

SURFACE(1D, (, int c), c)
SURFACE(1Db, (, int c), c)
SURFACE(1Da, (, int2 c), c[0], 0, c[1])
SURFACE(2D, (, int2 c), c[0], c[1])
SURFACE(2Da, (, int4 c), c[0], c[1], c[2])
SURFACE(3D, (, int4 c), c[0], c[1], c[2])
SURFACE(CM, (, int2 c, int face), c[0], c[1], face)

/* The sampler is part of the texture here. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and statements */
#define TEXTURE(shape, type, call)                                                                 \
    IMAGE(float4, sample_lod_##shape, (, const void *sampler, type c, float level), (void)sampler; \
          return call)                                                                             \
    IMAGE(float4, sample_##shape, (, const void *sampler, type c),                                 \
          return hipsim_image_sample_lod_##shape(t, sampler, c, 0))

/* NOLINTEND(bugprone-macro-parentheses) */

TEXTURE(1D, float, sample(t, (float4){c}, 1, 0, level))
TEXTURE(1Da, float2, sample(t, (float4){c[0]}, 1, c[1], level))
TEXTURE(2D, float2, sample(t, ((float4){c[0], c[1]}), 2, 0, level))
TEXTURE(2Da, float4, sample(t, c, 2, c[2], level))
TEXTURE(3D, float4, sample(t, c, 3, 0, level))
TEXTURE(CM, float4, sample_cube(t, c, 0, level))
TEXTURE(CMa, float4, sample_cube(t, c, c[3], level))

#define GATHER(letter, channel)                                                                    \
    IMAGE(float4, gather4##letter##_2D, (, const void *sampler, float2 c), (void)sampler;          \
          return gather(t, c, channel))

GATHER(r, 0)
GATHER(g, 1)
GATHER(b, 2)
GATHER(a, 3)
