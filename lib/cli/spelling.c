/* Unknown columns pass through, so a misspelt one would leave its default in force unnoticed. */
#include "cli/cli.h"

#include "base/text.h"
#include "gen/gen.h"

#include <string.h>
#include <strings.h>

enum { LEAST_LETTERS = 5 }; /* shorter names are one edit from too many words */

/* Other libraries' names for our columns, in lower case and without punctuation. */
static const struct {
    const char *column, *aliases[8];
} aliases[] = {
    {"dtype", {"type", "datatype", "precision", "atype", "intype", "inputtype", "dt"}},
    {"out_dtype", {"ctype", "dtypec", "outtype", "outputtype", "outputdtype"}},
    {"batch", {"batchcount", "batchsize", "batches", "numbatches", "nbatch"}},
    {"trans_a", {"transposea", "atranspose", "atrans", "opa", "at"}},
    {"trans_b", {"transposeb", "btranspose", "btrans", "opb", "bt"}},
    {"epilogue", {"activation", "epilog", "postops"}},
    {"count", {"calls", "callcount", "numcalls"}},
    {"descriptor", {"desc"}},
};

/* One insertion, deletion, substitution or transposition of neighbours. */
static bool is_one_edit(const char *a, const char *b)
{
    for (; *a && strncasecmp(a, b, 1) == 0; a++)
        b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) == 1;
    return gp_text_same(a + 1, b) || gp_text_same(a, b + 1) || gp_text_same(a + 1, b + 1) ||
           (a[1] && b[1] && strncasecmp(a, b + 1, 1) == 0 && strncasecmp(a + 1, b, 1) == 0 &&
            gp_text_same(a + 2, b + 2));
}

static const char *find_misspelt(const char *name)
{
    for (const char *const *column = gp_columns; *column; column++)
        if (strlen(*column) >= LEAST_LETTERS && is_one_edit(name, *column))
            return *column;
    return NULL;
}

static const char *find_aliased(const char *name)
{
    char plain[32] = "";
    for (; *name; name++)
        if (!strchr(" _-()", *name))
            gp_text_append(plain, sizeof plain, "%c", *name);
    for (size_t i = 0; i < GP_COUNT(aliases); i++)
        if (gp_text_find(aliases[i].aliases, plain) >= 0)
            return aliases[i].column;
    return NULL;
}

static bool is_config_key(const char *name)
{
    const struct gp_param *param = gp_params;
    while (param->name && !gp_text_same(param->name, name))
        param++;
    return param->name;
}

static bool is_known(const char *name)
{
    return gp_text_find(gp_columns, name) >= 0;
}

bool cli_word(struct gp_row *words, const char *operand)
{
    char name[64];
    if (!gp_row_set_word(words, operand))
        return false;
    gp_text_print(name, sizeof name, "%.*s", (int)strcspn(operand, "="), operand);
    if (is_known(name))
        return true;
    if (is_config_key(name))
        gp_log(GP_LOG_WARNING, "%s is a key of a config, and has no effect here; write config='%s'",
               name, operand);
    else if (find_misspelt(name))
        cli_die("there is no column %s; did you mean %s?", name, find_misspelt(name));
    else if (find_aliased(name))
        gp_log(GP_LOG_WARNING, "%s has no effect; did you mean %s?", name, find_aliased(name));
    return true;
}

void cli_check_columns(const char *path, const struct gp_row *header)
{
    for (const struct gp_cell *cell = header->cells; cell < header->cells + header->count; cell++) {
        if (is_known(cell->name))
            continue;
        const char *meant = find_misspelt(cell->name);
        meant = meant ? meant : find_aliased(cell->name);
        if (meant && !gp_row_has(header, meant))
            gp_log(GP_LOG_WARNING, "%s: column %.40s has no effect; did you mean %s?", path,
                   cell->name, meant);
    }
}
