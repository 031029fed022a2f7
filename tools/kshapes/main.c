#include "kshapes.h"

#include "base/text.h"

static const char usage[] =
    "usage: kshapes [OPTION]... [FILE]... [KEY=VALUE]...\n"
    "Prints the shapes that an application calls, merged, with counts, the most work first.\n"
    "Reads logs of cuBLAS, cuBLASLt, cuDNN, rocBLAS, hipBLASLt, MIOpen, oneDNN and libgpuport,\n"
    "TunableOp's tables, benchdnn's batch files, Arm's shape lists, and tables.\n"
    "\n"
    "  --format FORMAT   log, benchdnn, arm or table, if the file's start does not tell\n"
    "  --top N           keep the N shapes with the most work\n"
    "  --coarse          merge calls that differ only in layout, alpha, or a beta that is not 0\n"
    "  -q, --quiet       say only what could not be used\n";

enum { FORMAT = 256, TOP, COARSE };

static const struct option options[] = {
    {"format", required_argument, NULL, FORMAT},
    {"top", required_argument, NULL, TOP},
    {"coarse", no_argument, NULL, COARSE},
    {"quiet", no_argument, NULL, 'q'},
    {0},
};

int main(int argc, char **argv)
{
    struct gp_error err;
    int format = FORMAT_AUTO, files = 0;
    int64_t top = INT64_MAX;
    bool is_coarse = false, is_quiet = false;
    cli_start("kshapes");
    for (int option; (option = cli_option(argc, argv, options, usage)) != -1;) {
        if (option == FORMAT)
            cli_check(gp_text_choice("--format", optarg, format_names, &format, &err), &err);
        else if (option == TOP)
            top = cli_integer("--top", optarg, 1, INT32_MAX);
        is_coarse |= option == COARSE;
        is_quiet |= option == 'q';
    }

    struct gp_row words = {0};
    for (int i = optind; i < argc; i++)
        if (!cli_word(&words, argv[i]))
            argv[files++] = argv[i];
    struct tally *tally = tally_make(&words, is_coarse);
    for (int i = 0; i < files; i++)
        source_read(argv[i], format, tally);
    if (files == 0 && (gp_row_has(&words, "m") || gp_row_has(&words, "descriptor")))
        tally_row(tally, &(struct gp_row){0});
    else if (files == 0)
        source_read("-", format, tally);
    bool has_shapes = tally_print(tally, top, is_quiet);
    tally_free(tally);
    gp_row_free(&words);
    return cli_finish(has_shapes ? CLI_DONE : CLI_NEGATIVE);
}
