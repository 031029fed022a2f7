/* Reading whole files, and writing them so that no signal or full disk leaves half of one. */
#ifndef GP_BASE_FILE_H
#define GP_BASE_FILE_H

#include "base/error.h"

#include <stddef.h>

/*
 * Reads `path` ("-" is standard input) into memory that the caller frees, with a NUL after its
 * last byte. A file of more than `limit` bytes is refused, a regular one before it is read.
 */
enum gp_status gp_file_read(const char *path, size_t limit, char **data, size_t *size,
                            struct gp_error *err);

/* The same with gp_text_check, which stops the reading at once. A byte-order mark is kept. */
enum gp_status gp_file_read_text(const char *path, size_t limit, char **text, size_t *size,
                                 struct gp_error *err);

/* Writes a file beside `path`, then renames it into place. `mode` is subject to the umask. */
enum gp_status gp_file_replace(const char *path, const void *data, size_t size, unsigned mode,
                               struct gp_error *err);

/* Writes all of `data` to `fd`, retrying after signals. `path` is for the message. */
enum gp_status gp_file_write(int fd, const char *path, const void *data, size_t size,
                             struct gp_error *err);

/* mkdir -p. */
enum gp_status gp_folder_make(const char *path, unsigned mode, struct gp_error *err);

/* The path of `name` in share/gpuport beside the library's folder; the caller frees it. */
char *gp_data_path(const char *name);

#endif
