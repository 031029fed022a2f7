/* The forms for the terminal and for scripts: hipify-clang's two, our tables, and a summary. */
#include "stats.h"

#include "base/text.h"

enum { SUMMARY_BLOCKERS = 5 };

/* What differs between hipify-clang's text and its CSV. */
struct form {
    FILE *out;
    bool is_csv;
    const char *title, *indent, *mark;
};

static void put_count(const struct form *form, const char *key, int64_t count)
{
    fprintf(form->out, "%s%s%s%" PRId64 "\n", form->indent, key, form->mark, count);
}

static void put_real(const struct form *form, const char *key, int decimals, double value)
{
    fprintf(form->out, "%s%s%s%.*f\n", form->indent, key, form->mark, decimals, value);
}

static void put_figures(const struct form *form, const struct record *record)
{
    const int64_t *figures = record->figures;
    for (int i = 0; i <= TOTAL_LINES; i++) {
        put_count(form, figure_names[i].key, figures[i]);
        if (i == UNCONVERTED_REFS)
            put_real(form, "CONVERSION %", 1, conversion_percent(record));
    }
    put_real(form, "CODE CHANGED (in bytes) %", 1,
             percent(figures[REPLACED_BYTES], figures[TOTAL_BYTES]));
    put_real(form, "CODE CHANGED (in lines) %", 1,
             percent(figures[CHANGED_LINES], figures[TOTAL_LINES]));
    put_real(form, figure_names[CENTISECONDS].key, 2, (double)figures[CENTISECONDS] / 100);
    if (figures[WARNINGS])
        put_count(form, figure_names[WARNINGS].key, figures[WARNINGS]);
}

static void put_block(const struct form *form, const char *file, const struct record *record)
{
    fprintf(form->out, "\n%sfile '%s' statistics:\n", form->title, file);
    if (record->failed)
        fprintf(form->out, "\n  %s\n\n", failure_line);
    put_figures(form, record);
    for (int side = 0; side < SIDES; side++) {
        for (int section = 0; section < SECTIONS; section++) {
            const struct tally *it = record->tallies[side][section];
            const struct section_name *name = &section_names[section];
            if (it && form->is_csv)
                fprintf(form->out, "\n%s\n", name->csv);
            else if (it)
                fprintf(form->out, "%s%s %s\n", form->title, side_names[side], name->text);
            for (; it; it = it->hh.next)
                put_count(form, it->name, it->count);
        }
    }
}

static void put_blocks(const struct form *form, const struct report *report)
{
    for (const struct record *record = report->records; record; record = record->hh.next)
        put_block(form, record->file, record);
    put_block(form, "GLOBAL", &report->total);
    fprintf(form->out, "\n%sTOTAL statistics:\n", form->title);
    put_count(form, "CONVERTED files", report->converted_files);
    put_count(form, "PROCESSED files", report->files);
}

void write_text(FILE *out, const struct report *report)
{
    put_blocks(&(struct form){out, false, "[HIPIFY] info: ", "  ", ": "}, report);
}

void write_csv(FILE *out, const struct report *report)
{
    put_blocks(&(struct form){out, true, "", "", ";"}, report);
}

/* Writes the row, or its names as the header, and empties it. */
static void put_row(FILE *out, struct gp_row *row, bool is_header)
{
    struct gp_error err;
    cli_check(gp_table_write(out, row, is_header ? NULL : row, &err), &err);
    gp_row_free(row);
}

static void put_record(FILE *out, const struct report *report, const struct record *record)
{
    const struct record *shown = record ? record : &(struct record){.file = ""};
    struct gp_row row = {0};
    gp_row_set(&row, "file", shown->file);
    for (int i = 0; i < FIGURES; i++) {
        if (i == CENTISECONDS)
            gp_row_print(&row, figure_names[i].column, "%.2f", (double)shown->figures[i] / 100);
        else
            gp_row_print(&row, figure_names[i].column, "%" PRId64, shown->figures[i]);
    }
    gp_row_print(&row, "conversion_percent", "%.1f", conversion_percent(shown));
    gp_row_print(&row, "places", "%" PRId64, tally_get(report->places_by_file, shown->file));
    gp_row_print(&row, "failed", "%d", shown->failed);
    put_row(out, &row, !record);
}

void write_table(FILE *out, const struct report *report)
{
    put_record(out, report, NULL);
    for (const struct record *record = report->records; record; record = record->hh.next)
        put_record(out, report, record);
}

void write_places(FILE *out, const struct report *report)
{
    fputs("file,line,name,kind,reason,remedy,source\n", out);
    for (const struct blocker *blocker = report->blockers; blocker; blocker = blocker->hh.next) {
        for (size_t i = 0; i < blocker->place_count; i++) {
            const struct place *place = &blocker->places[i];
            struct gp_row row = {0};
            gp_row_set(&row, "file", place->file);
            gp_row_print(&row, "line", "%" PRId64, place->line);
            gp_row_set(&row, "name", place->name);
            gp_row_set(&row, "kind", place->kind);
            gp_row_set(&row, "reason", place->reason);
            gp_row_set(&row, "remedy", place->remedy);
            gp_row_set(&row, "source", place->source);
            put_row(out, &row, false);
        }
    }
}

static void put_fact(FILE *out, const struct report *report, enum fact fact)
{
    if (report->facts[fact])
        fprintf(out, "%s: %s\n", fact_names[fact].label, report->facts[fact]);
}

static void put_blockers(FILE *out, const struct report *report)
{
    if (report->blocked_files)
        fprintf(out, "files to look at: %" PRId64 "\n", report->blocked_files);
    int shown[HARMS] = {0};
    for (const struct blocker *blocker = report->blockers; blocker; blocker = blocker->hh.next) {
        const struct place *place = blocker->places;
        bool is_remark = blocker->harm == ADVICE;
        if (is_remark && strcmp(place->kind, "pytorch") == 0)
            fprintf(out, "%s %s\n", place->file, place->reason);
        if (!is_remark && shown[blocker->harm] == 0)
            fprintf(out, "%s:\n", harm_names[blocker->harm].label);
        if (!is_remark && shown[blocker->harm]++ < SUMMARY_BLOCKERS)
            fprintf(out, "%6u  %s%s\n", HASH_COUNT(blocker->files), blocker->name,
                    place && strcmp(place->kind, "dependency") == 0 ? " (a missing dependency)"
                                                                    : "");
    }
}

void write_summary(FILE *out, const struct report *report)
{
    const int64_t *figures = report->total.figures;
    put_fact(out, report, SWITCH);
    if (report->facts[REPORT])
        fprintf(out, "the report is %s\n", report->facts[REPORT]);
    fprintf(out, "%" PRId64 " of %" PRId64 " references ported, in %" PRId64 " of %" PRId64,
            figures[CONVERTED_REFS], figures[CONVERTED_REFS] + figures[UNCONVERTED_REFS],
            report->converted_files, report->files);
    fputs(" source files\n", out);
    put_blockers(out, report);
    put_fact(out, report, BUILD);
    put_fact(out, report, TEST);
    if (report->lack_dependency)
        fprintf(out, "files that only lack a dependency, as far as the compiler got: %" PRId64 "\n",
                report->lack_dependency);
    if (report->included)
        fprintf(out, "files that compile only as part of one that includes them: %" PRId64 "\n",
                report->included);
    if (report->is_checked)
        fprintf(out, "%" PRId64 " of %zu compile\n", report->compiled, report->checks.count);
}
