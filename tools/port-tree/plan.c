/* Walks the source tree, and decides what is ported by which tool, copied, or left out. */
#include "tree.h"

#include "base/text.h"

#include <argz.h>
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

static const char source_names[] = "*.cu *.cuh *.c *.cc *.cpp *.cxx *.c++ *.h *.hh *.hpp *.hxx "
                                   "*.h++ *.inc *.inl *.ipp *.tpp *.tcc *.txx *.icc *.hdl *.hip "
                                   "*.cuinc *.cuhpp *.hcu *.h.cmake";
static const char build_names[] =
    "CMakeLists.txt *.cmake Makefile GNUmakefile Makefile.* "
    "Makefile_* Makefile-* *.mk *.mak *.make *.makefile make.* make*.inc";
/* Of the names above, these are something else. */
static const char not_build_names[] = "*.md *.rst *.bat *.sh *.py *.pl *.jl *.log *.html *.bak "
                                      "*.orig *.prehip *.conflict *~";
static const char private_names[] = ".git .hg .svn " STATE_FOLDER;
static const char product_names[] = "CMakeFiles CMakeCache.txt cmake_install.cmake *.o";

struct walk {
    const struct tree *tree;
    struct entry *plan;
    struct switches switches;
    struct backend backend;
};

static bool holds(const char *folder, const char *name)
{
    char *path = cli_format("%s/%s", folder, name);
    bool is_there = access(path, F_OK) == 0;
    free(path);
    return is_there;
}

static bool is_build_tree(const char *path)
{
    return (holds(path, "CMakeCache.txt") && !holds(path, "CMakeLists.txt")) ||
           (holds(path, "config.status") && !holds(path, "configure")) ||
           holds(path, "meson-private") || holds(path, "CACHEDIR.TAG");
}

bool is_skipped_folder(const char *path)
{
    return cli_name_matches(path, private_names) || is_build_tree(path);
}

/* Whether a glob matches `path`, a folder above it, or the name of either. */
static bool is_excluded(const struct tree *tree, const char *path)
{
    for (char *glob = NULL; (glob = argz_next(tree->excluded, tree->excluded_size, glob));)
        for (const char *part = path; part; part = strchr(part, '/'), part += part != NULL)
            if (fnmatch(glob, part, FNM_LEADING_DIR) == 0)
                return true;
    return false;
}

/* A template is ported like what it becomes. */
static bool is_named(const char *path, const char *names, const char *exceptions)
{
    size_t length = strlen(path) - (cli_name_matches(path, "*.in") ? strlen(".in") : 0);
    char *name = cli_format("%.*s", (int)length, path);
    bool is = cli_name_matches(name, names) && !cli_name_matches(name, exceptions);
    free(name);
    return is;
}

bool is_source_name(const char *path)
{
    return is_named(path, source_names, "make*.inc makefile.hip make.hip");
}

/* Most files with these names have nothing to do with a GPU. */
static bool is_build_file(const struct tree *tree, const char *path)
{
    if (!cli_name_matches(path, "configure configure.ac configure.in *.m4 meson.build *.py"))
        return is_named(path, build_names, not_build_names);
    char *text = text_load(tree->source, path, BUILD_FILE_BYTES);
    bool is = cli_name_matches(path, "*.py")
                  ? strstr(text, "cpp_extension") &&
                        (strstr(text, "CUDAExtension") || strstr(text, "cuda_cflags"))
                  : strcasestr(text, "cuda") || strstr(text, "nvcc");
    free(text);
    return is;
}

static void name_fault(const char *path, const char *name, const char *reason, const char *remedy)
{
    cli_remark("%s: warning: %s; %s", path, reason, remedy);
    cli_place_write(stdout, &(struct cli_place){path, name, "file", reason, remedy, .line = 0});
}

static void check_link(const struct tree *tree, const FTSENT *link, const char *path)
{
    char *target = realpath(link->fts_path, NULL);
    size_t length = target ? strlen(target) : 0, root = strlen(tree->source);
    bool is_above =
        target && !strncmp(link->fts_path, target, length) && link->fts_path[length] == '/';
    if (is_above || (!target && errno == ELOOP))
        name_fault(path, "link loop", "is a link loop", "it is copied as a link, not followed");
    else if (target && (strncmp(target, tree->source, root) != 0 || target[root] != '/'))
        name_fault(path, "link out of the tree", "is a link that leads out of the tree",
                   "it is copied as a link; port what it points to as well");
    free(target);
}

static enum kind plan_file(struct walk *walk, const FTSENT *file, const char *path)
{
    if (access(file->fts_path, R_OK) != 0)
        return UNREADABLE;
    if (is_excluded(walk->tree, path))
        return PLAIN;
    find_switches(walk->tree, path, &walk->switches);
    if (is_source_name(path) || is_build_file(walk->tree, path))
        return TO_PORT;
    report_foreign(walk->tree, path);
    return PLAIN;
}

static enum kind plan_node(struct walk *walk, const FTSENT *node, const char *path)
{
    if (cli_name_matches(path, private_names) || cli_name_matches(path, product_names) ||
        strcmp(path, COMPAT_FOLDER "/cuda") == 0)
        return ABSENT;
    switch (node->fts_info) {
    case FTS_DP:
        return ABSENT;
    case FTS_D:
        if (!is_build_tree(node->fts_path))
            return FOLDER;
        cli_remark("%s: is a build tree, and is left out", path);
        return ABSENT;
    case FTS_F:
        return plan_file(walk, node, path);
    case FTS_SL:
        check_link(walk->tree, node, path);
        return LINK;
    case FTS_DEFAULT:
    case FTS_DC:
        name_fault(path, "special file", "is not a file, a folder or a link", "it is left out");
        return ABSENT;
    default:
        errno = node->fts_errno;
        return UNREADABLE;
    }
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void walk_tree(struct walk *walk)
{
    const struct tree *tree = walk->tree;
    FTS *fts = cli_need(
        fts_open((char *[]){tree->source, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, compare_names));
    for (FTSENT *node; errno = 0, node = fts_read(fts);) {
        if (node->fts_level == 0 && node->fts_info != FTS_D && node->fts_info != FTS_DP)
            cli_die("%s: %s", tree->source, strerror(node->fts_errno));
        if (node->fts_level == 0)
            continue;
        struct entry entry = {.path = node->fts_path + strlen(tree->source) + 1};
        entry.kind = plan_node(walk, node, entry.path);
        if (entry.kind == UNREADABLE) {
            name_fault(entry.path, "unreadable file", strerror(errno), "it is left out");
        } else {
            entry.mode = node->fts_statp->st_mode & 0777;
        }
        if (entry.kind == ABSENT)
            fts_set(fts, node, FTS_SKIP);
        else
            entry_set(&walk->plan, &entry);
    }
    if (errno)
        cli_die("%s: %m", tree->source);
    fts_close(fts);
}

static FILE *open_list(const struct tree *tree, const char *name, const char *mode)
{
    char *file = cli_format("%s/%s", tree->work, name);
    FILE *list = strcmp(name, "plan") == 0 ? entries_create(file) : fopen(file, mode);
    if (!list)
        cli_die("%s: %m", file);
    free(file);
    return list;
}

void write_fact(const struct tree *tree, const char *fact, const char *format, ...)
{
    FILE *out = open_list(tree, "summary", "ae");
    va_list args;
    va_start(args, format);
    char *value = cli_need(gp_text_vformat(format, args));
    va_end(args);
    cli_fact_write(out, fact, value);
    close_or_die(out, tree->work);
    free(value);
}

static void write_backend(const struct walk *walk)
{
    const struct tree *tree = walk->tree;
    const struct entry *top = topmost_switch(walk->switches.amd);
    const char *macro = walk->backend.macro, *shim = walk->backend.shim;
    FILE *out = open_list(tree, "switches", "we");
    fputs("vendor,system,file,switch\n", out);
    write_switches(out, walk->switches.amd, "amd");
    write_switches(out, walk->switches.nvidia, "nvidia");
    close_or_die(out, tree->work);
    out = open_list(tree, "macro", "we");
    fputs(macro ? macro : "", out);
    close_or_die(out, tree->work);

    out = open_list(tree, "summary", "we");
    cli_fact_header(out);
    close_or_die(out, tree->work);
    write_fact(tree, "project", "%s", basename(tree->source));
    if (top && strncmp(top->conflict, "pytorch", strlen("pytorch")) == 0)
        write_fact(tree, "switch", "PyTorch for ROCm (%s)", top->path);
    else if (top)
        write_fact(tree, "switch", "%s (%s)", top->conflict, top->path);
    else if (macro || shim)
        write_fact(tree, "switch", "%s%s%s%s%s", macro ? "-D" : "HIP's compiler",
                   macro ? macro : "", shim ? " (" : "", shim ? shim : "", shim ? ")" : "");
}

enum list { SOURCES, COVERED_SOURCES, SHIMS, BUILDS, LISTS };

static void list_path(FILE *list, const char *path)
{
    fprintf(list, "%s%s%c", *path == '-' ? "./" : "", path, '\0');
}

/* The list of the tool that ports the file, or LISTS if the project's back end has seen to it. */
static enum list porter_of(const struct walk *walk, const char *path, FILE *shims)
{
    if (!is_source_name(path))
        return has_amd_switch(&walk->switches, path) ? LISTS : BUILDS;
    bool is_shim;
    enum coverage coverage = backend_coverage(&walk->backend, path, &is_shim);
    if (is_shim)
        list_path(shims, path);
    /* Such an extension leaves all renaming to PyTorch, and has been mended for what that misses.
     */
    char *setup = cli_format("%s.py", path);
    bool is_for_pytorch = has_amd_switch(&walk->switches, setup);
    free(setup);
    return coverage == STAYS || is_for_pytorch ? LISTS
           : coverage == COVERED               ? COVERED_SOURCES
                                               : SOURCES;
}

static void write_lists(struct walk *walk)
{
    static const char *const names[LISTS] = {"sources", "covered", "shims", "builds"};
    const struct tree *tree = walk->tree;
    FILE *lists[LISTS], *plan = open_list(tree, "plan", "we"),
                        *all = open_list(tree, "units", "we");
    for (int i = 0; i < LISTS; i++)
        lists[i] = open_list(tree, names[i], "we");
    for (struct entry *entry = walk->plan; entry; entry = entry->hh.next) {
        enum list list =
            entry->kind == TO_PORT ? porter_of(walk, entry->path, lists[SHIMS]) : LISTS;
        if (list != LISTS)
            list_path(lists[list], entry->path);
        if (entry->kind == TO_PORT && is_source_name(entry->path) &&
            (list != LISTS || !cli_name_matches(entry->path, "*.c *.cc *.cpp *.cxx *.cu")))
            list_path(all, entry->path);
        if (entry->kind == TO_PORT && list == LISTS)
            entry->kind = PLAIN;
        entry_write(plan, entry);
    }
    for (int i = 0; i < LISTS; i++)
        close_or_die(lists[i], tree->work);
    close_or_die(plan, tree->work);
    close_or_die(all, tree->work);
}

void plan_tree(const struct tree *tree)
{
    struct walk walk = {.tree = tree};
    cli_place_header(stdout, false);
    walk_tree(&walk);
    for (const struct entry *entry = walk.plan; entry; entry = entry->hh.next)
        if (entry->kind == TO_PORT && is_source_name(entry->path))
            backend_add(&walk.backend, tree, entry->path);
    if (walk.backend.shim || walk.switches.amd)
        backend_settle(&walk.backend);
    write_backend(&walk);
    write_lists(&walk);
    backend_free(&walk.backend);
    entries_free(&walk.switches.amd);
    entries_free(&walk.switches.nvidia);
    entries_free(&walk.plan);
}
