#include "study.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_COLUMNS = 9 };

bool table_shows(const struct study *study, const struct subject *subject)
{
    return subject_score(subject, study->night_count - 1).is_present ||
           subject_score(subject, study->night_count - 2).is_present;
}

bool table_is_number(const char *column)
{
    static const char *const numbers[] = {"before_ms", "time_ms", "gflops",
                                          "change",    "noise",   NULL};
    return gp_text_find(numbers, column) >= 0;
}

static void set_number(struct gp_row *row, const char *name, double value)
{
    gp_row_set(row, name, "");
    if (isfinite(value) && value > 0)
        gp_row_print(row, name, value < 1e4 ? "%.4g" : "%.0f", value);
}

static void set_share(struct gp_row *row, const char *name, double share)
{
    gp_row_set(row, name, "");
    if (isfinite(share))
        gp_row_print(row, name, "%.1f%%", fabs(share) < 5e-4 ? 0 : 100 * share);
}

void table_row(const struct study *study, const struct subject *subject, struct gp_row *row)
{
    static const struct subject blank = {.title = "", .device = ""};
    subject = subject ? subject : &blank;
    struct comparison comparison = study_compare(study, subject);
    bool has_before = study->night_count > 1;
    double time = comparison.after.time;
    gp_row_set(row, "device", subject->device);
    gp_row_set(row, "problem", subject->title);
    if (has_before)
        set_number(row, "before_ms", comparison.before.time);
    set_number(row, "time_ms", time);
    set_number(row, "gflops", subject->flops / time * 1e-6);
    if (has_before)
        set_share(row, "change", comparison.change);
    set_share(row, "noise",
              has_before       ? comparison.margin
              : isfinite(time) ? comparison.after.noise
                               : NAN);
    if (has_before)
        gp_row_set(row, "verdict", verdict_names[comparison.verdict]);
    gp_row_set(row, "config", comparison.after.config);
}

/* Text from a log must not steer the terminal. */
static void print_text(const char *text)
{
    for (; *text; text++)
        putchar((unsigned char)*text < ' ' || *text == 0x7f ? ' ' : *text);
}

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

/* Leaves out the device, which heads its lines. */
static void print_line(const struct gp_row *row, const int *widths, bool is_header)
{
    int gap = 0;
    for (size_t i = 1; i < row->count; i++) {
        const char *text = is_header ? row->cells[i].name : row->cells[i].text;
        int padding = (int)fmax(widths[i] - width_of(text), 0);
        bool is_number = table_is_number(row->cells[i].name);
        gap += is_number ? padding : 0;
        if (*text) {
            printf("%*s", gap, "");
            print_text(text);
            gap = 0;
        }
        gap += 2 + (is_number ? 0 : padding);
    }
    putchar('\n');
}

static void print_aligned(const struct study *study, struct gp_row *row)
{
    int widths[MOST_COLUMNS] = {0};
    for (size_t i = 0; i < row->count; i++)
        widths[i] = width_of(row->cells[i].name);
    for (const struct subject *subject = study->subjects; subject; subject = subject->hh.next) {
        table_row(study, subject, row);
        for (size_t i = 0; i < row->count && table_shows(study, subject); i++)
            widths[i] = (int)fmax(widths[i], fmin(width_of(row->cells[i].text), 200));
    }
    const char *device = NULL;
    for (const struct subject *subject = study->subjects; subject; subject = subject->hh.next) {
        if (!table_shows(study, subject))
            continue;
        table_row(study, subject, row);
        if (!device || strcmp(device, subject->device) != 0) {
            device = subject->device;
            print_text(device);
            fputs(*device ? "\n" : "", stdout);
            print_line(row, widths, true);
        }
        print_line(row, widths, false);
    }
    char *conclusion = study_conclusion(study);
    print_text(conclusion);
    putchar('\n');
    free(conclusion);
}

void table_print(const struct study *study, bool as_csv)
{
    struct gp_row row = {0};
    table_row(study, NULL, &row);
    if (!as_csv) {
        print_aligned(study, &row);
    } else {
        cli_write(&row, NULL);
        for (const struct subject *subject = study->subjects; subject; subject = subject->hh.next)
            if (table_shows(study, subject)) {
                table_row(study, subject, &row);
                cli_write(&row, &row);
            }
    }
    gp_row_free(&row);
}
