/* The variables of a Makefile: its own, and those of the files that make reads with it. */
#include "build.h"

static const struct {
    const char *words;
    unsigned facts;
} flag_facts[] = {
    {"-c --compile -dw --device-w -E -M -MM -S -ptx --ptx -cubin --cubin -fatbin --fatbin -lib "
     "--lib --version -V",
     HAS_NO_LINK},
    {"-dc --device-c", HAS_NO_LINK | HAS_RDC},
    {"-rdc=true --relocatable-device-code=true -rdc --relocatable-device-code", HAS_RDC},
    {"-dlink --device-link", HAS_DLINK},
    {"-O0 -O1 -Og -Os", HAS_LOW_LEVEL},
    {"-G --device-debug", HAS_DEBUG},
    {"-x -x=cu --x", HAS_LANGUAGE},
};

/* By the suffixes anywhere in the word: it may be $(wildcard *.cu), or $(SOURCES:.cu=.o). */
static unsigned suffix_facts(struct span word)
{
    unsigned facts = 0;
    for (struct span name = {0}; next_name(word, &name);)
        if (name.start[-1] == '.' && *name.end != '/')
            facts |= span_among(name, "o obj a so")        ? HAS_OBJECT
                     : span_among(name, "cu cpp cc cxx C") ? HAS_SOURCE
                     : span_is(name, "c")                  ? HAS_C_SOURCE
                                                           : 0;
    return facts & HAS_OBJECT ? HAS_OBJECT : facts;
}

static bool names_nvcc(struct span word)
{
    struct span name = {0}, last = {0};
    while (next_name(word, &name))
        last = name;
    /* $(NVCC) and $(CUDA_NVCC) may come from the environment. */
    return span_length(last) >= 4 && !strchr("-.", last.start[-1]) && *word.start != '-' &&
           (span_is(last, "CUDACXX") || span_is(last, "nvcc") ||
            (strchr("({@$", last.start[-1]) &&
             span_is((struct span){last.end - 4, last.end}, "NVCC")));
}

static unsigned literal_facts(struct span word)
{
    while (span_length(word) > 1 && strchr("\"'", word.end[-1]))
        word.end--;
    word.start += span_length(word) > 1 && strchr("\"'", *word.start);
    for (size_t i = 0; *word.start == '-' && i < GP_COUNT(flag_facts); i++)
        if (span_among(word, flag_facts[i].words))
            return flag_facts[i].facts;
    if (span_starts(word, "-std=c++") || span_starts(word, "--std=c++"))
        return HAS_CXX_STANDARD;
    if (span_starts(word, "$(shell") || *word.start == '`') {
        bool is_search = span_holds(word, "which nvcc") || span_holds(word, "-v nvcc");
        if (is_search && !span_holds(word, "dirname") && !span_holds(word, "sed"))
            return IS_NVCC;
    }
    return names_nvcc(word) ? IS_NVCC : *word.start == '-' ? 0 : suffix_facts(word);
}

/* What a word takes over from the variables in it. */
static unsigned inherited(struct span word)
{
    unsigned mask = CONTENTS;
    if (*word.start == '-' || span_starts(word, "$(shell") || span_starts(word, "$(dir"))
        return 0;
    if (suffix_facts(word))
        mask &= ~(unsigned)(HAS_SOURCE | HAS_C_SOURCE | HAS_OBJECT);
    return mask;
}

unsigned word_facts(struct variable *variables, struct span word)
{
    unsigned facts = literal_facts(word), mask = inherited(word);
    for (struct span name = {0}; mask && next_reference(word, &name);)
        facts |= variable_facts(variables, name) & mask;
    return facts;
}

bool find_nvcc(struct variable *variables, struct span command, struct span *compiler)
{
    for (*compiler = (struct span){0}; next_word(command, compiler);) {
        struct span word = *compiler;
        word.start += strspn(word.start, "@-+(") * (word.start - command.start < 3);
        if (span_among(word, "echo printf which test [ command") || *word.start == '-')
            return false;
        if (word.start < word.end && word_facts(variables, word) & IS_NVCC)
            return true;
    }
    return false;
}

static void read_assignments(struct scope *scope, const struct file *file)
{
    for (struct line line = {0}; next_line(file, &line);) {
        struct span value = line.value;
        /* The shell's values are quoted whole. */
        value.start += file->syntax == SHELL && *value.start == '"';
        for (struct span word = {0}; next_word(value, &word);) {
            unsigned facts = literal_facts(word), mask = inherited(word) | USES;
            scope->facts |= facts;
            if (!span_length(line.name))
                continue;
            variable_mark(&scope->variables, line.name, facts);
            for (struct span name = {0}; next_reference(word, &name);)
                variable_holds(&scope->variables, line.name, name, mask);
        }
    }
}

static void read_recipes(struct scope *scope, const struct file *file)
{
    for (struct line line = {0}; next_line(file, &line);)
        for (struct span command = {0}, compiler;
             line.is_recipe && next_shell_command(line.code, &command);)
            if (find_nvcc(scope->variables, command, &compiler))
                for (struct span name = {0}; next_reference(command, &name);)
                    variable_mark(&scope->variables, name, FOR_NVCC);
}

/* ---- Includes */

static void add_file(struct files *list, struct file *file)
{
    if ((list->count & (list->count - 1)) == 0)
        list->items = cli_need(reallocarray(list->items, 2 * list->count + 1, sizeof(void *)));
    list->items[list->count++] = file;
}

static void add_include(struct file *includer, struct file *included)
{
    add_file(&includer->includes, included);
    add_file(&included->includers, includer);
}

static size_t shared_length(const char *a, const char *b)
{
    size_t length = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        length = a[i] == '/' ? i + 1 : length;
    return length;
}

/* Variables hide where the name starts, so the nearest files that end as it does are taken. */
static void link_include(struct file *includer, struct span name)
{
    const struct files *files = &includer->project->files;
    for (const char *at = name.start; at + 1 < name.end; at++)
        if (strchr(")}.", at[0]) && at[1] == '/')
            name.start = at + 2;
        else if (strchr(")}", at[0]))
            name.start = at + 1;
    struct file *best = NULL;
    size_t length = (size_t)span_length(name), nearest = 0;
    for (size_t i = 0; length && i < files->count; i++) {
        struct file *file = files->items[i];
        size_t size = strlen(file->path);
        if (file == includer || file->syntax != MAKE || size < length ||
            !span_is(name, file->path + size - length) ||
            (size > length && file->path[size - length - 1] != '/'))
            continue;
        size_t shared = shared_length(file->path, includer->path);
        if (!best || shared > nearest || (shared == nearest && size < strlen(best->path))) {
            best = file;
            nearest = shared;
        }
    }
    if (best)
        add_include(includer, best);
}

void link_includes(struct project *project)
{
    struct file *configure = NULL;
    for (size_t i = 0; i < project->files.count; i++) {
        struct file *file = project->files.items[i];
        if (!configure && cli_name_matches(file->path, "configure.ac configure.in"))
            configure = file;
        for (struct line line = {0}; file->syntax == MAKE && next_line(file, &line);) {
            struct span word = {0};
            if (!line.is_recipe && next_word(line.code, &word) &&
                span_among(word, "include -include sinclude"))
                while (next_word(line.code, &word))
                    link_include(file, word);
        }
    }
    for (size_t i = 0; configure && i < project->files.count; i++) {
        struct file *file = project->files.items[i];
        if (file != configure && is_autotools(file))
            add_include(file, configure);
    }
}

void project_add_file(struct project *project, struct file *file)
{
    add_file(&project->files, file);
}

static void visit(struct files *seen, const struct files *others, const struct file *visitor)
{
    for (size_t i = 0; i < others->count; i++) {
        if (others->items[i]->visitor != visitor)
            add_file(seen, others->items[i]);
        others->items[i]->visitor = visitor;
    }
}

struct scope scope_of(struct file *file)
{
    struct scope scope = {0};
    struct files seen = {0};
    add_file(&seen, file);
    file->visitor = file;
    for (size_t i = 0; i < seen.count; i++)
        visit(&seen, &seen.items[i]->includers, file);
    for (size_t i = 0; i < seen.count; i++)
        visit(&seen, &seen.items[i]->includes, file);
    for (size_t i = 0; i < seen.count; i++)
        read_assignments(&scope, seen.items[i]);
    for (size_t i = 0; i < seen.count; i++)
        read_recipes(&scope, seen.items[i]);
    free(seen.items);
    return scope;
}
