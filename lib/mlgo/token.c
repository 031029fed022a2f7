#include "mlgo/token.h"

#include "base/text.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { BLANK = 1, DELIMITER = 2, BRACKET = 4, DIGIT = 8 };

static const unsigned char classes[256] = {
    [' '] = BLANK,     ['\t'] = BLANK,     ['\r'] = BLANK,  ['\v'] = BLANK,  ['\f'] = BLANK,
    [','] = DELIMITER, ['\n'] = DELIMITER, ['['] = BRACKET, [']'] = BRACKET, ['0'] = DIGIT,
    ['1'] = DIGIT,     ['2'] = DIGIT,      ['3'] = DIGIT,   ['4'] = DIGIT,   ['5'] = DIGIT,
    ['6'] = DIGIT,     ['7'] = DIGIT,      ['8'] = DIGIT,   ['9'] = DIGIT,
};

static bool is(const char *byte, unsigned class)
{
    return classes[(unsigned char)*byte] & class;
}

static const char *scan_number(const char *at, const char *end, struct token *token)
{
    uint64_t value = 0;
    for (; at < end && is(at, DIGIT); at++) {
        value = value * 10 + (uint64_t)(*at - '0');
        if (value > INT32_MAX)
            value = INT32_MAX;
    }
    token->integer = (uint32_t)value;
    token->kind = at < end && *at == '.' ? TOKEN_FLOAT : TOKEN_INT;
    if (token->kind == TOKEN_FLOAT)
        for (at++; at < end && is(at, DIGIT);)
            at++;
    return at;
}

static const char *scan_text(const char *at, const char *end)
{
    if (is(at, BRACKET))
        return at + 1;
    while (at < end && !is(at, DELIMITER | BRACKET))
        at++;
    while (is(at - 1, BLANK))
        at--;
    return at;
}

void mlgo_tokens_advance(struct tokens *tokens)
{
    struct token *token = &tokens->token;
    const char *at = tokens->rest, *end = tokens->end;
    uint32_t line = tokens->line;
    for (; at < end && is(at, BLANK | DELIMITER); at++)
        line += *at == '\n';
    token->start = at;
    if (at == end) {
        token->kind = TOKEN_END; /* on the line of the last token */
    } else if (is(at, DIGIT) || *at == '.') {
        at = scan_number(at, end, token);
        token->line = line;
    } else {
        at = scan_text(at, end);
        token->kind = TOKEN_TEXT;
        token->line = line;
    }
    token->length = (size_t)(at - token->start);
    tokens->rest = at;
    tokens->line = line;
}

void mlgo_tokens_start(struct tokens *tokens, const char *text, size_t size)
{
    *tokens = (struct tokens){.token.line = 1, .rest = text, .end = text + size, .line = 1};
    mlgo_tokens_advance(tokens);
}

/* Up to 15 digits divide exactly in binary64. Rounding again errs only from a binary32 midpoint. */
static bool convert_short(const struct token *token, float *value)
{
    if (token->length > 16)
        return false;
    uint64_t digits = 0, scale = 0, bits;
    for (size_t i = 0; i < token->length; i++) {
        if (token->start[i] == '.') {
            scale = 1;
        } else {
            digits = digits * 10 + (uint64_t)(token->start[i] - '0');
            scale *= 10;
        }
    }
    double wide = (double)digits / (double)scale;
    memcpy(&bits, &wide, sizeof bits);
    *value = (float)wide;
    return (bits & 0x1fffffff) != 0x10000000;
}

enum gp_status mlgo_token_real(const struct token *token, float *value, struct gp_error *err)
{
    if (convert_short(token, value))
        return GP_OK;
    char *text = strndup(token->start, token->length);
    if (!text)
        return gp_fail_memory(err);
    *value = gp_text_strtof(text, NULL);
    if (*value > FLT_MAX)
        *value = FLT_MAX;
    free(text);
    return GP_OK;
}

static const char *hint(const struct token *token)
{
    if (token->length >= 3 && memcmp(token->start, "\xef\xbb\xbf", 3) == 0)
        return "; save the file without a byte-order mark";
    if (*token->start == '#' || *token->start == '/')
        return "; the format has no comments";
    if (*token->start == '-' || *token->start == '+')
        return "; numbers have no sign";
    if (memchr(token->start, ' ', token->length))
        return "; a blank does not end a word, a comma does";
    return "";
}

void mlgo_token_refuse(const struct token *token, const char *what, struct gp_error *err)
{
    if (token->kind == TOKEN_END) {
        gp_error_set(err, GP_INVALID, "expected %s, found the end of the file", what);
        return;
    }
    char shown[48] = "";
    for (size_t i = 0; i < token->length && i + 1 < sizeof shown; i++)
        shown[i] = token->start[i] >= ' ' && token->start[i] <= '~' ? token->start[i] : '?';
    gp_error_set(err, GP_INVALID, "expected %s, found \"%s\"%s", what, shown, hint(token));
}
