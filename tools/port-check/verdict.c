/* What a compiler's first error means: a dependency that is missing here, or unfinished porting. */
#include "check.h"

#include <ctype.h>

/* Headers of NVIDIA's that no package provides for an AMD GPU. */
static const char nvidia_headers[] =
    "cuda* nv* npp* cub cublas* cufft* cufile* cupti* curand* cusolver* cusparse* cutensor* cudnn* "
    "cudla* cutlass cute optix* cooperative_groups* crt mma.h sm_* cuComplex.h nccl* "
    "device_launch_parameters.h device_functions.h math_constants.h math_functions.h "
    "vector_types.h vector_functions.h driver_types.h";

static const char nvidia_remedy[] = "this header is NVIDIA's: replace the code that needs it";

/* Cuts "FILE:LINE" off the start of `text`. */
static bool cut_spot(char *text, const char *stop, struct cli_place *place)
{
    for (char *colon = text; (colon = strchr(colon, ':')) && colon < stop; colon++) {
        if (isdigit((unsigned char)colon[1])) {
            *colon = '\0';
            place->file = text;
            place->line = strtol(colon + 1, NULL, 10);
            return true;
        }
    }
    return false;
}

/* The compiler runs in the tree, so what lies outside it has an absolute path. */
static void enter_file(const struct cli_place *spot, struct cli_place *place, const char **outsider)
{
    if (*spot->file != '/') {
        place->file = spot->file;
        place->line = spot->line;
        *outsider = NULL;
    } else if (!*outsider) {
        *outsider = spot->file;
    }
}

/*
 * Finds the first error, and the last line of the tree on the way to it. Returns the header
 * outside the tree that this line includes, if the error is in or below one.
 */
static const char *find_first_error(char *log, struct cli_place *place)
{
    static const char lead[] = "In file included from ";
    const char *outsider = NULL;
    for (char *line; (line = strsep(&log, "\n"));) {
        struct cli_place spot;
        char *mark = *line == ' ' ? NULL : strstr(line, "error: ");
        if (strncmp(line, lead, strlen(lead)) == 0) {
            if (cut_spot(line + strlen(lead), line + strlen(line), &spot) && *spot.file != '<')
                enter_file(&spot, place, &outsider);
        } else if (mark) {
            place->reason = mark + strlen("error: ");
            if (!cut_spot(line, mark, &spot) || *spot.file == '<')
                break;
            enter_file(&spot, place, &outsider);
            const char *shown = log ? log + strspn(log, " 0123456789") : "";
            place->source = outsider ? NULL : *shown == '|' ? shown + 2 : log;
            break;
        }
    }
    return outsider;
}

/* The first thing that the compiler quotes, or else its whole message. */
static char *name_error(const char *reason)
{
    const char *quote = *reason == '\'' ? reason : strstr(reason, " '");
    if (quote && *quote == ' ')
        quote++;
    size_t length = quote ? strcspn(quote + 1, "'") : 0;
    return length > 1 ? cli_format("%.*s", (int)length, quote + 1) : cli_format("%s", reason);
}

static bool is_nvidias(const char *header)
{
    char *top = cli_format("%.*s", (int)strcspn(header, "/"), header);
    bool is = cli_name_matches(top, nvidia_headers);
    free(top);
    return is;
}

/* The name by which a path outside the tree is included, if it is one of NVIDIA's headers. */
static const char *installed_nvidia_header(const char *path)
{
    const char *folder = *path == '/' ? strstr(path, "/include/") : NULL;
    const char *name = folder ? folder + strlen("/include/") : NULL;
    return name && !strstr(path, "/clang/") && is_nvidias(name) ? name : NULL;
}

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
        place.remedy = nvidia_remedy;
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

static void lack_header(const struct check *check, struct cli_place *place)
{
    static const char *const rocm_prefixes[] = {"hip", "roc", "miopen/", "rccl", "thrust/"};
    place->status = "missing";
    place->kind = "dependency";
    place->remedy = is_generated(check, place->name)
                        ? "the build makes this header: configure the port, and check with -p"
                        : "install this header, or name its folder with -I";
    for (size_t i = 0; i < GP_COUNT(rocm_prefixes); i++)
        if (strncmp(place->name, rocm_prefixes[i], strlen(rocm_prefixes[i])) == 0)
            place->remedy = "install the ROCm library that has this header, or run "
                            "'gpuport-headers DIR' and set ROCM_PATH=DIR";
}

void write_verdict(const struct check *check, const struct source *unit, char *log)
{
    struct cli_place place = {
        .unit = unit->path,
        .status = "failed",
        .file = unit->path,
        .kind = "error",
        .reason = "the compiler failed without a message",
        .remedy = "mend it in the port; porting again keeps your edit",
    };
    const char *outsider = find_first_error(log, &place);
    const char *nvidias = outsider ? installed_nvidia_header(outsider) : NULL;
    char *file = join_path(".", place.file), *name = name_error(place.reason);
    place.file = file;
    bool is_absent = strstr(place.reason, "' file not found");
    /* Where CUDA is installed, its headers are found, and then clash with HIP's. */
    place.name = nvidias ? nvidias : name;
    if (nvidias || (is_absent && is_nvidias(name)))
        place.remedy = nvidia_remedy;
    else if (is_absent)
        lack_header(check, &place);
    else if (strncasecmp(name, "hip", 3) == 0 && strstr(place.reason, "undeclared"))
        place.remedy = "the installed HIP does not declare it: use a newer ROCm (gpuport-headers "
                       "fetches its headers), or port with --hip-version";
    else if (strstr(place.reason, "cannot overload __"))
        place.remedy = "give the declaration and the definition the same __host__ and __device__";
    else if (strstr(place.reason, "-Wc++11-narrowing"))
        place.remedy = "cast the value, or build with -Wno-c++11-narrowing";
    else if (!unit->is_listed && strstr(place.reason, "undeclared"))
        place.remedy =
            "if the build defines macros, name them by -D or -p; else mend it in the port";
    cli_place_write(stdout, &place);
    free(file);
    free(name);
}
