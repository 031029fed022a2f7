/* The whole report as one JSON object. */
#include "stats.h"

#include <jansson.h>
#include <math.h>

enum { JSON_VERSION = 1 };

static void set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, as_utf8(key), value) != 0)
        cli_die("out of memory");
}

static void append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) != 0)
        cli_die("out of memory");
}

static json_t *text(const char *bytes)
{
    return json_string(as_utf8(bytes));
}

static json_t *sections_json(struct tally *const *tallies)
{
    json_t *sections = json_object();
    for (int section = 0; section < SECTIONS; section++) {
        json_t *counts = json_object();
        for (const struct tally *it = tallies[section]; it; it = it->hh.next)
            set(counts, it->name, json_integer(it->count));
        set(sections, section_names[section].json, counts);
    }
    return sections;
}

static json_t *record_json(const struct record *record)
{
    json_t *object = json_object();
    if (record->file) {
        set(object, "file", text(record->file));
        set(object, "failed", json_boolean(record->failed));
    }
    for (int i = 0; i < FIGURES; i++)
        set(object, figure_names[i].column,
            i == CENTISECONDS ? json_real((double)record->figures[i] / 100)
                              : json_integer(record->figures[i]));
    set(object, "conversion_percent", json_real(round(conversion_percent(record) * 10) / 10));
    set(object, "converted_refs", sections_json(record->tallies[CONVERTED]));
    set(object, "unconverted_refs", sections_json(record->tallies[UNCONVERTED]));
    return object;
}

static json_t *place_json(const struct place *place)
{
    json_t *object = json_object();
    set(object, "file", text(place->file));
    set(object, "line", json_integer(place->line));
    set(object, "kind", text(place->kind));
    set(object, "reason", text(place->reason));
    set(object, "remedy", text(place->remedy));
    set(object, "source", text(place->source));
    return object;
}

static json_t *blocker_json(const struct blocker *blocker)
{
    json_t *object = json_object(), *files = json_array(), *places = json_array();
    for (const struct tally *it = blocker->files; it; it = it->hh.next)
        append(files, text(it->name));
    for (size_t i = 0; i < blocker->place_count; i++)
        append(places, place_json(&blocker->places[i]));
    set(object, "name", text(blocker->name));
    set(object, "advice", json_boolean(blocker->harm >= SLOW));
    set(object, "harm", text(harm_names[blocker->harm].key));
    set(object, "references", json_integer(blocker->references));
    set(object, "files", files);
    set(object, "places", places);
    return object;
}

/* Arrays are written an element at a time, since Jansson's values take much more than their text.
 */
static void put(FILE *out, const char *before, json_t *value)
{
    fputs(before, out);
    json_dumpf(cli_need(value), out, JSON_REAL_PRECISION(12));
    json_decref(value);
}

void write_json(FILE *out, const struct report *report)
{
    json_t *total = record_json(&report->total);
    set(total, "files", json_integer(report->files));
    set(total, "converted_files", json_integer(report->converted_files));
    set(total, "changed_files", json_integer(report->changed_files));
    set(total, "failed_files", json_integer(report->failed_files));
    set(total, "blocked_files", json_integer(report->blocked_files));
    set(total, "checked_files", json_integer((json_int_t)report->checks.count));
    set(total, "compiled_files", json_integer(report->compiled));
    fprintf(out, "{\"version\": %d,\n", JSON_VERSION);
    json_t *facts = json_object();
    for (int i = 0; i < FACTS; i++)
        if (report->facts[i] && i != REPORT)
            set(facts, fact_names[i].key, text(report->facts[i]));
    put(out, "\"facts\": ", facts);
    put(out, ",\n\"total\": ", total);
    fputs(",\n\"files\": [", out);
    for (const struct record *record = report->records; record; record = record->hh.next)
        put(out, record == report->records ? "\n" : ",\n", record_json(record));
    fputs("],\n\"blockers\": [", out);
    for (const struct blocker *blocker = report->blockers; blocker; blocker = blocker->hh.next)
        put(out, blocker == report->blockers ? "\n" : ",\n", blocker_json(blocker));
    fputs("],\n\"checks\": [", out);
    for (size_t i = 0; i < report->checks.count; i++) {
        const struct place *check = &report->checks.items[i];
        json_t *object = json_object();
        set(object, "unit", text(check->unit));
        set(object, "status", text(check->status));
        set(object, "name", text(check->name));
        put(out, i == 0 ? "\n" : ",\n", object);
    }
    fputs("]}\n", out);
}
