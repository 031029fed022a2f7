/* Reading files and links, putting them in the output, and keeping the bases of merges. */
#include "tree.h"

#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

static void set_hash(struct content *content)
{
    XXH128_hash_t hash = XXH3_128bits(content->data, content->size);
    snprintf(content->hash, sizeof content->hash, "%016" PRIx64 "%016" PRIx64, hash.high64,
             hash.low64);
}

void content_set_link(struct content *content, const char *target)
{
    char *copy = cli_format("%s", target);
    *content = (struct content){.kind = LINK, .mode = 0777, .data = copy, .size = strlen(copy)};
    set_hash(content);
}

static bool load_link(const char *file, struct content *content)
{
    char target[PATH_MAX] = "";
    if (readlink(file, target, sizeof target - 1) < 0)
        return false;
    content_set_link(content, target);
    return true;
}

/* Mapped, since a tree's data files may be larger than memory. */
static bool load_plain(const char *file, const struct stat *info, struct content *content)
{
    int fd = open(file, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    size_t size = (size_t)info->st_size;
    const char *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : "";
    close(fd);
    if (data == MAP_FAILED)
        return false;
    *content = (struct content){PLAIN, info->st_mode & 0777, data, size, "", info->st_mtim};
    set_hash(content);
    return true;
}

bool content_load(const char *folder, const char *path, struct content *content)
{
    char *file = cli_format("%s/%s", folder, path);
    struct stat info;
    bool is_read = true;
    *content = (struct content){.kind = ABSENT, .data = ""};
    if (lstat(file, &info) != 0)
        is_read = errno == ENOENT || errno == ENOTDIR;
    else if (S_ISLNK(info.st_mode))
        is_read = load_link(file, content);
    else if (S_ISREG(info.st_mode))
        is_read = load_plain(file, &info, content);
    else
        content->kind = FOLDER;
    free(file);
    return is_read;
}

char *text_load(const char *folder, const char *path, size_t limit)
{
    char *file = cli_format("%s/%s", folder, path);
    int fd = open(file, O_RDONLY | O_CLOEXEC);
    struct stat info;
    size_t size = fd < 0 || fstat(fd, &info) != 0 ? 0 : (size_t)info.st_size;
    size = size < limit ? size : limit;
    char *text = cli_need(malloc(size + 1));
    ssize_t got = size ? read(fd, text, size) : 0;
    text[got > 0 ? got : 0] = '\0';
    if (fd >= 0)
        close(fd);
    free(file);
    return text;
}

void content_free(struct content *content)
{
    if (content->kind == LINK)
        free((char *)content->data);
    else if (content->size)
        munmap((char *)content->data, content->size);
    *content = (struct content){.kind = ABSENT, .data = ""};
}

bool content_is_text(const struct content *content)
{
    return content->kind == PLAIN && content->size <= TEXT_BYTES &&
           !memchr(content->data, '\0', content->size);
}

bool content_is(const struct content *content, enum kind kind, const char *hash)
{
    return content->kind == kind &&
           (kind == ABSENT || kind == FOLDER || strcmp(content->hash, hash) == 0);
}

/* The file is made in the state folder, so that a killed run leaves no litter in the port. */
void content_prepare(const struct tree *tree, const char *path, const struct content *content)
{
    char *next = cli_format("%s/" NEXT_FILE, tree->output);
    char *file = cli_format("%s/%s", tree->output, path);
    struct gp_error err;
    unlink(next);
    if (content->kind == LINK) {
        if (symlink(content->data, next) != 0)
            cli_die("%s: %m", file);
    } else {
        int fd = open(next, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (fd < 0)
            cli_die("%s: %m", file);
        cli_check(gp_file_write(fd, file, content->data, content->size, &err), &err);
        /* A program that was built for CUDA must look older to make than the ported sources. */
        if (access(file, F_OK) != 0 && !content_is_text(content))
            futimens(fd, (struct timespec[]){content->changed, content->changed});
        /* If one of these looked older than another, make would run autotools again. */
        if (cli_name_matches(path, "configure configure.ac *.m4 *.am *.in"))
            futimens(fd, (struct timespec[]){tree->started, tree->started});
        if (fchmod(fd, content->mode) != 0 || close(fd) != 0)
            cli_die("%s: %m", file);
    }
    free(next);
    free(file);
}

void output_rename(const struct tree *tree, const char *from, const char *to)
{
    char *old = cli_format("%s/%s", tree->output, from);
    char *file = cli_format("%s/%s", tree->output, to), *slash = strrchr(file, '/');
    struct gp_error err;
    *slash = '\0';
    if (access(file, F_OK) != 0)
        cli_check(gp_folder_make(file, 0777, &err), &err);
    *slash = '/';
    if (rename(old, file) != 0)
        cli_die("%s: %m", file);
    free(old);
    free(file);
}

void content_place(const struct tree *tree, const char *path, const struct content *content)
{
    content_prepare(tree, path, content);
    output_rename(tree, NEXT_FILE, path);
}

/* ---- Bases. They have no suffix, so that no build's wildcard finds them. */

void base_keep(const struct tree *tree, const char *path, const struct content *content)
{
    char *file = cli_format("%s/base/%s", tree->state, content->hash);
    char *staged = cli_format("%s/stage/%s", tree->work, path);
    /* A staged file is thrown away afterwards, so it need not be copied. */
    if (content_is_text(content) && link(staged, file) != 0 && access(file, F_OK) != 0)
        content_place(tree, file + strlen(tree->output) + 1, content);
    free(file);
    free(staged);
}

void base_load(const struct tree *tree, const struct entry *entry, struct content *content)
{
    char *path = cli_format("base/%s", entry->hash);
    if (!content_load(tree->state, path, content) || !content_is(content, entry->kind, entry->hash))
        content_free(content);
    free(path);
}

void bases_prune(const struct tree *tree, struct entry *manifest)
{
    struct entry *used = NULL;
    for (struct entry *entry = manifest; entry; entry = entry->hh.next)
        if (entry->kind == PLAIN)
            entry_set(&used, &(struct entry){.path = entry->hash});
    char *path = cli_format("%s/base", tree->state);
    DIR *folder = opendir(path);
    if (!folder)
        cli_die("%s: %m", path);
    for (struct dirent *file; (file = readdir(folder));)
        if (strlen(file->d_name) == HASH_DIGITS && !entry_find(used, file->d_name))
            unlinkat(dirfd(folder), file->d_name, 0);
    closedir(folder);
    free(path);
    entries_free(&used);
}
