/* Building and testing a port in a scratch copy. Host faults end the program. */
#ifndef PORT_RUN_H
#define PORT_RUN_H

#include "../port-check/diagnosis.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct run {
    const char *arch, *logs, *switches;
    char *port;    /* absolute */
    char *scratch; /* the folder that is removed afterwards */
    char *copy;    /* of the port, inside it */
    int jobs;
    int64_t seconds, idle_seconds, bytes; /* the limits of one command */
};

struct request {
    struct run run;
    const char *test, *facts;
    char *build, *title; /* null if there is no build system */
};

/* How a command ended. */
struct outcome {
    int status;    /* its exit status, or 128 and the signal */
    char *stopped; /* why it was stopped, or null */
    char *file;    /* where its log is kept: from the root of the port, if it lies there */
    char *log;     /* all that it printed */
};

/* What the failures of a build add up to. */
struct failures {
    int64_t setups, compiles, links;
    int64_t dependencies; /* of all those, how many only lack something here */
};

/* build.c and test.c: each writes places and a verdict, and returns the exit status. */
int build_port(struct request *request);
int test_port(struct request *request);
void set_environment(const struct run *run);
/* Records the verdict, and frees it. */
void conclude(const struct request *request, const char *fact, char *verdict);
/* Writes why the build did not succeed. The caller frees the verdict. */
char *explain_build(const struct request *request, struct outcome *outcome);
void write_stop(const struct outcome *outcome);
void write_with_last_line(struct cli_place *place, const char *log);

/* findings.c: writes a place for each row of hipsim's table, and counts them. */
int64_t write_findings(const struct run *run, const char *table, const char *log_file);

/* scratch.c */
const char *scratch_parent(void);
void scratch_make(struct run *run);
void scratch_remove(void);
int64_t scratch_bytes(const struct run *run);
/* The objects that the build made, and whether any file that it made holds code for an AMD GPU. */
int64_t count_objects(const struct run *run, bool *has_device_code);

/* watch.c: runs a command in the copy, within the limits, and keeps its output as LOGS/NAME.log. */
void catch_signals(void);
struct outcome run_watched(const struct run *run, const char *name, char *const *command);
void outcome_free(struct outcome *outcome);

/* systems.c: the shell command that builds the port, or null. Both results are freed by the caller.
 */
char *choose_build(const struct run *run, const char *test, char **title);
bool keeps_cuda(void);

/* causes.c: writes a place for each failure in the log of a build, which it cuts up. */
struct failures explain_failures(const struct run *run, struct outcome *outcome);
/* `path` from the root of the port, if it lies in the copy; the caller frees it. */
char *path_in_port(const struct run *run, const char *folder, const char *path);

#endif
