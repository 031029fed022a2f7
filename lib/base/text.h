/* Text and numbers, the same in every locale. */
#ifndef GP_BASE_TEXT_H
#define GP_BASE_TEXT_H

#include "base/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stddef.h>

/* snprintf in the C locale. */
void gp_text_print(char *buffer, size_t size, const char *format, ...) GP_PRINTF(3, 4);
void gp_text_vprint(char *buffer, size_t size, const char *format, va_list args) GP_PRINTF(3, 0);

/* asprintf in the C locale: the caller frees the result, which is null if memory ran out. */
char *gp_text_format(const char *format, ...) GP_PRINTF(1, 2);
char *gp_text_vformat(const char *format, va_list args) GP_PRINTF(1, 0);

/* strtod and strtof in the C locale. */
double gp_text_strtod(const char *text, char **end);
float gp_text_strtof(const char *text, char **end);

/* Adds to the end of the text in `buffer`, as far as it fits. */
void gp_text_append(char *buffer, size_t size, const char *format, ...) GP_PRINTF(3, 4);

/*
 * The check that every reader of text makes, on a whole file or on its start. It refuses UTF-16 by
 * name, and any NUL. `path` is for the message, and may be null.
 */
enum gp_status gp_text_check(const char *path, const char *text, size_t size, struct gp_error *err);

/* 3 if `text` begins with UTF-8's byte-order mark, else 0. */
size_t gp_text_mark_bytes(const char *text);

/* Equality and search in a null-terminated list (-1 if absent), ignoring ASCII letter case. */
bool gp_text_same(const char *a, const char *b);
int gp_text_find(const char *const *list, const char *text);

/*
 * Read a number as people write it; `name` is for the message. A whole number may be written
 * 1024.0 or 1.024e3. A comma is a decimal mark, except where it could also group thousands:
 * 1,024 is refused, and so is 1.000 as a whole number. Infinities and NaN are refused.
 */
enum gp_status gp_text_real(const char *name, const char *text, double *value,
                            struct gp_error *err);
enum gp_status gp_text_integer(const char *name, const char *text, int64_t least, int64_t most,
                               int64_t *value, struct gp_error *err);

/* The index of `text` in the null-terminated `choices`, which the message lists. */
enum gp_status gp_text_choice(const char *name, const char *text, const char *const *choices,
                              int *value, struct gp_error *err);

#endif
