#include "blas/background.h"

#include "base/error.h"

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the C library's names */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *library);
extern void *__dso_handle;
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

enum { MOST_FORK_SECONDS = 30 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t task_ended = PTHREAD_COND_INITIALIZER;
static struct gp_task *waiting, *running;
static bool is_on, has_thread, has_stopped;
static int forks; /* in progress, before which no task may begin */
static _Thread_local bool is_builder;

bool gp_background_is_on(void)
{
    return is_on;
}

/* With the lock held. A null owner stands for all. */
static void cancel(const void *owner)
{
    for (struct gp_task **link = &waiting, *task; (task = *link);) {
        if (owner && task->owner != owner) {
            link = &task->next;
        } else {
            *link = task->next;
            free(task);
        }
    }
    while (running && (!owner || running->owner == owner) && !is_builder)
        pthread_cond_wait(&task_ended, &lock);
}

void gp_background_cancel(const void *owner)
{
    pthread_mutex_lock(&lock);
    cancel(owner);
    pthread_mutex_unlock(&lock);
}

/* A compiler that is at work crashes when exit() destroys its static objects. */
static void stop(void)
{
    pthread_mutex_lock(&lock);
    has_stopped = true;
    cancel(NULL);
    pthread_mutex_unlock(&lock);
}

static void stop_with_thread(void *unused)
{
    (void)unused;
    stop();
}

/* The thread ends when it has nothing to do. */
static void *work(void *unused)
{
    is_builder = true;
    fesetenv(FE_DFL_ENV);
    pthread_mutex_lock(&lock);
    while (waiting) {
        if (forks) {
            pthread_cond_wait(&task_ended, &lock);
            continue;
        }
        running = waiting;
        waiting = running->next;
        pthread_mutex_unlock(&lock);
        /* Handlers run in reverse order, so this precedes those of every earlier build. */
        atexit(stop);
        running->run(running);
        pthread_mutex_lock(&lock);
        free(running);
        running = NULL;
        pthread_cond_broadcast(&task_ended);
    }
    has_thread = false;
    pthread_mutex_unlock(&lock);
    return unused;
}

/* The program's signals are not for this thread. */
static bool start_thread(void)
{
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool has_started = pthread_create(&thread, NULL, work, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_started && pthread_detach(thread) == 0;
}

bool gp_background_submit(struct gp_task *task)
{
    pthread_mutex_lock(&lock);
    has_thread = has_thread || (!has_stopped && start_thread());
    bool is_taken = has_thread && !has_stopped;
    if (is_taken)
        LL_APPEND(waiting, task);
    else
        free(task);
    pthread_mutex_unlock(&lock);
    return is_taken;
}

/*
 * The child must not inherit the locks of a compiler at work. The wait has a limit, since a driver
 * may itself fork on behalf of the build.
 */
static void pause_for_fork(void)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += MOST_FORK_SECONDS;
    pthread_mutex_lock(&lock);
    forks++;
    while (running && !is_builder && pthread_cond_timedwait(&task_ended, &lock, &limit) == 0)
        continue;
}

static void resume_in_parent(void)
{
    forks--;
    pthread_cond_broadcast(&task_ended);
    pthread_mutex_unlock(&lock);
}

static void reset_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    pthread_cond_init(&task_ended, NULL);
    running = NULL;
    has_thread = false;
    forks = 0;
    cancel(NULL);
}

/*
 * exit() runs its own thread's destructors before any handler, and so before those that a driver
 * registers in the middle of a build.
 */
__attribute__((constructor)) static void read_setting(void)
{
    const char *setting = secure_getenv("GPUPORT_BUILD");
    is_on = setting && strcmp(setting, "background") == 0;
    if (!is_on && setting && *setting && strcmp(setting, "wait") != 0)
        gp_log(GP_LOG_WARNING, "GPUPORT_BUILD is \"%.40s\", and not wait or background", setting);
    if (!is_on)
        return;
    pthread_atfork(pause_for_fork, resume_in_parent, reset_in_child);
    if (gettid() == getpid())
        __cxa_thread_atexit_impl(stop_with_thread, NULL, &__dso_handle);
}
