#include "base/text.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

static locale_t c_locale;

__attribute__((constructor)) static void open_c_locale(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

void gp_text_vprint(char *buffer, size_t size, const char *format, va_list args)
{
    locale_t callers = uselocale(c_locale);
    vsnprintf(buffer, size, format, args);
    uselocale(callers);
}

void gp_text_print(char *buffer, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    gp_text_vprint(buffer, size, format, args);
    va_end(args);
}

char *gp_text_vformat(const char *format, va_list args)
{
    char *text;
    locale_t callers = uselocale(c_locale);
    int length = vasprintf(&text, format, args);
    uselocale(callers);
    return length < 0 ? NULL : text;
}

char *gp_text_format(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = gp_text_vformat(format, args);
    va_end(args);
    return text;
}

double gp_text_strtod(const char *text, char **end)
{
    return strtod_l(text, end, c_locale);
}

float gp_text_strtof(const char *text, char **end)
{
    return strtof_l(text, end, c_locale);
}

void gp_text_append(char *buffer, size_t size, const char *format, ...)
{
    size_t used = strlen(buffer);
    va_list args;
    va_start(args, format);
    gp_text_vprint(buffer + used, size - used, format, args);
    va_end(args);
}

enum gp_status gp_text_check(const char *path, const char *text, size_t size, struct gp_error *err)
{
    bool has_mark =
        size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0);
    if (!has_mark && !memchr(text, '\0', size))
        return GP_OK;
    gp_error_set(err, GP_INVALID, "this is %sUTF-16; save it as UTF-8 text",
                 has_mark ? "" : "binary or ");
    gp_error_locate(err, path, 0);
    return GP_INVALID;
}

size_t gp_text_mark_bytes(const char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

bool gp_text_same(const char *a, const char *b)
{
    return strcasecmp_l(a, b, c_locale) == 0;
}

int gp_text_find(const char *const *list, const char *text)
{
    for (int i = 0; list[i]; i++)
        if (gp_text_same(list[i], text))
            return i;
    return -1;
}

/* Whether `mark` could be grouping thousands, as in 1,024 or 12,345,678. */
static bool groups_thousands(const char *text, char mark)
{
    text += *text == '-' || *text == '+';
    size_t lead = strspn(text, DIGITS);
    if (lead < 1 || lead > 3 || *text == '0' || text[lead] != mark)
        return false;
    for (text += lead; *text == mark && strspn(text + 1, DIGITS) == 3;)
        text += 4;
    return *text == '\0';
}

static enum gp_status fail_ambiguous(const char *name, const char *text, struct gp_error *err)
{
    return gp_fail(err, "%s \"%.40s\" is ambiguous: write it without a thousands separator", name,
                   text);
}

enum gp_status gp_text_real(const char *name, const char *text, double *value, struct gp_error *err)
{
    char plain[64];
    size_t length = strspn(text, DIGITS "+-.,eE");
    if (groups_thousands(text, ','))
        return fail_ambiguous(name, text, err);
    if (length > 0 && length < sizeof plain && text[length] == '\0') {
        memcpy(plain, text, length + 1);
        char *end, *comma = strchr(plain, ',');
        if (comma)
            *comma = '.';
        *value = gp_text_strtod(plain, &end);
        if (*end == '\0' && isfinite(*value))
            return GP_OK;
    }
    return gp_fail(err, "%s \"%.40s\" is not a number", name, text);
}

enum gp_status gp_text_integer(const char *name, const char *text, int64_t least, int64_t most,
                               int64_t *value, struct gp_error *err)
{
    char *end;
    errno = 0;
    int64_t whole = strtoll(text, &end, 10);
    bool too_large = errno == ERANGE;
    if (end == text || *end) {
        double real;
        if (groups_thousands(text, '.'))
            return fail_ambiguous(name, text, err);
        GP_TRY(gp_text_real(name, text, &real, err));
        if (real != floor(real))
            return gp_fail(err, "%s %.40s is not a whole number", name, text);
        too_large = fabs(real) > 0x1p53;
        whole = too_large ? 0 : (int64_t)real;
    }
    if (too_large || whole < least || whole > most)
        return gp_fail(err, "%s %.40s is not between %" PRId64 " and %" PRId64, name, text, least,
                       most);
    *value = whole;
    return GP_OK;
}

enum gp_status gp_text_choice(const char *name, const char *text, const char *const *choices,
                              int *value, struct gp_error *err)
{
    int found = gp_text_find(choices, text);
    if (found >= 0) {
        *value = found;
        return GP_OK;
    }
    char list[512] = "";
    for (int i = 0; choices[i]; i++) {
        size_t used = strlen(list);
        gp_text_print(list + used, sizeof list - used, "%s%s", i ? ", " : "", choices[i]);
    }
    return gp_fail(err, "%s \"%.40s\" is not one of %s", name, text, list);
}
