/* Searching a recorded space: a table with one row for each point. */
#ifndef KTUNE_REPLAY_H
#define KTUNE_REPLAY_H

#include "options.h"

/* ktune --replay. Returns the exit status. */
int replay(const struct options *options);

#endif
