#include "arguments.h"

#include "verify/word.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int64_t t1_data_bytes(const struct t1_data *data, int64_t elements)
{
    return elements * data->type.lanes * data->type.bytes;
}

static uint64_t encode(const struct t1_type *type, const struct value *value)
{
    union {
        float single;
        double twice;
        uint32_t narrow;
        uint64_t wide;
    } bits;
    if (type->kind != 'f')
        return (uint64_t)(value->kind == VALUE_INTEGER
                              ? value->integer
                              : (int64_t)fmin(fmax(value->real, -0x1p63), 0x1.fffffffffffffp62));
    if (type->bytes == 2)
        return word_encode(GP_F16, fmin(fmax(value->real, -65504), 65504));
    if (type->bytes == 4) {
        bits.single = (float)value->real;
        return bits.narrow;
    }
    bits.twice = value->real;
    return bits.wide;
}

static long double decode(const struct t1_type *type, const void *data, int64_t lane)
{
    if (type->kind == 'f' && type->bytes == 4)
        return ((const float *)data)[lane];
    if (type->kind == 'f' && type->bytes == 8)
        return ((const double *)data)[lane];
    uint64_t bits = word_load(data, type->bytes, lane), sign = UINT64_C(1) << (8 * type->bytes - 1);
    if (type->kind == 'f')
        return word_decode(GP_F16, bits);
    return type->kind == 'i' ? (long double)(int64_t)((bits ^ sign) - sign) : (long double)bits;
}

static enum gp_status read_raw(const struct t1_data *data, size_t bytes, void *to,
                               struct gp_error *err)
{
    char *raw;
    size_t size;
    GP_TRY(gp_file_read(data->path, bytes, &raw, &size, err));
    memcpy(to, raw, size);
    free(raw);
    return size == bytes ? GP_OK
                         : gp_fail(err, "%s has %zu bytes, and %s needs %zu", data->path, size,
                                   data->name, bytes);
}

static enum gp_status compute(struct t1 *t1, const struct t1_data *data, int64_t elements, void *to,
                              struct gp_error *err)
{
    struct value value = value_of_integer(0);
    uint64_t random = data->seed;
    t1->variables[T1_ELEMENT].value = value;
    if (data->value)
        GP_TRY(t1_evaluate(t1, data->value, &value, err));
    double bound = value.real != 0 ? value.real : data->type.kind == 'f' ? 1 : 100;
    for (int64_t lane = 0; lane < elements * data->type.lanes; lane++) {
        if (data->fill == T1_RANDOM)
            value = value_of_real(bound * gp_random_real(&random));
        if (data->fill == T1_GENERATOR) {
            t1->variables[T1_ELEMENT].value = value_of_integer(lane);
            GP_TRY(t1_evaluate(t1, data->value, &value, err));
        }
        word_store(to, data->type.bytes, lane, encode(&data->type, &value));
    }
    return GP_OK;
}

enum gp_status t1_data_fill(struct t1 *t1, const struct t1_data *data, int64_t elements,
                            struct t1_content *content, struct gp_error *err)
{
    bool varies = data->value && formula_last_variable(data->value) >= T1_FIRST_PARAMETER;
    if (content->data && content->elements == elements && !varies)
        return GP_OK;
    size_t bytes = t1_data_bytes(data, elements);
    free(content->data);
    *content = (struct t1_content){malloc(bytes + T1_GUARD_BYTES), elements};
    if (!content->data)
        return gp_fail_memory(err);
    memset(content->data, 0xff, bytes); /* NaN, where no fill is asked for */
    memset(content->data + bytes, T1_GUARD, T1_GUARD_BYTES);
    if (data->fill == T1_BINARY_RAW)
        return read_raw(data, bytes, content->data, err);
    return data->fill == T1_UNFILLED ? GP_OK : compute(t1, data, elements, content->data, err);
}

struct t1_data t1_data_as_reference(const struct t1_data *argument, int target,
                                    const struct t1_content *output)
{
    const struct t1_type *type = &argument->type;
    double largest = 0, share = type->kind != 'f' ? 0 : type->bytes == 2 ? 1e-2 : 1e-4;
    for (int64_t lane = 0; lane < output->elements * type->lanes; lane++) {
        double size = (double)fabsl(decode(type, output->data, lane));
        largest = isfinite(size) ? fmax(largest, size) : largest;
    }
    return (struct t1_data){.type = *type,
                            .fill = T1_UNFILLED,
                            .target = target,
                            .method = T1_EACH_ABSOLUTE,
                            .threshold = share * largest};
}

void t1_data_compare(const struct t1_data *reference, const char *target,
                     const struct t1_content *expected, const void *got, struct result *result)
{
    double total = 0;
    for (int64_t lane = 0; lane < expected->elements * reference->type.lanes; lane++) {
        long double want = decode(&reference->type, expected->data, lane);
        long double have = decode(&reference->type, got, lane);
        /* The default config leaves NaN where it does not write. */
        if (have == want || (reference->fill == T1_UNFILLED && isnan(want) && isnan(have)))
            continue;
        double distance = (double)fabsl(have - want);
        total += distance;
        if (reference->method == T1_TOTAL_ABSOLUTE)
            distance = total;
        else if (reference->method == T1_EACH_RELATIVE && want != 0)
            distance /= (double)fabsl(want);
        double error = isnan(distance) ? INFINITY : distance / reference->threshold;
        result->error = fmax(result->error, error);
        if (error <= 1 || result->outcome == WRONG)
            continue;
        result->outcome = WRONG;
        gp_text_print(result->detail, sizeof result->detail,
                      "%s[%" PRId64 "] is %.10Lg and should be %.10Lg%s", target, lane, have, want,
                      reference->method == T1_TOTAL_ABSOLUTE
                          ? ", which takes the sum of differences past the threshold"
                          : "");
    }
}
