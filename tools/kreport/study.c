#include "study.h"

#include "base/number.h"
#include "base/statistics.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

const char *const outcome_names[] = {"ok",    "wrong",   "build", "launch",
                                     "crash", "timeout", "unfit", NULL};

enum { KEPT_TIMES = 5, MOST_CONTROLS = 4096 };

/* A config or a kernel file, kept once. */
struct text {
    UT_hash_handle hh;
    char text[];
};

/* One config on one subject in one night; or, with no subject, a config that was wrong there. */
struct entry {
    struct entry_key {
        struct subject *subject;
        const char *config;
        int64_t night;
        uint64_t device;
    } key;
    float times[KEPT_TIMES], spread; /* of its latest rows with the best evidence */
    int count, evidence;
    bool has_failed, is_disturbed;
    UT_hash_handle hh;
};

struct reading {
    struct study *study;
    int first_night;
    struct entry *entries;
    const char *control_config; /* with its subject, tells when another run chose another */
    const struct subject *control_subject;
    float controls[MOST_CONTROLS];
    int control_count, control_night;
};

static const char *keep_text(struct study *study, const char *text)
{
    struct text *kept;
    size_t length = strlen(text);
    HASH_FIND(hh, study->texts, text, length, kept);
    if (!kept) {
        kept = cli_need(calloc(1, sizeof *kept + length + 1));
        memcpy(kept->text, text, length + 1);
        HASH_ADD_KEYPTR(hh, study->texts, kept->text, length, kept);
    }
    return kept->text;
}

static uint64_t hash_cell(const struct gp_row *row, const char *name, uint64_t seed)
{
    const char *text = gp_row_get(row, name);
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

/* A row with a kernel file and no sizes is of a T1 problem. */
static struct subject *find_subject(struct study *study, struct gp_row *row)
{
    struct gp_problem problem = {0};
    struct gp_error err;
    bool is_t1 =
        *gp_row_get(row, "kernel") && !*gp_row_get(row, "n") && !*gp_row_get(row, "descriptor");
    bool is_cold = strcmp(gp_row_get(row, "cold"), "1") == 0;
    if (!is_t1)
        cli_check(gp_problem_read(row, &problem, &err), &err);
    uint64_t key = is_t1 ? hash_cell(row, "kernel", 0) : gp_problem_hash(&problem);
    key = hash_cell(row, "device", key + is_cold);
    struct subject *subject;
    HASH_FIND(hh, study->subjects, &key, sizeof key, subject);
    if (subject)
        return subject;
    subject = cli_need(calloc(1, sizeof *subject));
    subject->key = key;
    subject->number = HASH_COUNT(study->subjects);
    subject->flops = is_t1 ? 0 : gp_problem_flops(&problem);
    subject->device = cli_need(strdup(gp_row_get(row, "device")));
    char title[GP_PROBLEM_TITLE];
    gp_problem_title(&problem, gp_row_get(row, "name"), title);
    subject->title = cli_need(
        gp_text_format("%s%s", is_t1 ? gp_row_get(row, "kernel") : title, is_cold ? " cold" : ""));
    HASH_ADD(hh, study->subjects, key, sizeof key, subject);
    return subject;
}

struct score subject_score(const struct subject *subject, int night)
{
    bool is_known = night >= 0 && night < subject->score_count;
    return is_known ? subject->scores[night] : (struct score){.time = INFINITY, .config = ""};
}

static struct score *open_score(struct subject *subject, int night)
{
    if (night >= subject->score_count)
        subject->scores = cli_need(reallocarray(subject->scores, night + 1, sizeof(struct score)));
    while (subject->score_count <= night)
        subject->scores[subject->score_count++] = subject_score(subject, -1);
    subject->scores[night].is_present = true;
    return &subject->scores[night];
}

static int find_night(struct reading *reading, const char *path, const char *name)
{
    struct study *study = reading->study;
    for (int night = reading->first_night; night < study->night_count; night++)
        if (strcmp(study->nights[night].name, name) == 0)
            return night;
    if (study->night_count == MOST_NIGHTS)
        cli_die("%s: there are more than the limit of %d nights", path, MOST_NIGHTS);
    study->nights[study->night_count].name = cli_need(strdup(name));
    study->nights[study->night_count].file = path;
    return study->night_count++;
}

static struct entry *find_entry(struct reading *reading, struct entry_key key, bool may_add)
{
    struct entry *entry;
    HASH_FIND(hh, reading->entries, &key, sizeof key, entry);
    if (!entry && may_add) {
        entry = cli_need(calloc(1, sizeof *entry));
        entry->key = key;
        HASH_ADD(hh, reading->entries, key, sizeof key, entry);
    }
    return entry;
}

/* 0 for an empty cell. */
static double read_number(const struct gp_row *row, const char *name)
{
    const char *text = gp_row_get(row, name);
    struct gp_error err;
    double value = 0;
    if (*text && gp_text_real(name, text, &value, &err) != GP_OK)
        cli_die("%s:%" PRId64 ": %s", row->file, row->line, err.message);
    if (value < 0)
        cli_die("%s:%" PRId64 ": %s %s is below 0", row->file, row->line, name, text);
    return value;
}

static void close_controls(struct reading *reading)
{
    double *noise = &reading->study->nights[reading->control_night].noise;
    if (reading->control_count == 0)
        return;
    *noise = fmax(*noise, gp_summarise(reading->controls, reading->control_count).spread);
    reading->control_count = 0;
}

static void take_control(struct reading *reading, struct entry_key key, double time)
{
    if (key.subject != reading->control_subject || key.config != reading->control_config ||
        key.night != reading->control_night || reading->control_count == MOST_CONTROLS)
        close_controls(reading);
    reading->control_subject = key.subject;
    reading->control_config = key.config;
    reading->control_night = (int)key.night;
    reading->controls[reading->control_count++] = (float)time;
}

static void take_failure(struct reading *reading, struct entry_key key, enum outcome outcome,
                         const struct gp_row *row)
{
    struct night *night = &reading->study->nights[key.night];
    find_entry(reading, key, true)->has_failed = true;
    if (outcome != UNFIT && night->failure_count < LISTED_FAILURES)
        night->failures[night->failure_count++] = (struct failure){
            key.subject, outcome, key.config, cli_need(strndup(gp_row_get(row, "detail"), 300))};
    key.subject = NULL;
    if (outcome == WRONG)
        find_entry(reading, key, true)->has_failed = true;
}

/* An undisturbed row is the best evidence, and then one of the finals, and then a retake. */
static void take_time(struct reading *reading, struct entry_key key, double time,
                      const struct gp_row *row)
{
    struct entry *entry = find_entry(reading, key, true);
    const char *stage = gp_row_get(row, "stage");
    bool is_disturbed = read_number(row, "disturbed") > 0;
    int evidence =
        4 * !is_disturbed + 2 * gp_text_same(stage, "final") + gp_text_same(stage, "again");
    if (evidence < entry->evidence)
        return;
    if (evidence > entry->evidence)
        entry->count = 0;
    entry->evidence = evidence;
    entry->is_disturbed = is_disturbed;
    entry->spread = (float)read_number(row, "spread");
    entry->times[entry->count++ % KEPT_TIMES] = (float)time;
}

static void take_gain(struct night *night, const struct subject *subject, struct score *score,
                      double time)
{
    if (time >= score->time)
        return;
    score->time = time;
    if ((night->gain_count & (night->gain_count - 1)) == 0)
        night->gains =
            cli_need(reallocarray(night->gains, 2 * night->gain_count + 1, sizeof *night->gains));
    night->gains[night->gain_count++] = (struct gain){subject, night->row_count, time};
}

static void take_row(struct reading *reading, int number, struct gp_row *row)
{
    struct night *night = &reading->study->nights[number];
    struct gp_error err;
    int outcome;
    if (gp_text_choice("status", gp_row_get(row, "status"), outcome_names, &outcome, &err) != GP_OK)
        cli_die("%s:%" PRId64 ": %s", row->file, row->line, err.message);
    struct subject *subject = find_subject(reading->study, row);
    const char *config = gp_row_get(row, "config"), *kernel = gp_row_get(row, "kernel");
    config = keep_text(reading->study, *kernel && (subject->flops || !*config) ? kernel : config);
    struct entry_key key = {subject, config, number, hash_cell(row, "device", 0)};
    double time = outcome == OK ? read_number(row, "time_ms") : 0;
    bool is_disturbed = read_number(row, "disturbed") > 0;
    if (outcome == OK && gp_text_same(gp_row_get(row, "stage"), "control")) {
        if (time > 0 && !is_disturbed)
            take_control(reading, key, time);
        return;
    }
    night->row_count++;
    night->counts[outcome]++;
    night->disturbed_count += is_disturbed;
    if (outcome != OK) {
        open_score(subject, number);
        take_failure(reading, key, outcome, row);
    } else if (time > 0) {
        take_gain(night, subject, open_score(subject, number), time);
        take_time(reading, key, time, row);
    }
}

static void crown_winners(struct reading *reading)
{
    for (struct subject *subject = reading->study->subjects; subject; subject = subject->hh.next)
        for (int night = reading->first_night; night < subject->score_count; night++)
            subject->scores[night].time = INFINITY;
    for (struct entry *entry = reading->entries; entry; entry = entry->hh.next) {
        struct entry_key anywhere = entry->key;
        anywhere.subject = NULL;
        if (entry->has_failed || find_entry(reading, anywhere, false))
            continue;
        struct gp_summary summary =
            gp_summarise(entry->times, (int)gp_min(entry->count, KEPT_TIMES));
        double time = summary.median, spread = summary.spread;
        if (entry->count < 3) /* Too few rows to show how its median varies. */
            spread = fmax(spread, entry->spread);
        struct score *score = &entry->key.subject->scores[entry->key.night];
        if (time < score->time)
            *score = (struct score){true, entry->is_disturbed, time, spread, entry->key.config};
    }
}

/* Frees a table whose items are each one allocation. */
#define FREE_TABLE(table)                                                                          \
    do {                                                                                           \
        __typeof__(table) item = (table), next;                                                    \
        HASH_CLEAR(hh, table);                                                                     \
        for (; item; item = next) {                                                                \
            next = item->hh.next;                                                                  \
            free(item);                                                                            \
        }                                                                                          \
    } while (0)

void study_read(struct study *study, const char *path, const char *column)
{
    struct reading reading = {.study = study, .first_night = study->night_count};
    struct gp_table *table;
    struct gp_row row = {0};
    struct gp_error err;
    cli_check(gp_table_open(path, gp_columns, &table, &err), &err);
    cli_check_columns(path, gp_table_header(table));
    const char *const needed[] = {"status", "time_ms", column, NULL};
    for (const char *const *name = needed; *name; name++)
        if (!gp_row_has(gp_table_header(table), *name))
            cli_die("%s: there is no column %s; give results from ktune or kbench", path, *name);
    int night = column ? 0 : find_night(&reading, path, path);
    while (gp_table_next(table, &row, &err))
        take_row(&reading, column ? find_night(&reading, path, gp_row_get(&row, column)) : night,
                 &row);
    cli_check(err.status, &err);
    close_controls(&reading);
    crown_winners(&reading);
    FREE_TABLE(reading.entries);
    gp_row_free(&row);
    gp_table_close(table);
}

void study_free(struct study *study)
{
    for (struct subject *subject = study->subjects; subject; subject = subject->hh.next) {
        free(subject->title);
        free(subject->device);
        free(subject->scores);
    }
    FREE_TABLE(study->subjects);
    FREE_TABLE(study->texts);
    for (struct night *night = study->nights; night < study->nights + study->night_count; night++) {
        for (int i = 0; i < night->failure_count; i++)
            free(night->failures[i].detail);
        free(night->name);
        free(night->gains);
    }
    free(study);
}
