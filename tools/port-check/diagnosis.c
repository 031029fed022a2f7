#include "diagnosis.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Headers of NVIDIA's that no package provides for an AMD GPU. */
static const char nvidia_headers[] =
    "cuda* nv* npp* cub cublas* cufft* cufile* cupti* curand* cusolver* cusparse* cutensor* cudnn* "
    "cudla* cutlass cute optix* cooperative_groups* crt mma.h sm_* cuComplex.h nccl* "
    "device_launch_parameters.h device_functions.h math_constants.h math_functions.h "
    "vector_types.h vector_functions.h driver_types.h";

/* Of headers that are not found, by their first folder or their name. */
static const struct {
    const char *names, *remedy;
} dependencies[] = {
    {"hip* roc* miopen rccl* thrust", "install the ROCm library that has this header, or run "
                                      "'gpuport-headers DIR' and set ROCM_PATH=DIR"},
    {"ATen c10 torch",
     "install PyTorch for ROCm, and use --build: it renames its own headers as it builds"},
    {"*", "install this header, or name its folder with -I; a submodule may not be checked out"},
};

/* Of other errors, by a part of their text. */
static const struct {
    const char *text, *remedy;
} remedies[] = {
    {"cannot overload __",
     "give the declaration and the definition the same __host__ and __device__"},
    {"-Wc++11-narrowing", "cast the value, or build with -Wno-c++11-narrowing"},
    {"unknown argument", "this flag is nvcc's or gcc's: remove it, or give clang's"},
    {"unsupported option", "this flag is nvcc's or gcc's: remove it, or give clang's"},
    {"", "mend it in the port; porting again keeps your edit"},
};

char *join_path(const char *folder, const char *path)
{
    char *whole = *path == '/' ? cli_format("%s", path) : cli_format("%s/%s", folder, path);
    char *start = whole + (*whole == '/'), *floor = start, *end = start;
    for (const char *part = start, *next; *part; part = next) {
        size_t length = strcspn(part, "/");
        bool is_up = length == 2 && strncmp(part, "..", 2) == 0;
        next = part + length + strspn(part + length, "/");
        if (is_up && end > floor) {
            while (end > floor && *--end != '/')
                continue;
        } else if (length > 1 || (length == 1 && *part != '.')) {
            if (end > start)
                *end++ = '/';
            end = (char *)memmove(end, part, length) + length;
            floor = is_up ? end : floor;
        }
    }
    char *result =
        cli_format("%.*s", end > whole ? (int)(end - whole) : 1, end > whole ? whole : ".");
    free(whole);
    return result;
}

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

static void enter_file(const struct cli_place *spot, const char *root, struct cli_place *place,
                       const char **outsider)
{
    if (*spot->file != '/' || strncmp(spot->file, root, strlen(root)) == 0) {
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
static const char *find_first_error(char *log, const char *root, struct cli_place *place)
{
    static const char lead[] = "In file included from ";
    const char *outsider = NULL;
    for (char *line; (line = strsep(&log, "\n"));) {
        struct cli_place spot;
        char *mark = *line == ' ' ? NULL : strstr(line, "error: ");
        if (strncmp(line, lead, strlen(lead)) == 0) {
            if (cut_spot(line + strlen(lead), line + strlen(line), &spot) && *spot.file != '<')
                enter_file(&spot, root, place, &outsider);
        } else if (mark) {
            place->reason = mark + strlen("error: ");
            if (!cut_spot(line, mark, &spot) || *spot.file == '<')
                break;
            enter_file(&spot, root, place, &outsider);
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

const char *installed_nvidia_header(const char *path)
{
    const char *folder = *path == '/' ? strstr(path, "/include/") : NULL;
    const char *name = folder ? folder + strlen("/include/") : NULL;
    return name && !strstr(path, "/clang/") && !strstr(path, "/gpuport_compat/") && is_nvidias(name)
               ? name
               : NULL;
}

static const char *find_dependency(const char *header)
{
    char *top = cli_format("%.*s", (int)strcspn(header, "/"), header);
    size_t i = 0;
    while (!cli_name_matches(top, dependencies[i].names))
        i++;
    free(top);
    return dependencies[i].remedy;
}

static const char *find_remedy(const char *name, const char *reason)
{
    if (strncasecmp(name, "hip", 3) == 0 &&
        (strstr(reason, "undeclared") || strstr(reason, "not declared")))
        return "the installed HIP does not declare it: use a newer ROCm (gpuport-headers "
               "fetches its headers), or port with --hip-version";
    size_t i = 0;
    while (!strstr(reason, remedies[i].text))
        i++;
    return remedies[i].remedy;
}

char *diagnose(char *log, const char *root, struct cli_place *place)
{
    place->kind = "error";
    place->reason = "the compiler failed without a message";
    const char *outsider = find_first_error(log, root, place);
    /* Where CUDA is installed, its headers are found, and then clash with HIP's. */
    const char *nvidias = outsider ? installed_nvidia_header(outsider) : NULL;
    const char *absent_for_gcc = strstr(place->reason, ": No such file or directory");
    char *name = nvidias ? cli_format("%s", nvidias)
                 : absent_for_gcc
                     ? cli_format("%.*s", (int)(absent_for_gcc - place->reason), place->reason)
                     : name_error(place->reason);
    bool is_absent = absent_for_gcc || strstr(place->reason, "' file not found");
    if (nvidias || (is_absent && is_nvidias(name))) {
        place->remedy = NVIDIA_REMEDY;
    } else if (is_absent) {
        place->kind = "dependency";
        place->remedy = find_dependency(name);
    } else {
        place->remedy = find_remedy(name, place->reason);
    }
    place->name = name;
    return name;
}
