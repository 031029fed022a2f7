/* Reading a T1 file: its parameters, conditions and budget. */
#include "t1.h"

#include "base/file.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"
enum { MOST_FILE_BYTES = 16 << 20, MOST_VALUES = 4096, READING_FUEL = 10000000 };

enum gp_status t1_member(json_t *object, const char *key, json_type type, bool needed,
                         json_t **member, struct gp_error *err)
{
    static const char *const type_names[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list", [JSON_STRING] = "a string"};
    json_t *found = json_object_get(object, key);
    if (!found || json_is_null(found))
        return needed ? gp_fail(err, "%s is missing", key) : GP_OK;
    if (json_typeof(found) != type)
        return gp_fail(err, "%s is not %s", key, type_names[type]);
    *member = found;
    return GP_OK;
}

enum gp_status t1_text(json_t *object, const char *key, bool needed, const char **text,
                       struct gp_error *err)
{
    json_t *member = NULL;
    GP_TRY(t1_member(object, key, JSON_STRING, needed, &member, err));
    if (member)
        *text = json_string_value(member);
    return GP_OK;
}

const char *t1_keep(struct t1 *t1, char *text)
{
    char *copy = text ? arena_take(&t1->arena, strlen(text) + 1, 1) : NULL;
    if (copy)
        memcpy(copy, text, strlen(text) + 1);
    free(text);
    return copy;
}

/* Strings are expressions, except in a list of `values`. */
static void print_as_python(FILE *stream, json_t *json, bool is_values)
{
    if (json_is_array(json)) {
        fputc('[', stream);
        for (size_t i = 0; i < json_array_size(json); i++) {
            fputs(i ? ", " : "", stream);
            print_as_python(stream, json_array_get(json, i), is_values);
        }
        fputc(']', stream);
    } else if (json_is_boolean(json)) {
        fputs(json_is_true(json) ? "True" : "False", stream);
    } else if (json_is_string(json) && !is_values) {
        fputs(json_string_value(json), stream);
    } else {
        json_dumpf(json, stream, JSON_ENCODE_ANY);
    }
}

static struct scope reading_scope(struct t1 *t1, int variables)
{
    return (struct scope){t1->variables, variables, READING_FUEL, &t1->arena};
}

static enum gp_status parse_json(json_t *json, bool is_values, struct scope *scope,
                                 const struct formula **formula, struct gp_error *err)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return gp_fail_memory(err);
    print_as_python(stream, json, is_values);
    enum gp_status status =
        fclose(stream) == 0 ? formula_parse(text, scope, formula, err) : gp_fail_memory(err);
    free(text);
    return status;
}

enum gp_status t1_formula(struct t1 *t1, json_t *json, const struct formula **formula,
                          struct gp_error *err)
{
    struct scope scope = reading_scope(t1, T1_FIRST_PARAMETER + t1->parameter_count);
    return json && !json_is_null(json) ? parse_json(json, false, &scope, formula, err) : GP_OK;
}

/* A real is spelt in the fewest digits that give it back, and stays a real in C. */
static char *spell(const struct value *value)
{
    char text[40];
    if (value->kind == VALUE_TEXT)
        return strdup(value->text);
    if (value->kind == VALUE_INTEGER)
        return gp_text_format("%" PRId64, value->integer);
    for (int digits = 15; digits <= 17; digits++) {
        gp_text_print(text, sizeof text, "%.*g", digits, value->real);
        if (gp_text_strtod(text, NULL) == value->real)
            break;
    }
    return gp_text_format("%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

static enum gp_status spell_values(struct t1 *t1, struct t1_parameter *parameter,
                                   struct gp_error *err)
{
    int64_t count = parameter->values.integer;
    if (parameter->values.kind != VALUE_LIST || count < 1 || count > MOST_VALUES)
        return gp_fail(err, "Values is not a list of 1 to %d values", MOST_VALUES);
    parameter->spellings = arena_take(&t1->arena, count, sizeof *parameter->spellings);
    struct value *distinct = arena_take(&t1->arena, count, sizeof *distinct);
    int64_t kept = 0;
    if (!parameter->spellings || !distinct)
        return gp_fail_memory(err);
    for (const struct value *value = parameter->values.items; count-- > 0; value++) {
        int64_t twin = 0;
        while (twin < kept && !value_equals(value, &distinct[twin]))
            twin++;
        if (twin < kept)
            continue;
        const char *spelling = t1_keep(t1, spell(value));
        if (!spelling)
            return gp_fail_memory(err);
        if (strpbrk(spelling, " \t\r\n"))
            return gp_fail(err, "the value \"%.40s\" has a blank, which a config cannot hold",
                           spelling);
        parameter->spellings[kept] = spelling;
        distinct[kept++] = *value;
    }
    parameter->values = (struct value){.kind = VALUE_LIST, .integer = kept, .items = distinct};
    return GP_OK;
}

/* Files have it as a number, a truth value, a string, or a list of one of those. */
static int find_default(const struct t1_parameter *parameter, json_t *json)
{
    json = json_is_array(json) ? json_array_get(json, 0) : json;
    struct value number = json_is_boolean(json) ? value_of_integer(json_is_true(json))
                                                : value_of_real(json_number_value(json));
    for (int i = 0; json && !json_is_null(json) && i < parameter->values.integer; i++)
        if (json_is_string(json) ? strcmp(json_string_value(json), parameter->spellings[i]) == 0
                                 : value_equals(&number, &parameter->values.items[i]))
            return i;
    return -1;
}

static enum gp_status read_values(struct t1 *t1, json_t *json, struct t1_parameter *parameter,
                                  struct gp_error *err)
{
    const char *name = parameter->name;
    if (!*name || name[strspn(name, NAME_LETTERS)] || strchr("0123456789", *name))
        return gp_fail(err, "its Name is not an identifier");
    for (int i = 0; i < t1->parameter_count; i++)
        if (strcmp(t1->parameters[i].name, name) == 0)
            return gp_fail(err, "there are two of that name");
    json_t *values = json_object_get(json, "Values");
    if (!values)
        return gp_fail(err, "Values is missing");
    struct scope scope = reading_scope(t1, 0);
    const struct formula *formula;
    GP_TRY(parse_json(values, json_is_array(values), &scope, &formula, err));
    GP_TRY(formula_evaluate(formula, &scope, &parameter->values, err));
    GP_TRY(spell_values(t1, parameter, err));
    parameter->usual = find_default(parameter, json_object_get(json, "Default"));
    return GP_OK;
}

static enum gp_status read_parameters(struct t1 *t1, json_t *list, struct gp_error *err)
{
    if (json_array_size(list) > T1_PARAMETERS)
        return gp_fail(err, "TuningParameters has more than the limit of %d", T1_PARAMETERS);
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct t1_parameter *parameter = &t1->parameters[i];
        struct gp_error fault;
        json_t *json = json_array_get(list, i);
        if (t1_text(json, "Name", true, &parameter->name, &fault) != GP_OK)
            return gp_fail(err, "parameter %zu: %s", i + 1, fault.message);
        if (read_values(t1, json, parameter, &fault) != GP_OK)
            return gp_fail_as(err, fault.status, "parameter %.40s: %s", parameter->name,
                              fault.message);
        t1->variables[T1_FIRST_PARAMETER + t1->parameter_count++] =
            (struct variable){parameter->name, parameter->values.items[0], &parameter->values};
    }
    return GP_OK;
}

static enum gp_status read_conditions(struct t1 *t1, json_t *list, struct gp_error *err)
{
    t1->conditions = arena_take(&t1->arena, json_array_size(list), sizeof *t1->conditions);
    if (!t1->conditions)
        return gp_fail_memory(err);
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *text = NULL;
        GP_TRY(t1_member(json_array_get(list, i), "Expression", JSON_STRING, true, &text, err));
        GP_TRY(t1_formula(t1, text, &t1->conditions[t1->condition_count++], err));
    }
    return GP_OK;
}

/* The variable ProblemSize holds the entries that do not depend on the parameters. */
static enum gp_status read_problem_size(struct t1 *t1, struct gp_error *err)
{
    json_t *json = json_object_get(json_object_get(t1->json, "KernelSpecification"), "ProblemSize");
    struct value *items = arena_take(&t1->arena, 3, sizeof *items);
    size_t count = json_is_array(json) ? json_array_size(json) : json != NULL;
    if (!items)
        return gp_fail_memory(err);
    if (count > 3)
        return gp_fail(err, "ProblemSize has more than three entries");
    for (size_t i = 0; i < count; i++) {
        const struct formula **formula = &t1->kernel.problem_size[i];
        GP_TRY(t1_formula(t1, json_is_array(json) ? json_array_get(json, i) : json, formula, err));
        items[i] = (struct value){.kind = VALUE_TEXT, .text = ""};
        if (*formula && formula_last_variable(*formula) < 0)
            GP_TRY(t1_evaluate(t1, *formula, &items[i], err));
    }
    t1->variables[T1_PROBLEM_SIZE].value =
        (struct value){.kind = VALUE_LIST, .integer = (int64_t)count, .items = items};
    return GP_OK;
}

static enum gp_status read_budget(struct t1 *t1, struct gp_error *err)
{
    static const char *const types[] = {"TuningDuration", "ConfigurationCount",
                                        "ConfigurationFraction", NULL};
    double *const limits[] = {&t1->seconds, &t1->evaluations, &t1->fraction};
    json_t *list = NULL;
    GP_TRY(t1_member(t1->json, "Budget", JSON_ARRAY, false, &list, err));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = "";
        int type;
        double value = json_number_value(json_object_get(json_array_get(list, i), "BudgetValue"));
        GP_TRY(t1_text(json_array_get(list, i), "Type", true, &name, err));
        GP_TRY(gp_text_choice("the budget's Type", name, types, &type, err));
        if (value <= 0 || value > 1e9)
            return gp_fail(err, "BudgetValue of %s is not a number above 0 and up to 10^9", name);
        *limits[type] = value;
    }
    return GP_OK;
}

static enum gp_status read_problem(struct t1 *t1, bool with_kernel, struct gp_error *err)
{
    json_t *space = NULL, *parameters = NULL, *conditions = NULL;
    t1->variables[T1_PROBLEM_SIZE].name = "ProblemSize";
    t1->variables[T1_ELEMENT].name = "";
    GP_TRY(t1_member(t1->json, "ConfigurationSpace", JSON_OBJECT, true, &space, err));
    GP_TRY(t1_member(space, "TuningParameters", JSON_ARRAY, true, &parameters, err));
    GP_TRY(t1_member(space, "Conditions", JSON_ARRAY, false, &conditions, err));
    GP_TRY(read_parameters(t1, parameters, err));
    GP_TRY(read_problem_size(t1, err));
    GP_TRY(read_conditions(t1, conditions, err));
    GP_TRY(read_budget(t1, err));
    return with_kernel ? t1_read_kernel(t1, err) : GP_OK;
}

enum gp_status t1_load(const char *path, bool with_kernel, struct t1 **t1, struct gp_error *err)
{
    char *text;
    size_t size;
    json_error_t fault;
    GP_TRY(gp_file_read_text(path, MOST_FILE_BYTES, &text, &size, err));
    size_t mark = gp_text_mark_bytes(text);
    json_t *json = json_loadb(text + mark, size - mark, 0, &fault);
    free(text);
    if (!json)
        return gp_fail(err, "%s:%d: %s", path, fault.line, fault.text);
    struct t1 *made = calloc(1, sizeof *made);
    if (!made) {
        json_decref(json);
        return gp_fail_memory(err);
    }
    made->json = json;
    made->path = t1_keep(made, strdup(path));
    enum gp_status status = made->path ? read_problem(made, with_kernel, err) : gp_fail_memory(err);
    if (status == GP_OK) {
        *t1 = made;
    } else {
        gp_error_locate(err, path, 0);
        t1_free(made);
    }
    return status;
}

void t1_free(struct t1 *t1)
{
    if (!t1)
        return;
    json_decref(t1->json);
    arena_free(&t1->arena);
    free(t1);
}
