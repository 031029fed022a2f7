#include "blas/choice.h"

#include "base/file.h"
#include "base/text.h"
#include "blas/heuristics.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gp_heuristics users_trees, shipped_trees;
static bool has_users, has_shipped;
static _Atomic unsigned epoch;

unsigned gp_choice_epoch(void)
{
    return epoch;
}

/* Takes over `fresh`, which becomes the user's trees if `status` says that all of it was read. */
static enum gp_status adopt(struct gp_heuristics *fresh, enum gp_status status)
{
    if (status != GP_OK) {
        gp_heuristics_free(fresh);
        return status;
    }
    gp_heuristics_free(&users_trees);
    users_trees = *fresh;
    /* No plan is older than the first trees. */
    epoch += has_users;
    has_users = true;
    return GP_OK;
}

static enum gp_status load_users(const char *path, struct gp_error *err)
{
    struct gp_heuristics fresh = {0};
    if (path)
        return adopt(&fresh, gp_heuristics_add(&fresh, path, err));
    path = secure_getenv("GPUPORT_HEURISTICS");
    enum gp_status status = path && *path ? gp_heuristics_add(&fresh, path, err) : GP_OK;
    if (status != GP_OK)
        gp_error_locate(err, "GPUPORT_HEURISTICS", 0);
    return adopt(&fresh, status);
}

enum gp_status gp_heuristics_load(const char *path, struct gp_error *err)
{
    pthread_mutex_lock(&lock);
    enum gp_status status = load_users(path, err);
    pthread_mutex_unlock(&lock);
    return status;
}

enum gp_status gp_heuristics_load_memory(const void *data, size_t size, struct gp_error *err)
{
    struct gp_heuristics fresh = {0};
    enum gp_status status = gp_heuristics_add_text(&fresh, "memory", data, data ? size : 0, err);
    pthread_mutex_lock(&lock);
    adopt(&fresh, status);
    pthread_mutex_unlock(&lock);
    return status;
}

/* The library works without its data folder, so a fault here is only logged. */
static void load_shipped(void)
{
    const char *setting = secure_getenv("GPUPORT_SHIPPED");
    char *folder = setting && gp_text_same(setting, "off") ? NULL : gp_data_path("heuristics");
    struct gp_error err;
    if (folder && gp_heuristics_add(&shipped_trees, folder, &err) != GP_OK)
        gp_log(GP_LOG_TRACE, "shipped heuristics: %s", err.message);
    free(folder);
    has_shipped = true;
}

static enum gp_status consult(const struct gp_heuristics *heuristics, enum gp_origin origin,
                              const struct gp_problem *problem, const struct gp_device *device,
                              struct gp_choice *choice)
{
    struct gp_pick pick;
    struct gp_error why;
    if (heuristics->count == 0)
        return GP_MISS;
    enum gp_status status = gp_heuristics_pick(heuristics, problem, device, &pick, &why);
    if (status == GP_OK) {
        choice->config = pick.config;
        choice->origin = origin;
        gp_text_append(choice->reason, sizeof choice->reason, "%s", pick.reason);
    } else if (origin == GP_FROM_USER_TREES || status != GP_MISS) {
        gp_text_append(choice->reason, sizeof choice->reason, "%.480s; so ", why.message);
    }
    return status;
}

static enum gp_status choose(const struct gp_heuristics *users, const struct gp_problem *problem,
                             const struct gp_device *device, struct gp_choice *choice,
                             struct gp_error *err)
{
    if (!users && !has_users)
        GP_TRY(load_users(NULL, err));
    choice->reason[0] = '\0';
    if (consult(users ? users : &users_trees, GP_FROM_USER_TREES, problem, device, choice) == GP_OK)
        return GP_OK;
    if (!has_shipped)
        load_shipped();
    if (consult(&shipped_trees, GP_FROM_SHIPPED_TREES, problem, device, choice) == GP_OK)
        return GP_OK;
    choice->origin = GP_FROM_RULES;
    gp_text_append(choice->reason, sizeof choice->reason, "the built-in rules");
    return gp_config_default(problem, device, &choice->config, err);
}

enum gp_status gp_choose(const struct gp_heuristics *users, const struct gp_problem *problem,
                         const struct gp_device *device, struct gp_choice *choice,
                         struct gp_error *err)
{
    pthread_mutex_lock(&lock);
    enum gp_status status = choose(users, problem, device, choice, err);
    pthread_mutex_unlock(&lock);
    return status;
}

enum gp_status gp_choose_config(const struct gp_problem *problem, const struct gp_device *device,
                                struct gp_config *config, struct gp_error *err)
{
    struct gp_choice choice;
    GP_TRY(gp_choose(NULL, problem, device, &choice, err));
    *config = choice.config;
    return GP_OK;
}
