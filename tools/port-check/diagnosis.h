/* What a compiler's first error means: a dependency that is missing here, or unfinished porting. */
#ifndef PORT_CHECK_DIAGNOSIS_H
#define PORT_CHECK_DIAGNOSIS_H

#include "cli/place.h"

#define NVIDIA_REMEDY "this header is NVIDIA's: replace the code that needs it"

/*
 * Fills in `place` from the first error in `log`, which it cuts up and points into. The place is
 * the last line of the tree on the way to the error: a path is in the tree if it is relative, or
 * starts with `root`. Returns the place's name, which the caller frees.
 */
char *diagnose(char *log, const char *root, struct cli_place *place);

/* The name by which a path outside the tree is included, if it is one of NVIDIA's headers. */
const char *installed_nvidia_header(const char *path);

/* `folder`/`path`, or `path` if that is absolute, without . and .. where they can go. */
char *join_path(const char *folder, const char *path);

#endif
