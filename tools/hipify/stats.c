#include "stats.h"

#include <inttypes.h>
#include <math.h>

struct tally {
    int64_t count;
    UT_hash_handle hh;
    char name[];
};

/* In the order of printing, each with its name in the form of 2018 if that differs. */
static const char *const types[][2] = {
    {"error", "err"},
    {"init"},
    {"version"},
    {"device"},
    {"context", "ctx"},
    {"module"},
    {"memory", "mem"},
    {"virtual_memory"},
    {"ordered_memory"},
    {"multicast"},
    {"unified"},
    {"stream"},
    {"event"},
    {"external_resource"},
    {"stream_memory"},
    {"execution", "exec"},
    {"graph"},
    {"occupancy"},
    {"texture", "tex"},
    {"surface"},
    {"tensor"},
    {"peer"},
    {"graphics"},
    {"driver_entry_point"},
    {"coredump"},
    {"green_context"},
    {"error_log"},
    {"driver_interact"},
    {"profiler"},
    {"openGL", "gl"},
    {"D3D9", "d3d9"},
    {"D3D10", "d3d10"},
    {"D3D11", "d3d11"},
    {"VDPAU", "vdpau"},
    {"EGL", "egl"},
    {"thread"},
    {"complex"},
    {"library"},
    {"device_library"},
    {"device_function", "device_func"},
    {"device_type"},
    {"include"},
    {"include_cuda_main_header"},
    {"type"},
    {"numeric_literal"},
    {"define", "def"},
    {"kernel_launch", "kern"},
};

/* The form of 2018 has a row for each of these, zeros too. */
static const char *const apis_2018[][2] = {{"CUDA Driver API", "CUDA Driver API"},
                                           {"CUDA RT API", "CUDA RT API"},
                                           {"cuBLAS API", "CUBLAS API"},
                                           {"cuRAND API", "CURAND API"}};

static const char *const side_names[SIDES] = {"CONVERTED", "UNCONVERTED"};
static const char *const text_headings[SECTIONS] = {"type", "API", "names"};
static const char *const csv_headings[SECTIONS] = {"CUDA ref type", "CUDA API", "CUDA ref name"};

void close_text(FILE *stream)
{
    if (ferror(stream) || fclose(stream) != 0)
        cli_die("out of memory");
}

static struct tally *tally_find(struct tally *table, const char *name)
{
    struct tally *it;
    HASH_FIND_STR(table, name, it);
    return it;
}

static void tally_add(struct tally **table, const char *name, int64_t count)
{
    struct tally *it = tally_find(*table, name);
    if (!it) {
        it = cli_need(calloc(1, sizeof *it + strlen(name) + 1));
        memcpy(it->name, name, strlen(name));
        HASH_ADD_KEYPTR(hh, *table, it->name, strlen(name), it);
    }
    it->count += count;
}

void stats_count(struct stats *stats, enum side side, const char *type, const char *api,
                 const char *name)
{
    stats->references[side]++;
    tally_add(&stats->tallies[side][BY_TYPE], type, 1);
    tally_add(&stats->tallies[side][BY_API], api, 1);
    tally_add(&stats->tallies[side][BY_NAME], name, 1);
}

void stats_add(struct stats *total, const struct stats *file)
{
    for (int side = 0; side < SIDES; side++) {
        total->references[side] += file->references[side];
        for (int section = 0; section < SECTIONS; section++)
            for (struct tally *it = file->tallies[side][section]; it; it = it->hh.next)
                tally_add(&total->tallies[side][section], it->name, it->count);
    }
    total->replaced_bytes += file->replaced_bytes;
    total->total_bytes += file->total_bytes;
    total->changed_lines += file->changed_lines;
    total->total_lines += file->total_lines;
    total->warnings += file->warnings;
    total->seconds += file->seconds;
    total->files++;
    total->converted_files += !file->failed && file->changed_lines > 0;
}

void stats_free(struct stats *stats)
{
    for (int side = 0; side < SIDES; side++) {
        for (int section = 0; section < SECTIONS; section++) {
            struct tally *it = stats->tallies[side][section];
            HASH_CLEAR(hh, stats->tallies[side][section]);
            while (it) {
                struct tally *next = it->hh.next;
                free(it);
                it = next;
            }
        }
    }
}

/* ---- Printing */

static void print_key(const struct stats_printer *printer, const char *key)
{
    fprintf(printer->out, printer->form == STATS_CSV ? "%s;" : "  %s: ", key);
}

static void print_count(const struct stats_printer *printer, const char *key, int64_t count)
{
    print_key(printer, key);
    fprintf(printer->out, "%" PRId64 "\n", count);
}

static void print_percent(const struct stats_printer *printer, const char *key, int64_t part,
                          int64_t whole)
{
    double percent = whole ? 100.0 * (double)part / (double)whole : 0;
    print_key(printer, key);
    if (printer->is_2018)
        fprintf(printer->out, "%ld\n", lround(percent));
    else
        fprintf(printer->out, "%.1f\n", percent);
}

static const char *info_prefix(const struct stats_printer *printer)
{
    return printer->form == STATS_CSV ? "" : "[HIPIFY] info: ";
}

static void print_title(const struct stats_printer *printer, const char *path)
{
    fprintf(printer->out, "\n%sfile '", info_prefix(printer));
    /* The form has no quoting, and a line break would begin a row. */
    for (; *path; path++)
        fputc(*path == '\n' || *path == '\r' ? '?' : *path, printer->out);
    fputs("' statistics:\n", printer->out);
}

static void print_figures(const struct stats_printer *printer, const struct stats *stats)
{
    const int64_t *references = stats->references;
    print_count(printer, "CONVERTED refs count", references[CONVERTED]);
    print_count(printer, "UNCONVERTED refs count", references[UNCONVERTED]);
    print_percent(printer, "CONVERSION %", references[CONVERTED],
                  references[CONVERTED] + references[UNCONVERTED]);
    print_count(printer, "REPLACED bytes", stats->replaced_bytes);
    print_count(printer, "TOTAL bytes", stats->total_bytes);
    print_count(printer, "CHANGED lines of code", stats->changed_lines);
    print_count(printer, "TOTAL lines of code", stats->total_lines);
    if (stats->total_bytes || !printer->is_2018)
        print_percent(printer, "CODE CHANGED (in bytes) %", stats->replaced_bytes,
                      stats->total_bytes);
    if (stats->total_lines || !printer->is_2018)
        print_percent(printer, "CODE CHANGED (in lines) %", stats->changed_lines,
                      stats->total_lines);
    print_key(printer, "TIME ELAPSED s");
    fprintf(printer->out, "%.2f\n", stats->seconds);
}

static int by_name(const struct tally *a, const struct tally *b)
{
    return strcmp(a->name, b->name);
}

/* The place of a row in its section; rows of one rank go by name. */
static int rank_of(const struct stats_printer *printer, enum section section, const char *name)
{
    const struct words *apis = &printer->rules->apis;
    int count = section == BY_TYPE ? (int)GP_COUNT(types) : section == BY_API ? apis->count : 0;
    int rank = 0;
    while (rank < count &&
           strcmp(name, section == BY_TYPE ? types[rank][0] : apis->items[rank]) != 0)
        rank++;
    return rank;
}

/* The row's name in the form of 2018; null for an API, whose rows that form prints first. */
static const char *name_in_2018(enum section section, const char *name)
{
    for (size_t i = 0; section == BY_API && i < GP_COUNT(apis_2018); i++)
        if (strcmp(name, apis_2018[i][0]) == 0)
            return NULL;
    for (size_t i = 0; section == BY_TYPE && i < GP_COUNT(types); i++)
        if (types[i][1] && strcmp(name, types[i][0]) == 0)
            return types[i][1];
    return name;
}

static void print_section(const struct stats_printer *printer, enum side side, enum section section,
                          struct tally *table)
{
    if (printer->form == STATS_CSV)
        fprintf(printer->out, "\n%s;Count\n", csv_headings[section]);
    else
        fprintf(printer->out, "%s%s refs by %s:\n", info_prefix(printer), side_names[side],
                text_headings[section]);
    for (size_t i = 0; printer->is_2018 && section == BY_API && i < GP_COUNT(apis_2018); i++) {
        const struct tally *it = tally_find(table, apis_2018[i][0]);
        print_count(printer, apis_2018[i][1], it ? it->count : 0);
    }
    for (int rank = 0, next = 0; next != INT32_MAX; rank = next) {
        next = INT32_MAX;
        for (const struct tally *it = table; it; it = it->hh.next) {
            int own = rank_of(printer, section, it->name);
            const char *name = printer->is_2018 ? name_in_2018(section, it->name) : it->name;
            if (own == rank && name)
                print_count(printer, name, it->count);
            if (own > rank && own < next)
                next = own;
        }
    }
}

static void print_as_perl(const struct stats_printer *printer, const char *path,
                          const struct stats *stats)
{
    if (!stats->references[CONVERTED] && !stats->warnings)
        return;
    print_title(printer, path);
    print_count(printer, "CONVERTED refs count", stats->references[CONVERTED]);
    print_count(printer, "TOTAL lines of code", stats->total_lines);
    print_count(printer, "WARNINGS", stats->warnings);
    fprintf(printer->out, "%sCONVERTED refs by names:\n", info_prefix(printer));
    for (const struct tally *it = stats->tallies[CONVERTED][BY_NAME]; it; it = it->hh.next) {
        const struct rule *rule = rules_find(printer->rules, it->name, strlen(it->name));
        if (!rule)
            rule = rules_find_header(printer->rules, it->name);
        fprintf(printer->out, "  %s => %s: %" PRId64 "\n", it->name,
                rule && rule->target ? rule->target : it->name, it->count);
    }
}

void stats_print_file(const struct stats_printer *printer, const char *path, struct stats *stats)
{
    if (!printer->out || (stats->failed && printer->is_2018))
        return;
    for (int side = 0; side < SIDES; side++)
        for (int section = 0; section < SECTIONS; section++)
            HASH_SORT(stats->tallies[side][section], by_name);
    if (printer->form == STATS_PERL) {
        print_as_perl(printer, path, stats);
        return;
    }
    print_title(printer, path);
    if (stats->failed)
        fputs("\n  ERROR: Statistics is invalid due to failed hipification.\n\n", printer->out);
    print_figures(printer, stats);
    for (int side = 0; side < SIDES; side++)
        for (int section = 0; section < SECTIONS; section++)
            if (stats->references[side] || printer->is_2018)
                print_section(printer, side, section, stats->tallies[side][section]);
}

void stats_print_total(const struct stats_printer *printer, struct stats *total)
{
    if (!printer->out || total->files < 2)
        return;
    if (!printer->is_2018)
        stats_print_file(printer, "GLOBAL", total);
    if (printer->form == STATS_PERL)
        return;
    fprintf(printer->out, "\n%sTOTAL statistics:\n", info_prefix(printer));
    print_count(printer, "CONVERTED files", total->converted_files);
    print_count(printer, "PROCESSED files", total->files);
    if (printer->is_2018)
        stats_print_file(printer, "global", total);
}
