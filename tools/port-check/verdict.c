/* What a compiler's first error means: a dependency that is missing here, or unfinished porting. */
#include "check.h"

#include <ctype.h>

/* Headers of NVIDIA's that no package provides for an AMD GPU. */
static const char nvidia_headers[] = "cuda* nv* npp* cub cu*blas* cufft* cufile* cupti* curand* "
                                     "cusolver* cusparse* cutensor* cudnn* cudla* cutlass cute "
                                     "optix* cooperative_groups* crt mma.h sm_* cuComplex.h nccl* "
                                     "device_launch_parameters.h device_functions.h";

/* Cuts "FILE:LINE:COLUMN: error: REASON", and the source line under it, out of the log. */
static void find_first_error(char *log, struct cli_place *place)
{
    for (char *line; (line = strsep(&log, "\n"));) {
        char *mark = strstr(line, "error: "), *digits;
        if (!mark || *line == ' ')
            continue;
        place->reason = mark + strlen("error: ");
        for (digits = line; (digits = strchr(digits, ':')) && digits < mark; digits++)
            if (isdigit((unsigned char)digits[1]))
                break;
        if (digits && digits < mark) {
            *digits = '\0';
            place->file = line;
            place->line = strtol(digits + 1, NULL, 10);
            const char *shown = log ? log + strspn(log, " 0123456789") : "";
            place->source = *shown == '|' ? shown + 2 : log;
        }
        return;
    }
}

/* The first thing that the compiler quotes, or else its whole message. */
static char *name_error(const char *reason)
{
    const char *quote = strchr(reason, '\'');
    size_t length = quote ? strcspn(quote + 1, "'") : 0;
    return length > 1 ? cli_format("%.*s", (int)length, quote + 1) : cli_format("%s", reason);
}

static void judge_header(struct cli_place *place, const char *header)
{
    char *top = cli_format("%.*s", (int)strcspn(header, "/"), header);
    if (cli_name_matches(top, nvidia_headers)) {
        place->remedy = "this header is NVIDIA's: replace the code that needs it";
    } else {
        bool is_rocms = cli_name_matches(top, "hip* roc* miopen rccl* thrust");
        place->status = "missing";
        place->kind = "dependency";
        place->remedy = is_rocms ? "install the ROCm library that has this header, or a newer ROCm"
                                 : "install or generate this header, or name its folder with -I";
    }
    free(top);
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
    find_first_error(log, &place);
    size_t root = strlen(check->root);
    bool is_in_tree = strncmp(place.file, check->root, root) == 0 && place.file[root] == '/';
    char *file = join_path(".", is_in_tree ? place.file + root + 1 : place.file);
    char *name = name_error(place.reason);
    place.file = file;
    place.name = name;
    if (strstr(place.reason, "' file not found"))
        judge_header(&place, name);
    else if (strncasecmp(name, "hip", 3) == 0 && strstr(place.reason, "undeclared"))
        place.remedy = "the installed HIP does not declare it: use a newer ROCm, or port with "
                       "--hip-version";
    cli_place_write(stdout, &place);
    free(file);
    free(name);
}
