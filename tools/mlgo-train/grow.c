/*
 * Fitting one tree.
 *
 * A leaf's answer is the one that loses the least time, by count, against each shape's best. A leaf
 * is split, best gain first, until its answer is within the tolerance on all of its shapes. If the
 * leaves suffice for that, no time is lost whichever splits are taken, so they are chosen by
 * relative loss, in which small shapes weigh as much as large ones and which predicts better. If
 * they do not, the tree is grown again by time lost.
 */
#include "train.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In relative loss, all answers this many times slower than the best are equally bad. */
static const float hopeless = 4;

/* A node, with the shapes that reach it. */
struct part {
    size_t first, count; /* in grower.order */
    int depth;
    uint32_t answer;
    bool is_settled;
    int feature; /* of the best split; GP_LEAF if there is none */
    float threshold;
    double gain;
    uint32_t children; /* the index of the first of two; 0 in a leaf */
};

struct keyed {
    float value;
    uint32_t shape;
};

struct grower {
    const struct lesson *lesson;
    bool by_time;
    struct keyed *order;
    double *saved;    /* by answer: how much less it loses than an unknown answer; kept zeroed */
    uint32_t *suited; /* by answer: on how many shapes it is within the tolerance; kept zeroed */
    double *before;   /* by position: the most that one answer saves on the shapes before it */
    struct part *parts;
    size_t part_count;
};

static const struct shape *shape_at(const struct grower *grower, size_t position)
{
    return &grower->lesson->shapes[grower->order[position].shape];
}

/* Adds a shape to the savings, and returns the greatest of `most` and those that it changed. */
static double save(struct grower *grower, const struct shape *shape, bool by_time, double most)
{
    /* A shape that is never called still breaks ties. */
    double weight = by_time ? shape->count + 1e-9 : 1 / (double)shape->best_ms;
    float ceiling = by_time ? shape->absent_ms : hopeless * shape->best_ms;
    for (size_t i = 0; i < shape->timing_count; i++) {
        const struct timing *timing = &shape->timings[i];
        double *saved = &grower->saved[timing->answer];
        *saved += timing->ms < ceiling ? weight * (ceiling - timing->ms) : 0;
        most = *saved > most ? *saved : most;
    }
    return most;
}

static void clear(struct grower *grower, const struct part *part)
{
    size_t answers = grower->lesson->answer_count;
    if (answers <= 8 * part->count) {
        memset(grower->saved, 0, answers * sizeof *grower->saved);
        memset(grower->suited, 0, answers * sizeof *grower->suited);
        return;
    }
    for (size_t i = part->first; i < part->first + part->count; i++) {
        const struct shape *shape = shape_at(grower, i);
        for (size_t j = 0; j < shape->timing_count; j++) {
            grower->saved[shape->timings[j].answer] = 0;
            grower->suited[shape->timings[j].answer] = 0;
        }
    }
}

static void choose_answer(struct grower *grower, struct part *part)
{
    double tolerance = grower->lesson->settings->tolerance, most = -1;
    for (size_t i = part->first; i < part->first + part->count; i++) {
        const struct shape *shape = shape_at(grower, i);
        save(grower, shape, true, 0);
        for (size_t j = 0; j < shape->timing_count; j++)
            grower->suited[shape->timings[j].answer] +=
                shape->timings[j].ms <= shape->best_ms * (1 + tolerance);
    }
    for (size_t i = part->first; i < part->first + part->count; i++) {
        const struct shape *shape = shape_at(grower, i);
        for (size_t j = 0; j < shape->timing_count; j++) {
            uint32_t answer = shape->timings[j].answer;
            bool settles = grower->suited[answer] == part->count;
            if (settles != part->is_settled ? settles : grower->saved[answer] > most) {
                most = grower->saved[answer];
                part->answer = answer;
                part->is_settled = settles;
            }
        }
    }
    clear(grower, part);
}

static int by_value(const void *x, const void *y)
{
    const struct keyed *a = x, *b = y;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : (a->shape > b->shape) - (a->shape < b->shape);
}

static void sort_by(struct grower *grower, const struct part *part, int feature)
{
    for (size_t i = part->first; i < part->first + part->count; i++)
        grower->order[i].value = shape_at(grower, i)->features[feature];
    qsort(grower->order + part->first, part->count, sizeof *grower->order, by_value);
}

/* A short number near the geometric mean, at least `low` and less than `high`. */
static float threshold_between(float low, float high)
{
    for (int digits = 2; digits <= 9; digits++) {
        char text[32];
        gp_text_print(text, sizeof text, "%.*g", digits, sqrt((double)low * high));
        float value = gp_text_strtof(text, NULL);
        if (value > low && value < high)
            return value;
    }
    return low;
}

struct split {
    int feature;
    float low, high;
    double saved, room;
};

/* Of splits that save alike, the one with the widest gap and the evenest sides predicts best. */
static void consider(struct split *best, struct split split)
{
    bool is_tie = fabs(split.saved - best->saved) <= 1e-6 * best->saved;
    if (is_tie ? split.room > best->room : split.saved > best->saved)
        *best = split;
}

static void choose_split(struct grower *grower, struct part *part)
{
    /* Ratios span more octaves than sizes do, and products more again. */
    static const double span[GP_FEATURES] = {1, 1, 1, 1, 2, 2, 2, 3, 1.5, 2, 1, 1, 1};
    struct split best = {.feature = GP_LEAF, .saved = -1};
    size_t first = part->first, end = first + part->count;
    double whole = 0;
    for (int feature = 0; feature < grower->lesson->feature_count; feature++) {
        sort_by(grower, part, feature);
        if (grower->order[first].value == grower->order[end - 1].value)
            continue;
        whole = 0;
        for (size_t i = first; i < end; i++) {
            grower->before[i] = whole;
            whole = save(grower, shape_at(grower, i), grower->by_time, whole);
        }
        clear(grower, part);
        double after = 0;
        for (size_t i = end - 1; i > first; i--) {
            float low = grower->order[i - 1].value, high = grower->order[i].value;
            after = save(grower, shape_at(grower, i), grower->by_time, after);
            if (low < high)
                consider(&best, (struct split){feature, low, high, grower->before[i] + after,
                                               log((double)high / low) / span[feature] *
                                                   (double)((i - first) * (end - i))});
        }
        clear(grower, part);
    }
    part->feature = best.feature;
    part->gain = best.saved - whole;
    if (best.feature != GP_LEAF)
        part->threshold = threshold_between(best.low, best.high);
}

static void add_part(struct grower *grower, size_t first, size_t count, int depth)
{
    struct part *part = &grower->parts[grower->part_count++];
    *part = (struct part){first, count, depth, .feature = GP_LEAF};
    choose_answer(grower, part);
    if (!part->is_settled && depth + 1 < GP_MLGO_MOST_DEPTH)
        choose_split(grower, part);
}

static struct part *most_promising(const struct grower *grower)
{
    struct part *best = NULL;
    for (struct part *part = grower->parts; part < grower->parts + grower->part_count; part++)
        if (!part->children && part->feature != GP_LEAF && (!best || part->gain > best->gain))
            best = part;
    return best;
}

/* False if the leaves ran out. */
static bool grow(struct grower *grower)
{
    for (size_t i = 0; i < grower->lesson->count; i++)
        grower->order[i].shape = (uint32_t)i;
    grower->part_count = 0;
    add_part(grower, 0, grower->lesson->count, 0);
    for (struct part *part; (part = most_promising(grower));) {
        if ((int64_t)grower->part_count == 2 * grower->lesson->settings->most_leaves - 1)
            return false;
        size_t below = 0;
        sort_by(grower, part, part->feature);
        while (grower->order[part->first + below].value <= part->threshold)
            below++;
        part->children = (uint32_t)grower->part_count;
        add_part(grower, part->first, below, part->depth + 1);
        add_part(grower, part->first + below, part->count - below, part->depth + 1);
    }
    return true;
}

/* Children follow their parents, so going backwards joins whole subtrees of one answer. */
static void join_twins(struct grower *grower)
{
    for (size_t i = grower->part_count; i-- > 0;) {
        struct part *part = &grower->parts[i], *pair = &grower->parts[part->children];
        if (part->children && !pair[0].children && !pair[1].children &&
            pair[0].answer == pair[1].answer) {
            part->children = 0;
            part->answer = pair[0].answer;
        }
    }
}

/* Depth first, so that the file reads from top to bottom. */
static uint32_t emit(const struct part *parts, const struct part *part, struct gp_tree *tree)
{
    uint32_t id = (uint32_t)tree->node_count++;
    struct gp_node *node = &tree->nodes[id];
    if (!part->children) {
        *node = (struct gp_node){.feature = GP_LEAF, .next = {tree->leaf_count}, .id = id};
        tree->leaves[tree->leaf_count++].fields[0] = (int)part->answer;
        return id;
    }
    *node = (struct gp_node){part->threshold, part->feature, GP_AT_MOST, .id = id};
    for (int side = 0; side < 2; side++)
        node->next[side] = emit(parts, &parts[part->children + side], tree);
    return id;
}

bool tree_grow(const struct lesson *lesson, struct gp_tree *tree)
{
    struct grower grower = {
        .lesson = lesson,
        .order = cli_need(calloc(lesson->count, sizeof *grower.order)),
        .saved = cli_need(calloc(lesson->answer_count, sizeof *grower.saved)),
        .suited = cli_need(calloc(lesson->answer_count, sizeof *grower.suited)),
        .before = cli_need(calloc(lesson->count, sizeof *grower.before)),
        .parts = cli_need(calloc(2 * lesson->count, sizeof *grower.parts)),
    };
    if (lesson->lacks_leaves || !grow(&grower)) {
        grower.by_time = true;
        grow(&grower);
    }
    join_twins(&grower);
    tree->nodes = cli_need(calloc(grower.part_count, sizeof *tree->nodes));
    tree->leaves = cli_need(calloc(grower.part_count, sizeof *tree->leaves));
    emit(grower.parts, grower.parts, tree);
    free(grower.order);
    free(grower.saved);
    free(grower.suited);
    free(grower.before);
    free(grower.parts);
    return !grower.by_time;
}

uint32_t tree_leaf(const struct gp_tree *tree, const struct shape *shape)
{
    return gp_tree_walk(tree, shape->features)->next[0];
}
