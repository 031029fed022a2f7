/* Any matrix instruction: gathers the operands from the lanes, and multiplies them in doubles. */
#include "stand-in.h"

#include <string.h>

enum { MOST_LINES = 32, MOST_DEPTH = 64 };

struct operand {
    double values[MOST_LINES][MOST_DEPTH];
    bool is_set[MOST_LINES][MOST_DEPTH];
};

static double element(enum type type, const void *bytes, int index)
{
    uint64_t bits = 0;
    int at = index * types[type].bits;
    memcpy(&bits, (const char *)bytes + at / 8, (size_t)(types[type].bits + 7) / 8);
    return decode(type, bits >> at % 8);
}

static void gather(const struct matrix *matrix, bool is_b, void *const *data, int lanes,
                   struct operand *operand)
{
    enum type type = is_b ? matrix->b : matrix->a;
    int count = 0;
    memset(operand->is_set, 0, sizeof operand->is_set);
    for (int lane = 0; lane < lanes; lane++) {
        const struct fragments *own = data[lane];
        for (int i = 0; i < (int)(is_b ? own->b_bytes : own->a_bytes) * 8 / types[type].bits; i++) {
            struct place at = (is_b ? matrix->place_b : matrix->place_a)(matrix, lane, i);
            if (at.line >= (is_b ? matrix->n : matrix->m) || at.k >= matrix->k)
                fault("%s has too large an operand, or too many lanes", matrix->name);
            double value = element(type, is_b ? own->b : own->a, i);
            double *cell = &operand->values[at.line][at.k];
            if (operand->is_set[at.line][at.k] && (*cell < value || *cell > value))
                fault("%s needs the same element in both halves of the wave", matrix->name);
            count += !operand->is_set[at.line][at.k];
            operand->is_set[at.line][at.k] = true;
            *cell = value;
        }
    }
    if (count != (is_b ? matrix->n : matrix->m) * matrix->k)
        fault("%s has too small an operand, or too few lanes", matrix->name);
}

void multiply(const void *what, void *const *data, int lanes)
{
    static struct operand a, b;
    const struct matrix *matrix = what;
    size_t bytes = (size_t)types[matrix->c].bits / 8;
    bool exchanges = has_fault("lanes");
    if (has_fault("launch"))
        fault("%s is an illegal instruction", matrix->name);
    gather(matrix, false, data, lanes, &a);
    gather(matrix, true, data, lanes, &b);
    for (int lane = 0; lane < lanes; lane++) {
        const struct fragments *own = data[lane];
        int role = exchanges && (lane == 1 || lane == 2) ? 3 - lane : lane;
        for (size_t i = 0; i < own->c_bytes / bytes; i++) {
            struct place at = matrix->place_c(matrix, role, (int)i);
            double sum = element(matrix->c, own->c, (int)i);
            for (int k = 0; k < matrix->k; k++)
                sum += a.values[at.line][k] * b.values[at.k][k];
            uint64_t bits = encode(matrix->c, sum);
            memcpy((char *)own->c + i * bytes, &bits, bytes);
        }
    }
}
