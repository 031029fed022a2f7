/* Makes a search out of points that are given as rows of text. */
#ifndef KTUNE_GRID_H
#define KTUNE_GRID_H

#include "search.h"

#include "base/row.h"

struct grid;

/* The parameters are the columns of `parameters`, which must outlive the grid. */
struct grid *grid_new(const struct gp_row *parameters);

/* Numbers keep their order. Words come after them, in the order of their first appearance. */
void grid_add(struct grid *grid, const struct gp_row *point);

/* Frees the grid. */
struct search *grid_finish(struct grid *grid, uint64_t seed);

#endif
