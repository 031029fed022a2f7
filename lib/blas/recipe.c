#include "blas/recipe.h"

#include "base/text.h"

#include <string.h>

enum { MOST_LINE = 1024 };

/* The variables that every formula may use, in the order of recipe_evaluate. */
static const char *const givens[] = {"m",           "n",
                                     "k",           "batch",
                                     "lda",         "offset_a",
                                     "stride_a",    "zero_a",
                                     "ldb",         "offset_b",
                                     "stride_b",    "zero_b",
                                     "ldc",         "offset_c",
                                     "stride_c",    "zero_c",
                                     "beta_is_0",   "beta_is_1",
                                     "alpha_is_1",  "is_small",
                                     "b_is_packed", "split",
                                     "wave",        "band",
                                     "v0",          "h0",
                                     "round",       "terms",
                                     "a_x_step",    "a_k_step",
                                     "a_triangle",  "a_form",
                                     "b_x_step",    "b_k_step",
                                     "b_triangle",  "b_form",
                                     "c_triangle",  "c_is_hermitian",
                                     "a_is_b",      "alpha_is_last"};

/* By enum recipe_kind. */
static const char *const named_arguments[] = {"a_buffer", "b_buffer", "c_buffer", "bias", "owner",
                                              "scratch",  "image",    "alpha",    "beta", NULL};

static bool equals(const double scalar[2], double real)
{
    return scalar[0] == real && scalar[1] == 0;
}

int64_t recipe_depth(const struct gp_problem *problem)
{
    return equals(problem->alpha, 0) ? 0 : problem->k;
}

void recipe_evaluate(const struct recipe *recipe, const struct gp_problem *call,
                     const struct gp_config *config, bool b_is_packed, int64_t number,
                     struct recipe_round *round)
{
    static const struct gp_config none = {0};
    const struct gp_lowering *lowering = &round->lowering;
    const struct gp_problem *problem = &lowering->gemm;
    int64_t *values = round->values, *value = values;
    gp_problem_lower(call, recipe->rounds, number > 0, &round->lowering);
    config = config ? config : &none;
    *value++ = problem->m;
    *value++ = problem->n;
    *value++ = call->op == GP_TRSM ? problem->k : recipe_depth(problem);
    *value++ = problem->batch;
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        *value++ = problem->layout[operand].ld;
        *value++ = problem->layout[operand].offset;
        *value++ = problem->layout[operand].stride;
        *value++ = problem->zero[operand];
    }
    *value++ = equals(problem->beta, 0);
    *value++ = equals(problem->beta, 1);
    *value++ = equals(call->alpha, 1);
    *value++ = !gp_kernel_is_wide(call);
    *value++ = b_is_packed;
    *value++ = config->split;
    *value++ = config->wave;
    *value++ = config->swizzle_group;
    *value++ = config->v0;
    *value++ = config->h0;
    *value++ = number;
    *value++ = 1 + gp_op_is(call->op, GP_OP_TWOFOLD);
    for (const struct gp_factor *at = lowering->factors; at < lowering->factors + 2; at++) {
        *value++ = at->x_step;
        *value++ = at->k_step;
        *value++ = at->triangle;
        *value++ = at->form;
    }
    *value++ = lowering->triangle;
    *value++ = lowering->is_hermitian;
    *value++ = lowering->a_is_b;
    *value++ = lowering->alpha_is_last;
    for (int id = GP_COUNT(givens); id < recipe->pool.variable_count; id++)
        values[id] = gp_expr_evaluate(recipe->lets[id], values);
}

/* A later "let" of a name hides the earlier. */
static struct gp_variable *find(void *context, const char *name, size_t length)
{
    struct recipe *recipe = context;
    for (int id = recipe->pool.variable_count; id-- > 0;)
        if (strncmp(recipe->variables[id]->name, name, length) == 0 &&
            !recipe->variables[id]->name[length])
            return recipe->variables[id];
    return NULL;
}

static void add_variable(struct recipe *recipe, const char *name, const struct gp_expr *value)
{
    int id = recipe->pool.variable_count;
    if (id == RECIPE_MOST_VALUES)
        gp_pool_fail(&recipe->pool, GP_INVALID, "more than the limit of %d variables", id);
    recipe->variables[id] = gp_variable_make(&recipe->pool, name, 0, INT64_C(1) << 62);
    recipe->lets[id] = value;
}

/* Reads `count` formulas with commas between them, which end the line. */
static void read_formulas(struct recipe *recipe, const char *text, const struct gp_expr **exprs,
                          int count)
{
    for (int i = 0; i < count; i++) {
        exprs[i] = gp_expr_parse(&recipe->pool, &text, find, recipe);
        text += strspn(text, " ");
        if (*text != (i + 1 < count ? ',' : '\0'))
            gp_pool_fail(&recipe->pool, GP_INVALID, "expected %d formula%s, and found '%s'", count,
                         count > 1 ? "s" : "", text);
        text++;
    }
}

/* Reads a name and the mark that follows it. */
static const char *read_name(struct recipe *recipe, const char **text, char mark)
{
    int length = (int)strcspn(*text, " ,=");
    const char *name = gp_pool_text(&recipe->pool, "%.*s", length, *text);
    *text += length + strspn(*text + length, " ");
    if (length == 0 || **text != mark)
        gp_pool_fail(&recipe->pool, GP_INVALID, "expected a name and then '%c'", mark);
    ++*text;
    return name;
}

static void read_line(struct recipe *recipe, const char *key, const char *text)
{
    struct gp_pool *pool = &recipe->pool;
    const struct gp_expr *exprs[2];
    if (strcmp(key, "options") == 0) {
        recipe->options = text;
    } else if (strcmp(key, "let") == 0) {
        const char *name = read_name(recipe, &text, '=');
        read_formulas(recipe, text, exprs, 1);
        add_variable(recipe, name, exprs[0]);
    } else if (strcmp(key, "needs") == 0) {
        struct recipe_need *need = gp_pool_take(pool, sizeof *need);
        read_formulas(recipe, text, exprs, 1);
        *need = (struct recipe_need){exprs[0], text, recipe->needs};
        recipe->needs = need;
    } else if (strcmp(key, "launch") == 0) {
        const char *name = read_name(recipe, &text, ',');
        read_formulas(recipe, text, exprs, 2);
        if (recipe->launch_count == RECIPE_MOST_LAUNCHES)
            gp_pool_fail(pool, GP_INVALID, "more than the limit of %d launches",
                         RECIPE_MOST_LAUNCHES);
        recipe->launches[recipe->launch_count++] = (struct recipe_launch){name, exprs[0], exprs[1]};
    } else if (strcmp(key, "scratch") == 0) {
        read_formulas(recipe, text, &recipe->scratch, 1);
    } else if (strcmp(key, "rounds") == 0) {
        read_formulas(recipe, text, &recipe->rounds, 1);
    } else if (strcmp(key, "image") == 0) {
        read_formulas(recipe, text, recipe->image, GP_COUNT(recipe->image));
    }
}

/* `text` is one declaration, such as "long offset_a". */
static void read_argument(struct recipe *recipe, char *text)
{
    static const char blanks[] = " \t\r\n\\*";
    const char *type = "", *name = "";
    char *rest;
    for (char *word = strtok_r(text, blanks, &rest); word; word = strtok_r(NULL, blanks, &rest)) {
        type = name;
        name = word;
    }
    int kind = gp_text_find(named_arguments, name);
    const struct gp_variable *variable = find(recipe, name, strlen(name));
    if (variable && (strcmp(type, "int") == 0 || strcmp(type, "long") == 0))
        kind = *type == 'i' ? RECIPE_INT : RECIPE_LONG;
    if (kind < 0)
        gp_pool_fail(&recipe->pool, GP_INVALID,
                     "argument '%s' is no buffer, scalar, int or long that it knows", name);
    if (recipe->argument_count == RECIPE_MOST_ARGUMENTS)
        gp_pool_fail(&recipe->pool, GP_INVALID, "more than the limit of %d arguments",
                     RECIPE_MOST_ARGUMENTS);
    recipe->arguments[recipe->argument_count++] =
        (struct recipe_argument){kind, variable ? variable->id : 0};
}

static void read_arguments(struct recipe *recipe, const char *source)
{
    static const char start[] = "#define ARGUMENTS";
    const char *from = strstr(source, start), *end;
    if (!from)
        gp_pool_fail(&recipe->pool, GP_INVALID, "no '%s' follows it", start);
    from += strlen(start);
    for (end = from + strcspn(from, "\r\n"); end[-1] == '\\' && *end; end += strcspn(end, "\r\n"))
        end += strspn(end, "\r\n");
    char *list = gp_pool_text(&recipe->pool, "%.*s", (int)(end - from), from), *rest;
    for (char *text = strtok_r(list, ",", &rest); text; text = strtok_r(NULL, ",", &rest))
        read_argument(recipe, text);
}

struct reader {
    struct recipe *recipe;
    const char *source;
};

static void read_header(void *context)
{
    const struct reader *reader = context;
    struct recipe *recipe = reader->recipe;
    const char *end = strstr(reader->source, "*/");
    for (size_t i = 0; i < GP_COUNT(givens); i++)
        add_variable(recipe, givens[i], NULL);
    for (const char *line = reader->source; (line = strstr(line, "\n * ")) && line < end;) {
        line += strlen("\n * ");
        int length = (int)strcspn(line, "\r\n"), key = (int)strcspn(line, ": \n");
        if (length > MOST_LINE)
            gp_pool_fail(&recipe->pool, GP_INVALID, "a line is longer than the limit of %d bytes",
                         MOST_LINE);
        if (line[key] == ':' && line[key + 1] == ' ')
            read_line(recipe, gp_pool_text(&recipe->pool, "%.*s", key, line),
                      gp_pool_text(&recipe->pool, "%.*s", length - key - 2, line + key + 2));
    }
    if (recipe->launch_count == 0)
        gp_pool_fail(&recipe->pool, GP_INVALID, "it has no launch line");
    read_arguments(recipe, end);
}

enum gp_status recipe_read(const char *source, struct recipe *recipe, struct gp_error *err)
{
    struct gp_row row = {0};
    struct gp_error cause;
    enum gp_status status = gp_kernel_job(source, &row, err);
    if (status == GP_OK)
        status = gp_problem_read(&row, &recipe->problem, err);
    gp_row_free(&row);
    GP_TRY(status);
    recipe->options = "";
    status = gp_pool_run(&recipe->pool, read_header, &(struct reader){recipe, source}, &cause);
    if (status != GP_OK)
        return gp_fail_as(err, status == GP_HOST ? GP_HOST : GP_INVALID, "the header comment: %s",
                          cause.message);
    return GP_OK;
}
