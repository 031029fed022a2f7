#include "blas/buffer.h"

#include <pthread.h>
#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct watch {
    cl_mem buffer;
    uint64_t serial;
    UT_hash_handle hh;
};

/* A driver may run the callback under its own locks, so OpenCL is never called under this one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct watch *watches;
static uint64_t serials;
static _Atomic uint64_t destroyed;

static struct watch *find(cl_mem buffer)
{
    struct watch *watch;
    HASH_FIND_PTR(watches, &buffer, watch);
    return watch;
}

static void CL_CALLBACK retire(cl_mem buffer, void *data)
{
    struct watch *watch = data;
    (void)buffer;
    pthread_mutex_lock(&lock);
    HASH_DEL(watches, watch);
    destroyed++;
    pthread_mutex_unlock(&lock);
    free(watch);
}

static struct watch *add(cl_mem buffer)
{
    struct watch *watch = malloc(sizeof *watch);
    if (!watch)
        return NULL;
    *watch = (struct watch){.buffer = buffer, .serial = ++serials};
    HASH_ADD_PTR(watches, buffer, watch);
    if (watch->hh.tbl)
        return watch;
    free(watch);
    return NULL;
}

uint64_t gp_buffer_serial(cl_mem buffer)
{
    pthread_mutex_lock(&lock);
    struct watch *known = find(buffer), *watch = known ? known : add(buffer);
    uint64_t serial = watch ? watch->serial : 0;
    pthread_mutex_unlock(&lock);
    if (known || !watch || clSetMemObjectDestructorCallback(buffer, retire, watch) == CL_SUCCESS)
        return serial;
    retire(buffer, watch);
    return 0;
}

bool gp_buffer_exists(cl_mem buffer, uint64_t serial)
{
    pthread_mutex_lock(&lock);
    const struct watch *watch = find(buffer);
    bool exists = watch && watch->serial == serial;
    pthread_mutex_unlock(&lock);
    return exists;
}

uint64_t gp_buffers_destroyed(void)
{
    return destroyed;
}
