/*
 * hipsim runs a command with a ROCm folder of its own first on PATH. The programs in that folder
 * are links to hipsim, which then acts as hipcc, as clang, or as the linker of device code.
 */
#ifndef HIPSIM_H
#define HIPSIM_H

#include "abi.h"
#include "base/file.h"
#include "cli/place.h"

#include <inttypes.h>

/* Finds HIP and a compiler, makes the ROCm folder, and sets the environment. Dies if it cannot. */
void enter_rocm(const char *compiler);

/* The runtime library; the caller frees the path. */
char *runtime_path(void);

/* Gives up if the bitcode comes from a newer LLVM than the linked one. */
void check_bitcode(const char *name, const char *data, size_t size);

/* Exits with 2, and has the hipsim that runs this program say why and do the same. */
noreturn void give_up(const char *format, ...) GP_PRINTF(1, 2);

/* The exit status of a program, as a shell gives it. */
int run_program(char **argv);

/* The same, but signals are passed on, and whatever it leaves running is ended. */
int supervise(char **argv);

/* Prints each distinct finding in `log`, writes them to `table`, and returns the exit status. */
int report_findings(const char *log, FILE *table, int status);

/* The programs that hipsim stands in for. */
int act_as_hipcc(int argc, char **argv);
int act_as_clang(int argc, char **argv);
int act_as_hipconfig(int argc, char **argv);
int print_arch(int argc, char **argv);
int link_device_code(int argc, char **argv);

struct role {
    const char *path; /* in the ROCm folder */
    int (*act)(int argc, char **argv);
};
extern const struct role roles[];

#endif
