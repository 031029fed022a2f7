/* Edits on the original bytes, applied once, and the warnings beside them. */
#include "unit.h"

#include "base/text.h"

struct edit *replace(struct unit *unit, struct range range, const char *format, ...)
{
    struct edit edit = {unit->tokens[range.first].start, unit->tokens[range.last].end, range.last,
                        NULL};
    va_list args;
    va_start(args, format);
    edit.text = cli_need(gp_text_vformat(format, args));
    va_end(args);
    for (int i = range.first; i <= range.last; i++) {
        int index = unit->tokens[i].edit;
        if (index) {
            free(unit->edits[index].text);
            unit->edits[index].text = NULL;
            unit->tokens[i].edit = 0;
            i = unit->edits[index].last;
        }
    }
    if (unit->edit_count == 0)
        unit->edits = grow(unit->edits, unit->edit_count++, sizeof edit);
    unit->edits = grow(unit->edits, unit->edit_count, sizeof edit);
    unit->tokens[range.first].edit = unit->edit_count;
    unit->edits[unit->edit_count] = edit;
    return &unit->edits[unit->edit_count++];
}

void drop_token(struct unit *unit, int token)
{
    struct edit *edit = replace(unit, (struct range){token, token}, "%s", "");
    edit->end += (int)strspn(unit->source + edit->end, " ");
}

static struct affix *affix_of(struct unit *unit, int token)
{
    while (!unit->tokens[token].affix) {
        unit->affixes = grow(unit->affixes, unit->affix_count, sizeof *unit->affixes);
        unit->affixes[unit->affix_count] = (struct affix){0};
        unit->tokens[token].affix = unit->affix_count++;
    }
    return &unit->affixes[unit->tokens[token].affix];
}

static void join(char **into, const char *first, const char *second)
{
    char *text = cli_format("%s%s", first ? first : "", second ? second : "");
    free(*into);
    *into = text;
}

void surround(struct unit *unit, struct range range, const char *before, const char *after)
{
    struct affix *affix = affix_of(unit, range.first);
    join(&affix->before, before, affix->before);
    affix = affix_of(unit, range.last);
    join(&affix->after, affix->after, after);
}

static const char *affix_text(const struct unit *unit, int token, bool is_before)
{
    int index = unit->tokens[token].affix;
    const char *text = !index      ? NULL
                       : is_before ? unit->affixes[index].before
                                   : unit->affixes[index].after;
    return text ? text : "";
}

bool is_surrounded(const struct unit *unit, int token)
{
    return *affix_text(unit, token, true);
}

/* What the output has from this token on, with its affixes. Its text is null if nothing changes. */
static struct edit change_at(const struct unit *unit, int token)
{
    const struct token *it = &unit->tokens[token];
    struct edit edit =
        it->edit ? unit->edits[it->edit] : (struct edit){it->start, it->end, token, NULL};
    if (it->edit || it->affix)
        edit.text = cli_format("%s%.*s%s", affix_text(unit, token, true),
                               it->edit ? (int)strlen(edit.text) : it->end - it->start,
                               it->edit ? edit.text : unit->source + it->start,
                               affix_text(unit, edit.last, false));
    return edit;
}

static void copy_source(FILE *out, const struct unit *unit, int start, int end)
{
    if (end > start)
        fwrite(unit->source + start, 1, end - start, out);
}

void render(FILE *out, const struct unit *unit, struct range range)
{
    int done = unit->tokens[range.first].start;
    for (int i = range.first; i <= range.last; i++) {
        struct edit edit = change_at(unit, i);
        if (!edit.text)
            continue;
        copy_source(out, unit, done, edit.start);
        fputs(edit.text, out);
        free(edit.text);
        done = edit.end;
        i = edit.last;
    }
    copy_source(out, unit, done, unit->tokens[range.last].end);
}

char *rendered(const struct unit *unit, struct range range)
{
    char *text;
    size_t size;
    FILE *out = cli_need(open_memstream(&text, &size));
    render(out, unit, range);
    close_text(out);
    return text;
}

void render_gap(FILE *out, const struct unit *unit, int token)
{
    copy_source(out, unit, unit->tokens[token].end, unit->tokens[token + 1].start);
}

void need_header(struct unit *unit, const char *header)
{
    if (header && !words_have(&unit->needs, header))
        words_add(&unit->needs, header, strlen(header));
}

void warn(struct unit *unit, int token, const char *kind, const char *name, const char *reason,
          const char *remedy)
{
    enum { MOST_WARNINGS = 100000 };
    if (unit->branches[unit->tokens[token].branch].is_nvidia_only ||
        unit->warning_count > MOST_WARNINGS)
        return;
    if (unit->warning_count == MOST_WARNINGS) {
        kind = "limit";
        name = "this file";
        reason = "has more warnings, which are left out";
        remedy = "mend these, then port again";
    }
    unit->warnings = grow(unit->warnings, unit->warning_count, sizeof *unit->warnings);
    unit->warnings[unit->warning_count] = (struct warning){
        .offset = unit->tokens[token].start,
        .order = unit->warning_count,
        .kind = kind,
        .name = name ? cli_need(strdup(name)) : spell(unit, token),
        .reason = cli_need(strdup(reason)),
        .remedy = cli_need(strdup(remedy)),
    };
    unit->warning_count++;
}

void count_reference(struct unit *unit, int token, const struct rule *rule, enum side side)
{
    char *name = spell(unit, token);
    stats_count(&unit->stats, side, rule->type, rule->api, name);
    free(name);
}

/* Where the output has got to. */
struct writer {
    FILE *out;
    struct unit *unit;
    int done;
    bool is_line_counted; /* the line that holds `done`, as changed */
};

static int count_lines(const char *text, int size)
{
    int count = 0;
    for (const char *end = text + size; (text = memchr(text, '\n', end - text)); text++)
        count++;
    return count;
}

static void write_edit(struct writer *writer, const struct edit *edit)
{
    struct unit *unit = writer->unit;
    int start = edit->start > writer->done ? edit->start : writer->done;
    int length = edit->end > start ? edit->end - start : 0;
    const char *old = unit->source + start;
    if (memchr(unit->source + writer->done, '\n', start - writer->done))
        writer->is_line_counted = false;
    copy_source(writer->out, unit, writer->done, start);
    fputs(edit->text, writer->out);
    writer->done = start + length;
    if (length == 0) {
        unit->stats.changed_lines += count_lines(edit->text, (int)strlen(edit->text));
        return;
    }
    unit->stats.replaced_bytes += length;
    unit->stats.changed_lines += !writer->is_line_counted + count_lines(old, length - 1);
    writer->is_line_counted = old[length - 1] != '\n';
}

char *apply_edits(struct unit *unit, size_t *size)
{
    char *text;
    struct writer writer = {.out = cli_need(open_memstream(&text, size)), .unit = unit};
    const struct edit *insertion = unit->insertion.text ? &unit->insertion : NULL;
    for (int i = MARGIN; i < unit->end; i++) {
        struct edit edit = change_at(unit, i);
        if (!edit.text)
            continue;
        if (insertion && insertion->start <= edit.start) {
            write_edit(&writer, insertion);
            insertion = NULL;
        }
        write_edit(&writer, &edit);
        free(edit.text);
        i = edit.last;
    }
    if (insertion)
        write_edit(&writer, insertion);
    copy_source(writer.out, unit, writer.done, unit->size);
    close_text(writer.out);
    unit->stats.total_bytes = unit->size;
    unit->stats.total_lines = count_lines(unit->source, unit->size);
    return text;
}
