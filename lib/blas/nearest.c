/*
 * A config for a shape that was never measured, from its nearest measured neighbours.
 *
 * A tree knows which configs won, but not how this shape's tiles fill the device or which split-K
 * factor suits it. The cost model knows that. So each neighbour's winner gets the best split-K for
 * this shape, and the model chooses among them and the built-in rules. A config that won only far
 * from this shape has a penalty on its cost.
 */
#include "base/number.h"
#include "base/text.h"
#include "blas/heuristics.h"

#include <math.h>

enum { NEIGHBOURS = 48 };

/*
 * The penalty is a share of the cost, from the doubt of the model without evidence to half of that
 * at `slight_evidence`. Each shape where the config won adds exp(-distance / decay) of evidence.
 */
static const double slight_evidence = 0.3, decay = 3;

/*
 * The predicted speed-up that another config needs to displace the leaf's own. Where the problem
 * lies within the range of the leaf's measured shapes, it is twice the doubt.
 */
static const double margin_leaf = 1.01;
/* The same for another split than the tuned one. */
static const double margin_split = 1.03;

struct neighbour {
    const struct gp_sample *sample;
    double distance; /* the sum over m, n, k and batch of |log2(ratio)| */
};

/* The measured shapes around a problem. */
struct neighbourhood {
    struct neighbour nearest[NEIGHBOURS]; /* the nearest first */
    int count;
    struct neighbour own; /* the nearest of those that the leaf has */
    double doubt;         /* of the cost model */
    bool is_inside;       /* every size is within the range of the leaf's shapes */
};

static void keep_nearest(struct neighbourhood *around, struct neighbour neighbour)
{
    int at = around->count < NEIGHBOURS ? around->count++ : NEIGHBOURS;
    for (; at > 0 && around->nearest[at - 1].distance > neighbour.distance; at--)
        if (at < NEIGHBOURS)
            around->nearest[at] = around->nearest[at - 1];
    if (at < NEIGHBOURS)
        around->nearest[at] = neighbour;
}

static struct neighbourhood find_neighbours(const struct gp_tree *tree, uint32_t leaf,
                                            const struct gp_problem *problem)
{
    struct gp_problem same = gp_problem_row_major(problem);
    const int64_t size[4] = {same.m, same.n, same.k, same.batch};
    struct neighbourhood around = {.own.distance = INFINITY};
    unsigned sides = 0;
    for (size_t i = 0; i < tree->sample_count; i++) {
        const struct gp_sample *sample = &tree->samples[i];
        double ratio = 1;
        for (int j = 0; j < 4; j++) {
            int64_t ours = gp_max(size[j], 1), theirs = gp_max(sample->size[j], 1);
            ratio *= (double)gp_max(ours, theirs) / (double)gp_min(ours, theirs);
            if (sample->leaf == leaf)
                sides |= (unsigned)((theirs <= ours) | (theirs >= ours) << 1) << 2 * j;
        }
        struct neighbour neighbour = {sample, log2(ratio)};
        keep_nearest(&around, neighbour);
        if (sample->leaf == leaf && neighbour.distance < around.own.distance)
            around.own = neighbour;
    }
    around.is_inside = sides == 0xff;
    return around;
}

/* Gives the config its best split, and returns its cost. */
static double retune_split(struct gp_config *config, const struct gp_problem *problem,
                           const struct gp_device *device)
{
    struct gp_config other = *config;
    double tuned = gp_config_cost(config, problem, device);
    double least = gp_config_split(&other, problem, device);
    /* In a tie, a split would only be a needless build. */
    bool is_better = least * (other.split == 1 ? 1 : margin_split) <= tuned;
    if (!is_better || gp_config_fit(&other, problem, device, NULL) != GP_OK)
        return tuned;
    *config = other;
    return least;
}

/* The factor on the model's cost for a leaf's config. */
static double penalty_of(const struct neighbourhood *around, uint32_t leaf)
{
    double evidence = 0;
    for (int i = 0; i < around->count; i++)
        if (around->nearest[i].sample->leaf == leaf)
            evidence += exp(-around->nearest[i].distance / decay);
    return 1 + around->doubt * slight_evidence / (evidence + slight_evidence);
}

static bool is_first_of_its_leaf(const struct neighbourhood *around, int index)
{
    for (int i = 0; i < index; i++)
        if (around->nearest[i].sample->leaf == around->nearest[index].sample->leaf)
            return false;
    return around->nearest[index].sample->leaf != around->own.sample->leaf;
}

static void add_reason(struct gp_pick *pick, const struct gp_sample *winner, bool is_own,
                       const struct gp_config *tuned)
{
    const uint32_t *size = winner->size;
    gp_text_append(pick->reason, sizeof pick->reason, "%s m=%u n=%u k=%u batch=%u",
                   is_own ? ", measured nearest on" : " is likely slower here than the winner of",
                   size[0], size[1], size[2], size[3]);
    if (pick->config.split != tuned->split)
        gp_text_append(pick->reason, sizeof pick->reason, ", with split %d for %d",
                       pick->config.split, tuned->split);
}

/* Leaves the leaf's own config in `pick` if none fits. */
static enum gp_status choose_unseen(const struct gp_config *configs,
                                    const struct neighbourhood *around,
                                    const struct gp_problem *problem,
                                    const struct gp_device *device, struct gp_pick *pick,
                                    struct gp_error *err)
{
    const struct gp_sample *winner = around->own.sample;
    double best = retune_split(&pick->config, problem, device) * penalty_of(around, winner->leaf) /
                  (around->is_inside ? 1 + 2 * around->doubt : margin_leaf);
    for (int i = 0; i < around->count; i++) {
        if (!is_first_of_its_leaf(around, i))
            continue;
        const struct gp_sample *sample = around->nearest[i].sample;
        struct gp_config rival = configs[sample->leaf];
        double cost = retune_split(&rival, problem, device) * penalty_of(around, sample->leaf);
        if (cost < best) {
            best = cost;
            winner = sample;
            pick->config = rival;
        }
    }
    if (isinf(best))
        return GP_OK;

    struct gp_config by_rules;
    /* Trees from another device of the architecture may suit this one badly, even inside a leaf. */
    if (gp_config_default(problem, device, &by_rules, NULL) == GP_OK &&
        gp_config_cost(&by_rules, problem, device) * (1 + 1.2 * around->doubt) < best)
        return gp_fail_as(err, GP_UNFIT, "%s was measured on no shape like this one", pick->reason);
    add_reason(pick, winner, winner == around->own.sample, &configs[winner->leaf]);
    return GP_OK;
}

enum gp_status gp_pick_nearest(const struct gp_config *configs, const struct gp_node *leaf,
                               const struct gp_problem *problem, const struct gp_device *device,
                               struct gp_pick *pick, struct gp_error *err)
{
    struct neighbourhood around = find_neighbours(pick->tree, leaf->next[0], problem);
    around.doubt = gp_config_cost_doubt(device);
    bool is_measured = around.own.distance == 0;
    /* A leaf without measurements was written by hand, and is taken at its word. */
    if (around.own.sample && !is_measured && gp_problem_flops(problem) > 0)
        GP_TRY(choose_unseen(configs, &around, problem, device, pick, err));
    if (gp_config_fit(&pick->config, problem, device, err) != GP_OK)
        return gp_fail_as(err, GP_UNFIT, "%s does not fit: %s", pick->reason, err->message);
    if (is_measured)
        gp_text_append(pick->reason, sizeof pick->reason, ", measured on this shape");
    return GP_OK;
}
