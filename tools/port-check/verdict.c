/* The row of each file that was compiled. */
#include "check.h"

bool write_success(const struct source *unit, const struct words *dependencies)
{
    struct cli_place place = {.unit = unit->path, .status = "ok"};
    for (char *path = NULL; !place.name && (path = next_word(dependencies, path));)
        place.name = installed_nvidia_header(path);
    if (place.name) {
        place.status = "failed";
        place.file = unit->path;
        place.kind = "error";
        place.reason = "compiles only because CUDA is installed here";
        place.remedy = NVIDIA_REMEDY;
    }
    cli_place_write(stdout, &place);
    return !place.name;
}

void write_included(const struct source *unit)
{
    char *reason = cli_format("compiles as part of %s", unit->host->path);
    cli_place_write(
        stdout, &(struct cli_place){.unit = unit->path, .status = "included", .reason = reason});
    free(reason);
}

static bool is_generated(const struct check *check, const char *header)
{
    char *template = cli_format("%s.in", basename(header));
    struct source *source;
    HASH_FIND(by_name, check->names, template, strlen(template), source);
    free(template);
    return source;
}

void write_verdict(const struct check *check, const struct source *unit, char *log)
{
    struct cli_place place = {.unit = unit->path, .status = "failed", .file = unit->path};
    char *root = cli_format("%s/", check->root), *name = diagnose(log, root, &place);
    char *file = join_path(".", place.file + (*place.file == '/' ? strlen(root) : 0));
    place.file = file;
    if (strcmp(place.kind, "dependency") == 0) {
        place.status = "missing";
        if (is_generated(check, name))
            place.remedy =
                "the build makes this header: use --build, or configure the port and check with -p";
    } else if (!unit->is_listed && strstr(place.reason, "undeclared") &&
               strncasecmp(name, "hip", 3) != 0) {
        place.remedy = "if the build defines macros, name them by -D or -p, or use --build; else "
                       "mend it in the port";
    }
    cli_place_write(stdout, &place);
    free(root);
    free(file);
    free(name);
}
