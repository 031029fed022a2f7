/* A recursive-descent parser, with Python's precedence. After a fault, every rule yields null. */
#include "formula_tree.h"

#include "base/number.h"
#include "base/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define BLANKS " \t\r\n"

struct parser {
    const char *token; /* the next one; empty at the end */
    int length;
    struct scope *scope;
    const char *item; /* the name that a comprehension binds; null outside one */
    int item_length;
    int depth, last_variable;
    struct gp_error fault;
};

struct spelling {
    const char *text;
    enum node_kind kind;
};

static int token_length(const char *at)
{
    static const char *const pairs[] = {"**", "//", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||"};
    char *end;
    if (*at == '"' || *at == '\'')
        return (end = strchr(at + 1, *at)) ? (int)(end + 1 - at) : (int)strlen(at);
    if (strspn(at + (*at == '.'), DIGITS)) {
        gp_text_strtod(at, &end);
        return (int)(end - at + strspn(end, LETTERS DIGITS));
    }
    for (size_t i = 0; i < GP_COUNT(pairs); i++)
        if (strncmp(at, pairs[i], 2) == 0)
            return 2;
    int length = (int)strspn(at, LETTERS DIGITS);
    while ((unsigned char)at[length] > 127)
        length++;
    return length ? length : *at != '\0';
}

static void advance(struct parser *parser)
{
    parser->token += parser->length;
    parser->token += strspn(parser->token, BLANKS);
    parser->length = token_length(parser->token);
}

static bool is_at(const struct parser *parser, const char *text)
{
    return (int)strlen(text) == parser->length && strncmp(parser->token, text, parser->length) == 0;
}

static bool accept(struct parser *parser, const char *text)
{
    bool is_there = parser->fault.status == GP_OK && is_at(parser, text);
    if (is_there)
        advance(parser);
    return is_there;
}

static struct node *refuse(struct parser *parser, const char *complaint)
{
    if (parser->fault.status != GP_OK)
        return NULL;
    if (parser->length == 0)
        gp_error_set(&parser->fault, GP_INVALID, "the expression ends too soon");
    else
        gp_error_set(&parser->fault, GP_INVALID, "'%.*s' %s", (int)gp_min(parser->length, 40),
                     parser->token, complaint);
    return NULL;
}

static struct node *too_deep(struct parser *parser)
{
    gp_error_set(&parser->fault, GP_INVALID, "it is nested deeper than the limit of %d",
                 FORMULA_DEPTH);
    return NULL;
}

static struct node *close_with(struct parser *parser, const char *text, struct node *node)
{
    return accept(parser, text) ? node : refuse(parser, "is not supported here");
}

static void *take(struct parser *parser, size_t size)
{
    void *memory = arena_take(parser->scope->arena, 1, size);
    if (!memory)
        gp_error_set(&parser->fault, GP_HOST, "out of memory");
    return memory;
}

static struct node *make(struct parser *parser, enum node_kind kind)
{
    struct node *node = take(parser, sizeof *node);
    if (node)
        node->kind = kind;
    return node;
}

static struct node *add(struct parser *parser, struct node *node, struct node *operand)
{
    if (!node || !operand)
        return NULL;
    *(node->last ? &node->last->next : &node->first) = operand;
    node->last = operand;
    node->count++;
    node->depth = (int)gp_max(node->depth, operand->depth + 1);
    return node->depth > FORMULA_DEPTH ? too_deep(parser) : node;
}

static struct node *join(struct parser *parser, enum node_kind kind, struct node *left,
                         struct node *right)
{
    return add(parser, add(parser, make(parser, kind), left), right);
}

static struct node *constant(struct parser *parser, struct value value)
{
    struct node *node = make(parser, NODE_CONSTANT);
    if (node)
        node->constant = value;
    return node;
}

static struct node *expression(struct parser *parser);
static struct node *disjunction(struct parser *parser);
static struct node *factor(struct parser *parser);

static struct node *descend(struct parser *parser, struct node *(*rule)(struct parser *))
{
    if (parser->fault.status != GP_OK)
        return NULL;
    if (parser->depth == FORMULA_DEPTH)
        return too_deep(parser);
    parser->depth++;
    struct node *node = rule(parser);
    parser->depth--;
    return node;
}

static struct node *number(struct parser *parser)
{
    char *end;
    errno = 0;
    struct value value = (int)strspn(parser->token, DIGITS) == parser->length
                             ? value_of_integer(strtoll(parser->token, &end, 10))
                             : value_of_real(gp_text_strtod(parser->token, &end));
    if ((int)strspn(parser->token, DIGITS ".eE+-") < parser->length ||
        end != parser->token + parser->length)
        return refuse(parser, "is not a decimal number");
    if ((value.kind == VALUE_INTEGER && errno == ERANGE) || isinf(value.real))
        return refuse(parser, "is too large");
    advance(parser);
    return constant(parser, value);
}

static struct node *string(struct parser *parser)
{
    if (parser->length < 2 || parser->token[parser->length - 1] != *parser->token)
        return refuse(parser, "lacks its closing quote");
    if (memchr(parser->token, '\\', parser->length))
        return refuse(parser, "has a backslash, which is not supported");
    char *text = take(parser, parser->length);
    if (!text)
        return NULL;
    memcpy(text, parser->token + 1, parser->length - 2);
    advance(parser);
    return constant(parser, (struct value){.kind = VALUE_TEXT, .text = text});
}

/* Adds operands up to `closer`. A comma may follow the last. */
static struct node *operands(struct parser *parser, struct node *node, const char *closer)
{
    while (node && !is_at(parser, closer)) {
        node = add(parser, node, descend(parser, expression));
        if (!accept(parser, ","))
            break;
    }
    return close_with(parser, closer, node);
}

static struct node *call(struct parser *parser)
{
    static const struct spelling functions[] = {
        {"range", NODE_RANGE}, {"list", NODE_AS_LIST}, {"min", NODE_MIN}, {"max", NODE_MAX}};
    for (size_t i = 0; i < GP_COUNT(functions); i++)
        if (accept(parser, functions[i].text) && accept(parser, "("))
            return operands(parser, make(parser, functions[i].kind), ")");
    return refuse(parser, "is not supported; the functions are range, list, min and max");
}

static struct node *name(struct parser *parser)
{
    const char *after = parser->token + parser->length;
    if (after[strspn(after, BLANKS)] == '(')
        return call(parser);
    bool is_true = accept(parser, "True");
    if (is_true || accept(parser, "False"))
        return constant(parser, value_of_integer(is_true));
    if (parser->item && parser->item_length == parser->length &&
        strncmp(parser->item, parser->token, parser->length) == 0) {
        advance(parser);
        return make(parser, NODE_ITEM);
    }
    for (int i = parser->scope->count - 1; i >= 0; i--)
        if (accept(parser, parser->scope->variables[i].name)) {
            struct node *node = make(parser, NODE_VARIABLE);
            if (node)
                node->variable = i;
            parser->last_variable = (int)gp_max(parser->last_variable, i);
            return node;
        }
    return refuse(parser, "is not a known name");
}

/* The element of a comprehension comes before the `for` that names its variable. */
static bool find_item(struct parser *parser)
{
    struct parser ahead = *parser;
    for (int depth = 0; ahead.length > 0 && depth >= 0; advance(&ahead)) {
        depth +=
            (is_at(&ahead, "[") || is_at(&ahead, "(")) - (is_at(&ahead, "]") || is_at(&ahead, ")"));
        if (depth == 0 && is_at(&ahead, ","))
            break;
        if (depth == 0 && accept(&ahead, "for")) {
            parser->item = ahead.token;
            parser->item_length = ahead.length;
            return strspn(ahead.token, LETTERS) > 0;
        }
    }
    return false;
}

static struct node *list(struct parser *parser)
{
    if (parser->item || !find_item(parser))
        return operands(parser, make(parser, NODE_LIST), "]");
    const char *item = parser->item;
    struct node *node = add(parser, make(parser, NODE_EACH), descend(parser, expression));
    if (!close_with(parser, "for", node))
        return NULL;
    advance(parser);
    node = close_with(parser, "in", node);
    parser->item = NULL;
    int item_length = parser->item_length;
    node = add(parser, node, descend(parser, disjunction));
    parser->item = item;
    parser->item_length = item_length;
    if (accept(parser, "if"))
        node = add(parser, node, descend(parser, disjunction));
    parser->item = NULL;
    return close_with(parser, "]", node);
}

static struct node *atom(struct parser *parser)
{
    const char *token = parser->token;
    if (accept(parser, "("))
        return close_with(parser, ")", descend(parser, expression));
    if (accept(parser, "["))
        return list(parser);
    if (strspn(token + (*token == '.'), DIGITS))
        return number(parser);
    if (*token == '"' || *token == '\'')
        return string(parser);
    return strspn(token, LETTERS) ? name(parser) : refuse(parser, "is not supported here");
}

static struct node *power(struct parser *parser)
{
    struct node *node = atom(parser);
    while (accept(parser, "["))
        node = close_with(parser, "]", join(parser, NODE_INDEX, node, descend(parser, expression)));
    return accept(parser, "**") ? join(parser, NODE_POWER, node, descend(parser, factor)) : node;
}

static struct node *factor(struct parser *parser)
{
    bool is_minus = accept(parser, "-");
    if (!is_minus && !accept(parser, "+"))
        return power(parser);
    struct node *operand = descend(parser, factor);
    return join(parser, is_minus ? NODE_SUBTRACT : NODE_ADD, constant(parser, value_of_integer(0)),
                operand);
}

/* `spellings` end with a null text. */
static const struct spelling *accept_any(struct parser *parser, const struct spelling *spellings)
{
    while (spellings->text && !accept(parser, spellings->text))
        spellings++;
    return spellings->text ? spellings : NULL;
}

static struct node *series(struct parser *parser, const struct spelling *spellings,
                           struct node *(*rule)(struct parser *))
{
    struct node *node = rule(parser);
    for (const struct spelling *found; (found = accept_any(parser, spellings));)
        node = join(parser, found->kind, node, rule(parser));
    return node;
}

static struct node *term(struct parser *parser)
{
    static const struct spelling spellings[] = {{"*", NODE_MULTIPLY},
                                                {"//", NODE_FLOOR_DIVIDE},
                                                {"/", NODE_DIVIDE},
                                                {"%", NODE_MODULO},
                                                {0}};
    return series(parser, spellings, factor);
}

static struct node *sum(struct parser *parser)
{
    return series(parser, (const struct spelling[]){{"+", NODE_ADD}, {"-", NODE_SUBTRACT}, {0}},
                  term);
}

static struct node *comparison(struct parser *parser)
{
    static const struct spelling spellings[] = {
        {"==", NODE_EQUAL},    {"!=", NODE_UNEQUAL}, {"<=", NODE_AT_MOST},
        {">=", NODE_AT_LEAST}, {"<", NODE_LESS},     {">", NODE_MORE},
        {"in", NODE_IN},       {"not", NODE_NOT_IN}, {0}};
    struct node *node = sum(parser);
    const struct spelling *found = accept_any(parser, spellings);
    if (found)
        node = add(parser, make(parser, NODE_CHAIN), node);
    for (; found; found = accept_any(parser, spellings)) {
        if (found->kind == NODE_NOT_IN)
            node = close_with(parser, "in", node);
        struct node *right = sum(parser);
        node = add(parser, node, add(parser, make(parser, found->kind), right));
    }
    return node;
}

static struct node *negation(struct parser *parser)
{
    if (!accept(parser, "not"))
        return comparison(parser);
    struct node *operand = descend(parser, negation);
    return add(parser, make(parser, NODE_NOT), operand);
}

static struct node *conjunction(struct parser *parser)
{
    return series(parser, (const struct spelling[]){{"and", NODE_AND}, {0}}, negation);
}

static struct node *disjunction(struct parser *parser)
{
    return series(parser, (const struct spelling[]){{"or", NODE_OR}, {0}}, conjunction);
}

static struct node *expression(struct parser *parser)
{
    struct node *node = disjunction(parser);
    if (!accept(parser, "if"))
        return node;
    node = close_with(parser, "else", join(parser, NODE_CHOICE, node, disjunction(parser)));
    return add(parser, node, descend(parser, expression));
}

enum gp_status formula_parse(const char *text, struct scope *scope, const struct formula **formula,
                             struct gp_error *err)
{
    struct parser parser = {.token = text, .scope = scope, .last_variable = -1};
    size_t length = strlen(text);
    if (length > FORMULA_BYTES)
        return gp_fail(err, "\"%.40s...\" is longer than the limit of %d bytes", text,
                       FORMULA_BYTES);
    struct formula *made = take(&parser, sizeof *made + length + 1);
    if (!made)
        return gp_fail_memory(err);
    advance(&parser);
    made->text = memcpy(made + 1, text, length + 1);
    made->root = expression(&parser);
    made->last_variable = parser.last_variable;
    if (parser.length > 0)
        refuse(&parser, "is not supported here");
    if (parser.fault.status != GP_OK)
        return gp_fail_as(err, parser.fault.status, "in \"%.60s%s\": %s", text,
                          length > 60 ? "..." : "", parser.fault.message);
    *formula = made;
    return GP_OK;
}

int formula_last_variable(const struct formula *formula)
{
    return formula->last_variable;
}
