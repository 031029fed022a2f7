/*
 * Usage: expressions SEED ROUNDS
 * Random index expressions, alone and inside random loops, keep their values through simplifying,
 * printing and parsing, and every pass; and those of equal structure hash alike.
 */
#include "base/number.h"
#include "cli/cli.h"
#include "ir/source.h"

#include <stdlib.h>
#include <string.h>

enum { INPUTS = 3, MOST_NAMES = 32, MOST_VALUES = 1 << 16, SAMPLES = 4 };

static uint64_t state;
static struct gp_source *out;
static const char *names[MOST_NAMES];
static struct gp_variable *inputs[INPUTS];
static int name_count;
static int64_t values[MOST_VALUES];

static int below(int bound)
{
    return (int)gp_random_below(&state, bound);
}

/* Divisors are positive constants and the operands of ^ are not negative, as in a kernel. */
static const char *random_text(int depth)
{
    static const char *const operators[] = {"+", "+", "-", "<", "<=", ">=", "=="};
    if (depth == 0 || below(8) == 0)
        return below(3) ? names[below(name_count)] : gp_text(out, "%d", below(9));
    const char *a = random_text(depth - 1), *b = random_text(depth - 1);
    int small = below(2) ? 1 << below(4) : 1 + below(6);
    switch (below(10)) {
    case 0:
        return gp_text(out, "(%s * %d + %s)", a, small, b);
    case 1:
        return gp_text(out, "(%s / %d)", a, small);
    case 2:
        return gp_text(out, "(%s %% %d)", a, small);
    case 3:
        return gp_text(out, "%s(%s, %s)", below(2) ? "min" : "max", a, b);
    case 4:
        return gp_text(out, "(max(%s, 0) ^ max(%s, 0))", a, b);
    case 5:
        return gp_text(out, "(%s && %s ? %s : %d)", a, b, random_text(depth - 1), small);
    case 6:
        return gp_text(out, "(%s * (%s %% 5))", a, b);
    default:
        return gp_text(out, "(%s %s %s)", a, operators[below(GP_COUNT(operators))], b);
    }
}

static struct gp_variable *find(void *context, const char *name, size_t length)
{
    (void)context;
    return length == 1 && *name >= 'a' && *name < 'a' + INPUTS ? inputs[*name - 'a'] : NULL;
}

static const struct gp_expr *parse(const char *text)
{
    return gp_expr_parse(&out->pool, &text, find, NULL);
}

static void choose_inputs(uint64_t seed)
{
    for (int i = 0; i < INPUTS; i++)
        values[inputs[i]->id] =
            inputs[i]->least + gp_random_below(&seed, inputs[i]->most - inputs[i]->least + 1);
}

static void check_expression(void)
{
    const char *text = random_text(4);
    const struct gp_expr *expr = parse(text), *twin = parse(text);
    const struct gp_expr *simple = gp_expr_simplify(&out->pool, expr);
    if (!gp_expr_equal(expr, twin) || expr->hash != twin->hash)
        cli_die("%s is not equal to itself", text);
    if (gp_expr_equal(expr, parse(gp_text(out, "%s + 1", text))))
        cli_die("%s is equal to its successor", text);
    char printed[16384] = "";
    FILE *stream = cli_need(fmemopen(printed, sizeof printed, "w"));
    gp_expr_print(stream, simple, true, NULL);
    fclose(stream);
    const struct gp_expr *reread = parse(printed);
    for (int sample = 0; sample < 8 * SAMPLES; sample++) {
        choose_inputs(gp_random_next(&state));
        int64_t value = gp_expr_evaluate(expr, values);
        if (value < expr->least || value > expr->most)
            cli_die("%s leaves its range", text);
        if (gp_expr_evaluate(simple, values) != value || gp_expr_evaluate(reread, values) != value)
            cli_die("%s became %s", text, printed);
    }
}

static void random_statements(int depth)
{
    int outer_count = name_count;
    for (int count = 1 + below(3); count > 0; count--) {
        int kind = depth == 0 ? below(2) : below(5);
        const char *name = gp_text(out, "v%d", name_count);
        if (kind == 0) {
            const char *repeated = random_text(2);
            gp_line(out, "use($(%s), $(%s + %s));", repeated, random_text(1), repeated);
        } else if (kind == 1) {
            gp_let(out, name, "%s %% 64", random_text(2));
            names[name_count++] = name;
        } else if (kind == 2) {
            gp_if(out, "%s", random_text(2));
            random_statements(depth - 1);
            gp_else(out);
            random_statements(depth - 1);
            gp_close(out);
        } else {
            gp_for(out, name, (enum gp_loop)below(3), "%d", below(4));
            names[name_count++] = name;
            random_statements(depth - 1);
            name_count--;
            gp_close(out);
        }
    }
    name_count = outer_count;
}

/* Runs a list of statements, and folds the value of each line's expressions into `digest`. */
static void interpret(const struct gp_statement *list, uint64_t *digest)
{
    for (; list; list = list->next) {
        int64_t first = list->expr_count ? gp_expr_evaluate(list->exprs[0], values) : 0;
        if (list->kind == GP_LET) {
            values[list->variable->id] = first;
        } else if (list->kind == GP_FOR) {
            for (int64_t i = first; i < gp_expr_evaluate(list->exprs[1], values); i++) {
                values[list->variable->id] = i;
                interpret(list->body, digest);
            }
        } else if (list->kind == GP_LINE) {
            for (int i = 0; i < list->expr_count; i++)
                *digest =
                    *digest * 1000003 + (uint64_t)gp_expr_evaluate(list->exprs[i], values) + 1;
        } else {
            interpret(list->kind == GP_BLOCK || first ? list->body : list->otherwise, digest);
        }
    }
}

static uint64_t digest_of_runs(void)
{
    uint64_t digest = 0;
    GP_ASSERT(&out->pool, out->pool.variable_count < MOST_VALUES);
    for (int sample = 0; sample < SAMPLES; sample++) {
        /* A let that a pass has moved below a use of it then gives another value. */
        memset(values, 1, (size_t)out->pool.variable_count * sizeof *values);
        choose_inputs((uint64_t)sample);
        interpret(out->statements, &digest);
    }
    return digest;
}

static void check_round(void *context)
{
    (void)context;
    gp_source_start(out, "int");
    gp_open(out, "void f(int a, int b, int c)");
    for (name_count = 0; name_count < INPUTS; name_count++) {
        int least = below(4) ? 0 : -below(20);
        names[name_count] = gp_text(out, "%c", 'a' + name_count);
        inputs[name_count] = gp_declare(out, names[name_count], least, least + (1 << below(7)));
    }
    for (int i = 0; i < 4; i++)
        check_expression();
    random_statements(3);
    gp_close(out);
    uint64_t digest = digest_of_runs();
    for (const struct gp_pass *pass = gp_passes; pass->name; pass++) {
        pass->run(out);
        if (digest_of_runs() != digest)
            cli_die("the pass %s changed a value, and left\n%s", pass->name, gp_source_print(out));
    }
}

static void close_too_much(void *context)
{
    gp_source_start(context, "int");
    gp_close(context);
}

int main(int argc, char **argv)
{
    struct gp_error err;
    cli_start("expressions");
    if (argc != 3)
        cli_die("usage: expressions SEED ROUNDS");
    state = (uint64_t)cli_integer("SEED", argv[1], 0, INT64_MAX);
    int64_t rounds = cli_integer("ROUNDS", argv[2], 1, INT32_MAX);
    for (int64_t round = 0; round <= rounds; round++) {
        struct gp_source source = {0};
        out = &source;
        enum gp_status status =
            gp_pool_run(&source.pool, round < rounds ? check_round : close_too_much, out, &err);
        gp_pool_free(&source.pool);
        if (round < rounds)
            cli_check(status, &err);
        else
            puts(status == GP_OK ? "no assertion failed" : err.message);
    }
    out = NULL;
    return cli_finish(CLI_DONE);
}
