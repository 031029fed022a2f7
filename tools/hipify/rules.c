#include "rules.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <dirent.h>

#include <xxhash.h>

static const char index_name[] = "libraries.csv";

enum column {
    CUDA,
    HIP,
    SINCE,
    UNTIL,
    ROC,
    ROC_SINCE,
    TYPE,
    DEPRECATED,
    REMOVED,
    HIP_DEPRECATED,
    ARGUMENTS,
    ROC_ARGUMENTS,
    NEEDS,
    ROC_NEEDS,
    WITH,
    WITHOUT,
    TRAITS,
    NOTE,
    COLUMNS
};

static const char *const column_names[COLUMNS + 1] = {
    "cuda",  "hip",        "since",   "until",          "roc",       "roc_since",
    "type",  "deprecated", "removed", "hip_deprecated", "arguments", "roc_arguments",
    "needs", "roc_needs",  "with",    "without",        "traits",    "note",
};

/* One table being read. */
struct reader {
    struct rules *rules;
    const struct options *options;
    const char *api;
    bool is_dnn;
    struct gp_row row;
    int places[COLUMNS]; /* of each column in a row, or -1 */
};

bool rule_is(const struct rule *rule, const char *type)
{
    return strcmp(rule->type, type) == 0;
}

static const char *cell(const struct reader *reader, enum column column)
{
    int place = reader->places[column];
    if (place < 0 || (size_t)place >= reader->row.count || !*reader->row.cells[place].text)
        return NULL;
    return reader->row.cells[place].text;
}

static int version_in(const struct reader *reader, enum column column)
{
    int version = version_parse(cell(reader, column));
    if (version < 0)
        cli_die("%s:%" PRId64 ": %s %s is not a version such as 6.2", reader->row.file,
                reader->row.line, column_names[column], cell(reader, column));
    return version;
}

/* A copy of `draft` that holds its own texts. */
static struct rule *rule_make(struct rule draft)
{
    const char **texts[] = {&draft.name,   &draft.target,         &draft.type,  &draft.arguments,
                            &draft.needs,  &draft.deprecated,     &draft.note,  &draft.removed,
                            &draft.since,  &draft.hip_deprecated, &draft.until, &draft.with,
                            &draft.without};
    size_t size = 0;
    for (size_t i = 0; i < GP_COUNT(texts); i++)
        size += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    struct rule *rule = cli_need(malloc(sizeof *rule + size));
    char *end = rule->texts;
    for (size_t i = 0; i < GP_COUNT(texts); i++) {
        if (*texts[i]) {
            const char *copy = end;
            end = stpcpy(end, *texts[i]) + 1;
            *texts[i] = copy;
        }
    }
    *rule = draft;
    return rule;
}

static struct rule resolve_row(const struct reader *reader)
{
    const struct options *options = reader->options;
    bool wants_roc = options->roc || (reader->is_dnn && (options->miopen || !cell(reader, HIP)));
    bool is_roc = wants_roc && cell(reader, ROC);
    enum column since = is_roc ? ROC_SINCE : SINCE;
    struct rule rule = {
        .name = cell(reader, CUDA),
        .target = cell(reader, is_roc ? ROC : HIP),
        .type = cell(reader, TRAITS) ? cell(reader, TRAITS)
                : cell(reader, TYPE) ? cell(reader, TYPE)
                                     : "library",
        .api = reader->api,
        .arguments = cell(reader, is_roc ? ROC_ARGUMENTS : ARGUMENTS),
        .needs = cell(reader, is_roc && cell(reader, ROC_NEEDS) ? ROC_NEEDS : NEEDS),
        .with = cell(reader, WITH),
        .without = cell(reader, WITHOUT),
        .note = cell(reader, NOTE),
        .deprecated = cell(reader, DEPRECATED),
        .removed = cell(reader, REMOVED),
        .hip_deprecated = is_roc ? NULL : cell(reader, HIP_DEPRECATED),
    };
    if (!rule.name)
        cli_die("%s:%" PRId64 ": the row has no cuda name", reader->row.file, reader->row.line);
    if (cell(reader, since) && options->hip_version < version_in(reader, since))
        rule.since = cell(reader, since);
    if (!is_roc && cell(reader, UNTIL) && options->hip_version >= version_in(reader, UNTIL))
        rule.until = cell(reader, UNTIL);
    if (rule.hip_deprecated && options->hip_version < version_parse(rule.hip_deprecated))
        rule.hip_deprecated = NULL;
    if (options->roc && !is_roc && !rule.note && reader->places[ROC] >= 0 && rule.target &&
        rule_is(&rule, "library"))
        rule.note = "it has no roc counterpart, so pass it the hip library's handles and constants";
    if (rule.since || rule.until)
        rule.target = NULL;
    return rule;
}

/* The first row that fits the version wins. Until one does, the first row says why none did. */
static void add_row(const struct reader *reader)
{
    struct rules *rules = reader->rules;
    struct rule draft = resolve_row(reader), *known;
    bool is_header = has_prefix(draft.type, "include");
    bool is_prefix = has_suffix(draft.name, is_header ? "/" : "*");
    struct rule **table = cell(reader, TRAITS)        ? &rules->traits
                          : rule_is(&draft, "string") ? &rules->strings
                          : is_header ? is_prefix ? &rules->header_prefixes : &rules->headers
                          : is_prefix ? &rules->name_prefixes
                                      : &rules->names;
    HASH_FIND_STR(*table, draft.name, known);
    if (known && known->without && !known->since && !known->until) {
        if (!known->otherwise && !draft.since && !draft.until)
            known->otherwise = rule_make(draft);
        return;
    }
    if (known && (draft.since || draft.until || !(known->since || known->until)))
        return;
    if (known) {
        HASH_DEL(*table, known);
        free(known);
    }
    struct rule *rule = rule_make(draft);
    HASH_ADD_KEYPTR(hh, *table, rule->name, strlen(rule->name), rule);
}

static void load_table(struct reader *reader, const char *path)
{
    struct gp_table *table;
    struct gp_error err;
    cli_check(gp_table_open(path, column_names, &table, &err), &err);
    const struct gp_row *header = gp_table_header(table);
    memset(reader->places, -1, sizeof reader->places);
    for (size_t i = 0; i < header->count; i++) {
        int column = gp_text_find(column_names, header->cells[i].name);
        if (column >= 0)
            reader->places[column] = (int)i;
    }
    while (gp_table_next(table, &reader->row, &err))
        add_row(reader);
    cli_check(err.status, &err);
    gp_row_free(&reader->row);
    gp_table_close(table);
}

static int by_bytes(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* The paths of a folder's files with that suffix, in byte order. */
static struct words list_folder(const char *folder, const char *suffix)
{
    struct words paths = {0};
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, by_bytes);
    if (count < 0)
        cli_die("%s: %m", folder);
    for (int i = 0; i < count; i++) {
        if (has_suffix(entries[i]->d_name, suffix)) {
            char *path = cli_need(gp_text_format("%s/%s", folder, entries[i]->d_name));
            words_add(&paths, path, strlen(path));
            free(path);
        }
        free(entries[i]);
    }
    free(entries);
    return paths;
}

static void load_folder(struct rules *rules, const struct options *options, const char *folder)
{
    struct words paths = list_folder(folder, ".csv");
    for (int i = 0; i < paths.count; i++) {
        const char *name = strrchr(paths.items[i], '/') + 1;
        size_t length = strcspn(name, "-.");
        struct reader reader = {.rules = rules, .options = options, .api = "other API"};
        for (int j = 0; j < rules->libraries.count; j++)
            if (strncmp(rules->libraries.items[j], name, length) == 0 &&
                !rules->libraries.items[j][length])
                reader.api = rules->apis.items[j];
        reader.is_dnn = length == 3 && has_prefix(name, "dnn");
        if (strcmp(name, index_name) != 0)
            load_table(&reader, paths.items[i]);
    }
    words_free(&paths);
}

static void load_index(struct rules *rules, const char *folder)
{
    char *path = cli_need(gp_text_format("%s/%s", folder, index_name));
    struct gp_table *table;
    struct gp_error err;
    struct gp_row row = {0};
    cli_check(gp_table_open(path, NULL, &table, &err), &err);
    while (gp_table_next(table, &row, &err)) {
        words_add(&rules->libraries, gp_row_get(&row, "library"), SIZE_MAX);
        words_add(&rules->apis, gp_row_get(&row, "api"), SIZE_MAX);
    }
    cli_check(err.status, &err);
    gp_row_free(&row);
    gp_table_close(table);
    free(path);
}

void rules_load(struct rules *rules, const struct options *options)
{
    char *folder = cli_need(gp_data_path("rules"));
    *rules = (struct rules){0};
    char *prelude = cli_format("%s/prelude.h", folder);
    struct gp_error err;
    size_t size;
    cli_check(gp_file_read(prelude, INT32_MAX, &rules->prelude, &size, &err), &err);
    free(prelude);
    load_index(rules, folder);
    for (int i = 0; i < options->rule_dirs.count; i++)
        load_folder(rules, options, options->rule_dirs.items[i]);
    load_folder(rules, options, folder);
    free(folder);
}

static void free_table(struct rule *table)
{
    struct rule *rule = table;
    HASH_CLEAR(hh, table);
    while (rule) {
        struct rule *next = rule->hh.next;
        free(rule->otherwise);
        free(rule);
        rule = next;
    }
}

void rules_free(struct rules *rules)
{
    free(rules->prelude);
    free_table(rules->traits);
    free_table(rules->strings);
    free_table(rules->names);
    free_table(rules->headers);
    free_table(rules->name_prefixes);
    free_table(rules->header_prefixes);
    words_free(&rules->libraries);
    words_free(&rules->apis);
}

const struct rule *rules_find(const struct rules *rules, const char *key, size_t length)
{
    struct rule *rule;
    HASH_FIND(hh, rules->names, key, length, rule);
    return rule;
}

bool name_has_trait(const struct rules *rules, const char *name, size_t length, const char *trait)
{
    struct rule *rule;
    HASH_FIND(hh, rules->traits, name, length, rule);
    return rule && (!trait || has_word(rule->type, trait, strlen(trait)));
}

const struct rule *rules_find_prefix(const struct rules *rules, const char *name, size_t length)
{
    const struct rule *best = NULL;
    for (const struct rule *rule = rules->name_prefixes; rule; rule = rule->hh.next) {
        size_t stem = rule->hh.keylen - 1;
        if (stem && stem < length && name[0] == rule->name[0] &&
            memcmp(name, rule->name, stem) == 0 &&
            (name[stem - 1] == '_' || isupper((unsigned char)name[stem])) &&
            (!best || rule->hh.keylen > best->hh.keylen))
            best = rule;
    }
    return best;
}

const struct rule *rules_find_header(const struct rules *rules, const char *path)
{
    struct rule *rule;
    HASH_FIND_STR(rules->headers, path, rule);
    for (size_t length = strlen(path); length > 0 && !rule; length--)
        if (path[length - 1] == '/')
            HASH_FIND(hh, rules->header_prefixes, path, length, rule);
    return rule;
}

static uint64_t hash_file(const char *path, uint64_t seed)
{
    struct gp_error err;
    char *data;
    size_t size;
    cli_check(gp_file_read(path, INT32_MAX, &data, &size, &err), &err);
    uint64_t hash = XXH64(data, size, seed);
    free(data);
    return hash;
}

static uint64_t hash_folder(const char *folder, const char *suffix, uint64_t hash)
{
    struct words paths = list_folder(folder, suffix);
    for (int i = 0; i < paths.count; i++)
        hash = hash_file(paths.items[i], hash);
    words_free(&paths);
    return hash;
}

uint64_t rules_identify(const struct options *options)
{
    char *rules = cli_need(gp_data_path("rules"));
    char *headers = cli_need(gp_data_path("include/gpuport"));
    uint64_t hash = hash_file("/proc/self/exe", 0);
    hash = hash_folder(headers, ".h", hash_folder(rules, ".csv", hash_folder(rules, ".h", hash)));
    for (int i = 0; i < options->rule_dirs.count; i++)
        hash = hash_folder(options->rule_dirs.items[i], ".csv", hash);
    free(rules);
    free(headers);
    return hash;
}
