#include "fresh.h"

#include "base/number.h"
#include "base/text.h"
#include "problem/format.h"

#include <math.h>
#include <string.h>

enum { LEAST_SIZE = 64, MOST_SIZE = 16384, MOST_TOKENS = 2048, LEAST_FP8_TOKENS = 128, LAYERS = 3 };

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

/* Every row has these, in this order, so that a list of them is one table. */
static const char *const columns[] = {"set",       "name",     "dtype",     "m",
                                      "n",         "k",        "trans_a",   "trans_b",
                                      "out_dtype", "format_b", "scaling_a", "scaling_b"};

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

/* The first `count` of the three linear layers of one model. */
static void draw_model(struct set *set, const struct model *model, int64_t tokens, int number,
                       int count)
{
    static const char *const names[LAYERS] = {"qkv", "up", "down"};
    const int64_t sizes[LAYERS][3] = {{tokens, model->attention, model->hidden},
                                      {tokens, model->feed_forward, model->hidden},
                                      {tokens, model->hidden, model->feed_forward}};
    for (int layer = 0; layer < LAYERS && layer < count; layer++) {
        gp_row_print(&set->row, "name", "%s-%s-%d", gp_row_get(&set->row, "set"), names[layer],
                     number);
        offer(set, sizes[layer], false, true);
    }
}

/* One model at each number of tokens. Those numbers rise to MOST_TOKENS by about equal factors. */
static void draw_layers(struct set *set)
{
    bool is_fp8 = gp_dtype_is_fp8(set->dtype);
    double least = is_fp8 ? LEAST_FP8_TOKENS : 1;
    int last = (int)gp_ceil_div(set->count, LAYERS) - 1;
    gp_row_set(&set->row, "set", "llm");
    if (is_fp8) {
        gp_row_set(&set->row, "out_dtype", "bf16");
        gp_row_set(&set->row, "scaling_a", "tensor");
        gp_row_set(&set->row, "scaling_b", "tensor");
    }
    for (int step = 0; step <= last; step++) {
        const struct model *model = &models[gp_random_below(&set->random, GP_COUNT(models))];
        double jitter = step > 0 && step < last ? gp_random_real(&set->random) - 0.5 : 0;
        double tokens = least * (step ? pow(MOST_TOKENS / least, (step + jitter) / last) : 1);
        draw_model(set, model, llround(tokens), step + 1, set->count - step * LAYERS);
    }
}

/* A set for each number of tokens, since what bounds their speed differs. */
static void draw_weights(struct set *set)
{
    static const int tokens[] = {1, 16, MOST_TOKENS};
    const char *format = set->fresh->format ? set->fresh->format : "u4";
    int count = (int)gp_ceil_div(set->count, GP_COUNT(tokens));
    gp_row_set(&set->row, "format_b", format);
    gp_row_set(&set->row, "scaling_b", strchr("uie", *format) ? "128" : "none");
    for (size_t i = 0; i < GP_COUNT(tokens); i++) {
        uint64_t first = gp_random_below(&set->random, GP_COUNT(models));
        gp_row_print(&set->row, "set", "%s-rows%d", format, tokens[i]);
        for (int step = 0; step * LAYERS < count; step++)
            draw_model(set, &models[(first + step) % GP_COUNT(models)], tokens[i], step + 1,
                       count - step * LAYERS);
    }
}

void fresh_draw(const struct fresh *fresh, void (*take)(struct gp_row *row))
{
    const unsigned halves = 1u << GP_F16 | 1u << GP_BF16, bytes = 1u << GP_E4M3 | 1u << GP_E5M2;
    const unsigned slow = 1u << GP_F64 | 1u << GP_C32 | 1u << GP_C64;
    const struct {
        void (*draw)(struct set *set);
        unsigned dtypes;
    } kinds[] = {
        {draw_random, fresh->dtypes ? fresh->dtypes & ~bytes : 1u << GP_F32 | 1u << GP_F16 | slow},
        {draw_layers,
         fresh->dtypes ? fresh->dtypes & (halves | bytes) : 1u << GP_BF16 | 1u << GP_E4M3},
        {draw_weights, !fresh->dtypes  ? 1u << GP_F16
                       : fresh->format ? fresh->dtypes
                                       : 0},
    };
    for (size_t kind = fresh->format ? GP_COUNT(kinds) - 1 : 0; kind < GP_COUNT(kinds); kind++)
        for (enum gp_dtype dtype = 0; gp_dtype_names[dtype]; dtype++) {
            uint64_t seed = fresh->seed;
            int usual = slow & 1u << dtype ? 10 : 30;
            struct set set = {fresh, dtype, fresh->count ? fresh->count : usual,
                              gp_random_next(&seed) + 2 * dtype + kind, .take = take};
            for (size_t i = 0; i < GP_COUNT(columns); i++)
                gp_row_set(&set.row, columns[i], "");
            if (kinds[kind].dtypes & 1u << dtype)
                kinds[kind].draw(&set);
            gp_row_free(&set.row);
        }
}
