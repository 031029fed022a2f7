/*
 * The ROCm folder that the command sees: the real headers, beside hipsim's programs and library.
 * It lies in the user's cache, because build systems remember its path from one run to the next.
 */
#include "hipsim.h"

#include <errno.h>
#include <glob.h>
#include <llvm/Config/llvm-config.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#define INSTALL "install ROCm, or Debian's hipcc and libamdhip64-dev"

struct folder {
    char *root, *real, *runtime;
};

static bool exists(const char *folder, const char *name)
{
    char *path = cli_format("%s/%s", folder, name);
    bool is_there = access(path, F_OK) == 0;
    free(path);
    return is_there;
}

static char *read_file(char *path, size_t *size)
{
    struct gp_error err;
    char *data = NULL;
    cli_check(gp_file_read(path, 1 << 28, &data, size, &err), &err);
    free(path);
    return cli_need(data);
}

static char *absolute(char *path)
{
    char *result = realpath(path, NULL);
    if (!result)
        give_up("%s: %s", path, strerror(errno));
    free(path);
    return result;
}

char *runtime_path(void)
{
    char *self = absolute(cli_format("/proc/self/exe"));
    char *path =
        cli_format("%.*s/../lib/libgpuport-hipsim.so.0", (int)(basename(self) - self), self);
    free(self);
    return absolute(path);
}

static char *find_rocm(void)
{
    const char *named = getenv("ROCM_PATH"), *outer = getenv("HIPSIM_ROOT");
    if (named && outer && strcmp(named, outer) == 0)
        named = getenv("HIPSIM_ROCM");
    const char *rocm = named && *named                  ? named
                       : exists("/opt/rocm", "include") ? "/opt/rocm"
                                                        : "/usr";
    if (!exists(rocm, "include/hip/hip_version.h"))
        cli_die("%s has no include/hip/hip_version.h; " INSTALL ", or correct ROCM_PATH", rocm);
    return absolute(cli_format("%s", rocm));
}

static void set_variable(const char *name, char *value)
{
    setenv(name, value, true);
    free(value);
}

static void prepend(const char *name, const char *root, const char *folder)
{
    const char *old = getenv(name);
    set_variable(name,
                 cli_format("%s%s%s%s", root, folder, old && *old ? ":" : "", old ? old : ""));
}

static bool is_program(const char *name)
{
    const char *path = getenv("PATH");
    bool is_found = strchr(name, '/') && access(name, X_OK) == 0;
    while (!strchr(name, '/') && !is_found && path && *path) {
        int length = strcspn(path, ":");
        char *candidate = cli_format("%.*s/%s", length, path, name);
        is_found = access(candidate, X_OK) == 0;
        free(candidate);
        path += length + (path[length] == ':');
    }
    return is_found;
}

static void find_compiler(const char *rocm, const char *name)
{
    char *compiler = name ? cli_format("%s", name)
                     : exists(rocm, "llvm/bin/clang++")
                         ? cli_format("%s/llvm/bin/clang++", rocm)
                         : cli_format("clang++-%d", LLVM_VERSION_MAJOR);
    if (!is_program(compiler))
        cli_die("the compiler %s is missing; install clang-%d and clang-tools-%d, or name a "
                "clang++ with --compiler",
                compiler, LLVM_VERSION_MAJOR, LLVM_VERSION_MAJOR);
    /* Not realpath: clang knows by the name of its link that it compiles C++. */
    char *here = absolute(cli_format("."));
    bool is_relative = strchr(compiler, '/') && compiler[0] != '/';
    set_variable("HIPSIM_CLANG",
                 cli_format("%s%s%s", is_relative ? here : "", is_relative ? "/" : "", compiler));
    free(here);
    free(compiler);
}

static char *find_device_libraries(const char *rocm)
{
    glob_t found;
    size_t size;
    char *folder = cli_format("%s/amdgcn/bitcode", rocm);
    if (!exists(folder, "ocml.bc")) {
        free(folder);
        if (glob("/usr/lib/{*,llvm-*/lib/clang/*}/amdgcn/bitcode", GLOB_BRACE, NULL, &found) != 0)
            cli_die("AMD's device libraries are missing; " INSTALL);
        folder = cli_format("%s", found.gl_pathv[found.gl_pathc - 1]);
        globfree(&found);
    }
    char *path = cli_format("%s/ocml.bc", folder), *data = read_file(cli_format("%s", path), &size);
    check_bitcode(path, data, size);
    free(data);
    free(path);
    return folder;
}

static int version_part(const char *header, const char *macro)
{
    const char *at = strstr(header, macro);
    return at ? (int)strtol(at + strlen(macro), NULL, 10) : 0;
}

static char *make_parent(const struct folder *folder, const char *name)
{
    struct gp_error err;
    char *path = cli_format("%s/%s", folder->root, name), *slash = strrchr(path, '/');
    *slash = '\0';
    cli_check(gp_folder_make(path, 0700, &err), &err);
    *slash = '/';
    return path;
}

/* The folder's name depends on every target, so a link that is there is right. Frees `name`. */
static void add_link(const struct folder *folder, char *name, const char *target)
{
    char *path = make_parent(folder, name);
    if (symlink(target, path) != 0 && errno != EEXIST)
        cli_die("%s: %s", path, strerror(errno));
    free(path);
    free(name);
}

static void record_version(const struct folder *folder)
{
    struct gp_error err;
    size_t size;
    char *header = read_file(cli_format("%s/include/hip/hip_version.h", folder->real), &size);
    int major = version_part(header, "define HIP_VERSION_MAJOR");
    int minor = version_part(header, "define HIP_VERSION_MINOR");
    int patch = version_part(header, "define HIP_VERSION_PATCH");
    char *path = make_parent(folder, "share/hip/version");
    char *text = cli_format("HIP_VERSION_MAJOR=%d\nHIP_VERSION_MINOR=%d\nHIP_VERSION_PATCH=%d\n",
                            major, minor, patch);
    cli_check(gp_file_replace(path, text, strlen(text), 0644, &err), &err);
    set_variable("HIPSIM_HIP_VERSION", cli_format("%d", major * 10000000 + minor * 100000 + patch));
    free(text);
    free(path);
    free(header);
}

static void add_package(const struct folder *folder, const char *name)
{
    static const char *const kinds[] = {"config", "config-version"};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        char *file = cli_format("hipsim/%s.cmake", kinds[i]),
             *target = cli_need(gp_data_path(file));
        add_link(folder, cli_format("lib/cmake/%s/%s-%s.cmake", name, name, kinds[i]), target);
        free(target);
        free(file);
    }
}

/* A library whose headers are there can be linked. What is not simulated stops when called. */
static void add_library(struct gp_row *row, void *context)
{
    const struct folder *folder = context;
    char *include = cli_format("include/%s", gp_row_get(row, "headers"));
    if (exists(folder->real, include)) {
        /* Not all of /usr/include: given again with -isystem, it would break #include_next. */
        char *headers = cli_format("/usr/%s", include);
        if (strcmp(folder->real, "/usr") == 0)
            add_link(folder, cli_format("%s", include), headers);
        free(headers);
        if (*gp_row_get(row, "file"))
            add_link(folder, cli_format("lib/%s", gp_row_get(row, "file")), folder->runtime);
        if (*gp_row_get(row, "package"))
            add_package(folder, gp_row_get(row, "package"));
    }
    free(include);
}

static char *choose_root(const char *self, const char *real, const char *bitcode)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    bool has_cache = cache && cache[0] == '/';
    if (!has_cache && !home)
        cli_die("neither XDG_CACHE_HOME nor HOME is set");
    char *key = cli_format(GP_VERSION "\n%s\n%s\n%s", self, real, bitcode);
    char *root = cli_format("%s%s/gpuport/hipsim/%016" PRIx64, has_cache ? cache : home,
                            has_cache ? "" : "/.cache", (uint64_t)XXH3_64bits(key, strlen(key)));
    free(key);
    return root;
}

void enter_rocm(const char *compiler)
{
    struct folder folder = {.real = find_rocm(), .runtime = runtime_path()};
    find_compiler(folder.real, compiler);
    char *self = absolute(cli_format("/proc/self/exe"));
    char *bitcode = find_device_libraries(folder.real);
    char *include = cli_format("%s/include", folder.real);
    folder.root = choose_root(self, folder.real, bitcode);
    for (const struct role *role = roles; role->path; role++)
        add_link(&folder, cli_format("%s", role->path), self);
    if (strcmp(folder.real, "/usr") != 0)
        add_link(&folder, cli_format("include"), include);
    add_link(&folder, cli_format("amdgcn/bitcode"), bitcode);
    add_link(&folder, cli_format("lib/%s", basename(folder.runtime)), folder.runtime);
    /* The runtime looks for libgpuport beside the link that it was loaded by. */
    char *library = cli_format("%.*slibgpuport.so.0",
                               (int)(basename(folder.runtime) - folder.runtime), folder.runtime);
    add_link(&folder, cli_format("lib/libgpuport.so.0"), library);
    free(library);
    cli_data_rows("hipsim/libraries.csv", add_library, &folder);
    record_version(&folder);

    prepend("PATH", folder.root, "/bin");
    prepend("LIBRARY_PATH", folder.root, "/lib");
    prepend("LD_LIBRARY_PATH", folder.root, "/lib");
    prepend("CMAKE_PREFIX_PATH", folder.root, "");
    set_variable("HIPCXX", cli_format("%s/llvm/bin/clang++", folder.root));
    setenv("ROCM_PATH", folder.root, true);
    setenv("HIP_PATH", folder.root, true);
    set_variable("HIPSIM_ROOT", folder.root);
    set_variable("HIPSIM_ROCM", folder.real);
    free(folder.runtime);
    free(include);
    free(bitcode);
    free(self);
}
