/* The points of a T1 problem's space. */
#include "t1.h"

#include "base/text.h"
#include "cli/cli.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_POINTS = 1000000, WALKING_FUEL = 300000000, POINT_FUEL = 1000000 };

struct walk {
    struct t1 *t1;
    struct t1_point point;
    int64_t fuel, count;
    void (*visit)(const char *config, void *context); /* null while only counting */
    void *context;
};

static void choose(struct t1 *t1, struct t1_point *point, int parameter, int choice)
{
    point->choice[parameter] = choice;
    t1->variables[T1_FIRST_PARAMETER + parameter].value =
        t1->parameters[parameter].values.items[choice];
}

/* Tests the conditions that the first `chosen` parameters decide, and fewer do not. */
static enum gp_status test_conditions(struct t1 *t1, int chosen, int64_t *fuel, bool *is_allowed,
                                      struct gp_error *err)
{
    struct arena arena = {0};
    struct scope scope = {t1->variables, 0, *fuel - 1 - (int64_t)t1->condition_count, &arena};
    enum gp_status status = GP_OK;
    *is_allowed = true;
    for (size_t i = 0; i < t1->condition_count && *is_allowed; i++) {
        int needed = formula_last_variable(t1->conditions[i]) + 1 - T1_FIRST_PARAMETER;
        struct value value;
        if ((needed < 0 ? 0 : needed) != chosen)
            continue;
        status = formula_evaluate(t1->conditions[i], &scope, &value, err);
        *is_allowed = status == GP_OK && value_is_true(&value);
    }
    arena_free(&arena);
    *fuel = scope.fuel;
    return status;
}

static enum gp_status reach_point(struct walk *walk, struct gp_error *err)
{
    if (++walk->count > MOST_POINTS)
        return gp_fail(err, "the space has more than the limit of %d configs", MOST_POINTS);
    if (!walk->visit)
        return GP_OK;
    char *config = t1_point_format(walk->t1, &walk->point);
    if (!config)
        return gp_fail_memory(err);
    walk->visit(config, walk->context);
    free(config);
    return GP_OK;
}

static enum gp_status descend(struct walk *walk, int chosen, struct gp_error *err)
{
    struct t1 *t1 = walk->t1;
    bool is_allowed;
    enum gp_status status = test_conditions(t1, chosen, &walk->fuel, &is_allowed, err);
    if (walk->fuel < 0)
        return gp_fail(err, "listing the space takes more than the limit of %d steps",
                       WALKING_FUEL);
    if (!is_allowed)
        return status;
    if (chosen == t1->parameter_count)
        return reach_point(walk, err);
    for (int choice = 0; choice < t1->parameters[chosen].values.integer; choice++) {
        choose(t1, &walk->point, chosen, choice);
        GP_TRY(descend(walk, chosen + 1, err));
    }
    return GP_OK;
}

enum gp_status t1_walk(struct t1 *t1, void (*visit)(const char *config, void *context),
                       void *context, int64_t *count, struct gp_error *err)
{
    struct walk walk = {.t1 = t1, .fuel = WALKING_FUEL};
    enum gp_status status = descend(&walk, 0, err);
    *count = walk.count;
    if (status == GP_OK && walk.count == 0)
        status = gp_fail(err, "no config meets the conditions");
    walk = (struct walk){.t1 = t1, .fuel = WALKING_FUEL, .visit = visit, .context = context};
    if (status == GP_OK)
        status = descend(&walk, 0, err);
    if (status != GP_OK)
        gp_error_locate(err, t1->path, 0);
    return status;
}

struct listing {
    const struct t1 *t1;
    struct gp_row row;
    int64_t count;
};

static void print_job(const char *config, void *context)
{
    struct listing *listing = context;
    const struct t1 *t1 = listing->t1;
    struct gp_row *row = &listing->row;
    if (row->count == 0) {
        double share = ceil(t1->fraction * (double)listing->count - 1e-9);
        double evaluations = fmin(t1->evaluations > 0 ? ceil(t1->evaluations) : INFINITY,
                                  t1->fraction > 0 ? fmax(share, 1) : INFINITY);
        gp_row_set(row, "kernel", t1->path);
        gp_row_set(row, "config", "");
        if (t1->seconds > 0)
            gp_row_print(row, "budget", "%.10g", t1->seconds);
        if (isfinite(evaluations))
            gp_row_print(row, "evals", "%.0f", evaluations);
        cli_write(row, NULL);
    }
    gp_row_set(row, "config", config);
    cli_write(row, row);
}

void t1_list(const char *path)
{
    struct gp_error err;
    struct t1 *t1 = NULL;
    cli_check(t1_load(path, false, &t1, &err), &err);
    struct listing listing = {.t1 = t1};
    cli_check(t1_walk(t1, print_job, &listing, &listing.count, &err), &err);
    gp_row_free(&listing.row);
    t1_free(t1);
}

char *t1_point_format(const struct t1 *t1, const struct t1_point *point)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    for (int i = 0; stream && i < t1->parameter_count; i++)
        fprintf(stream, "%s%s=%s", i ? " " : "", t1->parameters[i].name,
                t1->parameters[i].spellings[point->choice[i]]);
    if (stream && fclose(stream) == 0)
        return text;
    free(text);
    return NULL;
}

static bool spells(const char *text, int length, const char *word)
{
    return strncmp(text, word, length) == 0 && word[length] == '\0';
}

static enum gp_status parse_word(struct t1 *t1, const char *word, int length,
                                 struct t1_point *point, struct gp_error *err)
{
    int name_length = (int)strcspn(word, "= \t");
    for (int i = 0; i < t1->parameter_count && name_length < length; i++) {
        const struct t1_parameter *parameter = &t1->parameters[i];
        if (!spells(word, name_length, parameter->name))
            continue;
        for (int choice = 0; choice < parameter->values.integer; choice++)
            if (spells(word + name_length + 1, length - name_length - 1,
                       parameter->spellings[choice])) {
                choose(t1, point, i, choice);
                return GP_OK;
            }
    }
    return gp_fail(err, "%.*s is not a parameter of %s with one of its values",
                   length < 60 ? length : 60, word, t1->path);
}

static enum gp_status check_conditions(struct t1 *t1, struct gp_error *err)
{
    int64_t fuel = WALKING_FUEL;
    bool is_allowed = true;
    for (int chosen = 0; chosen <= t1->parameter_count && is_allowed; chosen++)
        GP_TRY(test_conditions(t1, chosen, &fuel, &is_allowed, err));
    return is_allowed ? GP_OK : gp_fail(err, "the conditions of %s rule out this config", t1->path);
}

enum gp_status t1_point_parse(struct t1 *t1, const char *config, struct t1_point *point,
                              struct gp_error *err)
{
    for (int i = 0; i < t1->parameter_count; i++) {
        choose(t1, point, i, 0);
        point->choice[i] = t1->parameters[i].values.integer > 1 ? -1 : 0;
    }
    for (const char *word = config + strspn(config, " \t"); *word; word += strspn(word, " \t")) {
        int length = (int)strcspn(word, " \t");
        GP_TRY(parse_word(t1, word, length, point, err));
        word += length;
    }
    for (int i = 0; i < t1->parameter_count; i++)
        if (point->choice[i] < 0)
            return gp_fail(err, "the config gives no value for %s", t1->parameters[i].name);
    return check_conditions(t1, err);
}

bool t1_point_default(struct t1 *t1, struct t1_point *point)
{
    bool has_default = false;
    for (int i = 0; i < t1->parameter_count; i++) {
        const struct t1_parameter *parameter = &t1->parameters[i];
        has_default |= parameter->usual >= 0;
        if (parameter->usual < 0 && parameter->values.integer > 1)
            return false;
        choose(t1, point, i, parameter->usual < 0 ? 0 : parameter->usual);
    }
    return has_default && check_conditions(t1, NULL) == GP_OK;
}

enum gp_status t1_evaluate(struct t1 *t1, const struct formula *formula, struct value *number,
                           struct gp_error *err)
{
    struct arena arena = {0};
    struct scope scope = {t1->variables, 0, POINT_FUEL, &arena};
    enum gp_status status = formula_evaluate(formula, &scope, number, err);
    if (status == GP_OK && number->kind == VALUE_LIST) {
        double product = 1;
        for (int64_t i = 0; i < number->integer; i++)
            product *= value_is_number(&number->items[i]) ? number->items[i].real : NAN;
        *number = value_of_real(product);
    }
    arena_free(&arena);
    if (status == GP_OK && (!value_is_number(number) || !isfinite(number->real)))
        return gp_fail(err, "a size or a fill value is not a number");
    return status;
}
