/* An interpreter of the inline PTX that kernels for sm_80 hold, by NVIDIA's PTX ISA. */
#include "ptx.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STEPS = 24, MOST_STATEMENTS = 1024, MOST_COPIES = 1024 };

static struct statement {
    char *text;
    struct step steps[MOST_STEPS];
    int count, register_count;
    char names[REGISTERS][24];
    uint64_t constants[REGISTERS];
} * statements[MOST_STATEMENTS];

/* ---- mma and ldmatrix. A group is four lanes */

static struct place place_a(const struct matrix *matrix, int lane, int i)
{
    int each = matrix->a == F64 ? 1 : 32 / types[matrix->a].bits, halves = matrix->m / 8;
    int word = i / each;
    return (struct place){lane / 4 + 8 * (word % halves),
                          (word / halves * 4 + lane % 4) * each + i % each};
}

static struct place place_b(const struct matrix *matrix, int lane, int i)
{
    int each = matrix->b == F64 ? 1 : 32 / types[matrix->b].bits;
    return (struct place){lane / 4, (i / each * 4 + lane % 4) * each + i % each};
}

static struct place place_c(const struct matrix *matrix, int lane, int i)
{
    (void)matrix;
    return (struct place){lane / 4 + 8 * (i / 2), 2 * (lane % 4) + i % 2};
}

static void mma(const struct step *step, uint64_t *r)
{
    char bytes[4][64];
    size_t size = step->matrix.a == F64 ? 8 : 4;
    const struct list *lists = step->lists;
    for (int list = 1; list < 4; list++)
        for (int i = 0; i < lists[list].count; i++)
            memcpy(bytes[list] + i * size, &R(list, i), size);
    together(multiply, &step->matrix,
             &(struct fragments){bytes[1], bytes[2], bytes[3], lists[1].count * size,
                                 lists[2].count * size, lists[3].count * size});
    for (int i = 0; i < lists[0].count; i++)
        memcpy(&R(0, i), bytes[3] + i * size, size);
}

/* Lane 8 * i + row gives the address of that row of matrix i. */
static void move_matrices(const void *what, void *const *data, int lanes)
{
    const struct step *step = what;
    bool is_transposed = strstr(step->name, ".trans"), stores = step->name[0] == 's';
    for (int lane = 0; lane < lanes; lane++)
        for (int i = 0; i < 2 * step->lists[stores].count; i++) {
            int row = lane / 4, column = 2 * (lane % 4) + i % 2;
            uint64_t *r = data[i / 2 * 8 + (is_transposed ? column : row)];
            uint16_t *cell = (uint16_t *)local_at((uint32_t)ADDRESS(!stores), 16) +
                             (is_transposed ? row : column);
            r = data[lane];
            char *half = (char *)&R(stores, i / 2) + i % 2 * sizeof *cell;
            memcpy(stores ? (char *)cell : half, stores ? half : (char *)cell, sizeof *cell);
        }
}

static void load_matrices(const struct step *step, uint64_t *r)
{
    together(move_matrices, step, r);
}

/* ---- cp.async. Its target holds NaN until the wait for it */

static struct queue {
    int count, groups;
    struct copy {
        char *to, bytes[16];
        size_t size;
        int group;
    } copies[MOST_COPIES];
} queues[MOST_ITEMS];

void ptx_begin_item(void)
{
    queues[own_item()].count = 0;
}

static void copy_async(const struct step *step, uint64_t *r)
{
    struct queue *queue = &queues[own_item()];
    size_t size = (uint32_t)R(2, 0), given = step->count > 3 ? (uint32_t)R(3, 0) : size;
    if (step->lists[3].is_predicate)
        given = given ? 0 : size;
    if (queue->count == MOST_COPIES || given > size || (given && ADDRESS(1) % size))
        fault("cp.async has a bad source, or there are too many");
    struct copy *copy = &queue->copies[queue->count++];
    *copy = (struct copy){local_at((uint32_t)ADDRESS(0), size), {0}, size, queue->groups};
    memcpy(copy->bytes, (const char *)ADDRESS(1), given);
    memset(copy->to, 0xff, size);
}

static void commit(const struct step *step, uint64_t *r)
{
    (void)step, (void)r;
    queues[own_item()].groups++;
}

void ptx_land_copies(int end)
{
    struct queue *queue = &queues[own_item()];
    int kept = 0;
    for (const struct copy *copy = queue->copies; copy < queue->copies + queue->count; copy++)
        if (copy->group < end)
            memcpy(copy->to, copy->bytes, copy->size);
        else
            queue->copies[kept++] = *copy;
    queue->count = kept;
}

static void wait_group(const struct step *step, uint64_t *r)
{
    ptx_land_copies(queues[own_item()].groups + (step->count ? -(int)R(0, 0) : 1));
}

/* ---- The rest */

static void convert(const struct step *step, uint64_t *r)
{
    enum type to = step->types[0], from = step->types[1];
    uint64_t result = 0;
    for (int i = 0; i <= step->is_pair; i++) {
        /* Of two sources, the first gives the upper half. */
        uint64_t bits = step->count > 2 ? R(2 - i, 0) : R(1, 0) >> i * types[from].bits;
        double value = decode(from, bits);
        if (strstr(step->name, ".rna"))
            value = nextafter(value, 2 * value);
        result |= encode(to, value) << i * types[to].bits;
    }
    R(0, 0) = result;
}

static void move(const struct step *step, uint64_t *r)
{
    int bits = (int)strtol(strrchr(step->name, '.') + 2, NULL, 10);
    int from = bits / step->lists[1].count, to = bits / step->lists[0].count;
    uint64_t whole = 0;
    for (int i = 0; i < step->lists[1].count; i++)
        whole |= (R(1, i) & UINT64_MAX >> (64 - from)) << i * from;
    for (int i = 0; i < step->lists[0].count; i++)
        R(0, i) = whole >> i * to & UINT64_MAX >> (64 - to);
}

static void arithmetic(const struct step *step, uint64_t *r)
{
    enum type type = step->types[0];
    uint64_t result = 0;
    for (int shift = 0; shift <= step->is_pair * 16; shift += 16) {
        double a = decode(type, R(1, 0) >> shift), b = decode(type, R(2, 0) >> shift);
        char kind = step->name[0];
        result |= encode(type, kind == 'a'   ? a + b
                               : kind == 's' ? a - b
                               : kind == 'm' ? a * b
                                             : fma(a, b, decode(type, R(3, 0) >> shift)))
                  << shift;
    }
    R(0, 0) = result;
}

static void permute(const struct step *step, uint64_t *r)
{
    uint64_t both = R(2, 0) << 32 | (uint32_t)R(1, 0), result = 0;
    for (int i = 0; i < 4; i++) {
        uint64_t choice = R(3, 0) >> 4 * i, byte = both >> 8 * (choice & 7) & 0xff;
        result |= (choice & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    R(0, 0) = result;
}

static void logic(const struct step *step, uint64_t *r)
{
    uint64_t result = 0;
    for (int i = 0; i < 32; i++)
        result |=
            (R(4, 0) >> ((R(1, 0) >> i & 1) * 4 + (R(2, 0) >> i & 1) * 2 + (R(3, 0) >> i & 1)) & 1)
            << i;
    R(0, 0) = result;
}

static void exchange(const void *what, void *const *data, int lanes)
{
    const struct step *step = what;
    bool is_butterfly = strstr(step->name, ".bfly");
    uint64_t values[MOST_LANES];
    for (int lane = 0; lane < lanes; lane++)
        values[lane] = ((const uint64_t *)data[lane])[step->lists[1].at[0]];
    for (int lane = 0; lane < lanes && step->count > 1; lane++) {
        uint64_t *r = data[lane];
        uint64_t source = R(2, 0) ^ (uint64_t)(is_butterfly ? lane : 0), segment = R(3, 0) >> 8;
        R(0, 0) = values[((source & ~segment) | ((uint64_t)lane & segment)) % 32];
    }
}

/* Without operands to exchange, it is the warp's barrier. */
static void shuffle(const struct step *step, uint64_t *r)
{
    together(exchange, step, r);
}

static void load_words(const struct step *step, uint64_t *r)
{
    const uint32_t *words = (const uint32_t *)ADDRESS(1);
    if (ADDRESS(1) % (sizeof *words * (size_t)step->lists[0].count))
        fault("ld has a misaligned address");
    for (int i = 0; i < step->lists[0].count; i++)
        R(0, i) = words[i];
}

static void increment(const struct step *step, uint64_t *r)
{
    uint32_t *counter = (uint32_t *)ADDRESS(1), before = *counter;
    *counter = before >= (uint32_t)R(2, 0) ? 0 : before + 1;
    R(0, 0) = before;
}

void ptx_ignore(const struct step *step, uint64_t *r)
{
    (void)step, (void)r;
}

static const struct operation operations[] = {
    {"mma.sync.aligned.", mma},
    {"ldmatrix.sync.aligned.m8n8.", load_matrices},
    {"stmatrix.sync.aligned.m8n8.", load_matrices},
    {"cp.async.ca.shared.global", copy_async},
    {"cp.async.cg.shared.global", copy_async},
    {"cp.async.commit_group", commit},
    {"cp.async.wait_", wait_group},
    {"ld.global.", load_words},
    {"cvt.", convert},
    {"mov.", move},
    {"add.", arithmetic},
    {"sub.", arithmetic},
    {"mul.", arithmetic},
    {"fma.", arithmetic},
    {"prmt.b32", permute},
    {"lop3.b32", logic},
    {"shfl.sync.bfly.b32", shuffle},
    {"shfl.sync.idx.b32", shuffle},
    {"bar.warp.sync", shuffle},
    {"atom.acq_rel.gpu.global.inc.u32", increment},
    {"prefetch.", ptx_ignore},
    {"createpolicy.", ptx_ignore},
    {"fence.", ptx_ignore},
    {0},
};

EXPORT void standin_ptx(int number, uint64_t *r)
{
    const struct statement *statement = statements[number];
    for (int i = OPERANDS; i < statement->register_count; i++)
        r[i] = statement->constants[i];
    for (const struct step *step = statement->steps; step < statement->steps + statement->count;
         step++)
        step->operation->run(step, r);
}

/* ---- Parsing */

static int register_of(struct statement *statement, const char *word, int length)
{
    char name[sizeof *statement->names];
    int i = OPERANDS;
    if (*word == '%')
        return (int)strtol(word + 1, NULL, 10) % OPERANDS;
    snprintf(name, sizeof name, "%.*s", length, word);
    while (i < statement->register_count && strcmp(statement->names[i], name) != 0)
        i++;
    if (i == REGISTERS)
        abort();
    statement->register_count += i == statement->register_count;
    memcpy(statement->names[i], name, sizeof name);
    statement->constants[i] =
        strncmp(name, "0f", 2) == 0 ? strtoull(name + 2, NULL, 16) : strtoull(name, NULL, 0);
    return i;
}

static void parse_operands(struct statement *statement, struct step *step, const char *at)
{
    for (bool in_list = false; *at && step->count < (int)COUNT(step->lists);) {
        struct list *list = &step->lists[step->count];
        int length = (int)strcspn(at, " ,{}[]+");
        list->is_predicate |= isalpha(*at) != 0;
        if (*at == '+')
            list->offset = strtol(at + 1, (char **)&at, 0);
        else if (length > 0)
            list->at[list->count++] = register_of(statement, at, length), at += length;
        else
            in_list = *at == '{' || (in_list && *at != '}'),
            step->count += *at++ == ',' && !in_list;
    }
    step->count += step->lists[0].count > 0;
}

static void parse_types(struct step *step)
{
    int count = 0;
    for (const char *at = step->name; (at = strchr(at, '.')) && count < 4;) {
        size_t length = strcspn(++at, ".x");
        for (enum type type = 0; type < TYPES; type++)
            if (length == strlen(types[type].name) && strncmp(at, types[type].name, length) == 0) {
                step->is_pair |= count == 0 && at[length] == 'x';
                step->types[count++] = type;
            }
    }
    struct matrix *matrix = &step->matrix;
    *matrix = (struct matrix){
        step->name, .a = step->types[1], step->types[2], step->types[3], place_a, place_b, place_c};
    sscanf(step->name, "mma.sync.aligned.m%dn%dk%d", &matrix->m, &matrix->n, &matrix->k);
    if (sscanf(step->name, "wgmma.mma_async.sync.aligned.m64n%dk%d", &matrix->n, &matrix->k) == 2)
        matrix->m = 16; /* for one warp */
}

static const struct operation *find(const struct operation *table, const char *line)
{
    while (table->name && strncmp(line, table->name, strlen(table->name)) != 0)
        table++;
    return table->name ? table : NULL;
}

static bool parse(struct statement *statement, char *text, FILE *log)
{
    char *comment = strstr(text, "//");
    if (comment)
        *comment = '\0';
    for (char *rest, *line = strtok_r(text, ";", &rest); line; line = strtok_r(NULL, ";", &rest)) {
        line += strspn(line, " {}");
        if (!*line || strncmp(line, ".reg", 4) == 0)
            continue;
        struct step *step = &statement->steps[statement->count++];
        int length = (int)strcspn(line, " ");
        snprintf(step->name, sizeof step->name, "%.*s", length, line);
        step->operation = device_is("sm_90") ? find(hopper_operations, line) : NULL;
        if (!step->operation)
            step->operation = find(operations, line);
        if (!step->operation || statement->count == MOST_STEPS) {
            fprintf(log, "%s has no stand-in\n", step->name);
            return false;
        }
        parse_types(step);
        parse_operands(statement, step, line + length);
    }
    return true;
}

int ptx_parse(const char *text, FILE *log)
{
    int number = 0;
    for (; number < MOST_STATEMENTS && statements[number]; number++)
        if (strcmp(statements[number]->text, text) == 0)
            return number;
    struct statement *statement = calloc(1, sizeof *statement);
    char *copy = strdup(text);
    if (!statement || !copy || number == MOST_STATEMENTS)
        abort();
    statement->register_count = OPERANDS;
    if (parse(statement, copy, log)) {
        statement->text = memcpy(copy, text, strlen(text) + 1);
        statements[number] = statement;
        return number;
    }
    free(statement);
    free(copy);
    return -1;
}
