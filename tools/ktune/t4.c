/* Results in T4, the format that Kernel Tuner and other tuners exchange. */
#include "tuner.h"

#include "base/file.h"
#include "base/text.h"

#include <jansson.h>
#include <stdlib.h>

struct t4 {
    json_t *entries; /* by config, in the order of their first rows */
};

static const struct {
    const char *status, *invalidity;
} verdicts[] = {
    {"ok", "correct"},      {"wrong", "correctness"}, {"build", "compile"},
    {"timeout", "timeout"}, {"unfit", "constraints"},
};

static const char *invalidity_of(const char *status)
{
    for (size_t i = 0; i < GP_COUNT(verdicts); i++)
        if (gp_text_same(verdicts[i].status, status))
            return verdicts[i].invalidity;
    return "runtime";
}

/* JSON must be UTF-8, which a compiler's log need not be. */
static json_t *text_value(const char *text)
{
    json_t *value = json_string(text);
    return value ? value : json_string("(not UTF-8)");
}

static json_t *parameter_value(const char *text)
{
    if (gp_text_same(text, "true") || gp_text_same(text, "false"))
        return json_boolean(gp_text_same(text, "true"));
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (json_is_number(value))
        return value;
    json_decref(value);
    return text_value(text);
}

static json_t *new_entry(const struct gp_row *result)
{
    struct gp_row settings = {0};
    json_t *configuration = json_object();
    settings_read(gp_row_get(result, "config"), &settings);
    for (size_t i = 0; i < settings.count; i++)
        json_object_set_new(configuration, settings.cells[i].name,
                            parameter_value(settings.cells[i].text));
    gp_row_free(&settings);
    return cli_need(json_pack("{so s{sf s[]} s[s]}", "configuration", configuration, "times",
                              "compilation", result_number(result, "build_ms", 0), "runtimes",
                              "objectives", "time"));
}

struct t4 *t4_new(void)
{
    struct t4 *t4 = cli_need(calloc(1, sizeof *t4));
    t4->entries = cli_need(json_object());
    return t4;
}

/* A row from a run that kept no samples has its median stand for them. */
static void add_samples(json_t *runtimes, const struct gp_row *result)
{
    const char *text = gp_row_get(result, "samples_ms");
    text = *text ? text : gp_row_get(result, "time_ms");
    for (char *end;; text = end) {
        double sample = gp_text_strtod(text, &end);
        if (end == text)
            break;
        json_array_append_new(runtimes, json_real(sample));
    }
}

/* A later row of a config has the last word, unless an earlier one failed. */
void t4_add(struct t4 *t4, const struct gp_row *result)
{
    const char *config = gp_row_get(result, "config"), *detail = gp_row_get(result, "detail");
    const char *key = *config ? config : gp_row_get(result, "kernel");
    json_t *entry = json_object_get(t4->entries, key);
    if (entry && strcmp(json_string_value(json_object_get(entry, "invalidity")), "correct") != 0)
        return;
    if (!entry && json_object_set_new(t4->entries, key, entry = new_entry(result)) != 0)
        cli_die("cannot export the config %s, which is not UTF-8", key);
    bool is_ok = gp_text_same(gp_row_get(result, "status"), "ok");
    bool is_verified = is_ok && !result_is_unverified(result);
    double time = result_number(result, "time_ms", 0);
    json_t *measurements = json_array();
    if (is_ok) {
        add_samples(json_object_get(json_object_get(entry, "times"), "runtimes"), result);
        json_array_append_new(measurements,
                              json_pack("{ss sf ss}", "name", "time", "value", time, "unit", "ms"));
    }
    json_object_update_new(
        entry, cli_need(json_pack(
                   "{ss si so so so}", "invalidity", invalidity_of(gp_row_get(result, "status")),
                   "correctness", is_verified, "measurements", measurements, "timestamp",
                   text_value(gp_row_get(result, "timestamp")), "detail", text_value(detail))));
}

void t4_write(struct t4 *t4, const char *path, const struct gp_device *device)
{
    json_t *results = json_array(), *entry;
    const char *key;
    json_object_foreach(t4->entries, key, entry) json_array_append(results, entry);
    json_t *document =
        cli_need(json_pack("{ss s{ss so so} so}", "schema_version", "1.0.0", "metadata", "timeunit",
                           "milliseconds", "device", text_value(device->name), "driver",
                           text_value(device->driver), "results", results));
    char *json = cli_need(json_dumps(document, JSON_INDENT(1) | JSON_REAL_PRECISION(9)));
    char *text = cli_need(gp_text_format("%s\n", json));
    struct gp_error err;
    cli_check(gp_file_replace(path, text, strlen(text), 0666, &err), &err);
    free(text);
    free(json);
    json_decref(document);
    json_decref(t4->entries);
    free(t4);
}
