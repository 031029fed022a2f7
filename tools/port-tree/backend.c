/*
 * An AMD back end that the sources already have. Its shim is the header that maps CUDA's names, or
 * the project's own, to HIP's; what includes a shim is covered by it. Only directives are read.
 */
#include "tree.h"

#include <ctype.h>

enum { DEEPEST = 64 };

static const char other_vendors[] =
    "hip rocm musa sycl oneapi dpcpp cann metal opencl vulkan webgpu maca";

struct include {
    char *name;
    int chain; /* the #if ... #endif around it, if that tests for HIP; else 0 */
    struct source *source;
};

struct source {
    const char *path;
    enum coverage coverage;
    bool is_shim, uses_gpu;
    bool is_foreign; /* another vendor's or the CPU's, and included by nothing that is CUDA's */
    struct include *includes;
    size_t include_count;
    struct source *namesake, *waiting;
    struct source **includers;
    size_t includer_count;
    UT_hash_handle hh, by_name;
};

struct scan {
    struct backend *backend;
    struct source *source;
    int chains[DEEPEST], depth, chain_count, mappings;
    char macros[DEEPEST][128]; /* the switch for HIP that each open chain tests */
};

static void *grow(void *items, size_t count, size_t size)
{
    return count & (count - 1) ? items : cli_need(reallocarray(items, 2 * count + 1, size));
}

static bool is_hips(const char *name)
{
    return cli_name_matches(name, "hip?* __hip_*") && !cli_name_matches(name, "hips hip_[0-9]*");
}

static void note_macro(struct scan *scan)
{
    for (int i = scan->depth < DEEPEST ? scan->depth : 0; i > 0 && !scan->backend->macro; i--)
        if (*scan->macros[i])
            scan->backend->macro = cli_format("%s", scan->macros[i]);
}

static void scan_condition(struct scan *scan, const char *line)
{
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    if (scan->depth >= DEEPEST || !(strstr(line, "HIP") || strstr(line, "ROCM")))
        return;
    if (!scan->chains[scan->depth])
        scan->chains[scan->depth] = ++scan->chain_count;
    for (size_t length; *(line += strcspn(line, letters)); line += length) {
        length = strspn(line, letters);
        if (cli_is_hip_switch(line, length) && !*scan->macros[scan->depth])
            snprintf(scan->macros[scan->depth], sizeof *scan->macros, "%.*s", (int)length, line);
    }
}

static void add_include(struct scan *scan, const char *name)
{
    struct source *source = scan->source;
    int chain = scan->depth < DEEPEST ? scan->chains[scan->depth] : 0;
    if (chain && (strcasestr(name, "hip") || strcasestr(name, "roc")))
        note_macro(scan);
    source->includes = grow(source->includes, source->include_count, sizeof *source->includes);
    source->includes[source->include_count++] =
        (struct include){cli_format("%s", name), chain, NULL};
}

static void scan_line(struct scan *scan, const char *line)
{
    char word[8], name[256], target[128];
    if (sscanf(line, "using %127[A-Za-z0-9_] = %127[A-Za-z0-9_]", name, target) == 2 ||
        sscanf(line, "typedef %127[A-Za-z0-9_] %127[A-Za-z0-9_]", target, name) == 2 ||
        sscanf(line, "# define %127[A-Za-z0-9_] %127[A-Za-z0-9_]", name, target) == 2 ||
        sscanf(line, "# define %127[A-Za-z0-9_](%*[^)]) %127[A-Za-z0-9_]", name, target) == 2) {
        if (is_hips(target) && !is_hips(name)) {
            scan->mappings += strncasecmp(name, "cu", 2) == 0 ? 2 : 1;
            note_macro(scan);
        }
    } else if (sscanf(line, "# include %*[\"<]%255[^\">]", name) == 1) {
        add_include(scan, name);
    } else if (sscanf(line, "# %7[a-z]", word) == 1) {
        if (strncmp(word, "if", 2) == 0 && ++scan->depth < DEEPEST) {
            scan->chains[scan->depth] = 0;
            *scan->macros[scan->depth] = '\0';
        }
        if (strncmp(word, "if", 2) == 0 || strncmp(word, "elif", 4) == 0)
            scan_condition(scan, line);
        scan->depth -= strcmp(word, "endif") == 0 && scan->depth > 0;
    }
}

static void scan_source(struct backend *backend, const struct tree *tree, struct source *source)
{
    struct scan scan = {.backend = backend, .source = source};
    char *text = text_load(tree->source, source->path, TEXT_BYTES);
    source->uses_gpu = cli_name_matches(source->path, "*.cu *.cuh") || cli_names_gpu(text) ||
                       strstr(text, "__global__");
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " \t\xef\xbb\xbf");
        if (*line == '#' || (strchr("ut", *line) && strstr(line, "hip")))
            scan_line(&scan, line);
    }
    source->is_shim = scan.mappings >= 2;
    free(text);
}

void backend_add(struct backend *backend, const struct tree *tree, const char *path)
{
    struct source *source = cli_need(calloc(1, sizeof *source)), *first;
    const char *name = basename(path);
    source->path = path;
    HASH_ADD_KEYPTR(hh, backend->sources, path, strlen(path), source);
    HASH_FIND(by_name, backend->names, name, strlen(name), first);
    if (first) {
        source->namesake = first->namesake;
        first->namesake = source;
    } else {
        HASH_ADD_KEYPTR(by_name, backend->names, name, strlen(name), source);
    }
    if (!strstr(path, COMPAT_FOLDER))
        scan_source(backend, tree, source);
    if (source->is_shim && !backend->shim)
        backend->shim = path;
}

/* Of the sources whose path ends in `name`, the one that shares most folders with `from`. */
static struct source *resolve(const struct backend *backend, const char *from, const char *name)
{
    while (strncmp(name, "./", 2) == 0 || strncmp(name, "../", 3) == 0)
        name = strchr(name, '/') + 1;
    struct source *source, *best = NULL;
    ptrdiff_t nearest = PTRDIFF_MIN;
    HASH_FIND(by_name, backend->names, basename(name), strlen(basename(name)), source);
    for (; source; source = source->namesake) {
        ptrdiff_t start = (ptrdiff_t)strlen(source->path) - (ptrdiff_t)strlen(name), shared = 0;
        for (ptrdiff_t i = 0; from[i] && from[i] == source->path[i]; i++)
            shared = from[i] == '/' ? i + 1 : shared;
        if (start >= 0 && (start == 0 || source->path[start - 1] == '/') &&
            strcmp(source->path + start, name) == 0 && shared * 1000 - start > nearest) {
            best = source;
            nearest = shared * 1000 - start;
        }
    }
    return best;
}

static void link_sources(struct backend *backend)
{
    for (struct source *source = backend->sources; source; source = source->hh.next) {
        for (size_t i = 0; i < source->include_count; i++) {
            struct source *header = resolve(backend, source->path, source->includes[i].name);
            source->includes[i].source = header;
            if (!header)
                continue;
            header->includers = grow(header->includers, header->includer_count, sizeof(void *));
            header->includers[header->includer_count++] = source;
        }
    }
}

/* Whether a part of the path, between slashes, dots, dashes or underscores, names another vendor.
 */
static bool is_other_vendors(const char *path)
{
    char *copy = cli_format("%s", path);
    bool is = false;
    for (char *rest = copy, *part; !is && (part = strsep(&rest, "/.-_"));)
        is = cli_name_matches(part, other_vendors);
    free(copy);
    return is && !cli_name_matches(path, "*.cu *.cuh");
}

/* cuda/scan.cu, where the project has written hip/scan.hip or scan.hip.cpp by hand. */
static bool has_twin(const struct backend *backend, const char *path)
{
    static const char *const suffixes[] = {NULL, ".hip", ".cpp", ".hip.cpp", ".hpp", ".h"};
    char *swapped = cli_format("%s", path), *dot;
    for (char *at = swapped; (at = strstr(at, "cuda"));)
        memmove(mempcpy(at, "hip", 3), at + 4, strlen(at + 4) + 1);
    dot = strrchr(swapped, '.');
    struct source *twin = NULL;
    for (size_t i = 0; i < GP_COUNT(suffixes) && !twin; i++) {
        char *name = cli_format("%.*s%s", (int)(dot - swapped), swapped, i ? suffixes[i] : dot);
        if (strstr(name, "hip") && !strstr(path, "hip"))
            HASH_FIND_STR(backend->sources, name, twin);
        free(name);
    }
    free(swapped);
    return twin;
}

static void reach(struct source *source, enum coverage coverage, struct source **waiting)
{
    if (!source || !(source->coverage < coverage || source->is_foreign))
        return;
    source->coverage =
        source->is_foreign || source->coverage < coverage ? coverage : source->coverage;
    source->is_foreign = false;
    source->waiting = *waiting;
    *waiting = source;
}

/* Gives the coverage of each `from` source to those that include it, or to those that it includes.
 */
static void spread(struct backend *backend, bool (*is_origin)(const struct source *),
                   enum coverage coverage, bool is_upward)
{
    struct source *waiting = NULL;
    for (struct source *source = backend->sources; source; source = source->hh.next) {
        if (is_origin(source)) {
            source->waiting = waiting;
            waiting = source;
        }
    }
    while (waiting) {
        struct source *source = waiting;
        waiting = source->waiting;
        for (size_t i = 0; is_upward && i < source->includer_count; i++)
            if (!source->includers[i]->is_foreign)
                reach(source->includers[i], coverage, &waiting);
        for (size_t i = 0; !is_upward && i < source->include_count; i++)
            if (!source->includes[i].chain)
                reach(source->includes[i].source, coverage, &waiting);
    }
}

static bool is_shim(const struct source *source)
{
    return source->is_shim;
}

static bool is_covered(const struct source *source)
{
    return source->coverage == COVERED;
}

static bool is_to_port(const struct source *source)
{
    return source->coverage == UNCOVERED && !source->is_foreign;
}

/* The headers that one #if chooses between, where one of them is a shim, each serve one vendor. */
static void mark_alternatives(const struct source *source)
{
    for (const struct include *shim = source->includes;
         shim < source->includes + source->include_count; shim++)
        for (size_t i = 0;
             shim->chain && shim->source && shim->source->is_shim && i < source->include_count; i++)
            if (source->includes[i].chain == shim->chain && source->includes[i].source)
                source->includes[i].source->coverage = STAYS;
}

void backend_settle(struct backend *backend)
{
    link_sources(backend);
    for (struct source *source = backend->sources; source; source = source->hh.next) {
        mark_alternatives(source);
        if (has_twin(backend, source->path) || (source->is_shim && source->includer_count))
            source->coverage = STAYS;
        else if (source->is_shim && source->coverage == UNCOVERED)
            source->coverage = COVERED;
    }
    for (struct source *source = backend->sources; source; source = source->hh.next)
        source->is_foreign = source->coverage == UNCOVERED && is_other_vendors(source->path);
    spread(backend, is_shim, COVERED, true);
    spread(backend, is_covered, COVERED, false);
    for (struct source *source = backend->sources; source; source = source->hh.next)
        source->is_foreign |= source->coverage == UNCOVERED && !source->uses_gpu;
    spread(backend, is_to_port, UNCOVERED, false);
}

enum coverage backend_coverage(const struct backend *backend, const char *path, bool *is_a_shim)
{
    struct source *source;
    HASH_FIND_STR(backend->sources, path, source);
    *is_a_shim = source && source->is_shim;
    return !source ? UNCOVERED : source->is_foreign ? STAYS : source->coverage;
}

void backend_free(struct backend *backend)
{
    struct source *source = backend->sources;
    HASH_CLEAR(by_name, backend->names);
    HASH_CLEAR(hh, backend->sources);
    for (struct source *next; source; source = next) {
        next = source->hh.next;
        for (size_t i = 0; i < source->include_count; i++)
            free(source->includes[i].name);
        free(source->includes);
        free(source->includers);
        free(source);
    }
    free(backend->macro);
}
