/* The table in which the porting tools say which lines need a person. See gpuport-places(5). */
#ifndef GP_CLI_PLACE_H
#define GP_CLI_PLACE_H

#include "cli/cli.h"

/* Null texts are empty. `source` is read up to the end of its line. */
struct cli_place {
    const char *file, *name, *kind, *reason, *remedy, *source;
    int64_t line;
    const char *unit, *status; /* only of a file that was compiled */
};

/* The header has the columns `unit` and `status` if the rows will. Both die on a failed write. */
void cli_place_header(FILE *out, bool has_status);
void cli_place_write(FILE *out, const struct cli_place *place);

/* The table of facts about a whole port, such as its GPU, for the head of the report. */
void cli_fact_header(FILE *out);
void cli_fact_write(FILE *out, const char *fact, const char *value);

/* Sets `line` and `source` from the position `at` in `text`. */
void cli_place_locate(struct cli_place *place, const char *text, const char *at);

/* asprintf that dies when memory runs out. */
char *cli_format(const char *format, ...) GP_PRINTF(1, 2) __attribute__((returns_nonnull));

/* Whether the last part of `path` matches one of the blank-separated globs, in any letter case. */
bool cli_name_matches(const char *path, const char *globs);

/* Whether a macro reads like a project's own switch for HIP, as USE_ROCM and X_ENABLE_HIP do. */
bool cli_is_hip_switch(const char *name, size_t length);

/* Whether a source has a name or a header of CUDA's or HIP's libraries. */
bool cli_names_gpu(const char *text);

/* Drops the end of each very long line: regexec takes time with the square of the longest. */
void cli_cut_long_lines(char *text);

/* Calls `take` for each row of share/gpuport/`name`. It may keep the row by zeroing it. */
void cli_data_rows(const char *name, void (*take)(struct gp_row *row, void *context),
                   void *context);

#endif
