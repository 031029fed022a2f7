/* A convolution's shape: benchdnn's descriptors, their completion and their limits. */
#include "problem/problem.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { DEPTH, HEIGHT, WIDTH };
enum { MOST_LENGTH = 1 << 28 }; /* of an axis with its padding, so that any place fits an int */

/* The first letters of an axis's keys, in the order of struct gp_conv_axis. */
static const char letters[] = "iokspd";

static int64_t *field(struct gp_conv_axis *axis, int index)
{
    return (int64_t *const[]){&axis->in,     &axis->out, &axis->taps,
                              &axis->stride, &axis->pad, &axis->gap}[index];
}

static int64_t span_of(const struct gp_conv_axis *axis)
{
    return (axis->taps - 1) * (axis->gap + 1) + 1;
}

static int64_t even_pad(const struct gp_conv_axis *axis)
{
    return ((axis->out - 1) * axis->stride - axis->in + span_of(axis)) / 2;
}

static int64_t *find_key(struct gp_conv_shape *shape, const char *key, size_t length)
{
    static const char *const names[] = {"g", "mb", "ic", "oc"};
    static const char axes[] = "dhw";
    int64_t *const values[] = {&shape->groups, &shape->mb, &shape->ic, &shape->oc};
    for (size_t i = 0; i < GP_COUNT(names); i++)
        if (strlen(names[i]) == length && strncmp(key, names[i], length) == 0)
            return values[i];
    if (length != 2 || !strchr(letters, key[0]) || !strchr(axes, key[1]))
        return NULL;
    return field(&shape->axes[strchr(axes, key[1]) - axes],
                 (int)(strchr(letters, key[0]) - letters));
}

static enum gp_status read_keys(const char *text, struct gp_conv_shape *shape, struct gp_error *err)
{
    while (*text && *text != 'n') {
        size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz");
        int64_t *value = find_key(shape, text, length);
        char *end;
        if (!value)
            return gp_fail(err, "no key begins \"%.12s\"", text);
        if (text[length] < '0' || text[length] > '9')
            return gp_fail(err, "%.*s needs a number of 0 or more", (int)length, text);
        *value = strtoll(text + length, &end, 10);
        if (*value > GP_MOST_SIZE)
            return gp_fail(err, "%.*s is past the limit of %d", (int)length, text, GP_MOST_SIZE);
        text = end + (*end == '_');
    }
    return GP_OK;
}

static enum gp_status check_axis(struct gp_conv_axis axis, char name, struct gp_error *err)
{
    for (int i = 0; letters[i]; i++) {
        int64_t value = *field(&axis, i), least = strchr("iks", letters[i]) ? 1 : 0;
        if (value > MOST_LENGTH || (letters[i] == 'p' ? value < -MOST_LENGTH : value < least))
            return gp_fail(err, "%c%c is %s; it must be from %" PRId64 " to %d", letters[i], name,
                           value ? "out of range" : "missing or 0", least, MOST_LENGTH);
    }
    return GP_OK;
}

/* An `out` of 0 is deduced from the padding. */
static enum gp_status complete_axis(struct gp_conv_axis *axis, char name, struct gp_error *err)
{
    GP_TRY(check_axis(*axis, name, err));
    if (axis->out == 0)
        axis->out = (axis->in - span_of(axis) + 2 * axis->pad) / axis->stride + 1;
    if (axis->out <= 0)
        return gp_fail(err, "the output size o%c comes to %" PRId64 ", which is not positive", name,
                       axis->out);
    if ((axis->out - 1) * axis->stride + span_of(axis) > MOST_LENGTH)
        return gp_fail(err, "the windows along %c reach past the limit of %d", name, MOST_LENGTH);
    if (axis->pad < 0 && axis->pad != even_pad(axis))
        return gp_fail(err, "p%c %" PRId64 " is negative", name, axis->pad);
    return GP_OK;
}

static enum gp_status complete_axes(struct gp_conv_shape *shape, struct gp_error *err)
{
    unsigned used = 0;
    for (int i = DEPTH; i <= WIDTH; i++) {
        struct gp_conv_axis *axis = &shape->axes[i];
        if (!axis->in && !axis->out && !axis->taps && !axis->gap && axis->stride == 1 &&
            axis->pad < 1) {
            *axis = (struct gp_conv_axis){1, 1, 1, 1, 0, 0};
            continue;
        }
        used |= 1u << i;
        GP_TRY(check_axis(*axis, "dhw"[i], err));
        if (axis->pad < 0)
            axis->pad = axis->out ? even_pad(axis) : 0;
        GP_TRY(complete_axis(axis, "dhw"[i], err));
    }
    if (used == 0)
        return gp_fail(err, "it has no axis; give ih and kh, for example");
    if (used == 1u << DEPTH)
        shape->axes[HEIGHT] = shape->axes[WIDTH] = shape->axes[DEPTH];
    else if (used == 1u << HEIGHT)
        shape->axes[WIDTH] = shape->axes[HEIGHT];
    else if (used & 1u << DEPTH && used != 7)
        return gp_fail(err, "with d, it needs both of h and w or neither");
    return GP_OK;
}

static double volume(const struct gp_conv_shape *shape, int index)
{
    double product = 1;
    for (int i = DEPTH; i <= WIDTH; i++) {
        struct gp_conv_axis axis = shape->axes[i];
        product *= (double)*field(&axis, index);
    }
    return product;
}

enum gp_status gp_conv_complete(struct gp_conv_shape *shape, struct gp_error *err)
{
    const char *const names[] = {"g", "ic", "oc", "mb"};
    const int64_t counts[] = {shape->groups, shape->ic, shape->oc, shape->mb};
    for (int i = 0; i < 4; i++) {
        if (counts[i] < (i < 3) || counts[i] > GP_MOST_SIZE)
            return gp_fail(err, "%s is %s; it must be from %d to %d", names[i],
                           counts[i] ? "out of range" : "missing or 0", i < 3, GP_MOST_SIZE);
        if (i < 3 && counts[i] % shape->groups != 0)
            return gp_fail(err, "g %" PRId64 " does not divide %s %" PRId64, shape->groups,
                           names[i], counts[i]);
    }
    for (int i = DEPTH; i <= WIDTH; i++)
        GP_TRY(complete_axis(&shape->axes[i], "dhw"[i], err));
    double ic = (double)shape->ic, oc = (double)shape->oc, mb = (double)shape->mb;
    if (ic * volume(shape, 0) > GP_MOST_SIZE || oc * volume(shape, 1) > GP_MOST_SIZE ||
        ic / (double)shape->groups * oc * volume(shape, 2) > GP_MOST_SIZE)
        return gp_fail(err, "an image or the weights have more than the limit of %d elements",
                       GP_MOST_SIZE);
    if (mb * volume(shape, 1) > GP_MOST_SIZE ||
        mb * (ic * volume(shape, 0) + oc * volume(shape, 1)) > (double)GP_MOST_ELEMENTS)
        return gp_fail(err,
                       "mb %" PRId64 " gives more than the limit of %d output positions, or "
                       "of 2^48 elements",
                       shape->mb, GP_MOST_SIZE);
    return GP_OK;
}

enum gp_status gp_conv_parse(const char *descriptor, struct gp_conv_shape *shape,
                             struct gp_error *err)
{
    const struct gp_conv_axis absent = {.stride = 1, .pad = -1};
    struct gp_error cause;
    *shape = (struct gp_conv_shape){.groups = 1, .mb = 2, .axes = {absent, absent, absent}};
    if (read_keys(descriptor, shape, &cause) != GP_OK || complete_axes(shape, &cause) != GP_OK ||
        gp_conv_complete(shape, &cause) != GP_OK)
        return gp_fail(err, "descriptor \"%.100s\": %s", descriptor, cause.message);
    return GP_OK;
}

static bool is_point(const struct gp_conv_axis *axis)
{
    return memcmp(axis, &(struct gp_conv_axis){1, 1, 1, 1, 0, 0}, sizeof *axis) == 0;
}

void gp_conv_format(const struct gp_conv_shape *shape, char text[GP_CONV_TEXT])
{
    int first = !is_point(&shape->axes[DEPTH])    ? DEPTH
                : !is_point(&shape->axes[HEIGHT]) ? HEIGHT
                                                  : WIDTH;
    *text = '\0';
    if (shape->groups > 1)
        gp_text_append(text, GP_CONV_TEXT, "g%" PRId64, shape->groups);
    gp_text_append(text, GP_CONV_TEXT, "mb%" PRId64, shape->mb);
    for (int key = 0; letters[key]; key++) {
        if (key < 2)
            gp_text_append(text, GP_CONV_TEXT, "%cc%" PRId64, letters[key],
                           key ? shape->oc : shape->ic);
        for (int i = first; i <= WIDTH; i++) {
            struct gp_conv_axis axis = shape->axes[i];
            int64_t value = *field(&axis, key);
            /* A negative padding cannot be written, and is what its absence gives. */
            if (value > (letters[key] == 's') || (letters[key] == 'p' && value == 0))
                gp_text_append(text, GP_CONV_TEXT, "%c%c%" PRId64, letters[key], "dhw"[i], value);
        }
    }
}

struct gp_conv_volumes gp_conv_volumes(const struct gp_conv_shape *shape)
{
    return (struct gp_conv_volumes){(int64_t)volume(shape, 0), (int64_t)volume(shape, 1),
                                    (int64_t)volume(shape, 2)};
}

void gp_conv_settle(struct gp_problem *p)
{
    const struct gp_conv_shape *shape = &p->conv;
    struct gp_conv_volumes volumes = gp_conv_volumes(shape);
    p->m = shape->mb * volumes.out;
    p->n = shape->oc / shape->groups;
    p->k = shape->ic / shape->groups * volumes.taps;
    p->batch = shape->groups;
    p->order = p->conv_layout == GP_NHWC ? GP_ROW_MAJOR : GP_COL_MAJOR;
    p->trans_a = GP_NO_TRANS;
    p->trans_b = p->conv_layout == GP_NHWC ? GP_TRANS : GP_NO_TRANS;
}

struct gp_extent gp_conv_extent(const struct gp_conv_shape *shape, enum gp_operand operand)
{
    struct gp_conv_volumes volumes = gp_conv_volumes(shape);
    if (operand == GP_B)
        return (struct gp_extent){shape->oc, shape->ic / shape->groups * volumes.taps};
    return (struct gp_extent){shape->mb,
                              operand == GP_A ? shape->ic * volumes.in : shape->oc * volumes.out};
}
