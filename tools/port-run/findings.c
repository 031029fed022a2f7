/* hipsim's findings, as places in the port. */
#include "run.h"

#include "base/file.h"

#include <fts.h>
#include <unistd.h>

enum { SOURCE_BYTES = 64 << 20 };

static const struct {
    const char *kinds, *remedy;
} remedies[] = {
    {"out-of-bounds use-after-free", "mend the index or the size; a GPU may let this pass unseen"},
    {"race barrier", "let the whole block meet at one __syncthreads() between the accesses"},
    {"shuffle", "read only lanes that exist and take part"},
    {"deadlock", "lanes of one wave cannot wait for each other; do the work inside the loop"},
    {"launch", "launch within this GPU's limits"},
    {"unsupported", "this is a limit of hipsim, and may be no fault of the port"},
    {"*", "read the test's log"},
};

/* The compiler ran in a folder that is not known, so a path that ends like `name` is looked for. */
static char *find_source(const struct run *run, const char *name)
{
    char *path = path_in_port(run, run->copy, name);
    if (*name == '/' || access(path, F_OK) == 0)
        return path;
    char *tail = join_path(".", name);
    const char *end = tail;
    while (strncmp(end, "../", 3) == 0)
        end += 3;
    size_t length = strlen(end);
    FTS *fts = cli_need(fts_open((char *[]){".", NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
    int matches = 0;
    for (FTSENT *node; (node = fts_read(fts));) {
        if (strcmp(node->fts_name, ".gpuport") == 0)
            fts_set(fts, node, FTS_SKIP);
        const char *at =
            node->fts_path + node->fts_pathlen - (node->fts_pathlen > length ? length : 0);
        if (node->fts_info == FTS_F && strcmp(at, end) == 0 && at[-1] == '/') {
            free(path);
            path = cli_format("%s", matches++ ? name : node->fts_path + strlen("./"));
        }
    }
    fts_close(fts);
    free(tail);
    return path;
}

static void write_finding(const struct run *run, const struct gp_row *row, const char *log_file)
{
    const char *kind = gp_row_get(row, "kind"), *name = gp_row_get(row, "file");
    const char *kernel = gp_row_get(row, "kernel");
    size_t i = 0, size;
    while (!cli_name_matches(kind, remedies[i].kinds))
        i++;
    char *file = *name ? find_source(run, name) : cli_format("%s", log_file), *text = NULL;
    char *reason = cli_format("%s%s%s%s", *kernel ? "in " : "", kernel, *kernel ? ": " : "",
                              gp_row_get(row, "message"));
    struct cli_place place = {file,
                              kind,
                              "finding",
                              reason,
                              remedies[i].remedy,
                              .line = strtol(gp_row_get(row, "line"), NULL, 10)};
    if (place.line > 0 && gp_file_read(file, SOURCE_BYTES, &text, &size, NULL) == GP_OK) {
        char *rest = text;
        for (int64_t line = 0; line < place.line; line++)
            place.source = strsep(&rest, "\n");
    }
    cli_place_write(stdout, &place);
    free(text);
    free(reason);
    free(file);
}

int64_t write_findings(const struct run *run, const char *path, const char *log_file)
{
    struct gp_table *table;
    struct gp_error err;
    struct gp_row row = {0};
    int64_t count = 0;
    /* A hipsim that was stopped has written nothing. */
    if (gp_table_open(path, NULL, &table, &err) != GP_OK)
        return 0;
    for (; gp_table_next(table, &row, &err); count++)
        write_finding(run, &row, log_file);
    cli_check(err.status, &err);
    gp_row_free(&row);
    gp_table_close(table);
    return count;
}
