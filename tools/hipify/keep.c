/*
 * --keep-cuda: turns the edits of the other passes into a source that nvcc still takes. A plain
 * rename becomes a row of the table from which port-headers makes macros. A line with any other
 * edit is changed if nvcc reads it the same way, and else stands twice, under an #if.
 */
#include "unit.h"

#include <ctype.h>
#include <limits.h>

#define PLATFORM "__HIP_PLATFORM_AMD__"

static const char symbol[] = "HIP_SYMBOL(";
/* What an edit may insert without changing anything for nvcc. */
static const char *const neutral[] = {"typename ",
                                      "template ",
                                      "reinterpret_cast<const void *>",
                                      "static_cast<unsigned>",
                                      "static_cast<unsigned int>",
                                      "static_cast<int>",
                                      "(",
                                      ")"};

/* Whole lines, from the start of the first to the start of the one after the last. */
struct lines {
    struct range tokens;
    int start, end;
};

bool keeps_names(const struct unit *unit)
{
    return unit->kept_names && !unit->options->shims.count;
}

void keep_row(const struct unit *unit, const char *kind, const char *cuda, const char *hip)
{
    struct gp_row row = {0};
    struct gp_error err;
    gp_row_set(&row, "kind", kind);
    gp_row_set(&row, "cuda", cuda);
    gp_row_set(&row, "hip", hip);
    cli_check(gp_table_write(unit->kept_names, &row, &row, &err), &err);
    gp_row_free(&row);
}

/* A macro sees no scope and no member, and one named `min` or `cuda` would rename too much. */
static const char *macro_target(const struct unit *unit, int token)
{
    const struct rule *rule = unit->tokens[token].rule;
    if (!keeps_names(unit) || !rule || !rule->target || !is(unit, token, rule->name) ||
        rule->with || rule->without || strcmp(rule->target, rule->name) == 0 ||
        strcmp(rule->target, "-") == 0 || in_condition(unit, token) ||
        is_any(unit, token - 1, "define undef"))
        return NULL;
    bool is_special = cli_name_matches(
        rule->name, "cu* nv* nccl* make_cu* __* cooperative_groups libraryPropertyType*");
    return is_special && !cli_name_matches(rule->name, "cuda __cuda* __nvcc*") ? rule->target
                                                                               : NULL;
}

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

static size_t match(const char *at, const char *text, size_t length)
{
    bool is_cut = length && is_name_byte(text[length - 1]) && strncmp(at, text, length) == 0 &&
                  is_name_byte(at[length]);
    return strncmp(at, text, length) == 0 && !is_cut ? length : 0;
}

/* The length of the blanks, comment or line splice at `at`. */
static size_t gap_length(const char *at)
{
    if (at[0] == '/' && at[1] == '*')
        return strstr(at + 2, "*/") ? (size_t)(strstr(at + 2, "*/") + 2 - at) : strlen(at);
    if (at[0] == '/' && at[1] == '/') {
        const char *end = strchrnul(at, '\n');
        while (*end && end[-1 - (end[-1] == '\r')] == '\\')
            end = strchrnul(end + 1, '\n');
        return (size_t)(end - at);
    }
    if (at[0] == '\\' && at[1 + (at[1] == '\r')] == '\n')
        return 2 + (at[1] == '\r');
    return isspace((unsigned char)*at) != 0;
}

/* The offset after the first, or the last, line end between two offsets; or -1. */
static int find_line_end(const struct unit *unit, int at, int stop, bool is_last)
{
    int found = -1;
    for (int length; at < stop && (found < 0 || is_last); at += length ? length : 1) {
        length = (int)gap_length(unit->source + at);
        found = unit->source[at] == '\n' ? at + 1 : found;
    }
    return found;
}

static int next_real(const struct unit *unit, int token)
{
    do
        token++;
    while (token < unit->end && unit->tokens[token].kind == BREAK);
    return token;
}

/* The lines from that of `first`, which starts one, to the next line end that no edit crosses. */
static struct lines read_lines(const struct unit *unit, int first, int floor)
{
    int start = find_line_end(unit, floor, unit->tokens[first].start, true);
    struct lines lines = {{first, first}, start < 0 ? floor : start, -1};
    for (int i = first; lines.end < 0; i = next_real(unit, lines.tokens.last)) {
        int edit = unit->tokens[i].edit, last = edit ? unit->edits[edit].last : i;
        while (unit->tokens[last].kind == BREAK)
            last--;
        lines.tokens.last = last;
        int next = next_real(unit, last),
            stop = next < unit->end ? unit->tokens[next].start : unit->size;
        lines.end = find_line_end(unit, unit->tokens[last].end, stop, false);
        lines.end = lines.end < 0 && next >= unit->end ? unit->size : lines.end;
    }
    return lines;
}

static size_t match_neutral(const char *at)
{
    size_t length = 0;
    for (size_t i = 0; i < GP_COUNT(neutral) && !length; i++)
        length = has_prefix(at, neutral[i]) ? strlen(neutral[i]) : 0;
    return length;
}

/* Prints `ported` with CUDA's names again. False if it then differs in more than neutral words. */
static bool restore_names(FILE *out, const struct unit *unit, struct range range, const char *at)
{
    int token = range.first, depth = 0, symbol_depth = INT_MIN;
    for (size_t length; *at; at += length) {
        const struct token *old = &unit->tokens[token];
        const char *target = token <= range.last ? macro_target(unit, token) : NULL;
        length = gap_length(at);
        if (!length && (has_prefix(at, symbol) || (*at == ')' && depth == symbol_depth))) {
            symbol_depth = *at == ')' ? INT_MIN : depth;
            length = *at == ')' ? 1 : strlen(symbol);
            continue;
        }
        if (!length && token <= range.last &&
            ((length = match(at, unit->source + old->start, (size_t)(old->end - old->start))) ||
             (target && (length = match(at, target, strlen(target)))))) {
            fwrite(unit->source + old->start, 1, (size_t)(old->end - old->start), out);
            token = next_real(unit, token);
        } else if (!length && token <= range.last && is(unit, token, "register")) {
            token = next_real(unit, token);
            continue;
        } else if (length || (length = match_neutral(at))) {
            fwrite(at, 1, length, out);
        } else {
            return false;
        }
        depth += (length == 1 && *at == '(') - (length == 1 && *at == ')');
    }
    return token > range.last;
}

/* The condition of an #if, #ifdef or their kin as an expression; the caller frees it. */
static char *condition_of(const char *directive)
{
    const char *word = directive + 1 + strspn(directive + 1, " \t");
    const char *rest = word + strspn(word, "abcdefghijklmnopqrstuvwxyz");
    bool is_test = strncmp(rest - 3, "def", 3) == 0, is_negated = is_test && rest[-4] == 'n';
    rest += strspn(rest, " \t");
    return is_test ? cli_format("%sdefined(%s)", is_negated ? "!" : "", rest)
                   : cli_format("%s", rest);
}

static char *join_conditions(const struct unit *unit, struct range range, const char *old,
                             const char *ported)
{
    char *cuda = condition_of(old), *hip = condition_of(ported), *text;
    const char *word = begins_with(unit, range.first + 1, "el") ? "elif" : "if";
    bool is_plain = is_any(unit, range.first + 1, "ifdef ifndef") &&
                    is_any(unit, range.last, "__CUDACC__ __NVCC__ __CUDA_ARCH__");
    if (is_plain && !strchr(hip, ' '))
        text = cli_format("#%s %s %s %s", word, cuda, *cuda == '!' ? "&&" : "||", hip);
    else
        text = cli_format("#%s defined(" PLATFORM ") ? (%s) : (%s)", word, hip, cuda);
    free(cuda);
    free(hip);
    return text;
}

static void clear_edits(struct unit *unit, struct range range)
{
    for (int i = range.first; i <= range.last; i++)
        unit->tokens[i].edit = unit->tokens[i].affix = 0;
}

static void branch(struct unit *unit, struct lines lines, const char *ported)
{
    const char *newline = line_ending(unit), *source = unit->source;
    int first = unit->tokens[lines.tokens.first].start;
    bool has_end = source[lines.end - 1] == '\n';
    struct edit *edit =
        replace(unit, lines.tokens, "#ifdef " PLATFORM "%s%.*s%s%s#else%s%.*s%s#endif%s", newline,
                first - lines.start, source + lines.start, ported, newline, newline,
                lines.end - lines.start, source + lines.start, has_end ? "" : newline, newline);
    edit->start = lines.start;
    edit->end = lines.end;
    /* The line that stays is not counted as changed, and the three directives are. */
    unit->stats.changed_lines += 3;
}

static void keep_lines(struct unit *unit, struct lines lines)
{
    struct range range = lines.tokens;
    bool is_edited = false;
    for (int i = range.first; i <= range.last; i++) {
        const char *target = macro_target(unit, i);
        if (target)
            keep_row(unit, "name", unit->tokens[i].rule->name, target);
        is_edited |= unit->tokens[i].edit || unit->tokens[i].affix;
    }
    if (!is_edited)
        return;
    int start = unit->tokens[range.first].start;
    char *old = cli_format("%.*s", unit->tokens[range.last].end - start, unit->source + start);
    char *ported = rendered(unit, range), *restored;
    size_t size;
    FILE *out = cli_need(open_memstream(&restored, &size));
    bool is_neutral = restore_names(out, unit, range, ported);
    close_text(out);
    clear_edits(unit, range);
    if (is_neutral && strcmp(restored, old) != 0) {
        replace(unit, range, "%s", restored);
    } else if (!is_neutral &&
               in_directive(unit, range.first, "if ifdef ifndef elif elifdef elifndef")) {
        char *text = join_conditions(unit, range, old, ported);
        replace(unit, range, "%s", text);
        free(text);
    } else if (!is_neutral) {
        branch(unit, lines, ported);
    }
    free(old);
    free(ported);
    free(restored);
}

void keep_cuda(struct unit *unit)
{
    int floor = has_prefix(unit->source, "\xef\xbb\xbf") ? 3 : 0;
    for (int i = next_real(unit, MARGIN - 1); i < unit->end;) {
        struct lines lines = read_lines(unit, i, floor);
        keep_lines(unit, lines);
        floor = lines.end;
        i = next_real(unit, lines.tokens.last);
    }
    char *inserted = unit->insertion.text;
    if (inserted && *inserted) {
        const char *newline = line_ending(unit);
        /* A shim is what defines the platform, so before it only the compiler can be asked. */
        unit->insertion.text =
            cli_format("%s#if defined(__HIPCC__) || defined(" PLATFORM ")%s%s#endif%s",
                       strchr("\r\n", *inserted) ? newline : "", newline,
                       inserted + strspn(inserted, "\r\n"), newline);
        free(inserted);
    }
}
