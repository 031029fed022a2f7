/* nvcc's flags become clang's, by the rows of data/build/flags.csv. */
#include "build.h"

/* A flag where it stands. Its value may be the next word, or start the next piece. */
struct flag {
    struct span name, value;
    const struct span *piece, *value_piece;
    bool is_joined; /* by = */
};

static bool is_continuation(const char *at)
{
    return at[0] == '\\' && (at[1] == '\n' || at[1] == '\r');
}

static int quote_length(const char *at)
{
    return *at == '"' || *at == '\'' ? 1 : at[0] == '\\' && at[1] == '"' ? 2 : 0;
}

/* A quote opens only at the start or after =; any other closes a string that the word is in. */
static const char *value_end(const char *start, const char *stop)
{
    const char *at = start;
    for (int depth = 0; at < stop && !is_continuation(at); at++) {
        int quote = quote_length(at);
        if (quote && depth == 0) {
            bool opens = at == start || at[-1] == '=';
            const char *close = memmem(at + quote, (size_t)(stop - at - quote), at, (size_t)quote);
            if (!opens || !close)
                break;
            at = close + quote - 1;
        } else if (strchr("({[", *at) || (*at == '<' && at[-1] == '$' && is_name_byte(at[1]))) {
            depth++;
        } else if (strchr(")}]>", *at)
                       ? depth-- == 0
                       : depth == 0 && (isspace((unsigned char)*at) || *at == ';')) {
            break;
        }
    }
    return at;
}

static void find_value(const struct statement *statement, struct flag *flag,
                       const struct span *last_piece)
{
    const char *at = flag->name.end;
    flag->value_piece = flag->piece;
    flag->is_joined = at < flag->piece->end && *at == '=';
    at += flag->is_joined;
    while (!flag->is_joined && at < flag->piece->end &&
           (isspace((unsigned char)*at) || is_continuation(at) ||
            (*at == ';' && statement->file->syntax == CMAKE) ||
            (*at == ',' && at == flag->name.end)))
        at++;
    if (!flag->is_joined && at == flag->piece->end && flag->piece < last_piece) {
        flag->value = *++flag->value_piece;
        if (is_quoted(flag->value) && !span_holds(flag->value, " -"))
            return;
        at = flag->value.start;
    }
    flag->value = (struct span){at, value_end(at, flag->value_piece->end)};
}

static bool names_nvidia_gpu(struct span value)
{
    return span_holds(value, "sm_") || span_holds(value, "compute_") ||
           span_among(value, "all all-major");
}

static bool fits(const struct statement *statement, const struct gp_row *rule,
                 const struct flag *flag)
{
    const char *value = gp_row_get(rule, "value");
    bool is_architecture = strcmp(value, "architecture") == 0;
    if (!span_among(flag->name, gp_row_get(rule, "nvcc")))
        return false;
    /* Apple's compilers have an -arch too. */
    if (is_architecture && !span_holds(flag->name, "gen"))
        return names_nvidia_gpu(flag->value) ||
               (flag->is_joined && (statement->is_for_nvcc || span_is(flag->value, "native") ||
                                    *flag->value.start == '$'));
    if (*gp_row_get(rule, "where") && !statement->is_for_nvcc)
        return false;
    if (!*value)
        return !flag->is_joined;
    if (strcmp(value, "joined") == 0)
        return span_is(flag->name, "-std") ? !flag->is_joined && span_starts(flag->value, "c++")
                                           : span_length(flag->value) > 0;
    if (strcmp(value, "number") == 0)
        return isdigit((unsigned char)*flag->value.start) || *flag->value.start == '$';
    return is_architecture || strcmp(value, "dropped") == 0 || strcmp(value, "list") == 0 ||
           span_is(flag->value, value);
}

/* A quoted CMake argument that would be left empty goes whole. */
static void drop(struct statement *statement, struct span span, const struct span *piece)
{
    bool is_whole = span.start == piece->start && span.end == piece->end;
    if (statement->file->syntax == CMAKE && is_whole && *statement->separator == ';')
        span = with_quotes(span);
    if (span_length(span))
        remove_word(statement->file, span);
}

/* `text` with the statement's separator for each blank; the caller frees it. */
static char *separate(const struct statement *statement, const struct span *piece, const char *text)
{
    char *words = NULL;
    size_t size;
    FILE *out = cli_need(open_memstream(&words, &size));
    bool is_list = *statement->separator == ';';
    for (size_t length; *text; text += length + (text[length] == ' ')) {
        length = strcspn(text, " ");
        bool is_paired = is_list && statement->is_in_options && strncmp(text, "-Xarch_", 7) == 0;
        fprintf(out, "%s%.*s", is_paired ? "SHELL:" : "", (int)length, text);
        if (text[length])
            fputs(!is_paired ? statement->separator : is_quoted(*piece) ? " " : "\\ ", out);
    }
    if (fclose(out) != 0)
        cli_die("out of memory");
    return words;
}

/* Replaces the flag, with its value unless that is null. Blanks in `text` separate flags. */
static void put(struct statement *statement, const struct flag *flag, const struct span *value,
                const char *text)
{
    struct span span = flag->name;
    if (value && flag->value_piece == flag->piece)
        span.end = value->end;
    char *words = separate(statement, flag->piece, text);
    if (*words)
        replace(statement->file, span, "%s", words);
    else
        drop(statement, span, flag->piece);
    if (value && flag->value_piece != flag->piece)
        drop(statement, *value, flag->value_piece);
    free(words);
}

static void insert(struct statement *statement, const struct span *piece, const char *at,
                   const char *text)
{
    char *words = separate(statement, piece, text);
    replace(statement->file, (struct span){at, at}, "%s", words);
    free(words);
}

static bool is_host_only(struct span word)
{
    char *flag = cli_format("%.*s", span_length(word), word.start), globs[] = HOST_ONLY_FLAGS;
    for (char *at = globs; (at = strchr(at, '%'));)
        *at = '*';
    bool is = !strchr(flag, '/') && cli_name_matches(flag, globs);
    free(flag);
    return is;
}

/* nvcc optimises kernels fully and exactly, whatever the host's compiler is told. */
static void keep_on_host(struct statement *statement, const struct span *piece, struct span word)
{
    if (span_starts(word, "-O") && !span_among(word, "-O2 -O3"))
        insert(statement, piece, word.end, " -Xarch_device -O3");
    else if (is_host_only(word))
        insert(statement, piece, word.start, "-Xarch_host ");
    else if (*word.start == '$' && statement->file->syntax == MAKE) {
        replace(statement->file, (struct span){word.start, word.start}, "$(call host_flags,");
        replace(statement->file, (struct span){word.end, word.end}, ")");
    } else if (*word.start == '$' && word.start[1] != '<') {
        insert(statement, piece, word.end, " -Xarch_device -fno-fast-math");
    }
}

/* -Xcompiler a,b and -Xcompiler "a b" are a and b, which clang takes as they are. */
static void unwrap_list(struct statement *statement, const struct flag *flag, const char *prefix)
{
    struct file *file = statement->file;
    struct span list = flag->value;
    int quote = span_length(list) > 1 ? quote_length(list.start) : 0;
    if (quote && span_length(list) >= 2 * quote && quote_length(list.end - quote) == quote) {
        replace(file, (struct span){list.end - quote, list.end}, "%s", "");
        list = (struct span){list.start + quote, list.end - quote};
    }
    if (flag->value_piece == flag->piece)
        replace(file, (struct span){flag->name.start, list.start}, "%s", prefix);
    else
        put(statement, flag, NULL, *prefix ? "-Xlinker" : "");
    int depth = 0;
    bool is_linker_list = *prefix;
    for (const char *at = list.start, *word = at; at <= list.end; at++) {
        bool is_inside = at < list.end;
        depth += is_inside * ((strchr("({", *at) != NULL) - (strchr(")}", *at) != NULL));
        is_linker_list |= strncmp(at, "-Wl", 3) == 0;
        if (is_inside && at[0] == '\\' && at[1] == ',') {
            replace(file, (struct span){at, at + 1}, "%s", ""), at++;
        } else if (!is_inside || (depth == 0 && strchr(is_linker_list ? " \t" : ", \t", *at))) {
            if (at > word && !*prefix)
                keep_on_host(statement, flag->value_piece, (struct span){word, at});
            if (is_inside && *at == ',')
                replace(file, (struct span){at, at + 1}, "%s", statement->separator);
            is_linker_list &= *at == ',' || *prefix;
            word = at + 1;
        }
    }
}

/* A variable that is the whole architecture may now be given an AMD GPU's name. */
static void port_architecture(struct statement *statement, const struct flag *flag)
{
    struct file *file = statement->file;
    struct span value = flag->value, name = {0};
    bool is_variable =
        *value.start == '$' && next_reference(value, &name) && name.end + 1 == value.end;
    char *text = file->syntax == SHELL ? cli_format("--offload-arch=${GPU_TARGETS:-gfx90a}")
                 : !is_variable
                     ? cli_format("--offload-arch=$(GPU_TARGETS)")
                     : cli_format("--offload-arch=$(or $(filter gfx%%,%.*s),$(GPU_TARGETS))",
                                  span_length(value), value.start);
    /* CMake passes the architectures itself. */
    put(statement, flag, &value, file->syntax == CMAKE || statement->has_architecture ? "" : text);
    statement->has_architecture = true;
    if (file->syntax == CMAKE)
        warn_of_architecture(file, value);
    free(text);
}

void warn_of_architecture(struct file *file, struct span value)
{
    struct span name = {0};
    if (next_reference(value, &name) && !span_holds(name, "_ARCHITECTURES"))
        warn(file, name, "review", "no longer chooses the architecture",
             "set CMAKE_HIP_ARCHITECTURES");
}

static void apply(struct statement *statement, const struct gp_row *rule, const struct flag *flag)
{
    const char *value = gp_row_get(rule, "value"), *text = gp_row_get(rule, "clang");
    bool is_make = statement->file->syntax == MAKE;
    if (strcmp(value, "list") == 0) {
        unwrap_list(statement, flag, text);
    } else if (strcmp(value, "joined") == 0) {
        char *joined = cli_format("%s%.*s", text, span_length(flag->value), flag->value.start);
        put(statement, flag, &flag->value, joined);
        free(joined);
    } else if (strcmp(value, "architecture") == 0) {
        port_architecture(statement, flag);
    } else {
        put(statement, flag, *value ? &flag->value : NULL, text);
    }
    /* In a Makefile, port_recipe completes what separate compilation needs. */
    if (*gp_row_get(rule, "note") && !(is_make && strstr(text, "-fgpu-rdc")))
        warn(statement->file, flag->name, "review", "has no exact counterpart",
             gp_row_get(rule, "note"));
}

static void port_flag(struct statement *statement, struct flag *flag, const struct span *last_piece)
{
    const struct rules *rules = &statement->file->project->flags;
    /* nvcc's -O is for the host. In a Makefile, where gcc may share it, port_recipe sees to it. */
    if (statement->file->syntax == CMAKE && statement->is_for_nvcc &&
        span_among(flag->name, "-O0 -O1") && !span_holds(statement->span, "-g") &&
        !span_holds(statement->span, "-X") && !span_holds(statement->span, "CXX"))
        keep_on_host(statement, flag->piece, flag->name);
    bool is_known = false;
    for (const struct gp_row *rule = rules->rows; rule < rules->rows + rules->count; rule++) {
        if (!span_among(flag->name, gp_row_get(rule, "nvcc")))
            continue;
        if (!is_known)
            find_value(statement, flag, last_piece);
        is_known = true;
        if (fits(statement, rule, flag)) {
            apply(statement, rule, flag);
            return;
        }
    }
}

void port_flags(struct statement *statement, const struct span *pieces, size_t count)
{
    const struct file *file = statement->file;
    const char *separator = statement->separator;
    for (const struct span *piece = pieces; piece < pieces + count; piece++) {
        /* In CMake, blanks separate flags only in a string; in a list, semicolons do. */
        bool is_string = is_quoted(*piece) ? span_holds(*piece, " ")
                                           : !span_holds(*piece, "$<") && !statement->is_in_options;
        statement->separator = is_string ? " " : separator;
        if (statement->command && is_prose(statement->command, (size_t)(piece - pieces)))
            continue;
        for (const char *at = piece->start; at < piece->end; at++) {
            if (*at != '-' || file->is_edited[at - file->text] ||
                (at > piece->start && !strchr(" \t\n\"';:(,=[", at[-1])))
                continue;
            struct flag flag = {.name = {at, at}, .piece = piece};
            while (flag.name.end < piece->end &&
                   (is_name_byte(*flag.name.end) || *flag.name.end == '-'))
                flag.name.end++;
            if (flag.name.end == piece->end || !strchr("./$+", *flag.name.end))
                port_flag(statement, &flag, pieces + count - 1);
        }
    }
    statement->separator = separator;
}
