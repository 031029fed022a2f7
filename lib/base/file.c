#include "base/file.h"

#include "base/number.h"
#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_BYTES = 4096 };

static enum gp_status read_all(int fd, const char *path, size_t limit, bool is_text, char **data,
                               size_t *size, struct gp_error *err)
{
    struct stat info;
    if (fstat(fd, &info) != 0)
        return gp_fail_errno(err, path);
    size_t expected = S_ISREG(info.st_mode) ? (size_t)info.st_size : 0;
    for (size_t room = 0; expected <= limit && *size <= limit;) {
        if (*size == room) {
            room = room ? 2 * room : expected + FIRST_BYTES;
            char *grown = realloc(*data, room + 1);
            if (!grown)
                return gp_fail_memory(err);
            *data = grown;
        }
        /* A short first read, so that a huge file that is not text is refused quickly. */
        ssize_t got = read(fd, *data + *size, *size ? room - *size : FIRST_BYTES);
        if (got == 0) {
            (*data)[*size] = '\0';
            return GP_OK;
        }
        if (got < 0 && errno != EINTR)
            return gp_fail_errno(err, path);
        if (got > 0 && is_text)
            GP_TRY(gp_text_check(path, *data + *size, (size_t)got, err));
        *size += got > 0 ? (size_t)got : 0;
    }
    return gp_fail(err, "%s: is larger than the limit of %zu bytes", path, limit);
}

static enum gp_status read_path(const char *path, size_t limit, bool is_text, char **data,
                                size_t *size, struct gp_error *err)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    *data = NULL;
    *size = 0;
    if (fd < 0)
        return gp_fail_errno(err, path);
    enum gp_status status = read_all(fd, path, limit, is_text, data, size, err);
    if (!is_stdin)
        close(fd);
    if (status != GP_OK) {
        free(*data);
        *data = NULL;
    }
    return status;
}

enum gp_status gp_file_read(const char *path, size_t limit, char **data, size_t *size,
                            struct gp_error *err)
{
    return read_path(path, limit, false, data, size, err);
}

enum gp_status gp_file_read_text(const char *path, size_t limit, char **text, size_t *size,
                                 struct gp_error *err)
{
    return read_path(path, limit, true, text, size, err);
}

enum gp_status gp_file_write(int fd, const char *path, const void *data, size_t size,
                             struct gp_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = write(fd, (const char *)data + done, size - done);
        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno != EINTR)
            return gp_fail_errno(err, path);
    }
    return GP_OK;
}

enum gp_status gp_file_replace(const char *path, const void *data, size_t size, unsigned mode,
                               struct gp_error *err)
{
    /* A short name of its own, since `path` may already be as long as a name can be. */
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash + 1 - path) : 0;
    char *temporary = gp_text_format("%.*s.gpuport-%d-%lx.tmp", folder_length, path, gettid(),
                                     (unsigned long)(gp_clock_now() * 1e9));
    if (!temporary)
        return gp_fail_memory(err);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    enum gp_status status =
        fd < 0 ? gp_fail_errno(err, path) : gp_file_write(fd, path, data, size, err);
    if (fd >= 0 && close(fd) != 0 && status == GP_OK)
        status = gp_fail_errno(err, path);
    if (status == GP_OK && rename(temporary, path) != 0)
        status = gp_fail_errno(err, path);
    if (status != GP_OK)
        unlink(temporary);
    free(temporary);
    return status;
}

enum gp_status gp_folder_make(const char *path, unsigned mode, struct gp_error *err)
{
    struct stat info;
    if (stat(path, &info) == 0 && S_ISDIR(info.st_mode))
        return GP_OK;
    char *prefix = strdup(path);
    if (!prefix)
        return gp_fail_memory(err);
    enum gp_status status = GP_OK;
    for (size_t end = 0; path[end] && status == GP_OK;) {
        end += 1 + strcspn(path + end + 1, "/");
        prefix[end] = '\0';
        if (mkdir(prefix, mode) != 0 && errno != EEXIST)
            status = gp_fail_errno(err, prefix);
        prefix[end] = path[end];
    }
    free(prefix);
    if (status == GP_OK && (stat(path, &info) != 0 || !S_ISDIR(info.st_mode)))
        return gp_fail(err, "%s: is not a folder", path);
    return status;
}

char *gp_data_path(const char *name)
{
    static const char inside_library = 0;
    Dl_info info;
    char *library = dladdr(&inside_library, &info) ? realpath(info.dli_fname, NULL) : NULL;
    if (!library)
        return NULL;
    char *path = gp_text_format("%s/share/gpuport/%s", dirname(dirname(library)), name);
    free(library);
    return path;
}
