/* Starting and ending a worker's process. */
#ifndef KBENCH_PROCESS_H
#define KBENCH_PROCESS_H

#include <sys/types.h>

/* The worker leads a process group, which the programs that its compiler starts are in too. */
pid_t process_start(int *socket);

/* Kills the group, waits for the worker, and returns its status as waitpid gives it. */
int process_end(pid_t pid, int socket);

int process_count_cores(void);

#endif
