/* hipcc and its companions. clang does the work, and finds hipsim where it looks for lld. */
#include "hipsim.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

struct command {
    char **words;
    size_t count;
    bool is_hipcc, links, has_input, has_level, has_language;
};

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    if (!value)
        cli_die("this compiler builds for a simulated GPU, and runs only under hipsim");
    return value;
}

static void add(struct command *command, const char *word)
{
    command->words = cli_need(reallocarray(command->words, command->count + 2, sizeof word));
    command->words[command->count++] = (char *)word;
    command->words[command->count] = NULL;
}

/* `patterns` are globs between blanks. */
static bool is_among(const char *word, const char *patterns)
{
    char *list = cli_need(strdup(patterns)), *rest = list;
    bool is_found = false;
    while (rest && !is_found)
        is_found = fnmatch(strsep(&rest, " "), word, 0) == 0;
    free(list);
    return is_found;
}

/* hipcc compiles C++ files as HIP. */
static void add_input(struct command *command, const char *path)
{
    bool is_hip =
        is_among(path, command->is_hipcc ? "*.cu *.cuh *.hip *.cpp *.cxx *.cc *.C" : "*.hip");
    const char *language = is_hip ? "-xhip" : is_among(path, "*.c") ? "-xc" : "-xnone";
    if (!command->has_language && command->is_hipcc)
        add(command, language);
    add(command, path);
    command->has_input = true;
}

/* Returns how many of the following arguments it took too. */
static int add_argument(struct command *command, const char *word, const char *next)
{
    if (is_among(word, "--offload-arch=* --amdgpu-target=* --cuda-gpu-arch=* --rocm-path=* "
                       "--hip-path=* --offload-compress -parallel-jobs=* --offload-new-driver"))
        return 0;
    if (strcmp(word, "--genco") == 0)
        word = "--cuda-device-only";
    if (word[0] != '-' || word[1] == '\0') {
        add_input(command, word);
        return 0;
    }
    add(command, word);
    command->links &= !is_among(word, "-c -S -E -M -MM -fsyntax-only --cuda-device-only "
                                      "--offload-device-only");
    command->has_level |= is_among(word, "-O*");
    if (is_among(word, "-x*"))
        command->has_language = strcmp(word[2] || !next ? word + 2 : next, "none") != 0;
    if (!next || !is_among(word, "-[oxIDULlBTuz] -M[FTQJ] -include -imacros -isystem -iquote "
                                 "-idirafter -isysroot -X* -mllvm -target --param -rpath"))
        return 0;
    add(command, next);
    return 1;
}

static void add_variable(struct command *command, const char *name)
{
    const char *value = getenv(name);
    char *rest = value ? cli_need(strdup(value)) : NULL;
    for (char *word; (word = strsep(&rest, " \t\n"));)
        if (*word)
            add_argument(command, word, NULL);
}

static void add_simulation(struct command *command)
{
    static const char *const fixed[] = {
        "-foffload-lto", "-mcode-object-version=5",
        /* Lines for the findings, and IR that no pass has shaped for AMD's back end. */
        "-Xarch_device", "-gline-tables-only", "-Xarch_device", "-Wp,-disable-llvm-passes"};
    const char *root = setting("HIPSIM_ROOT"), *real = setting("HIPSIM_ROCM");
    add(command, "--start-no-unused-arguments");
    for (size_t i = 0; i < COUNT(fixed); i++)
        add(command, fixed[i]);
    add(command, cli_format("--offload-arch=%s", setting("HIPSIM_ARCH")));
    add(command, cli_format("--rocm-path=%s", root));
    if (strcmp(real, "/usr") != 0)
        add(command, cli_format("-isystem%s/include", real));
    if (command->is_hipcc && !command->has_level)
        add(command, "-O3");
    if (command->is_hipcc)
        add(command, "-D__HIP_PLATFORM_AMD__=1");
    if (command->links && command->has_input) {
        add(command, "--hip-link");
        add(command, "-pthread");
        add(command, "-Xlinker");
        add(command, cli_format("-rpath=%s/lib", root));
    }
    add(command, "--end-no-unused-arguments");
}

static noreturn void compile(int argc, char **argv, bool is_hipcc)
{
    struct command command = {.is_hipcc = is_hipcc, .links = true};
    add(&command, setting("HIPSIM_CLANG"));
    /* First, so that no other folder's libamdhip64 or lld is found. */
    add(&command, "--start-no-unused-arguments");
    add(&command, cli_format("-L%s/lib", setting("HIPSIM_ROOT")));
    add(&command, cli_format("-B%s/libexec", setting("HIPSIM_ROOT")));
    /* Before the user's own -g, which then wins on the host. */
    add(&command, "-gline-tables-only");
    add(&command, "--end-no-unused-arguments");
    for (int i = 1; i < argc; i++)
        i += add_argument(&command, argv[i], argv[i + 1]);
    if (is_hipcc)
        add_variable(&command, "HIPCC_COMPILE_FLAGS_APPEND");
    if (is_hipcc && command.links)
        add_variable(&command, "HIPCC_LINK_FLAGS_APPEND");
    add_simulation(&command);
    execvp(command.words[0], command.words);
    give_up("%s: %s", command.words[0], strerror(errno));
}

static char *hip_version(void)
{
    long version = strtol(setting("HIPSIM_HIP_VERSION"), NULL, 10);
    return cli_format("%ld.%ld.%ld", version / 10000000, version / 100000 % 100, version % 100000);
}

int act_as_hipcc(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--version") == 0) {
        char *version = hip_version();
        printf("HIP version: %s\n", version);
        fflush(stdout);
        free(version);
    }
    compile(argc, argv, true);
}

int act_as_clang(int argc, char **argv)
{
    compile(argc, argv, false);
}

int act_as_hipconfig(int argc, char **argv)
{
    const char *root = setting("HIPSIM_ROOT");
    const struct {
        const char *options;
        char *answer;
    } answers[] = {
        {"-v --version", hip_version()},
        {"-p --path -R --rocmpath", cli_format("%s", root)},
        {"-l --hipclangpath", cli_format("%s/llvm/bin", root)},
        {"-P --platform", cli_format("amd")},
        {"-c --compiler", cli_format("clang")},
        {"-r --runtime", cli_format("rocclr")},
        {"-C --cpp_config", cli_format(" -D__HIP_PLATFORM_AMD__= -I%s/include", root)},
    };
    int answered = 0;
    for (size_t i = 0; i < COUNT(answers); i++) {
        for (int j = 1; j < argc; j++)
            if (is_among(argv[j], answers[i].options) && ++answered)
                fputs(answers[i].answer, stdout);
        free(answers[i].answer);
    }
    if (!answered)
        cli_die("hipconfig answers --version, --path, --rocmpath, --hipclangpath, --platform, "
                "--compiler, --runtime and --cpp_config");
    return CLI_DONE;
}

int print_arch(int argc, char **argv)
{
    (void)argc, (void)argv;
    puts(setting("HIPSIM_ARCH"));
    return CLI_DONE;
}
