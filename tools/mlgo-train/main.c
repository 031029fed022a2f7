#include "train.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char usage[] =
    "usage: mlgo-train [OPTION]... [RESULTS.csv]... [KEY=VALUE]...\n"
    "Turns measured results into decision trees that pick a config for any shape.\n"
    "\n"
    "  -o, --output FILE    replace FILE instead of writing to standard output\n"
    "  --only KEY=VALUE     use only the rows that have this cell; may be repeated\n"
    "  --max-leaves N       the most leaves in a tree (256)\n"
    "  --tolerance X        a config within this fraction of the best is as good (0.01)\n"
    "  --folds N            folds of the cross-validation; 0 for none (5)\n"
    "  --arm                write plain DotMLGO for Arm Compute Library\n"
    "  --ip NAME            with --arm, the GPU's name in the file, such as g76\n"
    "  -q, --quiet          print no summary\n";

enum { ONLY = 256, MAX_LEAVES, TOLERANCE, FOLDS, ARM, IP };

static const struct option options[] = {
    {"output", required_argument, NULL, 'o'},
    {"only", required_argument, NULL, ONLY},
    {"max-leaves", required_argument, NULL, MAX_LEAVES},
    {"tolerance", required_argument, NULL, TOLERANCE},
    {"folds", required_argument, NULL, FOLDS},
    {"arm", no_argument, NULL, ARM},
    {"ip", required_argument, NULL, IP},
    {"quiet", no_argument, NULL, 'q'},
    {0},
};

static void refuse_overwriting(const char *output, int count, char **operands)
{
    struct stat target, source;
    for (int i = 0; i < count && stat(output, &target) == 0; i++)
        if (stat(operands[i], &source) == 0 && source.st_dev == target.st_dev &&
            source.st_ino == target.st_ino)
            cli_die("%s is also an input; give --output another file", output);
}

static void write_file(const struct gp_mlgo *mlgo, const char *path)
{
    struct gp_error err;
    char *text;
    size_t size;
    FILE *out = cli_need(open_memstream(&text, &size));
    gp_mlgo_write(mlgo, out);
    if (fclose(out) != 0)
        cli_die("out of memory");
    cli_check(gp_file_replace(path, text, size, 0666, &err), &err);
    free(text);
}

int main(int argc, char **argv)
{
    struct settings settings = {.most_leaves = 256, .folds = 5, .tolerance = 0.01};
    const char *output = NULL;
    cli_start("mlgo-train");
    for (int option; (option = cli_option(argc, argv, options, usage)) != -1;) {
        if (option == 'o')
            output = strcmp(optarg, "-") == 0 ? NULL : optarg;
        else if (option == ONLY && !gp_row_set_word(&settings.only, optarg))
            cli_die("--only %s is not of the form KEY=VALUE", optarg);
        else if (option == MAX_LEAVES)
            settings.most_leaves = cli_integer("--max-leaves", optarg, 1, GP_MLGO_MOST_NODES / 2);
        else if (option == TOLERANCE)
            settings.tolerance = cli_real("--tolerance", optarg, 0, 100);
        else if (option == FOLDS)
            settings.folds = cli_integer("--folds", optarg, 0, 1000);
        else if (option == IP)
            settings.ip = optarg;
        settings.is_arm |= option == ARM;
        settings.is_quiet |= option == 'q';
    }
    if (settings.ip && !settings.is_arm)
        cli_die("--ip names the GPU in a file for Arm's library; add --arm");
    if (output)
        refuse_overwriting(output, argc - optind, argv + optind);

    struct cli_input input;
    struct results results;
    struct gp_mlgo mlgo = {0};
    cli_input_open(&input, argc - optind, argv + optind, gp_columns);
    results_read(&input, &settings, &results);
    cli_input_close(&input);
    (settings.is_arm ? arm_train : forest_train)(&results, &settings, &mlgo);
    if (output)
        write_file(&mlgo, output);
    else
        gp_mlgo_write(&mlgo, stdout);
    gp_mlgo_free(&mlgo);
    results_free(&results);
    gp_row_free(&settings.only);
    return cli_finish(CLI_DONE);
}
