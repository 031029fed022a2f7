/*
 * The kernels with which kbench fills its buffers and checks a result, on the device. They know
 * words of 1, 2, 4 or 8 bytes and no floating types. tools/kbench/trial.h describes the method.
 * Each runs on a grid of any size.
 */

struct lattice {
    ulong offset, ld, stride;
    ulong items, lines, length;
    ulong item_period, line_period, word_period;
    ulong salt;
    long triangle, words, diagonal;
};

enum { DIAGONAL_PLAIN, DIAGONAL_ABSENT, DIAGONAL_HEAVY, DIAGONAL_REAL };
#define HEAVY_PALETTE (3 * 1024) /* the bias's */

/* Positive outside the lattice's triangle, 0 on its diagonal, and else negative. */
static long beyond(struct lattice at, ulong line, ulong word)
{
    return at.triangle ? ((long)(word >> (at.words - 1)) - (long)line) * at.triangle : -1;
}

#define LINES_AT_ONCE 8
#define WORDS_AT_ONCE 16

static ulong load(__global const uchar *data, uint bytes, ulong index)
{
    return bytes == 4   ? ((__global const uint *)data)[index]
           : bytes == 2 ? ((__global const ushort *)data)[index]
           : bytes == 8 ? ((__global const ulong *)data)[index]
                        : data[index];
}

static void store(__global uchar *data, uint bytes, ulong index, ulong word)
{
    if (bytes == 4)
        ((__global uint *)data)[index] = (uint)word;
    else if (bytes == 2)
        ((__global ushort *)data)[index] = (ushort)word;
    else if (bytes == 8)
        ((__global ulong *)data)[index] = word;
    else
        data[index] = (uchar)word;
}

/* The same as lattice_choice in trial.c. */
static uint choice(ulong salt, ulong index)
{
    ulong z = (index + salt) * 0x9e3779b97f4a7c15ul;
    return (uint)((z ^ z >> 32) * 0xbf58476d1ce4e5b9ul >> 54);
}

/* Sets each word of the lattice, which begins `front` bytes in, to palette[first + choice & mask]. */
__kernel void fill(__global uchar *data, ulong front, uint bytes, struct lattice at,
                   __global const ulong *palette, uint first, uint mask)
{
    ulong bands = (at.lines + LINES_AT_ONCE - 1) / LINES_AT_ONCE;
    for (ulong id = get_global_id(0); id < at.items * bands * at.length; id += get_global_size(0)) {
        ulong word = id % at.length, band = id / at.length, item = band / bands;
        ulong line = (band - item * bands) * LINES_AT_ONCE, twin_line = line % at.line_period;
        ulong start = at.offset + item * at.stride + word;
        ulong twin = at.offset + item % at.item_period * at.stride + word % at.word_period;
        for (ulong end = min(line + LINES_AT_ONCE, at.lines); line < end; line++) {
            long past = beyond(at, line, word);
            uint from = past == 0 && at.diagonal == DIAGONAL_HEAVY ? HEAVY_PALETTE : first;
            ulong value = palette[from + (choice(at.salt, twin + twin_line * at.ld) & mask)];
            if (at.diagonal == DIAGONAL_REAL && mask && at.words == 2 &&
                word % at.word_period == 2 * twin_line + 1)
                value = 0;
            if (past < (at.diagonal != DIAGONAL_ABSENT))
                store(data + front, bytes, start + line * at.ld, value);
            twin_line = twin_line + 1 == at.line_period ? 0 : twin_line + 1;
        }
    }
}

/*
 * For each word of the corner, finds the least and the greatest of the words that should equal it,
 * in `slices` parts. They are compared as keys that order floating numbers, with NaNs at both ends.
 */
__kernel void fold(__global const uchar *data, ulong front, uint bytes, struct lattice at,
                   __global ulong2 *ranges, ulong slices)
{
    ulong corner = at.item_period * at.line_period * at.word_period;
    ulong line_repeats = (at.lines + at.line_period - 1) / at.line_period;
    ulong repeats = (at.items + at.item_period - 1) / at.item_period * line_repeats;
    ulong sign = 1ul << (8 * bytes - 1);
    for (ulong id = get_global_id(0); id < corner * slices; id += get_global_size(0)) {
        ulong place = id % corner, first_word = place % at.word_period;
        ulong first_line = place / at.word_period % at.line_period;
        ulong first_item = place / at.word_period / at.line_period;
        ulong least = ULONG_MAX, most = 0;
        for (ulong repeat = id / corner; repeat < repeats; repeat += slices) {
            ulong item = first_item + repeat / line_repeats * at.item_period;
            ulong line = first_line + repeat % line_repeats * at.line_period;
            ulong start = at.offset + item * at.stride + line * at.ld;
            ulong length = item < at.items && line < at.lines ? at.length : 0;
            for (ulong word = first_word; word < length; word += at.word_period) {
                if (beyond(at, line, word) > 0)
                    continue;
                ulong bits = load(data + front, bytes, start + word);
                ulong key = bits ^ (bits & sign ? sign | (sign - 1) : sign);
                least = min(least, key);
                most = max(most, key);
            }
        }
        ranges[id] = (ulong2)(least, most);
    }
}

/* Sets *differs unless `count` runs of WORDS_AT_ONCE uints all equal `pattern`. */
__kernel void scan(__global const uint *data, ulong count, uint pattern, __global uint *differs)
{
    uint16 changed = 0;
    for (ulong id = get_global_id(0); id < count; id += get_global_size(0))
        changed |= ((__global const uint16 *)data)[id] ^ pattern;
    if (any((changed.lo | changed.hi) != 0))
        atomic_or(differs, 1u);
}
