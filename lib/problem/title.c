#include "problem/problem.h"

#include "base/text.h"

#include <string.h>

void gp_problem_title(const struct gp_problem *problem, const char *name,
                      char title[GP_PROBLEM_TITLE])
{
    struct gp_row row = {0};
    bool was_size = false;
    gp_problem_write(problem, &row);
    gp_text_print(title, GP_PROBLEM_TITLE, "%.100s", name);
    for (size_t i = 0; i < row.count; i++) {
        const struct gp_cell *cell = &row.cells[i];
        size_t length = strlen(title);
        bool is_size = strlen(cell->name) == 1;
        bool is_bare = is_size || !strcmp(cell->name, "op") || !strcmp(cell->name, "descriptor");
        const char *gap = length == 0 ? "" : is_size && was_size ? "x" : " ";
        gp_text_print(title + length, GP_PROBLEM_TITLE - length, "%s%s%s%s", gap,
                      is_bare ? "" : cell->name, is_bare ? "" : "=", cell->text);
        was_size = is_size;
    }
    gp_row_free(&row);
}
