/*
 * One run of the tuner. tuner.c holds its phases, and each other part is one file, in the order
 * of the declarations below. Everything dies on a fault.
 */
#ifndef KTUNE_TUNER_H
#define KTUNE_TUNER_H

#include "bench.h"
#include "shape.h"

/* A job that kbench has. Its index among the pending jobs is the column `job`. */
struct pending {
    struct shape *shape; /* null if the place is free */
    struct trial *trial;
    struct build *build;
    enum build_state found; /* the state of its build when it was sent */
    enum stage stage;
    double seconds; /* that it is expected to take on the device */
};

struct control {
    struct shape *shape;
    struct trial *trial;
    double usual, spread;          /* of its time */
    double unconfirmed;            /* a time that was off and has yet to be confirmed, or 0 */
    double slowdown;               /* the worst of this disturbance; 0 while there is none */
    double due, ran_at, normal_at; /* by gp_clock_now: its next run, last run and last usual run */
    bool is_pending;
    int disturbances;
};

struct rerun {
    struct shape *shape;
    struct trial *trial;
};

struct tuner {
    struct options options;
    struct gp_device device;
    struct catalog catalog;
    struct shape *shapes;      /* to be tuned */
    struct shape *hint_shapes; /* other problems, devices and nights, whose winners are hints */
    struct gp_row user_columns;
    struct log *log;
    struct bench *bench;

    struct pending pending[BENCH_MOST_JOBS];
    int pending_count, pending_by_state[BROKEN + 1];
    double last_arrival;
    int64_t measured; /* candidates, in this run */

    struct control control;
    struct rerun *reruns; /* trials that a disturbance may have slowed */
    size_t rerun_count;
    struct candidates winners;
    struct final *finals;
    struct t4 *t4;

    const char *phase;
    struct shape *improved; /* most recently */
    double shown_at;
};

/* ktune without --replay. Returns the exit status. */
int tune(const struct options *options, int count, char **operands);

/* When the budget ends, by gp_clock_now. */
static inline double budget_end(const struct tuner *tuner)
{
    return tuner->options.start + tuner->options.budget;
}

/* ---- workload.c */

/* Reads the problems and the lists of candidates. Needs no device. */
void workload_read(struct tuner *tuner, int count, char **operands);

/* ---- arm.c: the lists of Arm's GEMM tuner, which have no header */

/* Pass on each line as a problem, or as a row with a `config`. */
void arm_read_shapes(const char *path, log_visitor *visit, void *context);
void arm_read_candidates(const char *path, log_visitor *visit, void *context);

/* ---- history.c */

/* Reads the hints, and opens the log and resumes from it. */
void history_open(struct tuner *tuner);

/* Logs and prints a result, and records it. */
void history_add(struct tuner *tuner, struct shape *shape, struct trial *trial,
                 const struct gp_row *result);

/* The columns that describe a problem, and those that kbench fills in. Null-terminated. */
extern const char *const problem_columns[], *const result_columns[];

/* ---- space.c */

/* Whether the candidate fits, and is among the families and lists that the user chose. */
bool space_allows(const struct tuner *tuner, const struct shape *shape,
                  const struct candidate *candidate);

/* Queues what a shape starts with: the library's default, or a short list as it stands. */
void space_start(struct tuner *tuner, struct shape *shape);

/* Sets up the search, if that has not been done. shape->search stays null if there is no space. */
void space_open(struct tuner *tuner, struct shape *shape);

/* ---- pending.c */

void pending_start(struct tuner *tuner);

/* The seconds of work on the device in the jobs whose builds were in this state. */
double pending_backlog(const struct tuner *tuner, enum build_state state);

/* Whether kbench could soon start on a job whose build is in this state. */
bool pending_has_room(const struct tuner *tuner, enum build_state state);
enum build_state pending_build_state(struct tuner *tuner, const struct shape *shape,
                                     const struct candidate *candidate);
void pending_send(struct tuner *tuner, struct shape *shape, struct candidate *candidate,
                  enum stage stage);

/* Waits for one row and deals with it. False at `deadline`, on a signal, and at the end. */
bool pending_receive(struct tuner *tuner, double deadline);

/* ---- plan.c. Each of these sends one job, or returns false if it has none for now. */

bool plan_first_rows(struct tuner *tuner);
bool plan_search(struct tuner *tuner);
bool plan_cross(struct tuner *tuner);

/* Whether a shape has no ok row, and is still worth a try. */
bool plan_owes_first_row(struct shape *shape);

/* ---- transfer.c: winners of one shape, tried on another */

/* The most promising leader of a similar shape that can be sent now; or null. */
struct candidate *transfer_from_neighbours(struct tuner *tuner, struct shape *shape);

/* Lists a few dozen winners, those first that win the most shapes. */
void transfer_list_winners(struct tuner *tuner);

/* Whether the shape lacks a row for the candidate, which fits it and is not hopeless there. */
bool transfer_is_wanted(struct tuner *tuner, struct shape *shape,
                        const struct candidate *candidate);

/* ---- control.c: the control kernel */

/* Sends the control kernel if it is due, or a trial that has to be measured again. */
bool control_send(struct tuner *tuner);

/* Judges the control kernel's result, and marks it if it shows a disturbance. */
void control_judge(struct tuner *tuner, struct gp_row *result);

/* ---- finals.c: the leaders, measured again in turns */

/* The seconds that the finals would take if they began now. */
double finals_estimate(struct tuner *tuner);

/* False if no shape needs any. */
bool finals_start(struct tuner *tuner);
bool finals_send(struct tuner *tuner);
void finals_take(struct tuner *tuner, const struct pending *sent, const struct gp_row *result);

/* Logs what the whole rounds have shown, where there was no time for all. False if none ran. */
bool finals_end(struct tuner *tuner);

/* ---- progress.c */

void progress_show(struct tuner *tuner);
void progress_clear(struct tuner *tuner);

/* Lists the winners. False if a shape has none. */
bool progress_conclude(struct tuner *tuner);

/* ---- t4.c */

struct t4 *t4_new(void);
void t4_add(struct t4 *t4, const struct gp_row *result);

/* Writes the file and frees `t4`. */
void t4_write(struct t4 *t4, const char *path, const struct gp_device *device);

#endif
