/*
 * The cache on disk, of program binaries and the results of probes. See gpuport(3).
 * It is private to its user, checksummed and capped, and processes share it. It never fails:
 * whatever goes wrong is a miss.
 */
#ifndef GP_CL_CACHE_H
#define GP_CL_CACHE_H

#include "cl/cl.h"

struct gp_cache_key {
    uint64_t high, low;
};

/* A hash of both texts, the device, its driver and the library's version. */
struct gp_cache_key gp_cache_key(cl_device_id device, const char *text, const char *options);

/* Whether there is a folder to write entries to. */
bool gp_cache_is_writable(void);

/* The entry, from the cache or else from GPUPORT_KERNELS. The caller frees it. Null for a miss. */
void *gp_cache_get(struct gp_cache_key key, size_t *size);

/* Stores an entry. Beyond the cap, those that have gone unused the longest make way. */
void gp_cache_put(struct gp_cache_key key, const void *data, size_t size);

/* Excludes other holders of the lock. Reading and writing entries do not need it. */
int gp_cache_lock(void);
void gp_cache_unlock(int lock);

#endif
