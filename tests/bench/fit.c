/*
 * fit: finds the constants of the GPU model from results, by Levenberg-Marquardt steps on their
 * logarithms. The model has to rank the fast configs of one problem, so those weigh the most, and
 * an error that all of a problem's configs share weighs little.
 */
#include "base/text.h"
#include "cli/cli.h"
#include "gen/search/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: fit [--steps N] [--only LIST] {DEVICE.csv RESULTS.csv}...\n"
    "Prints the constants for lib/gen/target/costs.def that best explain the results.\n"
    "DEVICE.csv is what kbench --describe printed where those results were measured.\n"
    "--only changes just the constants whose names hold one of these words, separated by commas.\n";

static const char *const names[] = {
#define COST(name, value) #name,
#include "gen/target/costs.def"
#undef COST
};
enum { CONSTANTS = GP_COUNT(names) };

/* Errors past the first count less than squared. The second holds a constant that no row tells. */
static const double usual_error = 0.04, inertia = 0.05, shared_error = 0.6;

struct sample {
    struct gp_problem problem;
    struct gp_device device;
    struct plan plan;
    double seconds, weight, predicted;
    char *key; /* equal for the samples of one problem */
};

static struct sample **samples;
static size_t count;
static bool is_fixed[CONSTANTS];
static struct target target;
static union {
    struct costs named;
    double all[CONSTANTS];
} costs;

static void add_sample(struct gp_row *row, const struct gp_device *device)
{
    struct sample *sample = cli_need(calloc(1, sizeof *sample));
    struct gp_config config;
    struct gp_error err;
    char title[GP_PROBLEM_TITLE];
    sample->device = *device;
    cli_check(gp_problem_read(row, &sample->problem, &err), &err);
    cli_check(gp_config_parse(gp_row_get(row, "config"), &config, &err), &err);
    cli_check(gen_plan(&config, &sample->problem, &sample->device, &sample->plan, &err), &err);
    sample->seconds = 1e-3 * cli_real("time_ms", gp_row_get(row, "time_ms"), 1e-6, 1e6);
    sample->plan.target = &target;
    gp_problem_title(&sample->problem, "", title);
    if (asprintf(&sample->key, "%s %s %x", title, device->name, device->features) < 0)
        cli_die("out of memory");
    samples = cli_need(reallocarray(samples, count + 1, sizeof(struct sample *)));
    samples[count++] = sample;
}

static void read_results(const char *description, char *path)
{
    struct gp_device device;
    struct gp_error err;
    struct gp_row row = {0};
    struct cli_input input;
    cli_check(gp_device_load(description, &device, &err), &err);
    target = *gen_target(&device);
    cli_input_open(&input, 1, &path, gp_columns);
    while (cli_input_next(&input, &row))
        if (gp_text_same(gp_row_get(&row, "status"), "ok") && *gp_row_get(&row, "time_ms"))
            add_sample(&row, &device);
    cli_input_close(&input);
    gp_row_free(&row);
}

static int by_problem_and_time(const void *a, const void *b)
{
    const struct sample *x = *(struct sample *const *)a, *y = *(struct sample *const *)b;
    int order = strcmp(x->key, y->key);
    return order ? order : (x->seconds > y->seconds) - (x->seconds < y->seconds);
}

/* The end of the problem whose fastest sample is `first`. */
static size_t end_of(size_t first)
{
    size_t end = first;
    while (end < count && strcmp(samples[end]->key, samples[first]->key) == 0)
        end++;
    return end;
}

/* Sets count + CONSTANTS residuals for these logarithms, and gives the sum of their squares. */
static double residuals_of(const double *logs, const double *start, double *residuals)
{
    double sum = 0;
    for (int i = 0; i < CONSTANTS; i++) {
        costs.all[i] = exp(logs[i]);
        residuals[count + i] = inertia * (logs[i] - start[i]);
    }
    for (size_t first = 0, end; first < count; first = end) {
        double shared = 0, weights = 0;
        end = end_of(first);
        for (size_t i = first; i < end; i++) {
            struct sample *sample = samples[i];
            sample->predicted = gen_cost(&sample->plan);
            /* A slow config matters as much as a fast one if the model takes it for fast. */
            sample->weight = samples[first]->seconds / fmin(sample->seconds, sample->predicted);
            sample->weight = pow(fmin(sample->weight, 1), 2);
            residuals[i] = log(sample->predicted / sample->seconds);
            shared += sample->weight * residuals[i];
            weights += sample->weight;
        }
        for (size_t i = first; i < end; i++) {
            double error = residuals[i] - shared_error * shared / weights;
            residuals[i] = samples[i]->weight * error / sqrt(1 + fabs(error) / usual_error);
        }
    }
    for (size_t i = 0; i < count + CONSTANTS; i++)
        sum += residuals[i] * residuals[i];
    return sum;
}

static double dot(const double *a, const double *b)
{
    double sum = 0;
    for (size_t i = 0; i < count + CONSTANTS; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Gauss-Jordan, which needs no pivots here. The solution replaces the last column. */
static void solve(double system[CONSTANTS][CONSTANTS + 1])
{
    for (int i = 0; i < CONSTANTS; i++) {
        for (int column = CONSTANTS; column >= i; column--)
            system[i][column] /= system[i][i];
        for (int row = 0; row < CONSTANTS; row++)
            for (int column = CONSTANTS; row != i && column >= i; column--)
                system[row][column] -= system[row][i] * system[i][column];
    }
}

static void fit(double *logs, int steps)
{
    const double nudge = 0.01;
    double start[CONSTANTS], next[CONSTANTS], system[CONSTANTS][CONSTANTS + 1], damping = 1;
    double(*slopes)[count + CONSTANTS] = cli_need(calloc(CONSTANTS + 1, sizeof *slopes));
    double *residuals = slopes[CONSTANTS];
    memcpy(start, logs, sizeof start);
    while (steps-- > 0) {
        double loss = residuals_of(logs, start, residuals);
        for (int i = 0; i < CONSTANTS; i++) {
            if (is_fixed[i])
                continue;
            memcpy(next, logs, sizeof next);
            next[i] += nudge;
            residuals_of(next, start, slopes[i]);
            for (size_t j = 0; j < count + CONSTANTS; j++)
                slopes[i][j] = (slopes[i][j] - residuals[j]) / nudge;
        }
        for (int i = 0; i < CONSTANTS; i++)
            for (int j = 0; j <= CONSTANTS; j++)
                system[i][j] = dot(slopes[i], slopes[j]) + (i == j) * damping;
        solve(system);
        for (int i = 0; i < CONSTANTS; i++)
            next[i] = logs[i] - system[i][CONSTANTS];
        bool is_better = residuals_of(next, start, residuals) < loss;
        if (is_better)
            memcpy(logs, next, sizeof next);
        damping *= is_better ? 0.4 : 5;
    }
    residuals_of(logs, start, residuals);
    free(slopes);
}

/* How fast the config that the model puts first is, beside the best of its problem. */
static void report(void)
{
    double sum = 0, worst = 1, problems = 0;
    for (size_t first = 0, end; first < count; first = end, problems++) {
        const struct sample *pick = samples[first];
        end = end_of(first);
        for (size_t i = first; i < end; i++)
            if (samples[i]->predicted < pick->predicted)
                pick = samples[i];
        sum += log(samples[first]->seconds / pick->seconds);
        worst = fmin(worst, samples[first]->seconds / pick->seconds);
    }
    cli_remark("on %.0f problems, the first pick has %.3f of the best speed (worst %.3f)", problems,
               exp(sum / problems), worst);
}

static void fix_all_but(char *words)
{
    memset(is_fixed, true, sizeof is_fixed);
    for (char *rest, *word = strtok_r(words, ",", &rest); word; word = strtok_r(NULL, ",", &rest))
        for (int i = 0; i < CONSTANTS; i++)
            is_fixed[i] &= !strstr(names[i], word);
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"steps", required_argument, NULL, 's'}, {"only", required_argument, NULL, 'o'}, {0}};
    int steps = 40;
    double logs[CONSTANTS];
    cli_start("fit");
    for (int option; (option = cli_option(argc, argv, options, usage)) != -1;)
        if (option == 'o')
            fix_all_but(optarg);
        else
            steps = (int)cli_integer("--steps", optarg, 0, 1000);
    for (; optind + 1 < argc; optind += 2)
        read_results(argv[optind], argv[optind + 1]);
    if (count == 0 || optind < argc)
        cli_die("give pairs of a device and its results, with some that are ok; see fit --help");
    qsort(samples, count, sizeof(struct sample *), by_problem_and_time);
    costs.named = *target.costs;
    target.costs = &costs.named;
    for (int i = 0; i < CONSTANTS; i++)
        logs[i] = log(costs.all[i]);
    fit(logs, steps);
    report();
    for (int i = 0; i < CONSTANTS; i++)
        printf("COST(%s, %g)\n", names[i], strtod(gcvt(costs.all[i], 3, (char[32]){0}), NULL));
    return cli_finish(CLI_DONE);
}
