/*
 * The page's charts, drawn by gnuplot as SVG. No text from a log reaches gnuplot, which would run
 * what stands in backquotes: a label is a row of @ signs and a number, replaced in the SVG.
 */
#include "study.h"

#include "base/number.h"
#include "base/text.h"

#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_BARS = 40, MOST_TICS = 4, LABEL_BYTES = 26, PROGRESS_POINTS = 200 };

struct chart {
    FILE *script;
    const char *labels[MOST_BARS];
    int label_count;
};

/* Writes the commands of a chart. False if it would show nothing. */
typedef bool plotter(const struct study *study, struct chart *chart);

/* A long text is cut after a word, or else after a character. */
static int label_length(const char *text)
{
    int length = (int)strnlen(text, LABEL_BYTES);
    const char *blank = text[length] ? memrchr(text, ' ', length + 1) : NULL;
    if (blank && blank - text > LABEL_BYTES / 3)
        return (int)(blank - text);
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

/* As long as the text, so that gnuplot leaves room for it. */
static void write_label(struct chart *chart, const char *text)
{
    fprintf(chart->script, "\"@%02d", chart->label_count);
    for (int i = 3; i < label_length(text); i++)
        fputc('_', chart->script);
    fputc('"', chart->script);
    chart->labels[chart->label_count++] = text;
}

static double speed_of(const struct subject *subject, int night)
{
    return subject->flops / subject_score(subject, night).time * 1e-6;
}

static bool plot_speed(const struct study *study, struct chart *chart)
{
    int last = study->night_count - 1;
    fputs("$data << END\n", chart->script);
    for (const struct subject *subject = study->subjects; subject; subject = subject->hh.next)
        if (speed_of(subject, last) > 0 && chart->label_count < MOST_BARS) {
            write_label(chart, subject->title);
            fprintf(chart->script, " %g %g\n", speed_of(subject, last - 1),
                    speed_of(subject, last));
        }
    fprintf(chart->script,
            "END\nset ylabel 'GFLOP/s'\nset xtics rotate by 35 right\nset lmargin 16\n"
            "set xrange [-0.6:%d]\nset style data histogram\nset style histogram gap 1\n"
            "plot %s$data using 3:xtic(1) title '%s' ls 1\n",
            (int)gp_max(chart->label_count, 6), last ? "$data using 2 title 'before' ls 2, " : "",
            last ? "now" : "");
    return chart->label_count > 0;
}

static void write_night_tics(const struct study *study, struct chart *chart)
{
    int step = (int)gp_ceil_div(study->night_count, MOST_TICS);
    fputs("set xtics (", chart->script);
    for (int night = study->night_count - 1; night >= 0; night -= step) {
        write_label(chart, study->nights[night].name);
        fprintf(chart->script, " %d%s", night, night >= step ? ", " : "");
    }
    fprintf(chart->script, ")\nset xrange [-0.6:%d.6]\n", study->night_count - 1);
}

static bool plot_trend(const struct study *study, struct chart *chart)
{
    int last = study->night_count - 1, points = 0;
    double least = 100, most = 100;
    write_night_tics(study, chart);
    fputs("$data << END\n", chart->script);
    for (int night = 0; night <= last; night++) {
        double sum = 0, count = 0;
        for (const struct subject *subject = study->subjects; subject; subject = subject->hh.next) {
            double ratio = subject_score(subject, last).time / subject_score(subject, night).time;
            if (isnormal(ratio)) {
                sum += log(ratio);
                count++;
            }
        }
        if (count == 0)
            continue;
        double percent = 100 * exp(sum / count);
        fprintf(chart->script, "%d %g %d\n", night, percent,
                night_is_disturbed(&study->nights[night]) ? 6 : 7);
        least = fmin(least, percent);
        most = fmax(most, percent);
        points++;
    }
    fprintf(chart->script,
            "END\nset ylabel '%% of the last night'\nset yrange [%g:%g]\n"
            "plot $data using 1:2 with lines ls 1 notitle, "
            "$data using 1:2:3 with points lc '#2b6cb0' pt variable notitle\n",
            0.95 * least, 1.05 * most);
    return points > 1;
}

/* The mean over the problems of their best time in the end over their best time so far. */
static bool plot_progress(const struct study *study, struct chart *chart)
{
    const struct night *night = &study->nights[study->night_count - 1];
    size_t count = HASH_COUNT(study->subjects), solved = 0;
    double *least = cli_need(calloc(2 * count + 1, sizeof *least)), *shares = least + count,
           sum = 0;
    for (const struct gain *gain = night->gains; gain < night->gains + night->gain_count; gain++) {
        solved += least[gain->subject->number] == 0;
        least[gain->subject->number] = gain->time;
    }
    fputs("$data << END\n0 0\n", chart->script);
    for (size_t i = 0; i < night->gain_count; i++) {
        const struct gain *gain = &night->gains[i];
        size_t number = gain->subject->number;
        sum += least[number] / gain->time - shares[number];
        shares[number] = least[number] / gain->time;
        if ((night->gain_count - 1 - i) % (night->gain_count / PROGRESS_POINTS + 1) == 0)
            fprintf(chart->script, "%" PRId64 " %g\n", gain->row, 100 * sum / (double)solved);
    }
    free(least);
    fprintf(chart->script,
            "%" PRId64 " 100\nEND\nset xlabel 'results'\nset ylabel '%% of the final speed'\n"
            "set xtics %.0f\nset yrange [0:105]\nplot $data with steps ls 1 notitle\n",
            night->row_count, pow(10, floor(log10((double)night->row_count / 2 + 1))) * 5);
    return solved > 0;
}

static bool plot_failures(const struct study *study, struct chart *chart)
{
    int64_t most = 4;
    write_night_tics(study, chart);
    fputs("$data << END\n", chart->script);
    for (const struct night *night = study->nights; night < study->nights + study->night_count;
         night++) {
        for (enum outcome outcome = WRONG; outcome < OUTCOMES; outcome++)
            fprintf(chart->script, "%" PRId64 " ", night->counts[outcome]);
        fputc('\n', chart->script);
        most = gp_max(most, night->row_count - night->counts[OK]);
    }
    fprintf(chart->script,
            "END\nset ylabel 'results'\nset yrange [0:%" PRId64 "]\nset ytics %" PRId64 "\n"
            "set boxwidth 0.5\nset style data histogram\nset style histogram rowstacked\nplot ",
            most + most / 4, gp_ceil_div(most, 4));
    for (enum outcome outcome = WRONG; outcome < OUTCOMES; outcome++)
        fprintf(chart->script, "$data using %d title '%s' ls %d%s", outcome, outcome_names[outcome],
                outcome + 2, outcome + 1 < OUTCOMES ? ", " : "\n");
    return true;
}

static const struct {
    plotter *plot;
    int width, height;
    const char *title, *note;
} charts[] = {
    {plot_speed, 1180, 340, "Speed by shape", "Each problem's winner, for up to 40 problems."},
    {plot_trend, 420, 260, "Trend", "Geometric mean speed; hollow if disturbed."},
    {plot_progress, 420, 260, "Progress of the search", "Best so far, as a mean over problems."},
    {plot_failures, 420, 260, "Failures", "Results that are not ok, by night."},
};

static const char style[] =
    "set border 3 lc '#56626f'\nset tics nomirror out scale 0.4\nset grid ytics lt 1 lc '#e4e9ef'\n"
    "set key above horizontal samplen 1\nset style fill solid noborder\nset yrange [0:*]\n"
    "set style line 1 lc '#2b6cb0' lw 2\nset style line 2 lc '#b4c0cc'\n"
    "set style line 3 lc '#c53030'\nset style line 4 lc '#dd8a1e'\nset style line 5 lc '#805ad5'\n"
    "set style line 6 lc '#1d2733'\nset style line 7 lc '#2c9a8c'\nset style line 8 lc '#b4c0cc'\n";

/* Returns the SVG, in a file that the caller closes; null if there is no gnuplot. */
static FILE *run_gnuplot(FILE *script)
{
    FILE *svg = tmpfile();
    if (!svg || fflush(script) != 0)
        cli_die("cannot write a temporary file: %m");
    rewind(script);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(script), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(svg), STDOUT_FILENO);
    pid_t pid;
    int status;
    errno = posix_spawnp(&pid, "gnuplot", &actions, NULL,
                         (char *const[]){"gnuplot", "--default-settings", NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (errno == ENOENT) {
        fclose(svg);
        return NULL;
    }
    if (errno != 0 || waitpid(pid, &status, 0) < 0 || status != 0)
        cli_die("gnuplot failed to draw a chart");
    rewind(svg);
    return svg;
}

/* Leaves out the prologue and gnuplot's title, and puts the labels in. */
static void copy_svg(FILE *svg, const struct chart *chart, FILE *page)
{
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, svg) > 0) {
        if (strncmp(line, "<?", 2) == 0 || strncmp(line, "<!", 2) == 0 ||
            strncmp(line, "<title>", 7) == 0)
            continue;
        char *mark = strchr(line, '@'), *rest = line;
        long number = mark ? strtol(mark + 1, &rest, 10) : -1;
        if (number >= 0 && number < chart->label_count) {
            char label[LABEL_BYTES + 1];
            const char *text = chart->labels[number];
            gp_text_print(label, sizeof label, "%.*s", label_length(text), text);
            fwrite(line, 1, mark - line, page);
            page_escape(page, label);
            rest += strspn(rest, "_");
        }
        fputs(rest, page);
    }
    free(line);
}

bool charts_draw(const struct study *study, FILE *page)
{
    bool has_gnuplot = true;
    for (size_t i = 0; i < GP_COUNT(charts) && has_gnuplot; i++) {
        struct chart chart = {.script = tmpfile()};
        if (!chart.script)
            cli_die("cannot write a temporary file: %m");
        fprintf(chart.script,
                "set terminal svg size %d,%d dynamic noenhanced font 'sans-serif,12' "
                "name 'chart%zu'\n%s",
                charts[i].width, charts[i].height, i, style);
        bool has_data = charts[i].plot(study, &chart);
        FILE *svg = has_data ? run_gnuplot(chart.script) : NULL;
        has_gnuplot = svg || !has_data;
        if (svg) {
            fprintf(page, "<figure><figcaption><h2>%s</h2><p>%s</p></figcaption>\n",
                    charts[i].title, charts[i].note);
            copy_svg(svg, &chart, page);
            fputs("</figure>\n", page);
            fclose(svg);
        }
        fclose(chart.script);
    }
    return has_gnuplot;
}
