#include "grid.h"

#include "base/text.h"
#include "catalog.h"

#include <stdlib.h>

struct word {
    double value;
    UT_hash_handle hh;
    char text[];
};

struct grid {
    const struct gp_row *parameters;
    struct word *words;
    size_t count, value_count;
    double *values;
};

struct grid *grid_new(const struct gp_row *parameters)
{
    struct grid *grid = cli_need(calloc(1, sizeof *grid));
    grid->parameters = parameters;
    return grid;
}

static double value_of(struct grid *grid, const char *text)
{
    struct word *word;
    HASH_FIND_STR(grid->words, text, word);
    if (!word) {
        size_t length = strlen(text);
        word = cli_need(calloc(1, sizeof *word + length + 1));
        memcpy(word->text, text, length + 1);
        if (gp_text_real("", text, &word->value, NULL) != GP_OK)
            word->value = 1e15 + HASH_COUNT(grid->words);
        HASH_ADD_KEYPTR(hh, grid->words, word->text, length, word);
    }
    return word->value;
}

void grid_add(struct grid *grid, const struct gp_row *point)
{
    for (size_t i = 0; i < grid->parameters->count; i++) {
        grid->values = make_room(grid->values, grid->value_count, sizeof *grid->values);
        grid->values[grid->value_count++] =
            value_of(grid, gp_row_get(point, grid->parameters->cells[i].name));
    }
    grid->count++;
}

struct search *grid_finish(struct grid *grid, uint64_t seed)
{
    struct space space = {grid->count, (int)grid->parameters->count, grid->values, NULL};
    struct search *search = search_new(&space, seed);
    struct word *word = grid->words;
    HASH_CLEAR(hh, grid->words);
    for (struct word *next; word; word = next) {
        next = word->hh.next;
        free(word);
    }
    free(grid->values);
    free(grid);
    return search;
}
