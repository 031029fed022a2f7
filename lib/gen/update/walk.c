/* The three ways to keep an edge tile within C: masks, loops, or a switch on what is left. */
#include "gen/update/update.h"

void gen_walk_bounds(struct gemm *g, struct walk *walk)
{
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const struct side *side = &g->plan.sides[axis];
        walk->first[axis] = side->has_tail ? text(g, "%s_first", gen_axis_names[axis]) : NULL;
        walk->end[axis] = side->extent;
    }
}

static const char *holds(struct gemm *g, const struct spot *spot)
{
    return g->plan.result->holds ? g->plan.result->holds(g, spot) : "1";
}

static struct spot spot_at(struct gemm *g, const struct walk *walk, const char *outer,
                           const char *inner, int width)
{
    struct spot spot = {.width = width};
    spot.index[g->plan.inner] = inner;
    spot.index[!g->plan.inner] = outer;
    for (int axis = LEFT; axis <= RIGHT; axis++)
        spot.position[axis] = text(g, "%s + %s", walk->origin[axis],
                                   gen_axis_offset(g, &walk->axes[axis], spot.index[axis]));
    return spot;
}

/* Whether `length` positions from `position` on all count. */
static const char *is_within(struct gemm *g, const struct walk *walk, int axis,
                             const char *position, int length)
{
    const char *below =
        walk->end[axis] ? text(g, "%s + %d < %s", position, length - 1, walk->end[axis]) : "1";
    return walk->first[axis] ? text(g, "%s >= %s && %s", position, walk->first[axis], below)
                             : below;
}

/* A vector that may cross the edge is tried whole, and else as its two halves. */
static void visit_vector(struct gemm *g, const struct walk *walk, const char *outer,
                         const char *inner, int width)
{
    int axis = g->plan.inner;
    struct spot spot = spot_at(g, walk, outer, inner, width);
    bool may_cross = (walk->end[axis] || walk->first[axis]) &&
                     width > gen_width(walk->axes[axis].run, walk->align);
    may_cross |= g->plan.result->holds && width > 1;
    gp_if(g->out, "%s && %s", is_within(g, walk, axis, spot.position[axis], may_cross ? width : 1),
          holds(g, &spot));
    walk->visit(g, &spot, walk->context);
    if (may_cross && width > 4) {
        gp_else(g->out);
        gp_for(g->out, text(g, "half%d", width), GP_UNROLLED, "2");
        visit_vector(g, walk, outer, text(g, "%s + half%d * %d", inner, width, width / 2),
                     width / 2);
        gp_close(g->out);
    } else if (may_cross) {
        gp_else(g->out);
        visit_vector(g, walk, outer, inner, width / 2);
        visit_vector(g, walk, outer, text(g, "%s + %d", inner, width / 2), width / 2);
    }
    gp_close(g->out);
}

static void walk_vectors(struct gemm *g, const struct walk *walk)
{
    int inner = g->plan.inner, width = walk->width;
    const struct axis *along = &walk->axes[inner];
    gp_for(g->out, "i", GP_UNROLLED, "%d", walk->axes[!inner].count);
    gp_if(g->out, "%s",
          is_within(g, walk, !inner, spot_at(g, walk, "i", "0", 1).position[!inner], 1));
    gp_for(g->out, "j", GP_UNROLLED, "%d", along->count / along->run);
    gp_for(g->out, "v", GP_UNROLLED, "%d", along->run / width);
    visit_vector(g, walk, "i", text(g, "j * %d + v * %d", along->run, width), width);
    gp_close(g->out);
    /* What a run has left over goes in ever narrower vectors. */
    for (int done = along->run / width * width; (width /= 2) > 0; done += along->run & width)
        if (along->run & width)
            visit_vector(g, walk, "i", text(g, "j * %d + %d", along->run, done), width);
    gen_close(g, 3);
}

/* Names how many of the results on an axis lie before `bound`. */
static const char *count_before(struct gemm *g, const struct walk *walk, int axis,
                                const char *bound, const char *suffix)
{
    const struct axis *a = &walk->axes[axis];
    const char *name = text(g, "%ss_%s", gen_axis_names[axis], suffix);
    const char *room = text(g, "max(%s - (%s), 0)", bound, walk->origin[axis]);
    gp_let(g->out, name, "min(%s / %d * %d + min(ceil(%s %% %d, %d), %d), %d)", room, a->stride,
           a->run, room, a->stride, a->step, a->run, a->count);
    return name;
}

static void walk_edge(struct gemm *g, const struct walk *walk)
{
    int inner = g->plan.inner;
    const char *first[2], *end[2];
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        first[axis] =
            walk->first[axis] ? count_before(g, walk, axis, walk->first[axis], "skipped") : "0";
        end[axis] = count_before(g, walk, axis, walk->end[axis], "inside");
    }
    if (walk->edge == GP_EDGE_LOOP) {
        gp_for_range(g->out, "i", first[!inner], end[!inner], "1");
        gp_for_range(g->out, "j", first[inner], end[inner], "1");
        struct spot spot = spot_at(g, walk, "i", "j", 1);
        gp_if(g->out, "%s", holds(g, &spot));
        walk->visit(g, &spot, walk->context);
        gp_close(g->out);
    } else {
        gp_for(g->out, "i", GP_UNROLLED, "%d", walk->axes[!inner].count);
        gp_if(g->out, "i >= %s && i < %s", first[!inner], end[!inner]);
        gp_open(g->out, "switch ($(%s))", end[inner]);
        for (int j = walk->axes[inner].count - 1; j >= 0; j--) {
            struct spot spot = spot_at(g, walk, "i", text(g, "%d", j), 1);
            gp_open(g->out, "case %d:", j + 1);
            gp_if(g->out, "%d >= %s && %s", j, first[inner], holds(g, &spot));
            walk->visit(g, &spot, walk->context);
            gen_close(g, 2);
        }
        gp_close(g->out);
    }
    gen_close(g, 2);
}

void gen_walk(struct gemm *g, const struct walk *walk)
{
    if (walk->edge == GP_EDGE_MASK || !walk->end[LEFT]) {
        walk_vectors(g, walk);
        return;
    }
    struct walk whole = *walk;
    const char *inside[2];
    for (int axis = LEFT; axis <= RIGHT; axis++) {
        const struct axis *a = &walk->axes[axis];
        int length = (a->count / a->run - 1) * a->stride + (a->run - 1) * a->step + 1;
        inside[axis] = is_within(g, walk, axis, walk->origin[axis], length);
        whole.first[axis] = whole.end[axis] = NULL;
    }
    gp_if(g->out, "%s && %s", inside[LEFT], inside[RIGHT]);
    walk_vectors(g, &whole);
    gp_else(g->out);
    walk_edge(g, walk);
    gp_close(g->out);
}
