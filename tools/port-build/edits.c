/* Spans of a file's text, and the edits and warnings that refer to them. */
#include "build.h"

#include "base/text.h"

#include <strings.h>

bool span_is(struct span span, const char *text)
{
    return (size_t)span_length(span) == strlen(text) && span_starts(span, text);
}

bool span_starts(struct span span, const char *prefix)
{
    size_t length = strlen(prefix);
    return (size_t)span_length(span) >= length && memcmp(span.start, prefix, length) == 0;
}

bool span_holds(struct span span, const char *text)
{
    size_t length = strlen(text);
    for (const char *at = span.start; (size_t)(span.end - at) >= length; at++)
        if (strncasecmp(at, text, length) == 0)
            return true;
    return false;
}

static bool among(struct span span, const char *words,
                  int (*compare)(const char *, const char *, size_t))
{
    for (size_t length; *words; words += length + strspn(words + length, " ")) {
        length = strcspn(words, " ");
        if (length == (size_t)span_length(span) && compare(words, span.start, length) == 0)
            return true;
    }
    return false;
}

bool span_among(struct span span, const char *words)
{
    return among(span, words, strncmp);
}

bool span_among_any_case(struct span span, const char *words)
{
    return among(span, words, strncasecmp);
}

bool next_name(struct span within, struct span *name)
{
    const char *at = name->end ? name->end : within.start;
    while (at < within.end && !is_name_byte(*at))
        at++;
    for (name->start = at; at < within.end && is_name_byte(*at);)
        at++;
    name->end = at;
    return name->start < name->end;
}

bool replace(struct file *file, struct span span, const char *format, ...)
{
    bool *flags = file->is_edited + (span.start - file->text);
    if (memchr(flags, true, (size_t)span_length(span)))
        return false;
    memset(flags, true, (size_t)span_length(span));
    size_t count = file->edit_count++;
    if (count == file->edit_room) {
        file->edit_room = 2 * count + 1;
        file->edits = cli_need(reallocarray(file->edits, file->edit_room, sizeof *file->edits));
    }
    va_list args;
    va_start(args, format);
    file->edits[count] = (struct edit){span, cli_need(gp_text_vformat(format, args)), count + 1};
    va_end(args);
    return true;
}

static bool is_free(const struct file *file, const char *at, const char *bytes)
{
    return at >= file->text && *at && strchr(bytes, *at) && !file->is_edited[at - file->text];
}

void remove_word(struct file *file, struct span word)
{
    struct span left = word, right = word;
    while (is_free(file, left.start - 1, " \t"))
        left.start--;
    while (is_free(file, right.end, " \t"))
        right.end++;
    bool starts_line = left.start == file->text || left.start[-1] == '\n';
    const char *line_end = right.end + (file->syntax != CMAKE && *right.end == '\\');
    line_end += *line_end == '\r';
    bool ends_line = *line_end == '\n' && (file->syntax == CMAKE || *right.end == '\\');
    if (starts_line && ends_line)
        word = (struct span){left.start, line_end + 1};
    else if (!starts_line && left.start < word.start)
        word = left;
    else if (right.end > word.end)
        word = right;
    else if (file->syntax == CMAKE && is_free(file, word.start - 1, ";"))
        word.start--;
    else if (file->syntax == CMAKE && is_free(file, word.end, ";"))
        word.end++;
    replace(file, word, "%s", "");
}

/* An empty `name` stands for the file. */
void warn(struct file *file, struct span name, const char *kind, const char *reason,
          const char *remedy)
{
    char *text = span_length(name) ? cli_format("%.*s", span_length(name), name.start)
                                   : cli_format("%s", basename(file->path));
    struct cli_place place = {file->path, text, kind, reason, remedy, .line = 0};
    if (!file->counted)
        file->counted = file->text;
    for (; file->counted > name.start; file->counted--)
        file->counted_lines -= file->counted[-1] == '\n';
    cli_place_locate(&place, file->counted, name.start);
    while (place.source[-1] != '\n')
        place.source--;
    place.line += file->counted_lines;
    file->counted = place.source;
    file->counted_lines = place.line - 1;
    if (file->project->tree)
        cli_place_write(stdout, &place);
    else
        cli_remark("%s:%ld: warning: '%s' %s; %s", file->path, (long)place.line, text, reason,
                   remedy);
    free(text);
}

/* At one position, insertions go first, in the order in which they were made. */
static int compare_edits(const void *left, const void *right)
{
    const struct edit *a = left, *b = right;
    if (a->span.start != b->span.start)
        return a->span.start < b->span.start ? -1 : 1;
    if (a->span.end != b->span.end)
        return a->span.end < b->span.end ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

void drop_edits(struct file *file, size_t first)
{
    while (file->edit_count > first) {
        const struct edit *edit = &file->edits[--file->edit_count];
        memset(file->is_edited + (edit->span.start - file->text), false,
               (size_t)span_length(edit->span));
        free(edit->text);
    }
}

char *take_edits(struct file *file, struct span span, size_t first)
{
    char *text = NULL;
    size_t size;
    FILE *out = cli_need(open_memstream(&text, &size));
    const char *at = span.start;
    if (file->edit_count > first)
        qsort(file->edits + first, file->edit_count - first, sizeof *file->edits, compare_edits);
    for (size_t i = first; i < file->edit_count; i++) {
        const struct edit *edit = &file->edits[i];
        if (edit->span.start >= at) {
            fwrite(at, 1, (size_t)(edit->span.start - at), out);
            fputs(edit->text, out);
            at = edit->span.end;
        }
    }
    fwrite(at, 1, at < span.end ? (size_t)(span.end - at) : 0, out);
    if (fclose(out) != 0)
        cli_die("out of memory");
    drop_edits(file, first);
    return text;
}

char *path_to_root(const struct file *file)
{
    char *path = cli_need(calloc(strlen(file->path) + 1, strlen("../"))), *end = path;
    for (const char *at = file->path; (at = strchr(at, '/')); at++)
        end = stpcpy(end, "../");
    return path;
}
