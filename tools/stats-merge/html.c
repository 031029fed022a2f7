/* One self-contained page, with no script: how much is ported, and what holds up the rest. */
#include "stats.h"

#include "base/text.h"

#include <math.h>

/* The first name shows its places, unless they would push the others off the screen. */
enum { OPEN_PLACES = 8 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\""
    " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    ":root { color-scheme: light dark; --line: #8884; --tint: #8881; --done: #2a8c55;"
    " --left: #d0701a }\n"
    "body { font: 15px/1.45 system-ui, sans-serif; max-width: 66em; margin: 1.5em auto;"
    " padding: 0 1em; overflow-wrap: anywhere }\n"
    "h1 { font-size: 1.5em } h2 { font-size: 1.15em; margin-top: 1.8em }\n"
    "code, pre { font: 13px/1.4 ui-monospace, monospace } small { opacity: .75 }\n"
    "pre { margin: .15em 0 .5em; padding: .3em .6em; background: var(--tint);"
    " white-space: pre-wrap }\n"
    ".cards { display: flex; flex-wrap: wrap; gap: 1em }\n"
    ".cards > div { flex: 1 1 14em; padding: .7em 1em; border: 1px solid var(--line);"
    " border-radius: 6px }\n"
    ".cards b { display: block; font-size: 1.7em }\n"
    ".bar { display: block; height: 7px; min-width: 5em; margin: .4em 0; background: var(--line) "
    "}\n"
    ".bar i { display: block; height: 100%; background: var(--done) }\n"
    "details { border-top: 1px solid var(--line) } details > div { margin: 0 0 1em 1.2em }\n"
    "summary { padding: .35em 0; cursor: pointer }\n"
    "summary b { display: inline-block; width: 5.5em } summary code { font-weight: bold }\n"
    "summary .bar { display: inline-block; margin: 0 1em 0 0 }"
    " summary .bar i { background: var(--left) }\n"
    "table { border-collapse: collapse; width: 100% }\n"
    "th, td { padding: .25em .6em; border-top: 1px solid var(--line); text-align: right;"
    " overflow-wrap: normal }\n"
    "th:first-child, td:first-child { text-align: left; overflow-wrap: anywhere }\n"
    "dl { display: grid; grid-template-columns: max-content 1fr; gap: .15em 1.2em }"
    " dt { opacity: .75 } dd { margin: 0 }\n"
    "</style>\n";

/* Writes `text` between two pieces of markup. */
static void put(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    for (const char *at = as_utf8(text); *at; at++) {
        if (strchr("&<>\"'", *at))
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at, out);
    }
    fputs(after, out);
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static void put_bar(FILE *out, int64_t part, int64_t whole)
{
    fprintf(out, "<span class=\"bar\"><i style=\"width: %.1f%%\"></i></span>",
            fmin(percent(part, whole), 100));
}

static void open_card(FILE *out, int64_t part, int64_t whole, const char *what)
{
    fprintf(out, "<div><b>%" PRId64 " of %" PRId64 "</b>%s", part, whole, what);
    put_bar(out, part, whole);
}

static void put_head(FILE *out, const struct report *report)
{
    const char *project = report->facts[PROJECT] ? report->facts[PROJECT] : "Porting report";
    fputs(head, out);
    put(out, "<title>", project, ": CUDA to HIP</title>\n");
    put(out, "<h1>", project, ": CUDA to HIP</h1>\n<dl>\n");
    for (int i = 0; i < FACTS; i++) {
        if (report->facts[i] && fact_names[i].label) {
            put(out, "<dt>", fact_names[i].label, "");
            put(out, "<dd>", report->facts[i], "\n");
        }
    }
    fputs("</dl>\n", out);
}

static void put_cards(FILE *out, const struct report *report)
{
    const int64_t *figures = report->total.figures;
    fputs("<div class=\"cards\">\n", out);
    open_card(out, figures[CONVERTED_REFS], figures[CONVERTED_REFS] + figures[UNCONVERTED_REFS],
              "CUDA references are ported");
    fprintf(out, "<small>%" PRId64 " lines changed, in %" PRId64 " of %" PRId64 " source files",
            figures[CHANGED_LINES], report->changed_files, report->files);
    if (report->failed_files)
        fprintf(out, "; %" PRId64 " could not be ported", report->failed_files);
    fputs("</small></div>\n", out);

    fprintf(out,
            "<div><b>%" PRId64 "</b>file%s to look at<br><small>%" PRId64 " may be wrong; %" PRId64
            " more may stop the build</small></div>\n",
            report->blocked_files, plural(report->blocked_files), report->files_by_harm[WRONG],
            report->files_by_harm[STOPS_BUILD]);

    int64_t checked = (int64_t)report->checks.count;
    if (checked) {
        open_card(out, report->compiled, checked, "checked files compile");
        fprintf(out,
                "<small>%" PRId64 " lack a dependency; %" PRId64 " need porting</small></div>\n",
                report->lack_dependency, checked - report->compiled - report->lack_dependency);
    }
    fputs("</div>\n", out);
}

static void put_place(FILE *out, const struct place *place, const struct place *previous)
{
    if (!previous || strcmp(place->reason, previous->reason) != 0 ||
        strcmp(place->remedy, previous->remedy) != 0) {
        put(out, "<p><b>Reason:</b> ", place->reason, "");
        if (*place->remedy)
            put(out, "<br><b>Remedy:</b> ", place->remedy, "");
        fputs("</p>\n", out);
    }
    put(out, "<div><code>", place->file, "");
    if (place->line)
        fprintf(out, ":%" PRId64, place->line);
    fputs("</code></div>", out);
    if (*place->source)
        put(out, "<pre>", place->source + strspn(place->source, " \t"), "</pre>\n");
}

static void put_blocker(FILE *out, const struct blocker *first, const struct blocker *blocker)
{
    int64_t files = HASH_COUNT(blocker->files), places = (int64_t)blocker->place_count;
    bool is_open = blocker == first && blocker->harm < SLOW && places <= OPEN_PLACES;
    fprintf(out, "<details%s><summary><b>%" PRId64 " file%s</b>", is_open ? " open" : "", files,
            plural(files));
    put_bar(out, files, HASH_COUNT(first->files));
    put(out, "<code>", blocker->name, "</code> <small>");
    if (places) {
        put(out, "", blocker->places[0].kind, "");
        fprintf(out, ", %" PRId64 " place%s", places, plural(places));
    }
    fputs("</small></summary><div>\n", out);
    struct tally *shown = NULL;
    for (size_t i = 0; i < blocker->place_count; i++) {
        put_place(out, &blocker->places[i], i ? &blocker->places[i - 1] : NULL);
        tally_add(&shown, blocker->places[i].file, 1);
    }
    const char *lead = places
                           ? "<p><b>It also holds up</b></p>\n"
                           : "<p><b>Reason:</b> the porter left this name as it was<br>"
                             "<b>Remedy:</b> hipify --places gives each line and its remedy</p>\n";
    for (const struct tally *it = blocker->files; it; it = it->hh.next) {
        if (tally_get(shown, it->name) == 0) {
            fputs(lead, out);
            put(out, "<div><code>", it->name, "</code></div>\n");
            lead = "";
        }
    }
    tally_free(&shown);
    fputs("</div></details>\n", out);
}

static void put_api(FILE *out, const struct record *total, const char *api)
{
    int64_t done = tally_get(total->tallies[CONVERTED][BY_API], api);
    int64_t left = tally_get(total->tallies[UNCONVERTED][BY_API], api);
    put(out, "<tr><td>", api, "");
    fprintf(out, "<td>%" PRId64 "<td>%" PRId64 "<td>", done, left);
    put_bar(out, done, done + left);
    fputc('\n', out);
}

static void put_apis(FILE *out, const struct record *total)
{
    struct tally *done = total->tallies[CONVERTED][BY_API];
    struct tally *left = total->tallies[UNCONVERTED][BY_API];
    if (!done && !left)
        return;
    fputs("<h2>References by API</h2>\n<table><tr><th>API<th>ported<th>left<th>\n", out);
    for (const struct tally *it = done; it; it = it->hh.next)
        put_api(out, total, it->name);
    for (const struct tally *it = left; it; it = it->hh.next)
        if (tally_get(done, it->name) == 0)
            put_api(out, total, it->name);
    fputs("</table>\n", out);
}

static void put_files(FILE *out, const struct report *report)
{
    fputs("<h2>Files</h2>\n<details><summary>The figures of each source file</summary>\n"
          "<table><tr><th>file<th>ported<th>left<th>places<th>lines changed<th>lines\n",
          out);
    for (const struct record *record = report->records; record; record = record->hh.next) {
        const int64_t *figures = record->figures;
        put(out, "<tr><td><code>", record->file, record->failed ? "</code> (failed)" : "</code>");
        fprintf(out,
                "<td>%" PRId64 "<td>%" PRId64 "<td>%" PRId64 "<td>%" PRId64 "<td>%" PRId64 "\n",
                figures[CONVERTED_REFS], figures[UNCONVERTED_REFS],
                tally_get(report->places_by_file, record->file), figures[CHANGED_LINES],
                figures[TOTAL_LINES]);
    }
    fputs("</table></details>\n", out);
    if (report->checks.count == 0)
        return;
    fputs("<details><summary>What the compiler said of each checked file</summary>\n"
          "<table><tr><th>file<th>status<th>first error\n",
          out);
    for (size_t i = 0; i < report->checks.count; i++) {
        const struct place *check = &report->checks.items[i];
        put(out, "<tr><td><code>", check->unit, "</code>");
        put(out, "<td>", check->status, "");
        put(out, "<td><code>", check->name, "</code>\n");
    }
    fputs("</table></details>\n", out);
}

void write_html(FILE *out, const struct report *report)
{
    put_head(out, report);
    put_cards(out, report);
    const struct blocker *blocker = report->blockers;
    for (int harm = 0; harm < HARMS; harm++) {
        bool is_empty = !blocker || (int)blocker->harm != harm;
        if (!is_empty || harm < SLOW)
            fprintf(out, "<h2>%s</h2>\n%s", harm_names[harm].heading,
                    is_empty ? "<p>Nothing was found.</p>\n" : "");
        for (const struct blocker *first = blocker; blocker && (int)blocker->harm == harm;
             blocker = blocker->hh.next)
            put_blocker(out, first, blocker);
    }
    put_apis(out, &report->total);
    put_files(out, report);
    fputs("</html>\n", out);
}
