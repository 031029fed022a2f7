/* Porting one build file, by edits on its original bytes. */
#ifndef PORT_BUILD_H
#define PORT_BUILD_H

#include "cli/place.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define COMPAT_FILE "gpuport_compat/hip.cmake"
#define PYTORCH_FILE "gpuport_compat/pytorch.py"
#define TOOLKIT "gpuport_compat/cuda"
#define FIND_ROCM "$(or $(shell hipconfig --rocmpath),/opt/rocm)"
/* Beside -O, the host compiler's flags that would change a kernel, as patterns of make. */
#define HOST_ONLY_FLAGS                                                                            \
    "-f%-math -f%-math-only -f%-math-optimizations -ffp-% -fno-signed-zeros -fno-honor-% "         \
    "-fstack-protector% -fsanitize=%"

/* A file's text has this many newlines before it and a NUL after it, so scans may look around. */
enum { MARGIN = 2 };

enum syntax { CMAKE, MAKE, SHELL, MESON, PYTHON };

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

struct files {
    struct file **items;
    size_t count;
};

/* What holds for all the files of a run. */
struct project {
    struct rules flags, libraries, cmake_names;
    struct gp_row own_names; /* the targets, functions and macros that its CMake files define */
    struct gp_row probes;    /* HIP's names for CUDA's, read when configure first needs one */
    struct gp_row written;   /* the helpers that are in the tree */
    struct files files;
    struct variable *cmake_variables;
    const char *tree;  /* or null, for standard output */
    const char *macro; /* that the project's sources test to choose HIP, or null */
    bool is_roc, keeps_cuda, has_cxx, uses_compat, uses_toolkit, uses_pytorch;
};

struct file {
    struct project *project;
    enum syntax syntax;
    const char *path, *text, *end, *newline;
    struct edit *edits;
    size_t edit_count, edit_room;
    bool *is_edited; /* for each byte */
    bool needs_compat;
    const char *counted; /* where the last warning was, so that lines are counted once */
    int64_t counted_lines;
    struct files includes, includers;
    const struct file *visitor; /* the last file whose scope reached this one */
};

/* One CMake command, or one logical line of a Makefile, while its flags are ported. */
struct statement {
    struct file *file;
    struct span span;
    bool is_for_nvcc;      /* flags that other programs have too are nvcc's here */
    bool has_architecture; /* AMD's has been named */
    const char *separator; /* between the flags that replace one */
    const char *rocm_path; /* what replaces the toolkit's folder */
    bool is_in_options;    /* CMake drops a word that is repeated here, such as -Xarch_host */
    const struct command *command; /* in CMake */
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
void warn(struct file *file, struct span name, const char *kind, const char *reason,
          const char *remedy);
/* The ported text of `span`, which the caller frees. Uses up the edits from number `first` on. */
char *take_edits(struct file *file, struct span span, size_t first);
void drop_edits(struct file *file, size_t first);
/* "../" for each folder above the file; the caller frees it. */
char *path_to_root(const struct file *file);

/* variables.c. What a variable holds passes to its holders, and its uses to what it holds. */
enum fact {
    IS_NVCC = 1 << 0,
    HAS_SOURCE = 1 << 1,
    HAS_OBJECT = 1 << 2,
    HAS_NO_LINK = 1 << 3, /* -c and its kin */
    HAS_RDC = 1 << 4,
    HAS_DLINK = 1 << 5,
    HAS_LOW_LEVEL = 1 << 6, /* of optimisation */
    HAS_DEBUG = 1 << 7,     /* -G */
    HAS_C_SOURCE = 1 << 8,
    HAS_CXX_STANDARD = 1 << 9,
    HAS_LANGUAGE = 1 << 10, /* -x */
    CONTENTS = (1 << 11) - 1,
    FOR_NVCC = 1 << 11,
    IN_STRING = 1 << 12,  /* CMake: blanks separate its flags, not semicolons */
    IN_OPTIONS = 1 << 13, /* CMake: it reaches COMPILE_OPTIONS */
    USES = FOR_NVCC | IN_STRING | IN_OPTIONS
};
unsigned variable_facts(struct variable *variables, struct span name);
void variable_mark(struct variable **variables, struct span name, unsigned facts);
/* Only the facts in `mask` pass between the two. */
void variable_holds(struct variable **variables, struct span holder, struct span held,
                    unsigned mask);
void variables_free(struct variable **variables);

/* make_read.c. Each next_ function starts from a zeroed value. */
struct line {
    struct span code;        /* without its comment */
    struct span name, value; /* of an assignment; else `name` is empty */
    struct span rule;        /* the line that the recipe belongs to, or null */
    bool is_recipe;
    const char *end;
};
bool next_line(const struct file *file, struct line *line);
bool next_shell_command(struct span within, struct span *command);
bool next_word(struct span within, struct span *word);
bool next_reference(struct span within, struct span *name);
struct span prerequisites(struct span rule);
/* Where definitions go: after the opening comment. */
const char *make_top(const struct file *file);

/* scope.c */
struct scope {
    struct variable *variables;
    unsigned facts; /* of every word in its files */
};
void project_add_file(struct project *project, struct file *file);
void link_includes(struct project *project);
struct scope scope_of(struct file *file);
unsigned word_facts(struct variable *variables, struct span word);
bool find_nvcc(struct variable *variables, struct span command, struct span *compiler);

/* flags.c: nvcc's flags in the pieces of a statement. A value may be in the next piece. */
void port_flags(struct statement *statement, const struct span *pieces, size_t count);
/* Warns if `value`, which CMake's port drops, is a variable of the project's. */
void warn_of_architecture(struct file *file, struct span value);

/* toolkit.c: the compiler, the toolkit's folder, and libraries as a linker names them. */
void port_toolkit(struct statement *statement, struct span piece);
bool is_toolkit_variable(struct span name);
bool is_path_start(const char *at);
/* The end of /usr/local/cuda-12.4 or its like, or null if none starts at `at`. */
const char *toolkit_folder_end(const char *at, const char *stop);
/* The row of a library, with or without _static; null if it is not one of CUDA's. */
const struct gp_row *find_library(const struct project *project, struct span name);
/* Warns, and is false, if ROCm has nothing for the library. */
bool has_counterpart(struct file *file, const struct gp_row *library, struct span name);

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

/* cmake_uses.c */
void note_uses(struct project *project, const struct command *command);
unsigned command_uses(const struct project *project, const struct command *command);
struct span assigned_variable(const struct command *command); /* or an empty span */
/* Whether the argument is a help text or a comment. */
bool is_prose(const struct command *command, size_t index);

/* One file for each syntax. */
void note_own_names(const struct file *file);
bool is_own_name(const struct project *project, struct span name);
void port_cmake(struct file *file);
void port_make(struct file *file);
bool is_for_nvcc(const struct scope *scope, const struct line *line);
void port_recipe(struct file *file, const struct scope *scope, const struct line *line);
void port_autoconf(struct file *file);
bool is_autotools(const struct file *file);
void port_meson(struct file *file);
void port_pytorch(struct file *file);

/* keep.c */
void keep_make(struct file *file);
/* Each turns the edits from number `first_edit` on into a choice by USE_HIP. */
void keep_cmake_commands(struct file *file, struct span commands, size_t first_edit);
void keep_cmake_condition(struct file *file, const struct command *command, size_t first_edit);

/* helpers.c */
void write_in_tree(const struct project *project, const char *name, const char *text, size_t size,
                   unsigned mode);
/* Makes -lNAME lead to HIP's library. False if NAME is not one of CUDA's that has a counterpart. */
bool need_library(struct project *project, struct span name);
/* Writes those that are used and not yet written. */
void write_helpers(struct project *project);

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
