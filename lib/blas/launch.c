#include "blas/launch.h"

#include "base/text.h"
#include "problem/stream.h"

#include <string.h>

enum { MOST_LINE = 1024 };

/* The variables that every formula may use, in the order of launch_evaluate. */
/* clang-format off */
#define QUOTED(name) #name,
static const char *const givens[] = {
    "m", "n", "k", "batch", "lda", "offset_a", "stride_a", "zero_a", "ldb", "offset_b", "stride_b",
    "zero_b", "ldc", "offset_c", "stride_c", "zero_c", "beta_is_0", "beta_is_1", "alpha_is_1",
    "is_small", "b_is_packed", "split", "wave", "band", "v0", "h0", "round", "terms", "a_x_step",
    "a_k_step", "a_triangle", "a_form", "b_x_step", "b_k_step", "b_triangle", "b_form",
    "c_triangle", "c_is_hermitian", "a_is_b", "alpha_is_last", "offset_bias",
    "offset_scales_a", "offset_scales_b", "offset_zeros_b",
    GP_STREAM_NUMBERS(QUOTED)
};
/* clang-format on */

/* By enum launch_argument_kind. */
static const char *const named_arguments[] = {
    "a_buffer", "b_buffer", "c_buffer", "bias",  "items", "a_scales", "b_scales",
    "b_zeros",  "owner",    "scratch",  "image", "alpha", "beta",     NULL};

static bool equals(const double scalar[2], double real)
{
    return scalar[0] == real && scalar[1] == 0;
}

int64_t launch_depth(const struct gp_problem *problem)
{
    return equals(problem->alpha, 0) ? 0 : problem->k;
}

void launch_evaluate(const struct launch *launch, const struct gp_problem *call,
                     const struct gp_config *config, bool b_is_packed, int64_t number,
                     struct launch_round *round)
{
    static const struct gp_config none = {0};
    const struct gp_lowering *lowering = &round->lowering;
    const struct gp_problem *problem = &lowering->gemm;
    int64_t *values = round->values, *value = values;
    struct gp_stream stream = {0};
    if (launch->config.family == GP_STREAM) {
        round->lowering = (struct gp_lowering){call, .factors = {{GP_A}, {GP_B}}};
        gp_stream_lower(call, &round->lowering.gemm, &stream);
    } else {
        gp_problem_lower(call, launch->rounds, number > 0, &round->lowering);
    }
    config = config ? config : &none;
    *value++ = problem->m;
    *value++ = problem->n;
    *value++ = call->op == GP_TRSM ? problem->k : launch_depth(problem);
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
    *value++ = call->bias_offset;
    for (enum gp_extra extra = 0; extra < GP_EXTRAS; extra++)
        *value++ = call->extra_offset[extra];
#define VALUE(name) *value++ = stream.name;
    GP_STREAM_NUMBERS(VALUE)
#undef VALUE
    for (int id = GP_COUNT(givens); id < launch->pool.variable_count; id++)
        values[id] = gp_expr_evaluate(launch->lets[id], values);
}

/* A later "let" of a name hides the earlier. */
static struct gp_variable *find(void *context, const char *name, size_t length)
{
    struct launch *launch = context;
    for (int id = launch->pool.variable_count; id-- > 0;)
        if (strncmp(launch->variables[id]->name, name, length) == 0 &&
            !launch->variables[id]->name[length])
            return launch->variables[id];
    return NULL;
}

static void add_variable(struct launch *launch, const char *name, const struct gp_expr *value)
{
    int id = launch->pool.variable_count;
    if (id == LAUNCH_MOST_VALUES)
        gp_pool_fail(&launch->pool, GP_INVALID, "more than the limit of %d variables", id);
    launch->variables[id] = gp_variable_make(&launch->pool, name, 0, INT64_C(1) << 62);
    launch->lets[id] = value;
}

/* Reads `count` formulas with commas between them, which end the line. */
static void read_formulas(struct launch *launch, const char *text, const struct gp_expr **exprs,
                          int count)
{
    for (int i = 0; i < count; i++) {
        exprs[i] = gp_expr_parse(&launch->pool, &text, find, launch);
        text += strspn(text, " ");
        if (*text != (i + 1 < count ? ',' : '\0'))
            gp_pool_fail(&launch->pool, GP_INVALID, "expected %d formula%s, and found '%s'", count,
                         count > 1 ? "s" : "", text);
        text++;
    }
}

/* Reads a name and the mark that follows it. */
static const char *read_name(struct launch *launch, const char **text, char mark)
{
    int length = (int)strcspn(*text, " ,=");
    const char *name = gp_pool_text(&launch->pool, "%.*s", length, *text);
    *text += length + strspn(*text + length, " ");
    if (length == 0 || **text != mark)
        gp_pool_fail(&launch->pool, GP_INVALID, "expected a name and then '%c'", mark);
    ++*text;
    return name;
}

static void read_line(struct launch *launch, const char *key, const char *text)
{
    struct gp_pool *pool = &launch->pool;
    const struct gp_expr *exprs[2];
    if (strcmp(key, "options") == 0) {
        launch->options = text;
    } else if (strcmp(key, "let") == 0) {
        const char *name = read_name(launch, &text, '=');
        read_formulas(launch, text, exprs, 1);
        add_variable(launch, name, exprs[0]);
    } else if (strcmp(key, "needs") == 0) {
        struct launch_need *need = gp_pool_take(pool, sizeof *need);
        read_formulas(launch, text, exprs, 1);
        *need = (struct launch_need){exprs[0], text, launch->needs};
        launch->needs = need;
    } else if (strcmp(key, "launch") == 0) {
        const char *name = read_name(launch, &text, ',');
        read_formulas(launch, text, exprs, 2);
        if (launch->kernel_count == LAUNCH_MOST_KERNELS)
            gp_pool_fail(pool, GP_INVALID, "more than the limit of %d launches",
                         LAUNCH_MOST_KERNELS);
        launch->kernels[launch->kernel_count++] = (struct launch_kernel){name, exprs[0], exprs[1]};
    } else if (strcmp(key, "scratch") == 0) {
        read_formulas(launch, text, &launch->scratch, 1);
    } else if (strcmp(key, "rounds") == 0) {
        read_formulas(launch, text, &launch->rounds, 1);
    } else if (strcmp(key, "image") == 0) {
        read_formulas(launch, text, launch->image, GP_COUNT(launch->image));
    }
}

/* `text` is one declaration, such as "long offset_a". */
static void read_argument(struct launch *launch, char *text)
{
    static const char blanks[] = " \t\r\n\\*";
    const char *type = "", *name = "";
    char *rest;
    for (char *word = strtok_r(text, blanks, &rest); word; word = strtok_r(NULL, blanks, &rest)) {
        type = name;
        name = word;
    }
    int kind = gp_text_find(named_arguments, name);
    const struct gp_variable *variable = find(launch, name, strlen(name));
    if (variable && (strcmp(type, "int") == 0 || strcmp(type, "long") == 0))
        kind = *type == 'i' ? LAUNCH_INT : LAUNCH_LONG;
    if (kind < 0)
        gp_pool_fail(&launch->pool, GP_INVALID,
                     "argument '%s' is no buffer, scalar, int or long that it knows", name);
    if (launch->argument_count == LAUNCH_MOST_ARGUMENTS)
        gp_pool_fail(&launch->pool, GP_INVALID, "more than the limit of %d arguments",
                     LAUNCH_MOST_ARGUMENTS);
    launch->arguments[launch->argument_count++] =
        (struct launch_argument){kind, variable ? variable->id : 0};
}

static void read_arguments(struct launch *launch, const char *source)
{
    static const char start[] = "#define ARGUMENTS";
    const char *from = strstr(source, start), *end;
    if (!from)
        gp_pool_fail(&launch->pool, GP_INVALID, "no '%s' follows it", start);
    from += strlen(start);
    for (end = from + strcspn(from, "\r\n"); end[-1] == '\\' && *end; end += strcspn(end, "\r\n"))
        end += strspn(end, "\r\n");
    char *list = gp_pool_text(&launch->pool, "%.*s", (int)(end - from), from), *rest;
    for (char *text = strtok_r(list, ",", &rest); text; text = strtok_r(NULL, ",", &rest))
        read_argument(launch, text);
}

struct reader {
    struct launch *launch;
    const char *source;
};

static void read_header(void *context)
{
    const struct reader *reader = context;
    struct launch *launch = reader->launch;
    const char *end = strstr(reader->source, "*/");
    for (size_t i = 0; i < GP_COUNT(givens); i++)
        add_variable(launch, givens[i], NULL);
    for (const char *line = reader->source; (line = strstr(line, "\n * ")) && line < end;) {
        line += strlen("\n * ");
        int length = (int)strcspn(line, "\r\n"), key = (int)strcspn(line, ": \n");
        if (length > MOST_LINE)
            gp_pool_fail(&launch->pool, GP_INVALID, "a line is longer than the limit of %d bytes",
                         MOST_LINE);
        if (line[key] == ':' && line[key + 1] == ' ')
            read_line(launch, gp_pool_text(&launch->pool, "%.*s", key, line),
                      gp_pool_text(&launch->pool, "%.*s", length - key - 2, line + key + 2));
    }
    if (launch->kernel_count == 0)
        gp_pool_fail(&launch->pool, GP_INVALID, "it has no launch line");
    launch->config.general = launch->rounds != NULL;
    read_arguments(launch, end);
}

enum gp_status launch_read(const char *source, struct launch *launch, struct gp_error *err)
{
    struct gp_row row = {0};
    struct gp_error cause;
    enum gp_status status = gp_kernel_job(source, &row, err);
    if (status == GP_OK)
        status = gp_problem_read(&row, &launch->problem, err);
    struct gp_config config;
    if (gp_config_parse(gp_row_get(&row, "config"), &config, NULL) == GP_OK)
        launch->config.family = config.family;
    gp_row_free(&row);
    GP_TRY(status);
    launch->options = "";
    status = gp_pool_run(&launch->pool, read_header, &(struct reader){launch, source}, &cause);
    if (status != GP_OK)
        return gp_fail_as(err, status == GP_HOST ? GP_HOST : GP_INVALID, "the header comment: %s",
                          cause.message);
    return GP_OK;
}
