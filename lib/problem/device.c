#include "problem/device.h"

#include "base/table.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

const char *const gp_device_features[] = {"cpu",         "f64", "images",   "ptx",    "large-local",
                                          "wgmma",       "tma", "mfma",     "wmma",   "dpas",
                                          "block-loads", "f16", "no-local", "no-fma", NULL};

#define TEXT(column, member)                                                                       \
    {                                                                                              \
        column, offsetof(struct gp_device, member), sizeof(((struct gp_device *)0)->member), 0     \
    }
#define NUMBER(member, least)                                                                      \
    {                                                                                              \
#member, offsetof(struct gp_device, member), 0, least                                      \
    }

static const struct field {
    const char *column;
    size_t offset;
    size_t text_size; /* 0 for a number */
    int64_t least;    /* a number that may be 0 may also be left out */
} fields[] = {
    TEXT("device", name),     TEXT("vendor", vendor),
    TEXT("driver", driver),   TEXT("architecture", architecture),
    NUMBER(compute_units, 1), NUMBER(clock_mhz, 0),
    NUMBER(group_size, 1),    NUMBER(vector_bytes, 0),
    NUMBER(local_bytes, 1),   NUMBER(large_local_bytes, 0),
    NUMBER(global_bytes, 1),  NUMBER(buffer_bytes, 1),
    NUMBER(cache_bytes, 0),   NUMBER(image_width, 0),
    NUMBER(image_height, 0),  NUMBER(image_pitch, 0),
};

static enum gp_status parse_features(const char *name, const char *text, unsigned *features,
                                     struct gp_error *err)
{
    *features = 0;
    while (*(text += strspn(text, " ,"))) {
        char word[32];
        int length = (int)strcspn(text, " ,"), index;
        gp_text_print(word, sizeof word, "%.*s", length, text);
        GP_TRY(gp_text_choice(name, word, gp_device_features, &index, err));
        *features |= 1u << index;
        text += length;
    }
    return GP_OK;
}

static enum gp_status read_device(const struct gp_row *row, struct gp_device *device,
                                  struct gp_error *err)
{
    *device = (struct gp_device){0};
    for (const struct field *field = fields; field < fields + GP_COUNT(fields); field++) {
        const char *text = gp_row_get(row, field->column);
        void *member = (char *)device + field->offset;
        if (field->text_size)
            gp_text_print(member, field->text_size, "%s", text);
        else if (*text || field->least > 0)
            GP_TRY(
                gp_text_integer(field->column, text, field->least, INT64_C(1) << 48, member, err));
    }
    if (!*device->architecture)
        gp_device_recognise(device);
    return parse_features("feature", gp_row_get(row, "features"), &device->features, err);
}

enum gp_status gp_device_load(const char *path, struct gp_device *device, struct gp_error *err)
{
    static const char *const known[] = {"compute_units", NULL};
    struct gp_table *table;
    struct gp_row row = {0};
    GP_TRY(gp_table_open(path, known, &table, err));
    if (gp_table_next(table, &row, err) && read_device(&row, device, err) != GP_OK)
        gp_error_locate(err, path, row.line);
    else if (row.count == 0 && err->status == GP_OK)
        gp_error_set(err, GP_INVALID, "%s: describes no device", path);
    gp_row_free(&row);
    gp_table_close(table);
    return err->status;
}

void gp_device_write(const struct gp_device *device, struct gp_row *row)
{
    for (const struct field *field = fields; field < fields + GP_COUNT(fields); field++) {
        const void *member = (const char *)device + field->offset;
        if (field->text_size)
            gp_row_set(row, field->column, member);
        else
            gp_row_print(row, field->column, "%" PRId64, *(const int64_t *)member);
    }
    gp_row_set(row, "features", "");
    for (int i = 0; gp_device_features[i]; i++) {
        const char *before = gp_row_get(row, "features");
        if (device->features & 1u << i)
            gp_row_print(row, "features", "%s%s%s", before, *before ? " " : "",
                         gp_device_features[i]);
    }
}

enum gp_status gp_device_restrict(struct gp_device *device, struct gp_error *err)
{
    const char *setting = secure_getenv("GPUPORT_DISABLE");
    unsigned disabled;
    GP_TRY(parse_features("GPUPORT_DISABLE", setting ? setting : "", &disabled, err));
    gp_device_remove(device, disabled);
    return GP_OK;
}

void gp_device_remove(struct gp_device *device, unsigned disabled)
{
    if (disabled & GP_FEATURE_PTX)
        disabled |= GP_FEATURE_WGMMA;
    if (disabled & GP_FEATURE_WGMMA)
        disabled |= GP_FEATURE_TMA;
    if (disabled & GP_FEATURE_DPAS)
        disabled |= GP_FEATURE_BLOCK_LOADS;
    device->features &= ~disabled;
}

int gp_device_sm(const struct gp_device *device)
{
    const char *name = device->architecture;
    return strncmp(name, "sm_", 3) == 0 ? (int)strtol(name + 3, NULL, 10) : 0;
}
