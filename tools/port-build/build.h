/* Porting one build file, by edits on its original bytes. */
#ifndef PORT_BUILD_H
#define PORT_BUILD_H

#include "cli/place.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define COMPAT_FILE "gpuport_compat/hip.cmake"

/* A file's text has this many newlines before it and a NUL after it, so scans may look around. */
enum { MARGIN = 2 };

enum syntax { CMAKE, MAKE };

struct span {
    const char *start, *end;
};

struct edit {
    struct span span;
    char *text;
    size_t number;
};

struct rules {
    struct gp_row *rows;
    size_t count;
};

/* What holds for all the files of a run. */
struct project {
    struct rules flags, libraries, cmake_names;
    struct gp_row own_names; /* the targets, functions and macros that its CMake files define */
    bool is_roc, uses_compat;
    FILE *places;
};

struct file {
    struct project *project;
    enum syntax syntax;
    const char *path, *text, *end, *newline;
    struct edit *edits;
    size_t edit_count;
    bool *is_edited; /* for each byte */
    bool needs_compat;
};

/* One CMake command, or one logical line of a Makefile, while its flags are ported. */
struct statement {
    struct file *file;
    struct span span;
    bool is_for_nvcc;      /* flags that other programs have too are nvcc's here */
    bool has_architecture; /* AMD's has been named */
    const char *separator; /* between the flags that replace one */
    const char *rocm_path; /* what replaces the toolkit's folder */
};

static inline int span_length(struct span span)
{
    return (int)(span.end - span.start);
}

static inline bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

/* edits.c */
bool span_is(struct span span, const char *text);
bool span_starts(struct span span, const char *prefix);
bool span_holds(struct span span, const char *text);  /* in any letter case */
bool span_among(struct span span, const char *words); /* blank-separated */
bool span_among_any_case(struct span span, const char *words);
/* Moves `name` to the next run of name bytes in `within`; it starts as a null span. */
bool next_name(struct span within, struct span *name);
/* Does nothing, and is false, if a byte of `span` was already replaced. An empty span inserts. */
bool replace(struct file *file, struct span span, const char *format, ...) GP_PRINTF(3, 4);
/* Removes a word with the blanks before it, and its line if nothing else is on it. */
void remove_word(struct file *file, struct span word);
void warn(const struct file *file, struct span name, const char *kind, const char *reason,
          const char *remedy);
/* The ported text, which the caller frees. Leaves the file without edits. */
char *apply_edits(struct file *file, size_t *size);

/* flags.c: nvcc's flags in the pieces of a statement. A value may be in the next piece. */
void port_flags(struct statement *statement, const struct span *pieces, size_t count);

/* toolkit.c: the compiler, the toolkit's folder, and libraries as a linker names them. */
void port_toolkit(struct statement *statement, struct span piece);
bool is_toolkit_variable(struct span name);
/* The row of a library, with or without _static; null if it is not one of CUDA's. */
const struct gp_row *find_library(const struct project *project, struct span name);
/* Warns, and is false, if ROCm has nothing for the library. */
bool has_counterpart(const struct file *file, const struct gp_row *library, struct span name);

/* cmake_read.c */
struct command {
    struct span name, whole;
    struct span *arguments; /* without their quotes or brackets */
    size_t count;
};
/* Moves to the next command; it starts zeroed. False at the end, where it is freed. */
bool next_command(const struct file *file, struct command *command);
bool is_command(const struct command *command, const char *names);
bool is_quoted(struct span argument);
struct span with_quotes(struct span argument);

/* cmake.c and make.c */
void note_own_names(const struct file *file);
bool is_own_name(const struct project *project, struct span name);
void port_cmake(struct file *file);
void port_make(struct file *file);

/* cmake_link.c: libraries as CMake names them. */
enum { MOST_PACKAGES = 32 };
/* The packages that have been looked for on the way to a command, with the depth of the block. */
struct found {
    struct {
        const char *name;
        int depth;
    } packages[MOST_PACKAGES];
    int count, depth;
};
/* False if the package was already there. */
bool note_found(struct found *found, const char *package);
void port_cmake_libraries(struct file *file, const struct command *command, struct found *found);

#endif
