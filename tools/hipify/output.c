#include "output.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEADER_BYTES = 1 << 20 };

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

char *output_path(const struct options *options, const char *input)
{
    if (options->output && strcmp(options->output, "-") == 0)
        return NULL;
    if (options->in_place)
        return cli_need(strdup(input));
    if (options->tree)
        return cli_need(gp_text_format("%s/%s", options->tree, input));
    if (options->flat_dir && options->output)
        return cli_need(gp_text_format("%s/%s", options->flat_dir, options->output));
    if (options->output)
        return cli_need(strdup(options->output));
    if (options->flat_dir)
        return cli_need(gp_text_format("%s/%s.hip", options->flat_dir, base_name(input)));
    if (options->persona == AS_CLANG && strcmp(input, "-") != 0)
        return cli_need(gp_text_format("%s.hip", input));
    return NULL;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static int by_base_name(const void *a, const void *b)
{
    return strcmp(base_name(*(char *const *)a), base_name(*(char *const *)b));
}

static void check_flat_names(const struct words *files)
{
    char **sorted = cli_need(calloc(files->count, sizeof *sorted));
    memcpy(sorted, files->items, files->count * sizeof *sorted);
    qsort(sorted, files->count, sizeof *sorted, by_base_name);
    for (int i = 1; i < files->count; i++)
        if (by_base_name(&sorted[i - 1], &sorted[i]) == 0 &&
            !is_same_file(sorted[i - 1], sorted[i]))
            cli_die("%s and %s would have one name under --o-dir; use --o-tree", sorted[i - 1],
                    sorted[i]);
    free(sorted);
}

void output_check(const struct options *options)
{
    for (int i = 0; i < options->files.count; i++) {
        const char *input = options->files.items[i];
        if (options->tree && (has_prefix(input, "../") || strstr(input, "/../")))
            cli_die("%s: would lie outside --o-tree; name it without \"..\"", input);
        char *output = options->in_place || options->no_output ? NULL : output_path(options, input);
        if (is_same_file(input, output))
            cli_die("%s: would be replaced by its port; use --inplace, which keeps a backup",
                    input);
        if (is_same_file(input, options->stats_file) || is_same_file(input, options->warnings_file))
            cli_die("%s: is an input, and would be replaced by a report", input);
        free(output);
    }
    if (options->flat_dir)
        check_flat_names(&options->files);
}

/* ---- The compatibility headers */

static char *compat_folder(const struct options *options)
{
    const char *root = options->tree ? options->tree : options->flat_dir;
    return cli_need(gp_text_format("%s/%s", root ? root : ".", options->compat_dir));
}

/* An absolute path without "." and "..", which ends with a slash. Links are not followed. */
static char *plain_folder(const char *path)
{
    char *here = cli_need(getcwd(NULL, 0));
    char *whole = cli_need(gp_text_format("%s/%s/", *path == '/' ? "" : here, path));
    char *plain = cli_need(calloc(1, strlen(whole) + 2)), *end = stpcpy(plain, "/");
    for (char *rest = whole, *part; (part = strsep(&rest, "/"));) {
        if (strcmp(part, "..") == 0) {
            while (end > plain + 1 && (--end)[-1] != '/')
                continue;
            *end = '\0';
        } else if (*part && strcmp(part, ".") != 0) {
            end = stpcpy(stpcpy(end, part), "/");
        }
    }
    free(whole);
    free(here);
    return plain;
}

char *compat_path(const struct options *options, const char *output)
{
    if (!options->compat_dir)
        return NULL;
    char *copy = cli_need(strdup(output ? output : "-")), *folder = compat_folder(options);
    char *from = plain_folder(dirname(copy)), *to = plain_folder(folder), *path;
    size_t shared = 0, size;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        if (from[i] == '/')
            shared = i + 1;
    FILE *out = cli_need(open_memstream(&path, &size));
    for (const char *at = from + shared; *at; at++)
        fputs(*at == '/' ? "../" : "", out);
    fputs(from[shared] || to[shared] ? to + shared : "./", out);
    close_text(out);
    path[size - 1] = '\0';
    free(from);
    free(to);
    free(folder);
    free(copy);
    return path;
}

static enum gp_status make_parent(const char *path, struct gp_error *err)
{
    char *copy = cli_need(strdup(path));
    enum gp_status status = gp_folder_make(dirname(copy), 0777, err);
    free(copy);
    return status;
}

static void add_name(struct words *names, const char *start, size_t length)
{
    char *name = cli_need(strndup(start, length));
    if (!words_have(names, name))
        words_add(names, name, length);
    free(name);
}

/*
 * Adds to `names` the headers beside it that this one includes. A copy that is there already may
 * hold the user's edits, so in place it stays.
 */
static enum gp_status copy_header(const struct options *options, const char *name,
                                  struct words *names, struct gp_error *err)
{
    char *headers = cli_need(gp_data_path("include/gpuport")), *folder = compat_folder(options);
    char *from = cli_need(gp_text_format("%s/%s", headers, name)), *text = NULL;
    char *to = cli_need(gp_text_format("%s/%s", folder, name));
    size_t size;
    enum gp_status status = gp_file_read(from, HEADER_BYTES, &text, &size, err);
    if (status == GP_OK)
        status = make_parent(to, err);
    if (status == GP_OK && !(options->in_place && access(to, F_OK) == 0))
        status = gp_file_replace(to, text, size, 0666, err);
    static const char include[] = "\n#include \"";
    for (const char *at = text; status == GP_OK && (at = strstr(at, include));) {
        at += strlen(include);
        add_name(names, at, strcspn(at, "\""));
    }
    free(text);
    free(to);
    free(from);
    free(folder);
    free(headers);
    return status;
}

/* `copied` names those that this run has written. */
static enum gp_status copy_headers(const struct unit *unit, struct words *copied,
                                   struct gp_error *err)
{
    int next = copied->count;
    for (int i = 0; i < unit->compat_files.count; i++)
        add_name(copied, unit->compat_files.items[i], SIZE_MAX);
    enum gp_status status = GP_OK;
    while (next < copied->count && status == GP_OK)
        status = copy_header(unit->options, copied->items[next++], copied, err);
    if (status != GP_OK)
        words_free(copied);
    return status;
}

/* ---- Files */

static enum gp_status replace_with_mode(const char *path, const char *text, size_t size,
                                        mode_t mode, struct gp_error *err)
{
    mode_t mask = umask(0);
    enum gp_status status = gp_file_replace(path, text, size, mode & 0777, err);
    umask(mask);
    return status;
}

enum gp_status save_file(const char *path, const char *text, size_t size, struct gp_error *err)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return errno == ENOENT ? gp_file_replace(path, text, size, 0666, err)
                               : gp_fail_errno(err, path);
    if (!S_ISREG(info.st_mode) || has_prefix(path, "/dev/")) {
        int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        if (fd < 0)
            return gp_fail_errno(err, path);
        enum gp_status status = gp_file_write(fd, path, text, size, err);
        close(fd);
        return status;
    }
    char *real = realpath(path, NULL);
    enum gp_status status =
        real ? replace_with_mode(real, text, size, info.st_mode, err) : gp_fail_errno(err, path);
    free(real);
    return status;
}

/* The first backup is the one that holds CUDA, so it is never replaced. */
static enum gp_status write_in_place(const struct unit *unit, mode_t mode, const char *text,
                                     size_t size, struct gp_error *err)
{
    char *backup = cli_need(gp_text_format("%s.prehip", unit->path));
    enum gp_status status = GP_OK;
    struct stat info;
    if (!unit->options->no_backup && lstat(backup, &info) != 0)
        status = replace_with_mode(backup, unit->source, unit->size, mode, err);
    free(backup);
    if (status != GP_OK || (size == (size_t)unit->size && memcmp(text, unit->source, size) == 0))
        return status;
    return save_file(unit->path, text, size, err);
}

enum gp_status output_write(const struct unit *unit, struct words *copied, const char *output,
                            const char *text, size_t size, struct gp_error *err)
{
    const struct options *options = unit->options;
    if (options->compat_dir)
        GP_TRY(copy_headers(unit, copied, err));
    if (!output) {
        fwrite(text, 1, size, stdout);
        return GP_OK;
    }
    if (options->tree || options->flat_dir)
        GP_TRY(make_parent(output, err));
    if (!options->tree && !options->in_place)
        return save_file(output, text, size, err);
    struct stat info;
    if (stat(unit->path, &info) != 0)
        return gp_fail_errno(err, unit->path);
    if (options->in_place)
        return write_in_place(unit, info.st_mode, text, size, err);
    return replace_with_mode(output, text, size, info.st_mode, err);
}
