/* Expressions from text, and text from expressions. */
#include "ir/expr.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SELECTION = 1, CONJUNCTION, BITS, EQUALITY, ORDER, SUM, PRODUCT, ATOM };
enum { MOST_NODES = 2000 };

/* The first entry of a kind is how it is printed. */
static const struct symbol {
    const char *text;
    enum gp_expr_kind kind;
    int precedence;
    bool is_mirrored, or_equal;
} symbols[] = {
    {"+", GP_EXPR_ADD, SUM, false, false},          {"-", GP_EXPR_SUB, SUM, false, false},
    {"*", GP_EXPR_MUL, PRODUCT, false, false},      {"/", GP_EXPR_DIV, PRODUCT, false, false},
    {"%", GP_EXPR_MOD, PRODUCT, false, false},      {"^", GP_EXPR_XOR, BITS, false, false},
    {"<", GP_EXPR_LESS, ORDER, false, false},       {"<=", GP_EXPR_LESS, ORDER, false, true},
    {">", GP_EXPR_LESS, ORDER, true, false},        {">=", GP_EXPR_LESS, ORDER, true, true},
    {"==", GP_EXPR_EQUAL, EQUALITY, false, false},  {"&&", GP_EXPR_AND, CONJUNCTION, false, false},
    {"?", GP_EXPR_SELECT, SELECTION, false, false}, {"min", GP_EXPR_MIN, ATOM, false, false},
    {"max", GP_EXPR_MAX, ATOM, false, false},       {"ceil", GP_EXPR_DIV, ATOM, false, false},
};

struct parser {
    struct gp_pool *pool;
    const char *at;
    gp_variable_find *find;
    void *context;
    int nodes;
};

static const struct gp_expr *parse(struct parser *parser, int precedence);

static bool accept(struct parser *parser, char byte)
{
    parser->at += strspn(parser->at, " ");
    if (*parser->at != byte)
        return false;
    parser->at++;
    return true;
}

static void expect(struct parser *parser, char byte)
{
    if (!accept(parser, byte))
        gp_pool_fail(parser->pool, GP_INVALID, "expected %c before \"%.20s\"", byte, parser->at);
}

static const struct gp_expr *binary(struct gp_pool *pool, enum gp_expr_kind kind,
                                    const struct gp_expr *a, const struct gp_expr *b)
{
    return gp_expr_make(pool, kind, a, b, NULL);
}

static const struct gp_expr *parse_call(struct parser *parser, enum gp_expr_kind kind)
{
    struct gp_pool *pool = parser->pool;
    expect(parser, '(');
    const struct gp_expr *a = parse(parser, SELECTION);
    expect(parser, ',');
    const struct gp_expr *b = parse(parser, SELECTION);
    expect(parser, ')');
    if (kind == GP_EXPR_DIV) {
        parser->nodes *= 2; /* the divisor is used twice */
        a = binary(pool, GP_EXPR_ADD, a, binary(pool, GP_EXPR_SUB, b, gp_expr_constant(pool, 1)));
    }
    return binary(pool, kind, a, b);
}

static const struct gp_expr *parse_atom(struct parser *parser)
{
    struct gp_pool *pool = parser->pool;
    if (++parser->nodes > MOST_NODES)
        gp_pool_fail(pool, GP_INVALID, "the expression is too long");
    if (accept(parser, '-'))
        return binary(pool, GP_EXPR_SUB, gp_expr_constant(pool, 0), parse_atom(parser));
    if (accept(parser, '(')) {
        const struct gp_expr *inside = parse(parser, SELECTION);
        expect(parser, ')');
        return inside;
    }
    const char *word = parser->at;
    size_t digits = strspn(word, "0123456789");
    size_t length = digits ? digits : strspn(word, "abcdefghijklmnopqrstuvwxyz_0123456789");
    parser->at += length;
    if (digits)
        return gp_expr_constant(pool, strtoll(word, NULL, 10));
    for (const struct symbol *call = symbols; call < symbols + GP_COUNT(symbols); call++)
        if (strlen(call->text) == length && strncmp(call->text, word, length) == 0)
            return parse_call(parser, call->kind);
    struct gp_variable *variable = length ? parser->find(parser->context, word, length) : NULL;
    if (!variable)
        gp_pool_fail(pool, GP_INVALID, "expected a number or a known name at \"%.20s\"", word);
    return gp_expr_variable(pool, variable);
}

/* The longest operator that the text goes on with. */
static const struct symbol *peek_operator(struct parser *parser)
{
    const struct symbol *found = NULL;
    parser->at += strspn(parser->at, " ");
    for (const struct symbol *symbol = symbols; symbol->precedence != ATOM; symbol++)
        if (strncmp(parser->at, symbol->text, strlen(symbol->text)) == 0)
            found = symbol;
    return found;
}

static const struct gp_expr *parse(struct parser *parser, int precedence)
{
    struct gp_pool *pool = parser->pool;
    const struct gp_expr *left = parse_atom(parser);
    for (const struct symbol *op; (op = peek_operator(parser)) && op->precedence >= precedence;) {
        parser->at += strlen(op->text);
        if (op->kind == GP_EXPR_SELECT) {
            const struct gp_expr *chosen = parse(parser, SELECTION);
            expect(parser, ':');
            return gp_expr_make(pool, op->kind, left, chosen, parse(parser, SELECTION));
        }
        const struct gp_expr *right = parse(parser, op->precedence + 1);
        const struct gp_expr *second = op->is_mirrored ? left : right;
        if (op->or_equal)
            second = binary(pool, GP_EXPR_ADD, second, gp_expr_constant(pool, 1));
        left = binary(pool, op->kind, op->is_mirrored ? right : left, second);
    }
    return left;
}

const struct gp_expr *gp_expr_parse(struct gp_pool *pool, const char **text, gp_variable_find *find,
                                    void *context)
{
    struct parser parser = {pool, *text, find, context, 0};
    const struct gp_expr *expr = parse(&parser, SELECTION);
    *text = parser.at;
    return expr;
}

static void print(FILE *out, const struct gp_expr *expr, int precedence, const char *cast);

static void print_call(FILE *out, const char *name, const struct gp_expr *expr, const char *cast)
{
    for (int i = 0; i < 2; i++) {
        fprintf(out, i ? ", " : "%s(", name);
        if (cast)
            fprintf(out, "(%s)", cast);
        print(out, expr->operand[i], cast ? ATOM : SELECTION, cast);
    }
    fputc(')', out);
}

/* The simplifier leaves only <, with a constant added on the right. People read the others better.
 */
static bool print_comparison(FILE *out, const struct gp_expr *expr, const char *cast)
{
    const struct gp_expr *low = expr->operand[0], *high = expr->operand[1];
    bool adds = high->kind == GP_EXPR_ADD && high->operand[1]->kind == GP_EXPR_CONSTANT;
    int64_t added = adds ? high->operand[1]->constant : 0;
    if (low->kind != GP_EXPR_CONSTANT && added != 1)
        return false;
    print(out, adds ? high->operand[0] : high, SUM, cast);
    if (low->kind == GP_EXPR_CONSTANT && low->constant < added)
        fprintf(out, " >= %" PRId64, low->constant - added + 1);
    else if (low->kind == GP_EXPR_CONSTANT)
        fprintf(out, " > %" PRId64, low->constant - added);
    else if (fputs(" >= ", out) != EOF)
        print(out, low, SUM, cast);
    return true;
}

static void print_operation(FILE *out, const struct symbol *symbol, const struct gp_expr *expr,
                            const char *cast)
{
    /* Compilers warn of the operands of ^ and of comparisons of comparisons, however right. */
    int inner = symbol->precedence == BITS        ? ATOM
                : symbol->precedence == SELECTION ? CONJUNCTION
                : symbol->precedence == EQUALITY || symbol->precedence == ORDER
                    ? SUM
                    : symbol->precedence;
    print(out, expr->operand[0], inner, cast);
    fprintf(out, " %s ", symbol->text);
    print(out, expr->operand[1], inner + (inner == symbol->precedence), cast);
    if (expr->operand[2]) {
        fputs(" : ", out);
        print(out, expr->operand[2], inner, cast);
    }
}

static void print(FILE *out, const struct gp_expr *expr, int precedence, const char *cast)
{
    if (expr->kind == GP_EXPR_CONSTANT) {
        fprintf(out, "%" PRId64, expr->constant);
        return;
    }
    if (expr->kind == GP_EXPR_VARIABLE) {
        fputs(expr->variable->name, out);
        return;
    }
    const struct symbol *symbol = symbols;
    while (symbol->kind != expr->kind)
        symbol++;
    if (symbol->precedence == ATOM) {
        print_call(out, symbol->text, expr, cast);
        return;
    }
    fputs(symbol->precedence < precedence ? "(" : "", out);
    if (expr->kind != GP_EXPR_LESS || !print_comparison(out, expr, cast))
        print_operation(out, symbol, expr, cast);
    fputs(symbol->precedence < precedence ? ")" : "", out);
}

void gp_expr_print(FILE *out, const struct gp_expr *expr, bool is_enclosed, const char *cast)
{
    print(out, expr, is_enclosed ? SELECTION : SUM, cast);
}
