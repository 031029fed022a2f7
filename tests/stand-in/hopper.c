/*
 * The instructions of a pipeline on sm_90a, by NVIDIA's PTX ISA: barriers, the copy engine and
 * wgmma. A tile holds NaN until its copy is waited for, and must not change while wgmma may read
 * it.
 */
#include "ptx.h"

#include <limits.h>
#include <string.h>

enum { WARP = 32, LINE = 128, MOST_LINES = 256, MOST_COPIES = 256, MOST_PRODUCTS = 128 };

struct mbarrier {
    int32_t bytes;
    uint16_t expected, pending : 15, phase : 1;
};

struct map {
    uint64_t address, strides[2];
    uint32_t rank, box[3], size[3], leaps[3], type, interleave, swizzle, fill;
};

struct tile {
    uint64_t descriptor;
    int lines;
    bool is_transposed;
};

static struct {
    struct {
        int arrived, turn;
    } barriers[16];
    int copy_count;
    struct copy {
        struct map map;
        uint32_t to, flag;
        int32_t at[3];
    } copies[MOST_COPIES];
    struct queue {
        int count, groups, ended;
        struct product {
            struct tile tile;
            uint64_t sum;
            int group;
        } products[MOST_PRODUCTS];
    } queues[MOST_ITEMS / WARP];
} group;

void hopper_begin_group(void)
{
    memset(group.barriers, 0, sizeof group.barriers);
    group.copy_count = 0;
    for (size_t i = 0; i < COUNT(group.queues); i++)
        group.queues[i].count = group.queues[i].groups = group.queues[i].ended = 0;
}

static void meet(const void *what, void *const *data, int lanes)
{
    (void)what, (void)data, (void)lanes;
}

/* The eight vectors of a line trade places, by the line's number. */
static char *swizzled(uint32_t address, size_t bytes)
{
    return local_at(address ^ address / LINE % 8 * 16, bytes);
}

/* ---- Barriers */

static void warp_barrier(const struct step *step, uint64_t *r)
{
    (void)r;
    together(meet, step, NULL);
    note_progress();
    let_others_run();
}

static void named_barrier(const struct step *step, uint64_t *r)
{
    __auto_type barrier = &group.barriers[R(0, 0) % COUNT(group.barriers)];
    int turn = barrier->turn;
    together(meet, step, NULL);
    note_progress();
    if (++barrier->arrived == (int)R(1, 0))
        barrier->arrived = 0, barrier->turn++;
    together(meet, step, NULL);
    while (strstr(step->name, "sync") && barrier->turn == turn)
        let_others_run();
}

static struct mbarrier *mbarrier_at(uint64_t address)
{
    return (struct mbarrier *)local_at((uint32_t)address, sizeof(struct mbarrier));
}

static void count(uint64_t address, int arrivals, int32_t bytes)
{
    struct mbarrier *flag = mbarrier_at(address);
    if (flag->expected == UINT16_MAX || flag->pending < arrivals)
        fault("an mbarrier is not set up, or has too many arrivals");
    flag->pending -= arrivals;
    flag->bytes += bytes;
    if (flag->pending == 0 && flag->bytes == 0)
        flag->pending = flag->expected, flag->phase ^= 1;
    note_progress();
}

static void set_up(const struct step *step, uint64_t *r)
{
    *mbarrier_at(ADDRESS(0)) = (struct mbarrier){0, (uint16_t)R(1, 0), (uint16_t)R(1, 0), 0};
}

static void arrive(const struct step *step, uint64_t *r)
{
    count(ADDRESS(1), 1, step->count > 2 ? (int32_t)R(2, 0) : 0);
}

static void arrive_after_copies(const struct step *step, uint64_t *r)
{
    ptx_land_copies(INT_MAX);
    count(ADDRESS(0), 1, 0);
}

/* ---- The copy engine */

static void replace(const struct step *step, uint64_t *r)
{
#define FIELD(name, member)                                                                        \
    {                                                                                              \
        "." name ".", offsetof(struct map, member)                                                 \
    }
    static const struct {
        const char *name;
        size_t at;
    } fields[] = {FIELD("global_address", address),
                  FIELD("global_stride", strides),
                  FIELD("rank", rank),
                  FIELD("box_dim", box),
                  FIELD("global_dim", size),
                  FIELD("element_stride", leaps),
                  FIELD("elemtype", type),
                  FIELD("interleave_layout", interleave),
                  FIELD("swizzle_mode", swizzle),
                  FIELD("fill_mode", fill)};
    size_t bytes = strstr(step->name, ".b64") ? 8 : 4, index = step->count > 2 ? R(1, 0) : 0;
    for (size_t i = 0; i < COUNT(fields); i++)
        if (strstr(step->name, fields[i].name))
            memcpy(local_at((uint32_t)ADDRESS(0), LINE) + fields[i].at + index * bytes,
                   &R(step->count - 1, 0), bytes);
}

static void publish_map(const struct step *step, uint64_t *r)
{
    together(meet, step, NULL);
    memcpy((char *)ADDRESS(0), local_at((uint32_t)ADDRESS(1), LINE), LINE);
}

/* Fills a box with NaN, or with what the map has there. Gives its bytes. */
static int32_t fill_box(const struct copy *copy, bool lands)
{
    enum { TF32_ELEMENTS = 11 };
    const struct map *map = &copy->map;
    uint32_t bytes = map->type < 2 ? map->type + 1 : 4, to = copy->to;
    for (uint32_t i = 0; i < map->box[0] * map->box[1]; i++, to += bytes) {
        uint32_t x = copy->at[0] + i % map->box[0], y = copy->at[1] + i / map->box[0];
        uint32_t z = (uint32_t)copy->at[2];
        uint64_t value = lands ? 0 : UINT64_MAX;
        if (lands && x < map->size[0] && y < map->size[1] && (map->rank < 2 || z < map->size[2]))
            memcpy(&value,
                   (const char *)map->address + (size_t)x * bytes + y * map->strides[0] +
                       z * map->strides[1],
                   bytes);
        if (map->type == TF32_ELEMENTS)
            value = encode(TF32, decode(F32, value));
        memcpy((map->swizzle ? swizzled : local_at)(to, bytes), &value, bytes);
    }
    return (int32_t)(to - copy->to);
}

static void copy_box(const struct step *step, uint64_t *r)
{
    struct copy copy = {*(const struct map *)ADDRESS(1), (uint32_t)ADDRESS(0),
                        .flag = (uint32_t)ADDRESS(3)};
    const struct map *map = &copy.map;
    for (int i = 0; i < step->lists[2].count; i++)
        copy.at[i] = (int32_t)R(2, i);
    if ((map->address | map->strides[0] | map->strides[1]) % 16 || copy.to % LINE ||
        map->box[1] - 1 >= MOST_LINES || group.copy_count == MOST_COPIES)
        fault("the copy engine has a bad map or target, or too many copies");
    fill_box(&copy, false);
    group.copies[group.copy_count++] = copy;
}

static void test_phase(const struct step *step, uint64_t *r)
{
    int kept = 0;
    for (int i = 0; i < group.copy_count; i++)
        if (group.copies[i].flag == (uint32_t)ADDRESS(1))
            count(ADDRESS(1), 0, -fill_box(&group.copies[i], true));
        else
            group.copies[kept++] = group.copies[i];
    group.copy_count = kept;
    R(0, 0) = mbarrier_at(ADDRESS(1))->phase != (R(2, 0) & 1);
    together(meet, step, NULL);
    if (!R(0, 0))
        let_others_run();
}

/* ---- wgmma, with the swizzle of 128 bytes. Each warp multiplies its own 16 rows */

static const char *element_at(struct tile tile, uint32_t x, uint32_t k, uint32_t bytes)
{
    uint32_t start = local_address(tile.descriptor % 0x4000 * 16);
    uint32_t columns = (tile.descriptor >> 16) % 0x4000 * 16;
    uint32_t lines = (tile.descriptor >> 32) % 0x4000 * 16;
    uint32_t line = tile.is_transposed ? k : x, place = (tile.is_transposed ? x : k) * bytes;
    if (tile.descriptor >> 62 != 1)
        fault("wgmma has a stand-in only for the swizzle of 128 bytes");
    return swizzled(
        start + line / 8 * lines + line % 8 * LINE + place / LINE * columns + place % LINE, bytes);
}

static uint64_t sum_of(struct tile tile)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < (uint32_t)tile.lines * 16; i++)
        sum = sum * 31 + *(const uint16_t *)element_at(tile, i / 16, i % 16, 2);
    return sum;
}

static void read_tile(struct tile tile, int first, const struct matrix *matrix, enum type type,
                      double values[][WARP])
{
    struct queue *queue = &group.queues[own_item() / WARP];
    size_t bytes = (size_t)types[type].bits / 8;
    if (queue->count == MOST_PRODUCTS)
        fault("too many wgmma are not waited for");
    queue->products[queue->count++] = (struct product){tile, sum_of(tile), queue->groups};
    for (int x = first; x < tile.lines; x++)
        for (int k = 0; k < matrix->k; k++) {
            uint64_t bits = 0;
            memcpy(&bits, element_at(tile, x, k, bytes), bytes);
            values[x - first][k] = decode(type, bits);
        }
}

static void multiply_tiles(const void *what, void *const *data, int lanes)
{
    static double a[16][WARP], b[MOST_LINES][WARP];
    const struct step *step = what;
    const struct matrix *matrix = &step->matrix;
    uint64_t *r = data[0];
    int first = own_item() / WARP % 4 * 16, each = 32 / types[matrix->a].bits;
    bool is_held = step->lists[1].count > 1, has_flags = step->count > 6;
    if (!is_held)
        read_tile((struct tile){R(1, 0), first + 16, has_flags && R(6, 0)}, first, matrix,
                  matrix->a, a);
    read_tile((struct tile){R(2, 0), matrix->n, has_flags && R(step->count - 1, 0)}, 0, matrix,
              matrix->b, b);
    for (int lane = 0; lane < lanes && is_held; lane++)
        for (int i = 0; i < 4 * each; i++) {
            struct place at = matrix->place_a(matrix, lane, i);
            r = data[lane];
            a[at.line][at.k] = decode(matrix->a, R(1, i / each) >> i % each * (32 / each));
        }
    for (int lane = 0; lane < lanes; lane++)
        for (int i = 0; i < step->lists[0].count; i++) {
            struct place at = matrix->place_c(matrix, lane, i % 4);
            r = data[lane];
            double sum = R(3, 0) ? decode(F32, R(0, i)) : 0;
            for (int k = 0; k < matrix->k; k++)
                sum += a[at.line][k] * b[at.k + i / 4 * 8][k];
            R(0, i) = encode(F32, sum);
        }
}

static void wgmma(const struct step *step, uint64_t *r)
{
    together(multiply_tiles, step, r);
}

static void commit_products(const struct step *step, uint64_t *r)
{
    (void)r;
    together(meet, step, NULL);
    group.queues[own_item() / WARP].groups += own_lane() == 0;
}

/* The four warps end a group of products together, as one instruction. */
static void await_products(const struct step *step, uint64_t *r)
{
    struct queue *queue = &group.queues[own_item() / WARP];
    const struct queue *team = &group.queues[own_item() / WARP / 4 * 4];
    int kept = 0;
    warp_barrier(step, r);
    int end = queue->groups - (int)R(0, 0);
    for (int i = 0; i < queue->count; i++)
        if (queue->products[i].group >= end)
            queue->products[kept++] = queue->products[i];
        else if (queue->products[i].sum != sum_of(queue->products[i].tile))
            fault("a tile changed before the wait for the wgmma that reads it");
    queue->count = kept;
    queue->ended = end;
    note_progress();
    for (int warp = 0; warp < 4; warp++)
        while (team[warp].ended < end)
            let_others_run();
}

/* ---- The rest */

static void differ(const struct step *step, uint64_t *r)
{
    R(0, 0) = (uint32_t)R(1, 0) != (uint32_t)R(2, 0);
}

static void choose(const struct step *step, uint64_t *r)
{
    R(0, 0) = R(3, 0) ? R(1, 0) : R(2, 0);
}

static void trap(const struct step *step, uint64_t *r)
{
    (void)step, (void)r;
    fault("trap");
}

const struct operation hopper_operations[] = {
    {"bar.warp.sync", warp_barrier},
    {"bar.sync", named_barrier},
    {"bar.arrive", named_barrier},
    {"mbarrier.init.", set_up},
    {"mbarrier.arrive.", arrive},
    {"mbarrier.try_wait.parity.", test_phase},
    {"mbarrier.test_wait.parity.", test_phase},
    {"cp.async.mbarrier.arrive.noinc.", arrive_after_copies},
    {"tensormap.replace.tile.", replace},
    {"tensormap.cp_fenceproxy.", publish_map},
    {"cp.async.bulk.tensor.", copy_box},
    {"wgmma.mma_async.", wgmma},
    {"wgmma.commit_group.", commit_products},
    {"wgmma.wait_group.", await_products},
    {"wgmma.fence.", ptx_ignore},
    {"setmaxnreg.", ptx_ignore},
    {"setp.ne.", differ},
    {"selp.", choose},
    {"trap", trap},
    {0},
};
