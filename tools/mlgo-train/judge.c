/* How much a tree loses on its own shapes, and on shapes that it was not shown. */
#include "train.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

struct loss {
    double best_ms, picked_ms, log_speed;
    size_t measured, unmeasured;
};

static void add_loss(struct loss *loss, const struct gp_tree *tree, const struct shape *shape)
{
    const struct timing *timing =
        shape_timing(shape, (uint32_t)tree->leaves[tree_leaf(tree, shape)].fields[0]);
    if (!timing) {
        loss->unmeasured++;
        return;
    }
    loss->measured++;
    loss->best_ms += shape->count * shape->best_ms;
    loss->picked_ms += shape->count * timing->ms;
    loss->log_speed += log((double)shape->best_ms / timing->ms);
}

/* Shapes are sorted by size, so each fold gets some of every kind. */
static struct loss cross_validate(const struct lesson *lesson, size_t folds)
{
    struct loss loss = {0};
    struct shape *shown = cli_need(calloc(lesson->count, sizeof *shown));
    for (size_t fold = 0; fold < folds; fold++) {
        struct lesson part = *lesson;
        struct gp_tree tree = {0};
        part.shapes = shown;
        part.count = 0;
        for (size_t i = 0; i < lesson->count; i++)
            if (i % folds != fold)
                shown[part.count++] = lesson->shapes[i];
        tree_grow(&part, &tree);
        for (size_t i = fold; i < lesson->count; i += folds)
            add_loss(&loss, &tree, &lesson->shapes[i]);
        gp_tree_free(&tree);
    }
    free(shown);
    return loss;
}

static void describe(const struct loss *loss, char *text, size_t size)
{
    if (loss->measured)
        gp_text_append(text, size, "%.1f%% (mean speed %.3f of the best)",
                       loss->best_ms > 0 ? 100 * (loss->picked_ms / loss->best_ms - 1) : 0,
                       exp(loss->log_speed / (double)loss->measured));
    else
        gp_text_append(text, size, "unknown");
    if (loss->unmeasured)
        gp_text_append(text, size, " with %zu of the picks not measured", loss->unmeasured);
}

void tree_train(const struct lesson *lesson, struct gp_tree *tree)
{
    struct lesson again = *lesson;
    again.lacks_leaves = !tree_grow(lesson, tree);
    if (lesson->settings->is_quiet)
        return;
    struct loss loss = {0};
    for (size_t i = 0; i < lesson->count; i++)
        add_loss(&loss, tree, &lesson->shapes[i]);

    char text[1024];
    gp_tree_describe(tree, text, sizeof text);
    gp_text_append(text, sizeof text, ": %zu shape%s, %zu lea%s; loss ", lesson->count,
                   lesson->count == 1 ? "" : "s", tree->leaf_count,
                   tree->leaf_count == 1 ? "f" : "ves");
    describe(&loss, text, sizeof text);
    int64_t folds = gp_min(lesson->settings->folds, (int64_t)lesson->count);
    if (folds >= 2) {
        loss = cross_validate(&again, (size_t)folds);
        gp_text_append(text, sizeof text, "; cross-validated loss ");
        describe(&loss, text, sizeof text);
    }
    cli_remark("tree %u, %s", tree->id, text);
}
