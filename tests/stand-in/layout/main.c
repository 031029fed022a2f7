/*
 * Usage: layout BUILT-IN A|B|D LANES
 * Prints which element each lane holds in the stand-in, in the form of AMD's tables.
 */
#include "../stand-in.h"

#include <stdlib.h>
#include <string.h>

static void print_lane(const struct matrix *matrix, char operand, int lane, int lanes)
{
    placement *place = operand == 'A'   ? matrix->place_a
                       : operand == 'B' ? matrix->place_b
                                        : matrix->place_c;
    /* On RDNA 3, both halves of the wave hold all of a factor. */
    int copies = operand != 'D' && device_is("gfx11") ? 2 : 1;
    int count = matrix->m * (operand == 'D' ? matrix->n : matrix->k) * copies / lanes;
    printf("%d", lane);
    for (int i = 0; i < count; i++) {
        struct place at = place(matrix, lane, i);
        printf(",%c[%d][%d]", operand, operand == 'B' ? at.k : at.line,
               operand == 'B' ? at.line : at.k);
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    for (const struct matrix *matrix = matrices; argc == 4 && matrix->name; matrix++) {
        if (strcmp(matrix->name, argv[1]) != 0 || !device_is(matrix->architecture))
            continue;
        int lanes = (int)strtol(argv[3], NULL, 10);
        for (int lane = 0; lane < lanes; lane++)
            print_lane(matrix, *argv[2], lane, lanes);
        return 0;
    }
    fprintf(stderr, "layout: the device has no such built-in\n");
    return 2;
}
