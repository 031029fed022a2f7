/*
 * A config for a shape that was never measured.
 *
 * A leaf knows which config won near here. It cannot know how this shape's tiles fill the device,
 * or how far its depth should be split, and the cost model does. So the leaf, the winners of the
 * nearest measured shapes and the built-in rules each take the split that suits this shape, and the
 * model chooses among them, corrected by how far off it was on the shapes that were measured.
 */
#include "base/number.h"
#include "base/text.h"
#include "blas/heuristics.h"
#include "gen/plan.h"

#include <math.h>

enum { NEIGHBOURS = 8 };

/* How much faster than the leaf a rival must seem: outside the leaf's shapes, and among them. */
static const double margin_outside = 1.03, margin_inside = 1.2;
/* The same for another split, and for the built-in rules, which nobody tuned. */
static const double margin_split = 1.03, margin_rules = 1.25;
/* The doubt that each doubling or halving of a size adds to a measurement. */
static const double doubt_per_octave = 1.02;
/* The model's error is taken to be half the config's, and half the measured shape's own. */
static const double share_of_error = 0.5;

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
    const int64_t size[4] = {problem->m, problem->n, problem->k, problem->batch};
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

/* The factor by which the model's guesses for a neighbour's config are to be multiplied. */
static double correction(const struct gp_config *config, const struct gp_sample *sample,
                         struct gp_problem problem, const struct gp_device *device)
{
    /* These sizes do not tell a convolution's geometry. */
    if (problem.op == GP_CONV)
        return 1;
    problem.m = sample->size[0];
    problem.n = sample->size[1];
    problem.k = sample->size[2];
    problem.batch = sample->size[3];
    if (gp_problem_flops(&problem) == 0 || gp_problem_flops(&problem) > 0x1p60)
        return 1;
    gp_problem_pack(&problem);
    if (sample->time_ms <= 0 || gp_config_fit(config, &problem, device, NULL) != GP_OK)
        return 1;
    return pow(sample->time_ms * 1e-3 / gp_config_cost(config, &problem, device), share_of_error);
}

/* Gives the config its best split, and returns its cost. */
static double suit_split(struct gp_config *config, const struct gp_problem *problem,
                         const struct gp_device *device)
{
    struct plan plan;
    struct gp_config other = *config;
    double tuned = gp_config_cost(config, problem, device);
    other.split = 1;
    other.wave = 0;
    if (gen_plan(&other, problem, device, &plan, NULL) != GP_OK)
        return tuned;
    double least = gen_choose_split(&plan);
    other.split = plan.config.split;
    other.wave = plan.config.wave;
    /* The model's choice also stands in a tie, where a split would only be a needless build. */
    bool is_better = least * (other.split == 1 ? 1 : margin_split) <= tuned;
    if (!is_better || gp_config_fit(&other, problem, device, NULL) != GP_OK)
        return tuned;
    *config = other;
    return least;
}

static double score(struct gp_config *config, struct neighbour neighbour,
                    const struct gp_problem *problem, const struct gp_device *device)
{
    double factor = correction(config, neighbour.sample, *problem, device);
    return suit_split(config, problem, device) * factor * pow(doubt_per_octave, neighbour.octaves);
}

static enum gp_status choose_unseen(const struct gp_config *configs,
                                    const struct surroundings *around,
                                    const struct gp_problem *problem,
                                    const struct gp_device *device, struct gp_pick *pick,
                                    struct gp_error *err)
{
    struct neighbour winner = around->own;
    double best = score(&pick->config, winner, problem, device) /
                  (around->is_inside ? margin_inside : margin_outside);
    for (int i = 0; i < around->count; i++) {
        struct gp_config rival = configs[around->nearest[i].sample->leaf];
        double cost = around->nearest[i].sample->leaf == around->own.sample->leaf
                          ? INFINITY
                          : score(&rival, around->nearest[i], problem, device);
        if (cost < best) {
            best = cost;
            winner = around->nearest[i];
            pick->config = rival;
        }
    }
    if (isinf(best)) {
        gp_config_fit(&pick->config, problem, device, err);
        return gp_fail_as(err, GP_UNFIT, "%s does not fit: %s", pick->reason, err->message);
    }

    struct gp_config by_rules;
    if (!around->is_inside && gp_config_default(problem, device, &by_rules, NULL) == GP_OK &&
        gp_config_cost(&by_rules, problem, device) * margin_rules <
            gp_config_cost(&pick->config, problem, device))
        return gp_fail_as(err, GP_UNFIT, "%s was measured on no shape like this one", pick->reason);

    const uint32_t *size = winner.sample->size;
    gp_text_append(pick->reason, sizeof pick->reason, "%s m=%u n=%u k=%u batch=%u",
                   winner.sample == around->own.sample
                       ? ", measured nearest on"
                       : " is likely slower here than the winner of",
                   size[0], size[1], size[2], size[3]);
    if (pick->config.split != configs[winner.sample->leaf].split)
        gp_text_append(pick->reason, sizeof pick->reason, ", with split %d for %d",
                       pick->config.split, configs[winner.sample->leaf].split);
    return GP_OK;
}

enum gp_status gp_pick_suit(const struct gp_config *configs, const struct gp_node *leaf,
                            const struct gp_problem *problem, const struct gp_device *device,
                            struct gp_pick *pick, struct gp_error *err)
{
    struct gp_problem same = gp_problem_row_major(problem);
    struct surroundings around = look_around(pick->tree, leaf->next[0], &same);
    bool is_measured = around.own.octaves == 0;
    enum gp_status fit = gp_config_fit(&pick->config, problem, device, err);
    /* A leaf without measurements was written by hand, and is taken at its word. */
    if (around.own.sample && !is_measured && gp_problem_flops(problem) > 0) {
        GP_TRY(choose_unseen(configs, &around, &same, device, pick, err));
        fit = gp_config_fit(&pick->config, problem, device, err);
    }
    if (fit != GP_OK)
        return gp_fail_as(err, GP_UNFIT, "%s does not fit: %s", pick->reason, err->message);
    if (is_measured)
        gp_text_append(pick->reason, sizeof pick->reason, ", measured on this shape");
    return GP_OK;
}
