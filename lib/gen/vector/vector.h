/*
 * Family stream: the kernels of the ops that touch each element about once, and so are bound by
 * memory. Each is a map, a reduction, a product or a solve, filled in from a row of table.c.
 * Sizes, increments, triangles and bands are all arguments, so a type needs few builds.
 */
#ifndef GP_GEN_VECTOR_H
#define GP_GEN_VECTOR_H

#include "gen/core/generator.h"

extern const struct generator gen_stream;

/* Whether the built-in rules give the problem to this family. */
bool gen_stream_suits(const struct gp_problem *problem, const struct gp_device *device);

#endif
