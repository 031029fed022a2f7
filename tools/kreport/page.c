/* One HTML page that needs no other file, and runs no script. */
#include "study.h"

#include "base/file.h"
#include "base/text.h"

#include <stdlib.h>

enum { MOST_LINES = 2000 }; /* of the table, beyond which only changes are listed */

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>gpuport tuning report</title>\n<style>\n"
    "body { font: 15px/1.45 system-ui, sans-serif; color: #1d2733; background: #fff;\n"
    "       max-width: 1180px; margin: 1.5em auto; padding: 0 1em }\n"
    "h1 { font-size: 1.5em; margin: 0 } h2 { font-size: 1.1em; margin: 1.2em 0 .3em }\n"
    "p { margin: .4em 0 } .note, figcaption p { color: #56626f; font-size: .9em }\n"
    ".verdict { font-size: 1.2em; font-weight: bold; margin: .8em 0 }\n"
    ".conclusion { padding: .5em .8em; background: #eef3f8; border-left: 4px solid #2b6cb0 }\n"
    ".conclusion.slower { background: #fcefee; border-color: #c53030 }\n"
    ".conclusion.inconclusive { background: #fdf6e7; border-color: #b7791f }\n"
    ".charts { display: flex; flex-wrap: wrap; gap: 0 2% }\n"
    "figure { margin: 0; flex: 1 1 320px; max-width: 560px }\n"
    "figure:first-child { flex-basis: 100%; max-width: none } svg { width: 100%; height: auto }\n"
    ".scroll { overflow-x: auto } table { border-collapse: collapse; width: 100% }\n"
    "th, td { text-align: left; padding: .25em .6em; border-bottom: 1px solid #dde3ea;\n"
    "         font-size: .9em; vertical-align: top }\n"
    ".number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }\n"
    ".config { font: .8em/1.6 monospace; min-width: 22em } .problem { min-width: 16em }\n"
    "tr.slower, tr.broken, tr.failed { background: #fcefee } tr.faster { background: #ecf8f0 }\n"
    "tr.inconclusive { background: #fdf6e7 }\n</style>\n<h1>gpuport tuning report</h1>\n";

void page_escape(FILE *page, const char *text)
{
    for (; *text; text++)
        if (strchr("<>&\"'", *text))
            fprintf(page, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, page);
}

static void write_element(FILE *page, const char *tag, const char *class, const char *text)
{
    fprintf(page, "<%s class=\"%s\">", tag, class);
    page_escape(page, text);
    fprintf(page, "</%s>", tag);
}

static void write_summary(const struct study *study, FILE *page)
{
    size_t counts[VERDICTS];
    study_tally(study, counts);
    fputs("<p class=\"note\">", page);
    write_element(page, "b", "", study->nights[study->night_count - 1].name);
    if (study->night_count > 1) {
        fputs(" against ", page);
        write_element(page, "b", "", study->nights[study->night_count - 2].name);
    }
    const char *device = "";
    for (const struct subject *subject = study->subjects; subject; subject = subject->hh.next)
        if (table_shows(study, subject) && strcmp(device, subject->device) != 0) {
            fputs(*device ? ", " : ", on ", page);
            page_escape(page, device = subject->device);
        }
    fputs("</p>\n", page);
    char *conclusion = study_conclusion(study);
    write_element(page, "p",
                  counts[SLOWER] + counts[BROKEN] ? "conclusion slower"
                  : counts[INCONCLUSIVE]          ? "conclusion inconclusive"
                                                  : "conclusion",
                  conclusion);
    free(conclusion);
}

static void write_cells(FILE *page, const struct gp_row *row, size_t first, bool is_header)
{
    for (const struct gp_cell *cell = row->cells + first; cell < row->cells + row->count; cell++)
        write_element(page, is_header ? "th" : "td",
                      table_is_number(cell->name) ? "number"
                      : is_header                 ? ""
                                                  : cell->name,
                      is_header ? cell->name : cell->text);
    fputs("</tr>\n", page);
}

static void write_winners(const struct study *study, FILE *page)
{
    struct gp_row row = {0};
    size_t lines = 0, left_out = 0, first = 1;
    for (const struct subject *subject = study->subjects; subject; subject = subject->hh.next)
        if (strcmp(subject->device, study->subjects->device) != 0)
            first = 0;
    table_row(study, NULL, &row);
    fputs("\n<h2>Winners</h2>\n<div class=\"scroll\"><table>\n<tr>", page);
    write_cells(page, &row, first, true);
    for (const struct subject *subject = study->subjects; subject; subject = subject->hh.next) {
        enum verdict verdict = study_compare(study, subject).verdict;
        if (!table_shows(study, subject))
            continue;
        if (++lines > MOST_LINES && verdict != SLOWER && verdict != BROKEN) {
            left_out++;
            continue;
        }
        table_row(study, subject, &row);
        fprintf(page, "<tr class=\"%s\">", verdict_names[verdict]);
        write_cells(page, &row, first, false);
    }
    fputs("</table></div>\n", page);
    if (left_out)
        fprintf(page, "<p class=\"note\">%zu more are left out: see kreport --csv.</p>\n",
                left_out);
    gp_row_free(&row);
}

static void write_failures(const struct night *night, FILE *page)
{
    if (night->failure_count == 0)
        return;
    fprintf(page,
            "<h2>Failed candidates: %d of %" PRId64 "</h2>\n<div class=\"scroll\"><table>\n"
            "<tr><th>problem</th><th>status</th><th>config</th><th>detail</th></tr>\n",
            night->failure_count, night->row_count - night->counts[OK] - night->counts[UNFIT]);
    for (int i = 0; i < night->failure_count; i++) {
        const struct failure *failure = &night->failures[i];
        fputs("<tr>", page);
        write_element(page, "td", "problem", failure->subject->title);
        write_element(page, "td", "", outcome_names[failure->outcome]);
        write_element(page, "td", "config", failure->config);
        write_element(page, "td", "", failure->detail);
        fputs("</tr>\n", page);
    }
    fputs("</table></div>\n", page);
}

void page_write(const struct study *study, const char *verdict, const char *path)
{
    char *text;
    size_t size;
    struct gp_error err;
    FILE *page = cli_need(open_memstream(&text, &size));
    fputs(head, page);
    if (verdict)
        write_element(page, "p", "verdict", verdict);
    write_summary(study, page);
    fputs("\n<div class=\"charts\">\n", page);
    if (!charts_draw(study, page)) {
        gp_log(GP_LOG_WARNING, "%s: left out the charts, which need gnuplot", path);
        fputs("<p class=\"note\">The charts need gnuplot.</p>\n", page);
    }
    fputs("</div>", page);
    write_winners(study, page);
    write_failures(&study->nights[study->night_count - 1], page);
    fputs("</html>\n", page);
    if (fclose(page) != 0)
        cli_die("out of memory");
    cli_check(gp_file_replace(path, text, size, 0666, &err), &err);
    free(text);
}
