#include "fresh.h"

#include "base/number.h"
#include "base/text.h"
#include "problem/problem.h"

#include <math.h>

enum { LEAST_SIZE = 64, MOST_SIZE = 16384, MOST_TOKENS = 2048, LAYERS = 3 };

/* Widths of the hidden state, of Q, K and V together, and of the feed-forward layer. */
static const struct model {
    int hidden, attention, feed_forward;
} models[] = {
    {3072, 9216, 8192},   /* Phi-3 mini */
    {3072, 12288, 24576}, /* Gemma 7B */
    {3584, 4608, 18944},  /* Qwen2 7B */
    {4096, 6144, 14336},  /* Llama 3 8B */
    {4096, 12288, 11008}, /* Llama 2 7B */
    {5120, 15360, 13824}, /* Llama 2 13B */
};

struct set {
    const struct fresh *fresh;
    enum gp_dtype dtype;
    int count;
    uint64_t random;
    struct gp_row row;
    void (*take)(struct gp_row *row);
};

static void offer(struct set *set, const int64_t sizes[3], bool trans_a, bool trans_b)
{
    gp_row_set(&set->row, "dtype", gp_dtype_names[set->dtype]);
    gp_row_print(&set->row, "m", "%" PRId64, sizes[0]);
    gp_row_print(&set->row, "n", "%" PRId64, sizes[1]);
    gp_row_print(&set->row, "k", "%" PRId64, sizes[2]);
    gp_row_set(&set->row, "trans_a", trans_a ? "T" : "N");
    gp_row_set(&set->row, "trans_b", trans_b ? "T" : "N");
    set->take(&set->row);
}

/* A third each in multiples of 64, of 8, and of 1, which is 8 again for a 16-bit type. */
static void draw_random(struct set *set)
{
    const int units[] = {64, 8, gp_dtype_bytes(set->dtype) == 2 ? 8 : 1};
    gp_row_set(&set->row, "set", "random");
    for (int made = 0; made < set->count;) {
        int64_t sizes[3], unit = units[made % 3], transposed = gp_random_below(&set->random, 3);
        double gflop = 2e-9;
        for (int i = 0; i < 3; i++) {
            double size =
                LEAST_SIZE * pow(MOST_SIZE / (double)LEAST_SIZE, gp_random_real(&set->random));
            sizes[i] = llround(size / (double)unit) * unit;
            gflop *= (double)sizes[i];
        }
        if (gflop > set->fresh->most_gflop || gflop < set->fresh->most_gflop / 100)
            continue;
        gp_row_print(&set->row, "name", "random-%d", ++made);
        offer(set, sizes, transposed == 1, transposed == 2);
    }
}

/*
 * The three linear layers of one model at each number of tokens. Those numbers rise from 1 to
 * MOST_TOKENS by about equal factors.
 */
static void draw_layers(struct set *set)
{
    static const char *const names[LAYERS] = {"qkv", "up", "down"};
    int last = (int)gp_ceil_div(set->count, LAYERS) - 1;
    gp_row_set(&set->row, "set", "llm");
    for (int step = 0; step <= last; step++) {
        const struct model *model = &models[gp_random_below(&set->random, GP_COUNT(models))];
        double jitter = step > 0 && step < last ? gp_random_real(&set->random) - 0.5 : 0;
        int64_t tokens = step ? llround(pow(MOST_TOKENS, (step + jitter) / last)) : 1;
        const int64_t sizes[LAYERS][3] = {{tokens, model->attention, model->hidden},
                                          {tokens, model->feed_forward, model->hidden},
                                          {tokens, model->hidden, model->feed_forward}};
        for (int layer = 0; layer < LAYERS && step * LAYERS + layer < set->count; layer++) {
            gp_row_print(&set->row, "name", "llm-%s-%d", names[layer], step + 1);
            offer(set, sizes[layer], false, true);
        }
    }
}

void fresh_draw(const struct fresh *fresh, void (*take)(struct gp_row *row))
{
    const unsigned halves = 1u << GP_F16 | 1u << GP_BF16;
    const unsigned slow = 1u << GP_F64 | 1u << GP_C32 | 1u << GP_C64;
    const struct {
        void (*draw)(struct set *set);
        unsigned dtypes;
    } kinds[] = {
        {draw_random, fresh->dtypes ? fresh->dtypes : 1u << GP_F32 | 1u << GP_F16 | slow},
        {draw_layers, fresh->dtypes ? fresh->dtypes & halves : 1u << GP_BF16},
    };
    for (size_t kind = 0; kind < GP_COUNT(kinds); kind++)
        for (enum gp_dtype dtype = 0; gp_dtype_names[dtype]; dtype++) {
            uint64_t seed = fresh->seed;
            int usual = slow & 1u << dtype ? 10 : 30;
            struct set set = {fresh, dtype, fresh->count ? fresh->count : usual,
                              gp_random_next(&seed) + dtype * GP_COUNT(kinds) + kind, .take = take};
            if (kinds[kind].dtypes & 1u << dtype)
                kinds[kind].draw(&set);
            gp_row_free(&set.row);
        }
}
