/*
 * Reads the log of a build. make ends the output of a job that fails with a line of stars, and
 * Ninja begins it with FAILED. Each such block has one cause: a row of data/build/causes.csv, or
 * else a compiler's first error.
 */
#include "run.h"

#include <fnmatch.h>
#include <regex.h>
#include <unistd.h>

enum { MOST_CAUSES = 64, BLOCK_BYTES = 1 << 18 };

static struct cause {
    struct gp_row row;
    regex_t pattern;
} causes[MOST_CAUSES];
static int cause_count;

struct reader {
    const struct run *run;
    struct failures failures;
    char *folder; /* where the job ran */
    char *block;  /* its first line */
    char *target; /* that Ninja says has failed, or null */
    char *absent; /* make's message for a program that it could not start, or null */
    int deepest;  /* the deepest level of make that named a failure, or -1 */
    bool has_made;
};

static void add_cause(struct gp_row *row, void *context)
{
    (void)context;
    if (cause_count == MOST_CAUSES ||
        regcomp(&causes[cause_count].pattern, gp_row_get(row, "pattern"),
                REG_EXTENDED | REG_NEWLINE) != 0)
        cli_die("%s:%ld: cannot use this pattern", row->file, (long)row->line);
    causes[cause_count++].row = *row;
    *row = (struct gp_row){0};
}

char *path_in_port(const struct run *run, const char *folder, const char *path)
{
    char *whole = join_path(folder, path);
    size_t root = strlen(run->copy);
    if (strncmp(whole, run->copy, root) == 0 && whole[root] == '/')
        memmove(whole, whole + root + 1, strlen(whole + root));
    return whole;
}

static void write_failure(struct reader *reader, struct cli_place *place, const char *step)
{
    char *file = path_in_port(reader->run, reader->folder, place->file);
    place->file = file;
    cli_place_write(stdout, place);
    struct failures *failures = &reader->failures;
    ++*(strcmp(step, "link") == 0      ? &failures->links
        : strcmp(step, "compile") == 0 ? &failures->compiles
                                       : &failures->setups);
    failures->dependencies += strcmp(place->kind, "dependency") == 0;
    free(file);
}

static bool explain_by_table(struct reader *reader, char *text, const char *target)
{
    for (const struct cause *cause = causes; cause < causes + cause_count; cause++) {
        enum { NAME = 2, GROUPS };
        regmatch_t groups[GROUPS];
        if (regexec(&cause->pattern, text, GROUPS, groups, 0) != 0)
            continue;
        const struct gp_row *row = &cause->row;
        char *name =
            cli_format("%.*s", groups[NAME].rm_eo - groups[NAME].rm_so, text + groups[NAME].rm_so);
        struct cli_place place = {target,
                                  name,
                                  gp_row_get(row, "kind"),
                                  gp_row_get(row, "reason"),
                                  gp_row_get(row, "remedy"),
                                  .line = 0};
        cli_place_locate(&place, text, text + groups[NAME].rm_so);
        place.line = 0;
        write_failure(reader, &place, gp_row_get(row, "step"));
        free(name);
        return true;
    }
    return false;
}

static bool explain_by_compiler(struct reader *reader, char *text, const char *target)
{
    if (!strstr(text, " error: ") && !strstr(text, "\nerror: "))
        return false;
    struct cli_place place = {.file = target};
    char *root = cli_format("%s/", reader->run->copy), *name = diagnose(text, root, &place);
    write_failure(reader, &place, "compile");
    free(root);
    free(name);
    return true;
}

static void explain_by_last_line(struct reader *reader, char *text, const char *target)
{
    struct cli_place place = {target,
                              "a command of the build",
                              "error",
                              "fails, for no cause that is known here",
                              "read the build's log",
                              .line = 0};
    for (char *line; (line = strsep(&text, "\n"));)
        place.source = *line && strncmp(line, "make", strlen("make")) != 0 ? line : place.source;
    write_failure(reader, &place, "setup");
}

/* Many jobs may have succeeded since the last failure, so only the block's end is searched. */
static void end_block(struct reader *reader, const char *end, const char *target, bool needs_cause)
{
    const char *error =
        memmem(reader->block, (size_t)(end - reader->block), " error: ", strlen(" error: "));
    const char *anchor = error ? error : end;
    const char *start = anchor - reader->block > BLOCK_BYTES ? anchor - BLOCK_BYTES : reader->block;
    char *text = cli_format(
        "%.*s",
        (int)(end - start < 2 * (ptrdiff_t)BLOCK_BYTES ? end - start : 2 * (ptrdiff_t)BLOCK_BYTES),
        start);
    if (needs_cause && !explain_by_table(reader, text, target) &&
        !explain_by_compiler(reader, text, target))
        explain_by_last_line(reader, text, target);
    reader->block = (char *)end;
    free(text);
}

static void enter_folder(struct reader *reader, const char *line, char *start)
{
    static const char words[] = ": Entering directory ";
    const char *at = strstr(line, words);
    if (!at)
        return;
    /* What the configuration did not find, and did without, is no cause of a job's failure. */
    reader->block = reader->has_made ? reader->block : start;
    reader->has_made = true;
    at += strlen(words) + 1;
    char *name = cli_format("%.*s", (int)strcspn(at, "'"), at);
    free(reader->folder);
    reader->folder = join_path(reader->run->copy, name);
    free(name);
}

/* make[2]: *** [Makefile:12: TARGET] Error 1. Each make above it then says the same of its own. */
static void read_make_failure(struct reader *reader, char *line, const char *end)
{
    char *stars = strstr(line, ": *** "), *close = strrchr(line, ']');
    if (!stars || !memmem(line, (size_t)(stars - line), "make", strlen("make")) ||
        strstr(stars, "Waiting for") || strstr(stars, "Deleting"))
        return;
    int level = stars[-1] == ']' ? (int)strtol(strchr(line, '[') + 1, NULL, 10) : 0;
    bool has_target = close > stars && strstr(close, "] ");
    if (has_target)
        *close = '\0';
    const char *target = has_target ? strrchr(line, ' ') + 1 : "Makefile";
    /* Automake's loop over folders has a status of its own. */
    bool is_echo =
        level < reader->deepest && has_target &&
        (strcmp(close + 1, " Error 2") == 0 || cli_name_matches(target, "*-recursive")) &&
        !memmem(reader->block, (size_t)(end - reader->block), "error: ", strlen("error: "));
    target += *target == '[';
    bool is_absent = reader->absent && has_target && strstr(close + 1, "Error 127") &&
                     explain_by_table(reader, reader->absent, target);
    end_block(reader, end, target, !is_echo && !is_absent);
    reader->deepest = level > reader->deepest ? level : reader->deepest;
}

static void read_line(struct reader *reader, char *start, const char *end)
{
    char *line = cli_format("%.*s", (int)(end - start), start);
    bool is_failed = strncmp(line, "FAILED: ", strlen("FAILED: ")) == 0;
    if (reader->target &&
        (is_failed || cli_name_matches(line, "ninja:*") || (*line == '[' && strstr(line, "] ")))) {
        end_block(reader, start, reader->target, true);
        free(reader->target);
        reader->target = NULL;
    }
    if (is_failed) {
        const char *name = strstr(line, "] ") ? strstr(line, "] ") + 2 : line + strlen("FAILED: ");
        reader->target = cli_format("%.*s", (int)strcspn(name, " "), name);
        reader->block = start;
    }
    /* make prints this at once, so it may stand in another job's block. */
    if (fnmatch("make*: *: No such file or directory", line, 0) == 0 &&
        strncmp(line, "makef", 5) != 0) {
        free(reader->absent);
        reader->absent = cli_format("%s", line);
        memset(start, ' ', (size_t)(end - start));
    }
    enter_folder(reader, line, start);
    read_make_failure(reader, line, end);
    free(line);
}

struct failures explain_failures(const struct run *run, struct outcome *outcome)
{
    char *log = outcome->log;
    cli_cut_long_lines(log);
    if (cause_count == 0)
        cli_data_rows("build/causes.csv", add_cause, NULL);
    struct reader reader = {run, .folder = cli_format("%s", run->copy), .block = log,
                            .deepest = -1};
    char *end = log;
    for (char *line = log; *end; line = end + 1) {
        end = strchrnul(line, '\n');
        read_line(&reader, line, end);
    }
    const struct failures *found = &reader.failures;
    end_block(&reader, end, reader.target ? reader.target : outcome->file,
              reader.target || found->setups + found->compiles + found->links == 0);
    free(reader.target);
    free(reader.absent);
    free(reader.folder);
    return reader.failures;
}
