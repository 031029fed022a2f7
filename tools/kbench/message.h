/* The messages between kbench and its workers. Both are one program, so they are plain structs. */
#ifndef KBENCH_MESSAGE_H
#define KBENCH_MESSAGE_H

#include "gen/gen.h"

enum { MOST_SAMPLES = 100, MOST_PROGRAMS = 1024, RUNS_AS_NEEDED = -1 };

/* The first thing that a worker reads. */
struct setup {
    char device[256]; /* as for gp_cl_choose */
    bool has_device;
    bool is_cold;
    bool checks_host; /* the last worker failed: prove that a sound kernel builds and runs */
    int workers;
    uint64_t seed;
};

enum source { SOURCE_GENERATOR, SOURCE_FILE, SOURCE_T1 };

/* A job. Text follows: the kernel file, or the path of a T1 problem, a NUL and its config. */
struct request {
    enum source source;
    struct gp_problem problem;
    struct gp_config config;
    uint64_t key; /* equal for jobs that can share a build */
    int slot;     /* where the worker keeps that build */
    int runs;     /* samples to take, or RUNS_AS_NEEDED */
    size_t text_bytes;
};

/* The answer to REPORT_WANTS_TURN: until it says otherwise, the worker has the device to itself. */
struct turn {
    double cutoff; /* a first sample of more seconds is the last */
};

enum outcome { OK, WRONG, BUILD, LAUNCH, CRASH, TIMEOUT, UNFIT };

struct result {
    enum outcome outcome;
    bool is_checked, is_pruned, has_owner;
    double error, build_seconds;
    int sample_count;
    float samples[MOST_SAMPLES]; /* seconds a call */
    int64_t owner[6];            /* the block and thread that wrote the first bad element */
    char detail[768];
};

/* Each has its own time limit, which starts anew whenever the phase is reported. */
enum phase {
    PHASE_START,
    PHASE_BUILD,
    PHASE_FIRST_RUN, /* a CPU driver finishes its compiling in the first launch */
    PHASE_RUN,
    PHASE_CHECK,
    PHASE_WAIT,
};

enum report_kind {
    REPORT_DEVICE,
    REPORT_READY,
    REPORT_PHASE,
    REPORT_WANTS_TURN,
    REPORT_VERDICT, /* ends the turn; the result stands even if the worker now dies */
    REPORT_DONE,
    REPORT_TAINTED, /* done, and the worker is no longer to be trusted */
    REPORT_FAULT,   /* bad input or a fault of the host */
};

struct report {
    enum report_kind kind;
    union {
        struct gp_device device;
        enum phase phase;
        struct result result;
        struct gp_error fault;
    };
};

/* Both are false once the other side has gone. */
bool message_send(int socket, const void *data, size_t size);
bool message_receive(int socket, void *data, size_t size);

#endif
