/* Reading a T1 file's KernelSpecification. */
#include "t1.h"

#include "base/file.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_SOURCE_BYTES = 16 << 20 };

static const struct {
    const char *name;
    struct t1_type type;
} types[] = {
    {"bool", {'u', 1, 1}},   {"int8", {'i', 1, 1}},   {"uint8", {'u', 1, 1}},
    {"int16", {'i', 2, 1}},  {"uint16", {'u', 2, 1}}, {"int32", {'i', 4, 1}},
    {"uint32", {'u', 4, 1}}, {"int64", {'i', 8, 1}},  {"uint64", {'u', 8, 1}},
    {"half", {'f', 2, 1}},   {"float", {'f', 4, 1}},  {"double", {'f', 8, 1}},
};

/* A file that the problem names lies beside it, unless the path is absolute. */
static const char *beside(struct t1 *t1, const char *name)
{
    const char *slash = strrchr(t1->path, '/');
    int folder = slash && *name != '/' ? (int)(slash + 1 - t1->path) : 0;
    return t1_keep(t1, gp_text_format("%.*s%s", folder, t1->path, name));
}

static enum gp_status read_choice(json_t *json, const char *key, bool needed,
                                  const char *const *choices, int *choice, struct gp_error *err)
{
    const char *text = NULL;
    GP_TRY(t1_text(json, key, needed, &text, err));
    return text ? gp_text_choice(key, text, choices, choice, err) : GP_OK;
}

static enum gp_status read_type(json_t *json, struct t1_type *type, struct gp_error *err)
{
    static const char *const widths[] = {"", "2", "4", "8", "16", NULL};
    const char *name = "";
    GP_TRY(t1_text(json, "Type", true, &name, err));
    for (size_t i = 0; i < GP_COUNT(types); i++) {
        size_t length = strlen(types[i].name);
        int width = strncmp(name, types[i].name, length) ? -1 : gp_text_find(widths, name + length);
        if (width == 0 || (width > 0 && types[i].type.kind == 'f')) {
            *type = types[i].type;
            type->lanes = 1 << width;
            return GP_OK;
        }
    }
    json_int_t bytes = json_integer_value(json_object_get(json, "TypeSize"));
    if (strcmp(name, "custom") != 0 || bytes < 1 || bytes > 4096)
        return gp_fail(err,
                       "Type \"%.40s\" is not a type of numbers, or custom with a TypeSize of "
                       "1 to 4096",
                       name);
    *type = (struct t1_type){'u', 1, (int)bytes};
    return GP_OK;
}

/* Only here does the index of the element have a name. */
static enum gp_status read_generator(struct t1 *t1, json_t *json, struct t1_data *data,
                                     struct gp_error *err)
{
    t1->variables[T1_ELEMENT].name = "i";
    enum gp_status status = t1_formula(t1, json, &data->value, err);
    t1->variables[T1_ELEMENT].name = "";
    return status;
}

static enum gp_status take_size_of_file(struct t1 *t1, struct t1_data *data, struct gp_error *err)
{
    struct stat file;
    if (stat(data->path, &file) != 0)
        return gp_fail_errno(err, data->path);
    json_t *size = json_integer(file.st_size / (data->type.bytes * data->type.lanes));
    enum gp_status status = size ? t1_formula(t1, size, &data->size, err) : gp_fail_memory(err);
    json_decref(size);
    return status;
}

static enum gp_status read_fill(struct t1 *t1, json_t *json, struct t1_data *data,
                                struct gp_error *err)
{
    static const char *const fills[] = {"Constant", "Random", "Generator", "BinaryRaw", NULL};
    const char *name = "", *source = "";
    GP_TRY(t1_formula(t1, json_object_get(json, "Size"), &data->size, err));
    GP_TRY(t1_formula(t1, json_object_get(json, "FillValue"), &data->value, err));
    GP_TRY(t1_text(json, "FillType", false, &name, err));
    if (gp_text_same(name, "Script"))
        return gp_fail(err, "FillType Script is refused, as it runs a program; run the script "
                            "yourself, and give its output as BinaryRaw");
    int fill = data->value ? T1_CONSTANT : T1_UNFILLED;
    GP_TRY(read_choice(json, "FillType", false, fills, &fill, err));
    data->fill = fill;
    if (json_is_integer(json_object_get(json, "RandomSeed")))
        data->seed = (uint64_t)json_integer_value(json_object_get(json, "RandomSeed"));
    if (fill == T1_CONSTANT && !data->value)
        return gp_fail(err, "FillValue is missing");
    if (fill == T1_GENERATOR || fill == T1_BINARY_RAW)
        GP_TRY(t1_text(json, "DataSource", true, &source, err));
    if (fill == T1_GENERATOR)
        return read_generator(t1, json_object_get(json, "DataSource"), data, err);
    data->path = beside(t1, source);
    return data->path ? GP_OK : gp_fail_memory(err);
}

static enum gp_status read_argument(struct t1 *t1, json_t *json, struct t1_data *argument,
                                    struct gp_error *err)
{
    static const char *const memories[] = {"Scalar", "Vector", "Local", NULL};
    int memory = 0;
    GP_TRY(read_choice(json, "MemoryType", true, memories, &memory, err));
    GP_TRY(read_type(json, &argument->type, err));
    GP_TRY(read_fill(t1, json, argument, err));
    argument->memory = memory;
    json_t *output = json_object_get(json, "Output");
    const char *access = json_string_value(json_object_get(json, "AccessType"));
    argument->is_output = json_is_true(output) || json_number_value(output) != 0;
    argument->is_read_only = access && gp_text_same(access, "ReadOnly");
    if (argument->fill == T1_BINARY_RAW && !argument->size)
        GP_TRY(take_size_of_file(t1, argument, err));
    if (memory != T1_SCALAR && !argument->size)
        return gp_fail(err, "Size is missing");
    if (memory == T1_SCALAR && argument->fill == T1_UNFILLED)
        return gp_fail(err, "FillValue is missing");
    return GP_OK;
}

static enum gp_status read_reference(struct t1 *t1, json_t *json, struct t1_data *reference,
                                     struct gp_error *err)
{
    static const char *const methods[] = {"SideBySideComparison", "SideBySideRelativeComparison",
                                          "AbsoluteDifference", NULL};
    const struct t1_kernel *kernel = &t1->kernel;
    const char *target = "";
    int method = T1_EACH_ABSOLUTE;
    GP_TRY(t1_text(json, "TargetName", true, &target, err));
    while (reference->target < kernel->argument_count &&
           (kernel->arguments[reference->target].memory != T1_VECTOR ||
            strcmp(kernel->arguments[reference->target].name, target) != 0))
        reference->target++;
    if (reference->target == kernel->argument_count)
        return gp_fail(err, "TargetName \"%.40s\" is not the name of a Vector argument", target);
    GP_TRY(read_choice(json, "ValidationMethod", false, methods, &method, err));
    GP_TRY(read_fill(t1, json, reference, err));
    if (reference->fill == T1_UNFILLED)
        return gp_fail(err, "FillType is missing");
    json_t *threshold = json_object_get(json, "ValidationThreshold");
    if (threshold && (!json_is_number(threshold) || json_number_value(threshold) < 0))
        return gp_fail(err, "ValidationThreshold is not a number of 0 or more");
    reference->memory = T1_VECTOR;
    reference->type = kernel->arguments[reference->target].type;
    reference->method = method;
    reference->threshold = threshold                     ? json_number_value(threshold)
                           : reference->type.kind == 'f' ? 1e-4
                                                         : 0;
    return GP_OK;
}

static enum gp_status read_data(struct t1 *t1, json_t *specification, bool is_reference,
                                struct gp_error *err)
{
    const char *key = is_reference ? "ReferenceArguments" : "Arguments";
    struct t1_data *all = is_reference ? t1->kernel.references : t1->kernel.arguments;
    int *count = is_reference ? &t1->kernel.reference_count : &t1->kernel.argument_count;
    json_t *list = NULL;
    GP_TRY(t1_member(specification, key, JSON_ARRAY, false, &list, err));
    if (json_array_size(list) > T1_ARGUMENTS)
        return gp_fail(err, "%s has more than the limit of %d", key, T1_ARGUMENTS);
    for (; *count < (int)json_array_size(list); ++*count) {
        json_t *json = json_array_get(list, *count);
        struct t1_data *data = &all[*count];
        struct gp_error fault;
        data->name = t1_keep(t1, gp_text_format("%d", *count + 1));
        data->seed = *count + 1;
        if (!data->name)
            return gp_fail_memory(err);
        GP_TRY(t1_text(json, "Name", false, &data->name, err));
        if ((is_reference ? read_reference : read_argument)(t1, json, data, &fault) != GP_OK)
            return gp_fail_as(err, fault.status, "%s %.40s: %s",
                              is_reference ? "reference" : "argument", data->name, fault.message);
    }
    return GP_OK;
}

static enum gp_status read_sizes(struct t1 *t1, json_t *specification, const char *key,
                                 const struct formula *sizes[3], struct gp_error *err)
{
    json_t *json = NULL;
    GP_TRY(t1_member(specification, key, JSON_OBJECT, true, &json, err));
    for (int axis = 0; axis < 3; axis++)
        GP_TRY(t1_formula(t1, json_object_get(json, (char[]){"XYZ"[axis], 0}), &sizes[axis], err));
    return sizes[0] ? GP_OK : gp_fail(err, "%s has no X", key);
}

/* Kernel Tuner's files have a GlobalSize because the schema asks for one, and do not use it. */
static enum gp_status read_grid(struct t1 *t1, json_t *specification, struct gp_error *err)
{
    static const char *const keys[] = {"GridDivX", "GridDivY", "GridDivZ"};
    static const char *const units[] = {"OpenCL", "CUDA", "Vulkan", NULL};
    struct t1_kernel *kernel = &t1->kernel;
    bool is_divided = !json_object_get(specification, "GlobalSize");
    int unit = 0;
    GP_TRY(read_sizes(t1, specification, "LocalSize", kernel->local, err));
    for (int axis = 0; axis < 3; axis++) {
        json_t *divisors = json_object_get(specification, keys[axis]);
        GP_TRY(t1_formula(t1, divisors, &kernel->divisors[axis], err));
        is_divided |= kernel->divisors[axis] != NULL;
    }
    if (is_divided && kernel->problem_size[0])
        return GP_OK;
    GP_TRY(read_choice(specification, "GlobalSizeType", false, units, &unit, err));
    kernel->counts_groups = unit != 0;
    return read_sizes(t1, specification, "GlobalSize", kernel->global, err);
}

static enum gp_status read_source(struct t1 *t1, json_t *specification, struct gp_error *err)
{
    const char *name = "";
    char *source;
    size_t size;
    GP_TRY(t1_text(specification, "KernelFile", true, &name, err));
    const char *path = beside(t1, name), *slash = path ? strrchr(path, '/') : NULL;
    if (!path)
        return gp_fail_memory(err);
    GP_TRY(gp_file_read_text(path, MOST_SOURCE_BYTES, &source, &size, err));
    t1->kernel.source = t1_keep(t1, source);
    /* Drivers do not agree on how to quote a folder. */
    t1->kernel.options = !slash ? "-I."
                         : strpbrk(path, " \t\n\"")
                             ? ""
                             : t1_keep(t1, gp_text_format("-I%.*s", (int)(slash + 1 - path), path));
    return t1->kernel.source && t1->kernel.options ? GP_OK : gp_fail_memory(err);
}

static enum gp_status read_options(struct t1 *t1, json_t *specification, struct gp_error *err)
{
    json_t *list = NULL;
    GP_TRY(t1_member(specification, "CompilerOptions", JSON_ARRAY, false, &list, err));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *option = json_string_value(json_array_get(list, i));
        if (!option)
            return gp_fail(err, "CompilerOptions is not a list of strings");
        t1->kernel.options = t1_keep(t1, gp_text_format("%s %s", t1->kernel.options, option));
        if (!t1->kernel.options)
            return gp_fail_memory(err);
    }
    return GP_OK;
}

enum gp_status t1_read_kernel(struct t1 *t1, struct gp_error *err)
{
    json_t *specification = NULL;
    const char *language = "";
    GP_TRY(t1_member(t1->json, "KernelSpecification", JSON_OBJECT, true, &specification, err));
    GP_TRY(t1_text(specification, "Language", true, &language, err));
    if (!gp_text_same(language, "OpenCL"))
        return gp_fail(err, "Language is \"%.40s\", and only OpenCL kernels can be run", language);
    GP_TRY(t1_text(specification, "KernelName", true, &t1->kernel.name, err));
    GP_TRY(read_grid(t1, specification, err));
    GP_TRY(read_data(t1, specification, false, err));
    GP_TRY(read_data(t1, specification, true, err));
    t1->kernel.checks_default =
        t1->kernel.reference_count == 0 &&
        !json_is_false(json_object_get(specification, "CheckAgainstDefault"));
    GP_TRY(read_source(t1, specification, err));
    return read_options(t1, specification, err);
}
