/* Where a port and its warnings go. */
#ifndef HIPIFY_OUTPUT_H
#define HIPIFY_OUTPUT_H

#include "unit.h"

/* Where the port of `input` goes, which the caller frees; null for standard output. */
char *output_path(const struct options *options, const char *input);

/* Dies, before anything is written, if an output would replace an input or another output. */
void output_check(const struct options *options);

/* The path from the folder of an output to --compat-dir, which the caller frees; or null. */
char *compat_path(const struct options *options, const char *output);

/* Writes the port, after any backup and the compatibility headers that are not yet in `copied`. */
enum gp_status output_write(const struct unit *unit, struct words *copied, const char *output,
                            const char *text, size_t size, struct gp_error *err);

/* Replaces a file by rename, through any link. A device or a pipe is written to. */
enum gp_status save_file(const char *path, const char *text, size_t size, struct gp_error *err);

/* Prints the warnings in the order of their lines, and adds them to `table` unless it is null. */
void report_warnings(struct unit *unit, FILE *table);
void report_header(FILE *table);

#endif
