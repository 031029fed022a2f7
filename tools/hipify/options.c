#include "options.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: hipify [OPTION]... [FILE]...\n"
    "Ports CUDA sources to HIP, by default to standard output.\n"
    "\n"
    "  -o FILE              write the port of one input there\n"
    "  --o-tree DIR         write each input a/b.cu to DIR/a/b.cu\n"
    "  --inplace            replace each input; its first version stays in FILE.prehip\n"
    "  --no-output          write no port; --examine adds --print-stats\n"
    "  --compat-dir DIR     copy the compatibility headers there, and include them from there\n"
    "  --hip-version X.Y    the ROCm release to port to (7.2)\n"
    "  --capability X.Y     the compute capability that an AMD GPU is taken to have (6.0)\n"
    "  --roc, --miopen      port to rocBLAS and its kin, and to MIOpen\n"
    "  --hip-kernel-execution-syntax\n"
    "                       launch kernels with hipLaunchKernelGGL\n"
    "  -I DIR               a folder of your own headers\n"
    "  --rules DIR          more rules, which win over the built-in ones\n"
    "  --shim FILE          the inputs build for HIP through this header; port only what it lacks\n"
    "  --keep-cuda FILE     keep the sources fit for nvcc, and list in FILE what headers must map\n"
    "  --print-stats        print statistics; --o-stats FILE writes them as CSV\n"
    "  --stats-form YEAR    the form of the statistics: 2025 or 2018\n"
    "  --o-warnings FILE    write the warnings as a table\n"
    "  --quiet-warnings     print no warnings\n"
    "\n"
    "The flags of hipify-perl and hipify-clang work too, with one dash or two. See hipify(1).\n";

enum {
    O_DIR = 256,
    O_TREE,
    O_STATS,
    O_WARNINGS,
    COMPAT_DIR,
    IN_PLACE,
    NO_BACKUP,
    NO_OUTPUT,
    EXAMINE,
    PRINT_STATS,
    STATS_CSV,
    STATS_FORM,
    QUIET,
    WHITELIST,
    EXCLUDE_DIRS,
    EXCLUDE_FILES,
    HIP_VERSION,
    CAPABILITY,
    ROC,
    MIOPEN,
    HIP_LAUNCHES,
    CUDA_LAUNCHES,
    RULES,
    SHIM,
    KEEP_CUDA,
    INCLUDE_DIR,
    RULES_ID,
    VERSIONS,
    GENERATOR,
    IGNORED
};

static const struct option known[] = {
    {"o", required_argument, NULL, 'o'},
    {"I", required_argument, NULL, 'I'},
    {"o-dir", required_argument, NULL, O_DIR},
    {"o-tree", required_argument, NULL, O_TREE},
    {"o-stats", required_argument, NULL, O_STATS},
    {"o-warnings", required_argument, NULL, O_WARNINGS},
    {"compat-dir", required_argument, NULL, COMPAT_DIR},
    {"inplace", no_argument, NULL, IN_PLACE},
    {"no-backup", no_argument, NULL, NO_BACKUP},
    {"no-output", no_argument, NULL, NO_OUTPUT},
    {"examine", no_argument, NULL, EXAMINE},
    {"print-stats", no_argument, NULL, PRINT_STATS},
    {"print-stats-csv", no_argument, NULL, STATS_CSV},
    {"stats-form", required_argument, NULL, STATS_FORM},
    {"quiet-warnings", no_argument, NULL, QUIET},
    {"whitelist", required_argument, NULL, WHITELIST},
    {"exclude-dirs", required_argument, NULL, EXCLUDE_DIRS},
    {"exclude-files", required_argument, NULL, EXCLUDE_FILES},
    {"hip-version", required_argument, NULL, HIP_VERSION},
    {"capability", required_argument, NULL, CAPABILITY},
    {"roc", no_argument, NULL, ROC},
    {"miopen", no_argument, NULL, MIOPEN},
    {"hip-kernel-execution-syntax", no_argument, NULL, HIP_LAUNCHES},
    {"cuda-kernel-execution-syntax", no_argument, NULL, CUDA_LAUNCHES},
    {"shim", required_argument, NULL, SHIM},
    {"keep-cuda", required_argument, NULL, KEEP_CUDA},
    {"rules", required_argument, NULL, RULES},
    {"print-include-dir", no_argument, NULL, INCLUDE_DIR},
    {"print-rules-id", no_argument, NULL, RULES_ID},
    {"versions", no_argument, NULL, VERSIONS},
    {"perl", no_argument, NULL, GENERATOR},
    {"python", no_argument, NULL, GENERATOR},
    {"md", no_argument, NULL, GENERATOR},
    {"csv", no_argument, NULL, GENERATOR},
    {"D", required_argument, NULL, 'D'},
    {"p", required_argument, NULL, 'p'},
    {"v", no_argument, NULL, 'v'},
    {"amap", no_argument, NULL, IGNORED},
    {"clang-resource-directory", required_argument, NULL, IGNORED},
    {"cuda-gpu-arch", required_argument, NULL, IGNORED},
    {"cuda-path", required_argument, NULL, IGNORED},
    {"default-preprocessor", no_argument, NULL, IGNORED},
    {"doc-format", required_argument, NULL, IGNORED},
    {"doc-roc", required_argument, NULL, IGNORED},
    {"experimental", no_argument, NULL, IGNORED},
    {"extra-arg", required_argument, NULL, IGNORED},
    {"extra-arg-before", required_argument, NULL, IGNORED},
    {"hipdnn", no_argument, NULL, IGNORED},
    {"no-undocumented-features", no_argument, NULL, IGNORED},
    {"no-warnings-on-undocumented-features", no_argument, NULL, IGNORED},
    {"o-hipify-perl-dir", required_argument, NULL, IGNORED},
    {"o-python-map-dir", required_argument, NULL, IGNORED},
    {"save-temps", no_argument, NULL, IGNORED},
    {"skip-excluded-preprocessor-conditional-blocks", no_argument, NULL, IGNORED},
    {"temp-dir", required_argument, NULL, IGNORED},
    {"use-hip-data-types", no_argument, NULL, IGNORED},
    {0},
};

bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool has_suffix(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

void words_add(struct words *words, const char *word, size_t length)
{
    words->items = cli_need(reallocarray(words->items, words->count + 1, sizeof *words->items));
    words->items[words->count++] = cli_need(strndup(word, length));
}

bool words_have(const struct words *words, const char *word)
{
    for (int i = 0; i < words->count; i++)
        if (strcmp(words->items[i], word) == 0)
            return true;
    return false;
}

void words_free(struct words *words)
{
    for (int i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (struct words){0};
}

static void add_word(struct words *words, const char *word)
{
    words_add(words, word, strlen(word));
}

static void add_list(struct words *words, const char *list)
{
    for (size_t length; *list; list += length + (list[length] == ','))
        if ((length = strcspn(list, ",")))
            words_add(words, list, length);
}

int version_parse(const char *text)
{
    char *end;
    if (!isdigit((unsigned char)*text))
        return -1;
    long major = strtol(text, &end, 10), minor = 0;
    if (end[0] == '.' && isdigit((unsigned char)end[1]))
        minor = strtol(end + 1, &end, 10);
    if (end[0] == '.')
        end += strspn(end, ".0123456789");
    return *end || major > 99 || minor > 99 ? -1 : (int)(major * 100 + minor);
}

/* Whether `word`, which has one dash, is a long option or the start of one. */
static bool is_long_option(const char *word)
{
    size_t length = strcspn(++word, "=");
    if (length == 1)
        return word[1] == '=';
    for (int i = 0; known[i].name && length; i++)
        if (strncmp(known[i].name, word, length) == 0)
            return true;
    return strcmp(word, "help") == 0;
}

static bool takes_next_word(const char *word)
{
    for (int i = 0; known[i].name && word[0] == '-'; i++)
        if (strcmp(known[i].name, word + strspn(word, "-")) == 0)
            return known[i].has_arg == required_argument;
    return false;
}

/* Copies the words before "--", giving every long option two dashes. Returns their number. */
static int copy_with_two_dashes(struct words *words, int argc, char **argv)
{
    add_word(words, argv[0]);
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        bool lacks_dash = argv[i][0] == '-' && is_long_option(argv[i]);
        char *word = cli_need(gp_text_format("%s%s", lacks_dash ? "-" : "",
                                             strcmp(argv[i], "-h") ? argv[i] : "--help"));
        add_word(words, word);
        free(word);
        if (takes_next_word(argv[i]) && i + 1 < argc)
            add_word(words, argv[++i]);
    }
    return words->count;
}

/* After "--" come clang's options if a file came before, as for hipify-clang; else files. */
static void read_after_dashes(struct options *options, int count, char **words)
{
    bool are_files = options->files.count == 0;
    for (int i = 0; i < count; i++) {
        if (are_files || has_suffix(words[i], ".cu"))
            add_word(&options->files, words[i]);
        else if (strcmp(words[i], "-I") == 0 && i + 1 < count)
            add_word(&options->include_dirs, words[++i]);
        else if (has_prefix(words[i], "-I"))
            add_word(&options->include_dirs, words[i] + 2);
    }
}

static int read_capability(const char *text)
{
    int version = version_parse(text);
    if (version < 300 || version >= 1300 || version % 100 > 9)
        cli_die("--capability %s is not a compute capability from 3.0 to 12.9", text);
    return version / 100 * 100 + version % 100 * 10;
}

static int read_hip_version(const char *text)
{
    int version = version_parse(text);
    if (version < OLDEST_HIP)
        cli_die("--hip-version %s is not a ROCm release from 5.2 on; write it like 6.2", text);
    return version;
}

static bool read_stats_form(const char *text)
{
    static const char *const forms[] = {"2025", "2018", NULL};
    struct gp_error err;
    int form;
    cli_check(gp_text_choice("--stats-form", text, forms, &form, &err), &err);
    return form == 1;
}

/* Text that `options` points to; getopt's own is freed with the copied words. */
static const char *lasting(const char *value, int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (has_suffix(argv[i], value))
            return argv[i] + strlen(argv[i]) - strlen(value);
    return "";
}

static void take(struct options *options, int option, const char *value)
{
    struct {
        int option;
        const char **text;
    } texts[] = {{'o', &options->output},
                 {O_DIR, &options->flat_dir},
                 {O_TREE, &options->tree},
                 {O_STATS, &options->stats_file},
                 {O_WARNINGS, &options->warnings_file},
                 {COMPAT_DIR, &options->compat_dir}};
    for (size_t i = 0; i < GP_COUNT(texts); i++) {
        if (option == texts[i].option && !*value)
            cli_die("an option that names an output is empty; see hipify --help");
        if (option == texts[i].option)
            *texts[i].text = value;
    }
    options->in_place |= option == IN_PLACE;
    options->no_backup |= option == NO_BACKUP;
    options->no_output |= option == NO_OUTPUT || option == EXAMINE;
    options->print_stats |= option == PRINT_STATS || option == EXAMINE;
    options->stats_csv |= option == STATS_CSV || option == O_STATS;
    options->quiet |= option == QUIET;
    options->roc |= option == ROC;
    options->miopen |= option == MIOPEN;
    if (option == HIP_LAUNCHES || option == CUDA_LAUNCHES)
        options->launch_macro = option == HIP_LAUNCHES;
    else if (option == 'I' || option == RULES)
        add_word(option == 'I' ? &options->include_dirs : &options->rule_dirs, value);
    else if (option == SHIM)
        add_word(&options->shims, value);
    else if (option == KEEP_CUDA)
        options->names_file = value;
    else if (option == WHITELIST)
        add_list(&options->muted, value);
    else if (option == EXCLUDE_DIRS || option == EXCLUDE_FILES)
        add_list(option == EXCLUDE_DIRS ? &options->excluded_dirs : &options->excluded_files,
                 value);
    else if (option == HIP_VERSION)
        options->hip_version = read_hip_version(value);
    else if (option == CAPABILITY)
        options->capability = read_capability(value);
    else if (option == STATS_FORM)
        options->stats_2018 = read_stats_form(value);
    else if (option == INCLUDE_DIR || option == RULES_ID)
        options->action = option == INCLUDE_DIR ? PRINT_INCLUDE_DIR : PRINT_RULES_ID;
    else if (option == VERSIONS || option == GENERATOR)
        options->action = PRINT_VERSIONS;
}

static void check_outputs(const struct options *options)
{
    bool has_place = options->output || options->flat_dir || options->tree;
    if (options->in_place && (has_place || options->no_output))
        cli_die("--inplace conflicts with -o, --o-dir, --o-tree and --no-output; give one");
    if (options->tree && (options->output || options->flat_dir))
        cli_die("--o-tree conflicts with -o and --o-dir; give one");
    if (options->output && options->files.count > 1)
        cli_die("-o takes one input, not %d; use --o-tree DIR", options->files.count);
    if ((options->in_place || options->flat_dir || options->tree) &&
        words_have(&options->files, "-"))
        cli_die("standard input has no name to write its port under; name a file, or use -o");
    if (options->compat_dir && (options->compat_dir[0] == '/' ||
                                options->compat_dir[strcspn(options->compat_dir, "\"\n\\")]))
        cli_die("--compat-dir %s is not a plain relative path", options->compat_dir);
}

void options_read(struct options *options, int argc, char **argv)
{
    *options = (struct options){.hip_version = NEWEST_HIP, .capability = DEFAULT_CAPABILITY};
    options->persona = has_suffix(argv[0], "hipify-perl")    ? AS_PERL
                       : has_suffix(argv[0], "hipify-clang") ? AS_CLANG
                                                             : AS_HIPIFY;
    struct words words = {0};
    int count = copy_with_two_dashes(&words, argc, argv);
    for (int option; (option = cli_option(count, words.items, known, usage)) != -1;)
        take(options, option, optarg ? lasting(optarg, argc, argv) : "");
    for (int i = optind; i < count; i++)
        add_word(&options->files, words.items[i]);
    if (count < argc)
        read_after_dashes(options, argc - count - 1, argv + count + 1);
    if (options->files.count == 0)
        add_word(&options->files, "-");
    words_free(&words);
    check_outputs(options);
}

void options_free(struct options *options)
{
    words_free(&options->files);
    words_free(&options->include_dirs);
    words_free(&options->rule_dirs);
    words_free(&options->muted);
    words_free(&options->shims);
    words_free(&options->excluded_files);
    words_free(&options->excluded_dirs);
}
