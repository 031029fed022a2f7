/* Starting and ending a worker's process. */
#ifndef KBENCH_PROCESS_H
#define KBENCH_PROCESS_H

#include <sys/types.h>

/* The worker leads a process group, which the programs that its compiler starts are in too. */
pid_t process_start(int *socket);

/* Kills the group, waits for the worker, and returns its status as waitpid gives it. */
int process_end(pid_t pid, int socket);

/* The seconds that its threads have run, and have been ready to run without a core to run on. */
struct cpu_times {
    double running, waiting;
};
struct cpu_times process_cpu_times(pid_t pid);

int process_count_cores(void);

#endif
