#include "base/row.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static struct gp_cell *find(const struct gp_row *row, const char *name)
{
    for (size_t i = 0; i < row->count; i++)
        if (((row->cells[i].name[0] ^ name[0]) & ~0x20) == 0 &&
            gp_text_same(row->cells[i].name, name))
            return &row->cells[i];
    return NULL;
}

/* The name and the text share one allocation. */
static bool fill(struct gp_cell *cell, const char *name, const char *text)
{
    size_t name_size = strlen(name) + 1, text_size = strlen(text) + 1;
    char *both = malloc(name_size + text_size);
    if (!both)
        return false;
    memcpy(both, name, name_size);
    memcpy(both + name_size, text, text_size);
    free(cell->name);
    *cell = (struct gp_cell){both, both + name_size};
    return true;
}

bool gp_row_has(const struct gp_row *row, const char *name)
{
    return find(row, name) != NULL;
}

const char *gp_row_get(const struct gp_row *row, const char *name)
{
    const struct gp_cell *cell = find(row, name);
    return cell ? cell->text : "";
}

void gp_row_add(struct gp_row *row, const char *name, const char *text)
{
    if (row->count == row->capacity) {
        struct gp_cell *grown = reallocarray(row->cells, 2 * row->capacity + 16, sizeof *grown);
        if (!grown) {
            row->failed = true;
            return;
        }
        row->cells = grown;
        row->capacity = 2 * row->capacity + 16;
    }
    row->cells[row->count].name = NULL;
    if (fill(&row->cells[row->count], name, text))
        row->count++;
    else
        row->failed = true;
}

void gp_row_set(struct gp_row *row, const char *name, const char *text)
{
    struct gp_cell *cell = find(row, name);
    if (!cell)
        gp_row_add(row, name, text);
    else if (!fill(cell, cell->name, text))
        row->failed = true;
}

void gp_row_print(struct gp_row *row, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = gp_text_vformat(format, args);
    va_end(args);
    if (text)
        gp_row_set(row, name, text);
    else
        row->failed = true;
    free(text);
}

void gp_row_merge(struct gp_row *row, const struct gp_row *from)
{
    bool is_copy = row->count == 0;
    if (is_copy) {
        row->file = from->file;
        row->line = from->line;
    }
    for (size_t i = 0; i < from->count; i++)
        (is_copy ? gp_row_add : gp_row_set)(row, from->cells[i].name, from->cells[i].text);
    row->failed |= from->failed;
}

bool gp_row_set_word(struct gp_row *row, const char *word)
{
    char name[64];
    size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    if (length == 0 || length >= sizeof name || word[length] != '=')
        return false;
    gp_text_print(name, length + 1, "%s", word);
    gp_row_set(row, name, word + length + 1);
    return true;
}

void gp_row_free(struct gp_row *row)
{
    for (size_t i = 0; i < row->count; i++)
        free(row->cells[i].name);
    free(row->cells);
    *row = (struct gp_row){0};
}
