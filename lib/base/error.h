/* Failures and logging. Every function here takes a null `err`. */
#ifndef GP_BASE_ERROR_H
#define GP_BASE_ERROR_H

#include "gpuport.h"

#include <stdbool.h>

#define GP_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define GP_COUNT(array) (sizeof(array) / sizeof((array)[0]))

void gp_error_set(struct gp_error *err, enum gp_status status, const char *format, ...)
    GP_PRINTF(3, 4);

/* Each fills in `err` and yields the status, so that `return gp_fail(...)` ends a function. */
#define gp_fail_as(err, status, ...) (gp_error_set(err, status, __VA_ARGS__), (status))
#define gp_fail(err, ...) gp_fail_as(err, GP_INVALID, __VA_ARGS__)
#define gp_fail_memory(err) gp_fail_as(err, GP_HOST, "out of memory")
/* "PATH: what errno says". */
#define gp_fail_errno(err, path) gp_fail_as(err, GP_HOST, "%s: %m", path)

/* Puts "FILE:LINE: " before the message: "FILE: " if `line` is 0, nothing if `file` is null. */
void gp_error_locate(struct gp_error *err, const char *file, int64_t line);

/* Returns from the calling function unless `call` gives GP_OK. */
#define GP_TRY(call)                                                                               \
    do {                                                                                           \
        enum gp_status tried = (call);                                                             \
        if (tried != GP_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

enum gp_log_level { GP_LOG_OFF, GP_LOG_WARNING, GP_LOG_TRACE };

/* GPUPORT_LOG chooses the level. Without it the library is silent, and the tools warn. */
bool gp_log_enabled(enum gp_log_level level);

/* Sets the name before each warning, and the level that holds where GPUPORT_LOG is unset. */
void gp_log_start(const char *program, enum gp_log_level level);

/* Writes a line to standard error. A warning reads "PROGRAM: warning: ...". */
void gp_log(enum gp_log_level level, const char *format, ...) GP_PRINTF(2, 3);

#endif
