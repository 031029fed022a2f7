#include "base/error.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *log_program = "libgpuport";
static enum gp_log_level log_default = GP_LOG_OFF;

const char *gp_version(void)
{
    return GP_VERSION;
}

void gp_error_set(struct gp_error *err, enum gp_status status, const char *format, ...)
{
    if (!err)
        return;
    /* The arguments may point into the old message. */
    struct gp_error fresh = {.status = status};
    va_list args;
    va_start(args, format);
    gp_text_vprint(fresh.message, sizeof fresh.message, format, args);
    va_end(args);
    *err = fresh;
}

void gp_error_locate(struct gp_error *err, const char *file, int64_t line)
{
    if (!err || !file)
        return;
    if (line > 0)
        gp_error_set(err, err->status, "%s:%" PRId64 ": %s", file, line, err->message);
    else
        gp_error_set(err, err->status, "%s: %s", file, err->message);
}

bool gp_log_enabled(enum gp_log_level level)
{
    static const char *const names[] = {"off", "warning", "trace", NULL};
    const char *setting = secure_getenv("GPUPORT_LOG");
    int chosen = setting ? gp_text_find(names, setting) : -1;
    return (int)level <= (chosen < 0 ? (int)log_default : chosen);
}

void gp_log_start(const char *program, enum gp_log_level level)
{
    log_program = program;
    log_default = level;
}

void gp_log(enum gp_log_level level, const char *format, ...)
{
    if (!gp_log_enabled(level))
        return;
    va_list args;
    va_start(args, format);
    char *text = gp_text_vformat(format, args);
    va_end(args);
    if (text && level == GP_LOG_WARNING)
        fprintf(stderr, "%s: warning: %s\n", log_program, text);
    else if (text)
        fprintf(stderr, "%s\n", text);
    free(text);
}
