/*
 * A config for a shape that was never measured.
 *
 * A tree knows which configs won, and so are good in the details that no model captures. It cannot
 * know how this shape's tiles fill the device, or how far its depth should be split, and the cost
 * model does. So the tree's winners each take the split that suits this shape, and the model
 * chooses among them and the built-in rules, with more trust in a config the nearer it won.
 */
#include "base/number.h"
#include "base/text.h"
#include "blas/heuristics.h"

#include <math.h>

enum { NEIGHBOURS = 48 };

/*
 * A config is expected to be slower than the model says by up to `doubt`, which falls as the
 * evidence for it passes `slight_evidence`. Each shape where it won is evidence of 1, divided by e
 * for every `reach` doublings or halvings of sizes that lie between.
 */
static const double doubt = 0.1, slight_evidence = 0.3, reach = 3;

/* How much faster a rival must seem than the leaf, and than a leaf with shapes on all sides. */
static const double margin_leaf = 1.01, margin_inside = 1.2;
/* The same for the built-in rules, and for another split than the tuned one. */
static const double margin_rules = 1.02, margin_split = 1.03;

struct neighbour {
    const struct gp_sample *sample;
    double octaves;
};

/* The measured shapes around a problem. */
struct surroundings {
    struct neighbour nearest[NEIGHBOURS]; /* the nearest first */
    int count;
    struct neighbour own; /* the nearest of those that the leaf has */
    bool is_inside;       /* no size is beyond all of the leaf's */
};

static void keep_nearest(struct surroundings *around, struct neighbour neighbour)
{
    int at = around->count < NEIGHBOURS ? around->count++ : NEIGHBOURS;
    for (; at > 0 && around->nearest[at - 1].octaves > neighbour.octaves; at--)
        if (at < NEIGHBOURS)
            around->nearest[at] = around->nearest[at - 1];
    if (at < NEIGHBOURS)
        around->nearest[at] = neighbour;
}

static struct surroundings look_around(const struct gp_tree *tree, uint32_t leaf,
                                       const struct gp_problem *problem)
{
    struct gp_problem same = gp_problem_row_major(problem);
    const int64_t size[4] = {same.m, same.n, same.k, same.batch};
    struct surroundings around = {.own.octaves = INFINITY};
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
        if (sample->leaf == leaf && neighbour.octaves < around.own.octaves)
            around.own = neighbour;
    }
    around.is_inside = sides == 0xff;
    return around;
}

/* Gives the config its best split, and returns its cost. */
static double suit_split(struct gp_config *config, const struct gp_problem *problem,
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
static double doubt_of(const struct surroundings *around, uint32_t leaf)
{
    double evidence = 0;
    for (int i = 0; i < around->count; i++)
        if (around->nearest[i].sample->leaf == leaf)
            evidence += exp(-around->nearest[i].octaves / reach);
    return 1 + doubt * slight_evidence / (evidence + slight_evidence);
}

static bool is_first_of_its_leaf(const struct surroundings *around, int index)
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
                                    const struct surroundings *around,
                                    const struct gp_problem *problem,
                                    const struct gp_device *device, struct gp_pick *pick,
                                    struct gp_error *err)
{
    const struct gp_sample *winner = around->own.sample;
    double best = suit_split(&pick->config, problem, device) * doubt_of(around, winner->leaf) /
                  (around->is_inside ? margin_inside : margin_leaf);
    for (int i = 0; i < around->count; i++) {
        if (!is_first_of_its_leaf(around, i))
            continue;
        const struct gp_sample *sample = around->nearest[i].sample;
        struct gp_config rival = configs[sample->leaf];
        double cost = suit_split(&rival, problem, device) * doubt_of(around, sample->leaf);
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
        gp_config_cost(&by_rules, problem, device) * (1 + doubt) * margin_rules < best)
        return gp_fail_as(err, GP_UNFIT, "%s was measured on no shape like this one", pick->reason);
    add_reason(pick, winner, winner == around->own.sample, &configs[winner->leaf]);
    return GP_OK;
}

enum gp_status gp_pick_suit(const struct gp_config *configs, const struct gp_node *leaf,
                            const struct gp_problem *problem, const struct gp_device *device,
                            struct gp_pick *pick, struct gp_error *err)
{
    struct surroundings around = look_around(pick->tree, leaf->next[0], problem);
    bool is_measured = around.own.octaves == 0;
    /* A leaf without measurements was written by hand, and is taken at its word. */
    if (around.own.sample && !is_measured && gp_problem_flops(problem) > 0)
        GP_TRY(choose_unseen(configs, &around, problem, device, pick, err));
    if (gp_config_fit(&pick->config, problem, device, err) != GP_OK)
        return gp_fail_as(err, GP_UNFIT, "%s does not fit: %s", pick->reason, err->message);
    if (is_measured)
        gp_text_append(pick->reason, sizeof pick->reason, ", measured on this shape");
    return GP_OK;
}
