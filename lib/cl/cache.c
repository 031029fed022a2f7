#include "cl/cache.h"

#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { USUAL_CAP_MIB = 512, MOST_ENTRY_BYTES = 256 << 20, NAME_DIGITS = 32 };

/* Follows the data of each entry. */
struct seal {
    char format[8];
    struct gp_cache_key key;
    uint64_t checksum;
};

static struct seal make_seal(struct gp_cache_key key, const void *data, size_t size)
{
    return (struct seal){"gpuport1", key, XXH3_64bits(data, size)};
}

static void mix(struct gp_cache_key *key, const char *text)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(text, strlen(text), key->low);
    *key = (struct gp_cache_key){key->high ^ hash.high64, hash.low64};
}

struct gp_cache_key gp_cache_key(cl_device_id device, const char *text, const char *options)
{
    static const cl_device_info identity[] = {CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DEVICE_VERSION,
                                              CL_DRIVER_VERSION};
    struct gp_cache_key key = {0, 0};
    for (size_t i = 0; i < GP_COUNT(identity); i++) {
        char answer[256];
        gp_cl_text(device, identity[i], answer, sizeof answer);
        mix(&key, answer);
    }
    mix(&key, GP_VERSION);
    mix(&key, options);
    mix(&key, text);
    return key;
}

static bool name_folder(char folder[PATH_MAX])
{
    const char *own = secure_getenv("GPUPORT_CACHE"), *caches = secure_getenv("XDG_CACHE_HOME"),
               *home = secure_getenv("HOME");
    if (own && strcmp(own, "off") == 0)
        return false;
    if (own && *own)
        gp_text_print(folder, PATH_MAX, "%s", own);
    else if (caches && *caches == '/')
        gp_text_print(folder, PATH_MAX, "%s/gpuport", caches);
    else if (home && *home)
        gp_text_print(folder, PATH_MAX, "%s/.cache/gpuport", home);
    else
        return false;
    return true;
}

/* Binaries are code, so a folder that someone else could have written to is not used. */
static bool find_folder(char folder[PATH_MAX])
{
    struct stat status;
    if (!name_folder(folder) || gp_folder_make(folder, 0700, NULL) != GP_OK ||
        stat(folder, &status) != 0)
        return false;
    if (status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)))
        return true;
    static _Atomic bool warned;
    if (!warned)
        gp_log(GP_LOG_WARNING,
               "%s: others can write here, so kernels are not cached; use chmod 700, or set "
               "GPUPORT_CACHE to a folder of your own",
               folder);
    warned = true;
    return false;
}

static void name_entry(const char *folder, struct gp_cache_key key, char path[PATH_MAX])
{
    gp_text_print(path, PATH_MAX, "%s/%016" PRIx64 "%016" PRIx64, folder, key.high, key.low);
}

bool gp_cache_is_writable(void)
{
    char folder[PATH_MAX];
    return find_folder(folder) && eaccess(folder, W_OK) == 0;
}

static void *read_entry(const char *folder, struct gp_cache_key key, size_t *size)
{
    char path[PATH_MAX], *data;
    name_entry(folder, key, path);
    if (gp_file_read(path, MOST_ENTRY_BYTES, &data, size, NULL) != GP_OK)
        return NULL;
    if (*size > sizeof(struct seal)) {
        *size -= sizeof(struct seal);
        struct seal seal = make_seal(key, data, *size);
        if (memcmp(&seal, data + *size, sizeof seal) == 0) {
            utimensat(AT_FDCWD, path, NULL, 0);
            return data;
        }
    }
    gp_log(GP_LOG_TRACE, "cache: %s is damaged", path);
    free(data);
    return NULL;
}

/* The user who names this folder trusts its owner, but nobody else may be able to write to it. */
static const char *find_published(void)
{
    static _Atomic bool warned;
    const char *folder = secure_getenv("GPUPORT_KERNELS");
    struct stat status;
    if (!folder || !*folder)
        return NULL;
    bool exists = stat(folder, &status) == 0;
    if (exists && !(status.st_mode & (S_IWGRP | S_IWOTH)))
        return folder;
    if (!warned)
        gp_log(GP_LOG_WARNING, "GPUPORT_KERNELS: %s is not used: %s", folder,
               exists ? "others than its owner can write to it" : strerror(errno));
    warned = true;
    return NULL;
}

void *gp_cache_get(struct gp_cache_key key, size_t *size)
{
    char folder[PATH_MAX];
    void *data = find_folder(folder) ? read_entry(folder, key, size) : NULL;
    const char *published = data ? NULL : find_published();
    return published ? read_entry(published, key, size) : data;
}

static int64_t cap_bytes(void)
{
    const char *text = secure_getenv("GPUPORT_CACHE_MB");
    double mib = USUAL_CAP_MIB;
    struct gp_error err;
    if (text && *text && gp_text_real("GPUPORT_CACHE_MB", text, &mib, &err) != GP_OK) {
        gp_log(GP_LOG_WARNING, "%s", err.message);
        mib = USUAL_CAP_MIB;
    }
    return mib < 0 ? 0 : mib > 0x1p40 ? INT64_MAX : (int64_t)(mib * 0x1p20);
}

/* Only our own files may be removed, since the user may have named a folder that holds others. */
static int is_entry(const struct dirent *file)
{
    return strspn(file->d_name, "0123456789abcdef") == NAME_DIGITS && !file->d_name[NAME_DIGITS];
}

struct usage {
    const char *name;
    double time;
    int64_t bytes;
};

static int newest_first(const void *a, const void *b)
{
    const struct usage *x = a, *y = b;
    return (x->time < y->time) - (x->time > y->time);
}

static void remove_oldest(int folder, struct dirent **files, int count)
{
    struct usage *usages = calloc(count, sizeof *usages);
    if (!usages)
        return;
    for (int i = 0; i < count; i++) {
        struct stat status = {0};
        fstatat(folder, files[i]->d_name, &status, 0);
        double time = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec * 1e-9;
        usages[i] = (struct usage){files[i]->d_name, time, status.st_size};
    }
    qsort(usages, count, sizeof *usages, newest_first);
    int64_t room = cap_bytes();
    for (int i = 0; i < count; i++) {
        room -= usages[i].bytes;
        if (room < 0)
            unlinkat(folder, usages[i].name, 0);
    }
    free(usages);
}

static void enforce_cap(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    struct dirent **files = NULL;
    int count = scandir(path, &files, is_entry, NULL);
    if (count > 0)
        remove_oldest(folder, files, count);
    for (int i = 0; i < count; i++)
        free(files[i]);
    free(files);
    close(folder);
}

void gp_cache_put(struct gp_cache_key key, const void *data, size_t size)
{
    char folder[PATH_MAX], path[PATH_MAX];
    struct seal seal = make_seal(key, data, size);
    char *entry = find_folder(folder) ? malloc(size + sizeof seal) : NULL;
    if (!entry)
        return;
    memcpy(entry, data, size);
    memcpy(entry + size, &seal, sizeof seal);
    name_entry(folder, key, path);
    struct gp_error err;
    if (gp_file_replace(path, entry, size + sizeof seal, 0600, &err) == GP_OK)
        enforce_cap(folder);
    else
        gp_log(GP_LOG_TRACE, "cache: %s", err.message);
    free(entry);
}

int gp_cache_lock(void)
{
    char folder[PATH_MAX];
    int lock = find_folder(folder) ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (lock >= 0)
        (void)TEMP_FAILURE_RETRY(flock(lock, LOCK_EX));
    return lock;
}

void gp_cache_unlock(int lock)
{
    if (lock >= 0)
        close(lock);
}
