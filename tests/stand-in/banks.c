/*
 * With STANDIN_BANKS, prints how many passes each read of local memory takes on AMD's 32 banks of
 * 4 bytes. A pass serves consecutive lanes that ask for 128 bytes in all, or at most 32 lanes. For
 * 16 bytes a lane, CDNA is reported to pair lanes 0-3 with 20-23, 4-7 with 16-19 and so on, so the
 * worse of the two counts.
 */
#include "stand-in.h"

#include <stdlib.h>

enum { BANKS = 32, MOST_READS = 1 << 12 };

static struct read {
    uintptr_t address;
    int bytes;
} (*reads)[MOST_READS];
static int counts[MOST_ITEMS];

static void record(const void *address, int bytes)
{
    if (!reads && !(reads = calloc(MOST_ITEMS, sizeof *reads)))
        abort();
    if (is_local(address) && counts[own_item()] < MOST_READS)
        reads[own_item()][counts[own_item()]++] = (struct read){(uintptr_t)address, bytes};
}

#define TRACE(bytes)                                                                               \
    EXPORT void __sanitizer_cov_load##bytes(const void *address)                                   \
    {                                                                                              \
        record(address, bytes);                                                                    \
    }
TRACE(1)
TRACE(2)
TRACE(4)
TRACE(8)
TRACE(16)

/* The most different words that these lanes ask of one bank. */
static int ways(int first, int lanes, int number, bool is_paired)
{
    uintptr_t words[BANKS][BANKS];
    int held[BANKS] = {0}, most = 0;
    for (int item = first; item < first + lanes; item++) {
        const struct read *read = &reads[is_paired && item & 4 ? item ^ 16 : item][number];
        for (int at = 0; at < read->bytes; at += 4) {
            uintptr_t word = (read->address + (uintptr_t)at) / 4;
            int bank = (int)(word % BANKS), i = 0;
            while (i < held[bank] && words[bank][i] != word)
                i++;
            words[bank][i] = word;
            held[bank] += i == held[bank];
            most = held[bank] > most ? held[bank] : most;
        }
    }
    return most;
}

void banks_end_group(int items, int lanes)
{
    long passes = 0, conflicts = 0;
    for (int wave = 0; wave < items && reads; wave += lanes)
        for (int number = 0; number < counts[wave]; number++) {
            int bytes = reads[wave][number].bytes, together = 4 * BANKS / (bytes < 4 ? 4 : bytes);
            for (int first = wave; first < wave + lanes; first += together, passes++) {
                int plain = ways(first, together, number, false);
                int paired = ways(first, together, number, bytes == 16 && lanes == 64);
                conflicts += (plain > paired ? plain : paired) - 1;
            }
        }
    for (int item = 0; item < items; item++)
        counts[item] = 0;
    if (passes)
        fprintf(stderr, "stand-in: %ld bank conflicts in %ld passes\n", conflicts, passes);
}
