/*
 * The part of the user's headers that one file needs: the declarations and macros whose names it
 * uses, and those that they use in turn. What is missed by this has no known type, never a wrong
 * one.
 */
#ifndef HIPIFY_SLICE_H
#define HIPIFY_SLICE_H

#include "unit.h"

/* A name that some parsed text has held in this run. */
struct symbol {
    struct declaration **declarations;
    int declaration_count;
    int needed_by; /* the number of the last parse that needed it */
    UT_hash_handle hh;
    char text[];
};

/* A macro, or a declaration outside all classes and functions. */
struct declaration {
    struct slicer *slicer;
    struct symbol **uses;
    int use_count;
    int needed_by;
};

/* The text from `start` to the next piece. Directives can cut a declaration into several. */
struct piece {
    size_t start;
    struct declaration *declaration;
};

/* The declarations of one text. */
struct slicer {
    struct declaration **declarations; /* the first holds what is always needed */
    int declaration_count;
    struct piece *pieces;
    int piece_count;
    int included_by;
    /* While the text is written: */
    struct declaration *open, *macro;
    int first, scope;
};

/* Whether the token is the name in `typedef ... name;`. */
bool ends_typedef(const struct unit *unit, int name);

/* Takes each token as it is written at `offset`. With `is_whole`, all of the text is needed. */
void slicer_add(struct slicer *slicer, const struct unit *unit, int token, size_t offset,
                bool is_whole);

/* What is written from `offset` on is always needed. */
void slicer_keep(struct slicer *slicer, size_t offset);

/* Marks what the first of the texts needs. Returns the names in that, ended by null. Free it. */
struct symbol **slice(struct clang *clang, struct slicer *const *texts, int count);

/* Writes the pieces that the last slice marked. */
void slicer_write(FILE *out, const struct slicer *slicer, const char *text, size_t size);

void slicer_free(struct slicer *slicer);
void symbols_free(struct symbol *symbols);

#endif
