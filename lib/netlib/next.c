/* The next BLAS, which takes the calls that the device does not. */
#include "netlib/call.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool has_paused_loading;
static _Atomic bool was_loaded;
static void *library;

/* Not for ever: the library may call pthread_atfork, which a fork blocks before glibc 2.36. */
static void pause_loading(void)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += 5;
    has_paused_loading = pthread_mutex_timedlock(&loading, &limit) == 0;
}

static void resume_in_parent(void)
{
    if (has_paused_loading)
        pthread_mutex_unlock(&loading);
}

static void resume_in_child(void)
{
    pthread_mutex_init(&loading, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(pause_loading, resume_in_parent, resume_in_child);
}

void call_load_next(void)
{
    if (was_loaded)
        return;
    pthread_mutex_lock(&loading);
    /* A program such as Python loads its BLAS out of the sight of RTLD_NEXT. */
    if (!was_loaded && !(dlsym(RTLD_NEXT, "sgemm_") && dlsym(RTLD_NEXT, "cblas_sgemm")))
        library = dlopen("libblas.so.3", RTLD_LAZY | RTLD_LOCAL);
    was_loaded = true;
    pthread_mutex_unlock(&loading);
}

void (*call_next(const char *name, void (*_Atomic *found)(void)))(void)
{
    void (*function)(void) = *found;
    if (function)
        return function;
    call_load_next();
    void *symbol = dlsym(RTLD_NEXT, name);
    if (!symbol && library)
        symbol = dlsym(library, name);
    if (!symbol) {
        fprintf(stderr, "libgpuport-blas: no other BLAS has %s, so the call cannot be done\n",
                name);
        abort();
    }
    memcpy(&function, &symbol, sizeof function);
    *found = function;
    return function;
}
