/* kshapes's parts: source.c cuts files into lines, a reader finds the calls, tally.c merges them.
 */
#ifndef KSHAPES_H
#define KSHAPES_H

#include "cli/cli.h"
#include "problem/problem.h"

#include <string.h>

struct place {
    const char *file;
    int64_t line;
};

/* ---- tally.c */

struct tally;

/*
 * Fills in `row` from the text of a call, which it may change. GP_UNFIT is for a call that gpuport
 * has no routine or type for, and GP_INVALID for one that is malformed.
 */
typedef enum gp_status converter(char *text, struct gp_row *row, struct gp_error *err);

/* `words` are set in every row. With `is_coarse`, calls merge whatever their layouts and scalars.
 */
struct tally *tally_make(const struct gp_row *words, bool is_coarse);

/*
 * Counts a call in a log. `text` is all that tells it from other calls, with no address or time in
 * it, and is converted only when it is new.
 */
void tally_call(struct tally *tally, struct place place, converter *convert, const char *text,
                size_t length);

/*
 * A library may write a call to its trace and then again as a command line. After
 * tally_expect_echo, tally_echo is tally_call unless the call is the same as the one before.
 */
void tally_expect_echo(struct tally *tally);
void tally_echo(struct tally *tally, struct place place, converter *convert, const char *text,
                size_t length);

/* Counts a row that someone wrote: one that is malformed is fatal. */
void tally_row(struct tally *tally, struct gp_row *row);

void tally_unusable(struct tally *tally, struct place place, double count, const char *why);

/* How many calls were counted, usable or not. */
double tally_calls(const struct tally *tally);

/* Prints the `top` shapes with the most work, and a summary. False if there is no shape. */
bool tally_print(struct tally *tally, int64_t top, bool is_quiet);
void tally_free(struct tally *tally);

/* ---- source.c */

enum format { FORMAT_AUTO, FORMAT_LOG, FORMAT_BENCHDNN, FORMAT_ARM, FORMAT_TABLE };
extern const char *const format_names[];

struct source;

void source_read(const char *path, enum format format, struct tally *tally);

struct source *source_open(const char *path);
struct place source_place(const struct source *source);
void source_close(struct source *source);

/* The next line, without its end, which the caller may change; null at the end of the file. */
char *source_line(struct source *source, size_t *length);

/* ---- The readers of logs, which take any line and are false unless it is theirs */

enum { CALL_TEXT = 2048 };

struct log {
    struct tally *tally;
    struct place place;
    /* The record of cuBLAS that is being read: its function, then NAME=VALUE words. */
    char record[CALL_TEXT];
    size_t record_length;
    struct place record_place;
    bool has_cublas;
    /* The same for cuDNN: NAME=VALUE lines, where a name begins with its descriptor's initial. */
    struct cudnn_record {
        char text[CALL_TEXT], descriptor;
        bool is_call, is_forward; /* the latter of the operation that is being read */
        struct place place;
    } cudnn;
};

bool cublas_line(struct log *log, char *line, size_t length);
void cublas_end(struct log *log);
bool cudnn_line(struct log *log, char *line, size_t length);
void cudnn_end(struct log *log);
bool cublaslt_line(struct log *log, char *line, size_t length);
bool rocblas_bench_line(struct log *log, char *line, size_t length);
bool rocblas_profile_line(struct log *log, char *line, size_t length);
bool rocblas_trace_line(struct log *log, char *line, size_t length);
bool miopen_line(struct log *log, char *line, size_t length);
bool tunableop_line(struct log *log, char *line, size_t length);
bool onednn_line(struct log *log, char *line, size_t length);

/* From the arguments of a call, by the names that rocBLAS's and hipBLASLt's logs give them. */
enum gp_status rocblas_convert(const struct gp_row *arguments, struct gp_row *row,
                               struct gp_error *err);

/* A command line's options, each under its name without dashes, or what `rename` makes of that. */
void options_read(char *text, const char *(*rename)(const char *), struct gp_row *options);

/* As strsep on commas, but for those in parentheses. */
char *field_next(char **text);

/* ---- types.c */

/* The types of a call, in any of the libraries' spellings; null or "" where one is not given. */
struct types {
    const char *a, *b, *c;
    bool allows_tf32;
};
enum gp_status types_set(struct types types, struct gp_row *row, struct gp_error *err);

/* Sets `op`, for a routine such as gemm or trsm; GP_UNFIT if gpuport lacks it. */
enum gp_status op_set(const char *routine, struct gp_row *row, struct gp_error *err);

/* The same for a name that may begin with the letter of a type, such as sgemm. */
enum gp_status op_set_typed(const char *name, char letter[2], struct gp_row *row,
                            struct gp_error *err);

/* For a column-major call, whose bias has a value for each row. */
void epilogue_set(bool has_bias, bool has_relu, bool has_gelu, struct gp_row *row);

/* For fp8 only. `mode` is "1" for one scale, and "2" for a vector of them. */
void scaling_set(const char *column, const char *mode, struct gp_row *row);

/* Sets `op` and a convolution's descriptor, in its one spelling. */
enum gp_status descriptor_set(const char *text, struct gp_row *row, struct gp_error *err);

/* ---- descriptor.c and benchdnn.c */

/* One of oneDNN's problems. Tags name layouts, such as ab or nhwc; null is a default. */
struct primitive {
    const char *kind; /* matmul, ip or conv */
    const char *descriptor, *source_tag, *weights_tag, *post_ops, *mb;
    struct types types;
    bool has_bias;
};
enum gp_status primitive_convert(const struct primitive *primitive, struct gp_row *row,
                                 struct gp_error *err);

void benchdnn_read(struct source *source, struct tally *tally);

static inline bool starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

#endif
