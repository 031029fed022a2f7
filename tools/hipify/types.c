/* The types of names and sums, as far as the declarations just before them tell. */
#include "unit.h"

#include <ctype.h>

/* How far back a declaration is looked for, in tokens. */
enum { FARTHEST = 2048 };

const char built_in_vectors[] = "threadIdx blockIdx blockDim gridDim";

int components(const struct unit *unit, int type)
{
    static const char *const elements[] = {"char",  "uchar",    "short",     "ushort",
                                           "int",   "uint",     "long",      "ulong",
                                           "float", "longlong", "ulonglong", "double"};
    const struct token *it = &unit->tokens[type];
    if (is_any(unit, type,
               "cuComplex cuFloatComplex cuDoubleComplex cufftComplex cufftDoubleComplex"))
        return 2;
    for (size_t i = 0; i < GP_COUNT(elements); i++)
        if (begins_with(unit, type, elements[i]) && (size_t)it->length == strlen(elements[i]) + 1)
            return strchr("1234", it->text[it->length - 1]) ? it->text[it->length - 1] - '0' : 0;
    return 0;
}

enum number type_number(const struct unit *unit, int type)
{
    if (is_any(unit, type, "size_t long int64_t uint64_t"))
        return WIDE;
    if (is_any(unit, type, "unsigned uint uint32_t") ||
        (is(unit, type, "int") && is(unit, type - 1, "unsigned")))
        return UNSIGNED;
    if (is_any(unit, type, "int int32_t"))
        return is(unit, type - 1, "long") ? WIDE : SIGNED;
    return is(unit, type, "float") ? SINGLE : is(unit, type, "double") ? DOUBLE : UNKNOWN;
}

static enum number literal_number(const struct unit *unit, int token)
{
    const struct token *it = &unit->tokens[token];
    int last = tolower((unsigned char)it->text[it->length - 1]);
    if (integer_value(unit, token) >= 0)
        return last == 'u' ? UNSIGNED : last == 'l' ? WIDE : SIGNED;
    return !isdigit((unsigned char)it->text[0]) ? UNKNOWN : last == 'f' ? SINGLE : DOUBLE;
}

static enum number variable_number(const struct unit *unit, int name)
{
    for (int i = name - 1; i >= MARGIN && i > name - FARTHEST; i--)
        if (is_same(unit, i, name) && type_number(unit, i - 1) && !is(unit, i + 1, "["))
            return type_number(unit, i - 1);
    return UNKNOWN;
}

enum number expression_number(const struct unit *unit, struct range range)
{
    enum number widest = UNKNOWN;
    for (int i = range.first; i <= range.last; i++) {
        enum number number = UNKNOWN;
        if (is_any(unit, i, "+ - * / % ( )"))
            continue;
        if (is_any(unit, i, built_in_vectors)) {
            number = UNSIGNED;
            i += 2;
        } else if (unit->tokens[i].kind == LITERAL) {
            number = literal_number(unit, i);
        } else if (unit->tokens[i].kind == NAME) {
            number = variable_number(unit, i);
        }
        if (number == UNKNOWN)
            return UNKNOWN;
        widest = number > widest ? number : widest;
    }
    return widest;
}

int declared_type(const struct unit *unit, int name)
{
    for (int i = name - 1; i >= MARGIN && i > name - FARTHEST; i--) {
        if (!is_same(unit, i, name) || !is_any(unit, i + 1, ", ; = ) [ { ("))
            continue;
        int type = i - 1;
        while (type > MARGIN && is_any(unit, type, "* & const volatile __restrict__ __restrict"))
            type--;
        bool is_word = unit->tokens[type].kind == NAME || unit->tokens[type].kind == KEYWORD;
        if (is_word && !is_any(unit, type, "return else case") &&
            !is_any(unit, type - 1, "= + - * / [ . ->"))
            return type;
    }
    return 0;
}

int pointee_type(const struct unit *unit, struct range pointer)
{
    for (int i = pointer.first; i <= pointer.last; i++)
        if (is(unit, i + 1, "*") && is_any(unit, i + 2, ") >"))
            return i;
    for (int i = pointer.first; i <= pointer.last; i++)
        if (unit->tokens[i].kind == NAME)
            return declared_type(unit, i);
    return 0;
}
