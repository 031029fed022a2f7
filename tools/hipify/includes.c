/* #include lines: renamed, dropped where they would repeat, and added where nvcc implied them. */
#include "unit.h"

#include "base/text.h"

static const char runtime[] = "hip/hip_runtime.h", compat_prefix[] = "gpuport/";

/* Headers that test for none of CUDA's macros. So do those without a suffix, such as <vector>. */
static const char *const standard_headers[] = {
    "assert.h", "ctype.h",   "errno.h",   "fcntl.h",  "float.h",   "getopt.h", "inttypes.h",
    "limits.h", "malloc.h",  "math.h",    "memory.h", "mpi.h",     "omp.h",    "pthread.h",
    "signal.h", "stdarg.h",  "stdbool.h", "stddef.h", "stdint.h",  "stdio.h",  "stdlib.h",
    "string.h", "strings.h", "time.h",    "unistd.h", "windows.h", NULL};

struct include {
    int directive;
    struct range name; /* with its quotes or brackets */
    char *path;
    bool is_quoted;
    const struct rule *rule;
    char *target;        /* what the port includes; null if the line goes */
    const char *prelude; /* a header that the port includes just before it */
};

struct includes {
    struct include *items;
    int count;
};

static bool is_users_header(const struct unit *unit, const struct include *include)
{
    if (!include->is_quoted && strchr(include->path, '/'))
        return false;
    char *path =
        locate_own_header(unit, include->path, (int)strlen(include->path), include->is_quoted);
    bool is_found = path;
    free(path);
    return is_found;
}

/* False for `#include MACRO`. */
static bool read_include(const struct unit *unit, int directive, struct include *include)
{
    int first = directive + 2, last = first;
    *include =
        (struct include){.directive = directive, .is_quoted = begins_with(unit, first, "\"")};
    if (is(unit, first, "<"))
        last = find_any(unit, (struct range){first, directive_end(unit, first)}, ">");
    else if (!include->is_quoted)
        return false;
    int start = unit->tokens[first].start + 1, end = unit->tokens[last].end - 1;
    if (!last || end <= start)
        return false;
    include->name = (struct range){first, last};
    include->path = cli_need(strndup(unit->source + start, end - start));
    return true;
}

static char *target_of(const struct include *include)
{
    const struct rule *rule = include->rule;
    if (!rule || !rule->target)
        return cli_need(strdup(include->path));
    if (strcmp(rule->target, "-") == 0)
        return NULL;
    bool keeps_rest = has_suffix(rule->name, "/") && has_suffix(rule->target, "/");
    return cli_need(
        gp_text_format("%s%s", rule->target, keeps_rest ? include->path + strlen(rule->name) : ""));
}

static struct includes find_includes(const struct unit *unit)
{
    struct includes all = {0};
    for (int i = MARGIN; i < unit->end; i++) {
        struct include include;
        if (unit->tokens[i].directive != i || !is(unit, i + 1, "include") ||
            !read_include(unit, i, &include))
            continue;
        if (!unit->tokens[i].is_frozen)
            include.rule = rules_find_header(unit->rules, include.path);
        if (include.rule && is_users_header(unit, &include))
            include.rule = NULL;
        include.target = target_of(&include);
        all.items = grow(all.items, all.count, sizeof include);
        all.items[all.count++] = include;
    }
    return all;
}

/* Whether whatever sees the inner branch has seen the outer one. */
static bool encloses(const struct unit *unit, int outer, int inner)
{
    const struct branch *branch = &unit->branches[outer];
    return outer == 0 || branch->is_guard ||
           (branch->first <= unit->branches[inner].first && inner &&
            unit->branches[inner].first < branch->last);
}

/* The first include of `header` before `directive` that holds in `branch`, or null. */
static const struct include *find_earlier(const struct unit *unit, const struct includes *all,
                                          const char *header, int directive, int branch)
{
    for (int i = 0; i < all->count && all->items[i].directive < directive; i++) {
        const struct include *it = &all->items[i];
        if (((it->target && strcmp(it->target, header) == 0) ||
             (it->prelude && strcmp(it->prelude, header) == 0)) &&
            encloses(unit, unit->tokens[it->directive].branch, branch))
            return it;
    }
    return NULL;
}

/* ---- Writing */

const char *line_ending(const struct unit *unit)
{
    const char *end = strchr(unit->source, '\n');
    return end && end > unit->source && end[-1] == '\r' ? "\r\n" : "\n";
}

/* The offset at which the token's line begins, or the token's own if more than blanks precede. */
static int indent_start(const struct unit *unit, int token)
{
    int at = unit->tokens[token].start, floor = unit->tokens[0].start;
    while (at > floor && (unit->source[at - 1] == ' ' || unit->source[at - 1] == '\t'))
        at--;
    return at == floor || unit->source[at - 1] == '\n' ? at : unit->tokens[token].start;
}

static int after_line_end(const struct unit *unit, int at)
{
    at += unit->source[at] == '\r';
    return at + (unit->source[at] == '\n');
}

/* A comment on the line stays. */
static void drop_line(struct unit *unit, const struct include *include)
{
    struct edit *edit =
        replace(unit, (struct range){include->directive, include->name.last}, "%s", "");
    int start = indent_start(unit, include->directive);
    edit->end += (int)strspn(unit->source + edit->end, " \t");
    if (start == unit->tokens[0].start || unit->source[start - 1] == '\n') {
        if (after_line_end(unit, edit->end) > edit->end)
            edit->start = start;
        edit->end = after_line_end(unit, edit->end);
    }
}

/* The header's name with its quotes or brackets, which the caller frees. */
static char *spell_header(struct unit *unit, const char *header, bool is_quoted)
{
    if (has_prefix(header, compat_prefix)) {
        const char *name = header + strlen(compat_prefix);
        if (!words_have(&unit->compat_files, name))
            words_add(&unit->compat_files, name, strlen(name));
        if (unit->compat_path)
            return cli_need(gp_text_format("\"%s/%s\"", unit->compat_path, name));
    }
    return cli_need(gp_text_format(is_quoted ? "\"%s\"" : "<%s>", header));
}

/* What must be included before the rule's header, or null. Only C needs one named *_in_c.h. */
static const char *prelude_of(const struct unit *unit, const struct rule *rule)
{
    bool may_be_c = cli_name_matches(unit->path, "*.c *.h *.h.in");
    return rule->needs && (may_be_c || !has_suffix(rule->needs, "_in_c.h")) ? rule->needs : NULL;
}

/* The row for a header that port-headers includes: `cuda` is the one that does, or empty. */
static void keep_header(struct unit *unit, const char *kind, const char *cuda, const char *hip)
{
    free(spell_header(unit, hip, false));
    keep_row(unit, kind, cuda, hip);
}

static void keep_include(struct unit *unit, const struct include *include)
{
    if (prelude_of(unit, include->rule))
        keep_header(unit, "prelude", include->path, include->rule->needs);
    keep_header(unit, "header", include->path, include->target ? include->target : "");
}

static void port_include(struct unit *unit, const struct includes *all, struct include *include)
{
    const struct rule *rule = include->rule;
    warn_of_rule(unit, include->directive, include->path, rule);

    if (rule->target && keeps_names(unit))
        keep_include(unit, include);
    if (rule->target && include->target && strcmp(include->target, include->path) == 0)
        return;
    stats_count(&unit->stats, rule->target ? CONVERTED : UNCONVERTED, rule->type, rule->api,
                include->path);
    if (!rule->target || keeps_names(unit))
        return;
    if (!include->target || words_have(&unit->needs, include->target) ||
        find_earlier(unit, all, include->target, include->directive,
                     unit->tokens[include->directive].branch)) {
        drop_line(unit, include);
        free(include->target);
        include->target = NULL;
        return;
    }
    char *text = spell_header(unit, include->target, include->is_quoted);
    if (prelude_of(unit, rule) && !words_have(&unit->needs, rule->needs) &&
        !find_earlier(unit, all, rule->needs, include->directive,
                      unit->tokens[include->directive].branch)) {
        char *prelude = spell_header(unit, include->prelude = rule->needs, false);
        replace(unit, include->name, "%s%s#include %s", prelude, line_ending(unit), text);
        free(prelude);
    } else {
        replace(unit, include->name, "%s", text);
    }
    free(text);
}

/* ---- What nvcc includes unasked */

static bool is_standard(const struct include *include)
{
    return !include->is_quoted &&
           (!strchr(include->path, '.') || has_prefix(include->path, "sys/") ||
            gp_text_find(standard_headers, include->path) >= 0);
}

static bool uses_runtime(const struct unit *unit, int token)
{
    const struct rule *rule = unit->tokens[token].rule;
    if (rule && rule->target && !in_condition(unit, token))
        return true;
    return unit->tokens[token].kind == NAME &&
           (is_any(unit, token, "__host__ dim3") || begins_with(unit, token, "make_float") ||
            is_any(unit, token, "float2 float3 float4 double2 int2 int3 int4 uint2 uint4 uchar4"));
}

/* The first token that needs the runtime's header, or 0. Other headers get it from a source. */
static int first_use(const struct unit *unit, const struct includes *all)
{
    bool is_source = has_suffix(unit->path, ".cu") || strcmp(unit->path, "-") == 0;
    int use = 0;
    if (is_source || has_suffix(unit->path, ".cuh") || unit->has_kernels)
        for (int i = MARGIN; i < unit->end && !use; i++)
            if (!unit->tokens[i].is_frozen && !unit->tokens[i].directive &&
                (is_source || encloses(unit, unit->tokens[i].branch, 0)) &&
                (uses_runtime(unit, i) || (unit->has_device_code && begins_with(unit, i, "__")) ||
                 is_any(unit, i, "<<< threadIdx blockIdx")))
                use = i;
    for (int i = 0; i < all->count && has_suffix(unit->path, ".cu"); i++)
        if (!all->items[i].rule && !is_standard(&all->items[i]))
            return use && use < all->items[i].directive ? use : all->items[i].directive;
    return use || !is_source || !unit->has_device_code ? use : unit->end;
}

/* cublas_v2.h and its kin bring the headers of their number types, which ROCm's need not do. */
static void need_number_types(struct unit *unit, const struct includes *all)
{
    static const char *const headers[][2] = {
        {"hip/hip_fp16.h", "__half __half2"},
        {"hip/hip_bf16.h", "__nv_bfloat16 __nv_bfloat162 nv_bfloat16 nv_bfloat162"},
        {"hip/hip_complex.h", "cuComplex cuFloatComplex cuDoubleComplex"}};
    bool has_library = false;
    for (int i = 0; i < all->count; i++)
        has_library |= all->items[i].rule && all->items[i].rule->target &&
                       has_prefix(all->items[i].rule->api, "cu") &&
                       encloses(unit, unit->tokens[all->items[i].directive].branch, 0);
    for (int i = MARGIN; i < unit->end && has_library; i++) {
        const struct token *token = &unit->tokens[i];
        bool is_ported = token->edit || (!token->is_frozen && begins_with(unit, i, "__half"));
        for (size_t j = 0; j < GP_COUNT(headers) && is_ported; j++)
            if (is_any(unit, i, headers[j][1]))
                need_header(unit, headers[j][0]);
    }
}

static bool lacks_runtime(const struct unit *unit, const struct includes *all)
{
    for (int i = 0; i < all->count; i++)
        if (strcmp(all->items[i].path, runtime) == 0)
            return false;
    int use = unit->is_hip ? 0 : first_use(unit, all);
    return use && !find_earlier(unit, all, runtime, use, 0);
}

/* Before the first include or line of code, after the guard and the macros that tune headers. */
static int insertion_point(const struct unit *unit)
{
    int token = MARGIN;
    while (token < unit->end && unit->tokens[token].directive && !is(unit, token + 1, "include"))
        token = directive_end(unit, token) + 1;
    for (int it = unit->tokens[token].branch; it && !unit->branches[it].is_guard;
         it = unit->branches[it].parent)
        token = unit->branches[it].first;
    /* A comment above the code stays with it. */
    if (token > MARGIN && !is(unit, token + 1, "include"))
        return after_line_end(unit, unit->tokens[token - 1].end);
    return indent_start(unit, token);
}

static void insert_needed(struct unit *unit, const struct includes *all)
{
    int at = insertion_point(unit);
    /* After the runtime's header, where that precedes all code. */
    const struct include *last = find_earlier(unit, all, runtime, unit->end, 0);
    for (int i = MARGIN; last && i < last->directive; i++)
        if (!unit->tokens[i].directive)
            last = NULL;
    if (last)
        at = after_line_end(unit, unit->tokens[directive_end(unit, last->directive)].end);
    size_t size;
    FILE *out = cli_need(open_memstream(&unit->insertion.text, &size));
    bool begins_line = at == unit->tokens[0].start || unit->source[at - 1] == '\n';
    for (int i = 0; i < unit->needs.count; i++) {
        if (unit->needs.items[i][0] == '#') {
            fprintf(out, "%s%s%s", begins_line ? "" : line_ending(unit), unit->needs.items[i],
                    line_ending(unit));
            begins_line = true;
            continue;
        }
        if (keeps_names(unit)) {
            keep_header(unit, is_for_nvcc(unit) ? "device" : "host", "", unit->needs.items[i]);
            continue;
        }
        char *name = spell_header(unit, unit->needs.items[i], false);
        bool is_there = false;
        for (int j = 0; j < all->count; j++)
            is_there |= all->items[j].target &&
                        (!strcmp(all->items[j].target, unit->needs.items[i]) ||
                         (strlen(name) == strlen(all->items[j].path) + 2 &&
                          has_prefix(name + 1, all->items[j].path))) &&
                        encloses(unit, unit->tokens[all->items[j].directive].branch, 0);
        if (!is_there)
            fprintf(out, "%s#include %s%s", begins_line ? "" : line_ending(unit), name,
                    line_ending(unit));
        begins_line |= !is_there;
        free(name);
    }
    close_text(out);
    unit->insertion.start = unit->insertion.end = at;
}

/* Thrust's headers bring more of each other than rocThrust's. One is added beside the first. */
static void add_thrust_header(struct unit *unit, const struct includes *all, const char *header)
{
    const struct include *first = NULL;
    for (int i = all->count - 1; i >= 0; i--) {
        if (strcmp(all->items[i].path, header) == 0)
            return;
        if (has_prefix(all->items[i].path, "thrust/") &&
            !unit->tokens[all->items[i].directive].is_frozen)
            first = &all->items[i];
    }
    if (!first)
        return;
    char *line = cli_format("#include <%s>%s", header, line_ending(unit));
    surround(unit, (struct range){first->directive, first->directive}, line, "");
    free(line);
}

void port_includes(struct unit *unit)
{
    struct includes all = find_includes(unit);
    need_number_types(unit, &all);
    struct words needed = unit->needs;
    unit->needs = (struct words){0};
    if (lacks_runtime(unit, &all))
        need_header(unit, runtime);
    for (int i = 0; i < all.count; i++)
        if (all.items[i].rule)
            port_include(unit, &all, &all.items[i]);
    for (int i = needed.count - 1; i >= 0; i--)
        if (has_prefix(needed.items[i], "thrust/"))
            add_thrust_header(unit, &all, needed.items[i]);
        else
            need_header(unit, needed.items[i]);
    insert_needed(unit, &all);
    for (int i = 0; i < all.count; i++) {
        free(all.items[i].path);
        free(all.items[i].target);
    }
    free(all.items);
    words_free(&needed);
}
