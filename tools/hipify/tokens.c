/* From libclang's tokens to ours, with their directives, branches and brackets. */
#include "ast.h"

#include "base/text.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";

/* libclang tokenizes only a file that it has parsed, and parses one skipped string fastest. */
static const char skip_all[] = "#if 0\nR\"gpuport(\n";

void *grow(void *items, int count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? cli_need(reallocarray(items, count ? 2 * (size_t)count : 1, size)) : items;
}

/* The length of the backslash and line end at `text`, or 0. */
static int splice_length(const char *text)
{
    if (*text != '\\')
        return 0;
    int length = 1 + (int)strspn(text + 1, " \t");
    if (text[length] == '\r' && text[length + 1] == '\n')
        return length + 2;
    return text[length] == '\n' || text[length] == '\r' ? length + 1 : 0;
}

/* The offset of the first line end in the blanks from `start` to `end`, or -1. */
static int find_line_end(const char *source, int start, int end)
{
    for (int at = start; at < end; at++) {
        if (source[at] == '\n' || source[at] == '\r')
            return at;
        if (splice_length(source + at))
            at += splice_length(source + at) - 1;
    }
    return -1;
}

static void remove_splices(struct unit *unit, struct token *token)
{
    while (token->start < token->end && splice_length(unit->source + token->start))
        token->start += splice_length(unit->source + token->start);
    token->text = unit->source + token->start;
    token->length = token->end - token->start;
    if (token->kind == LITERAL || !memchr(token->text, '\\', token->length))
        return;
    words_add(&unit->spellings, token->text, token->length);
    char *clean = unit->spellings.items[unit->spellings.count - 1], *to = clean;
    for (const char *from = clean; *from;)
        if (splice_length(from))
            from += splice_length(from);
        else
            *to++ = *from++;
    token->text = clean;
    token->length = (int)(to - clean);
}

static void add_token(struct unit *unit, struct token token)
{
    unit->tokens = grow(unit->tokens, unit->end, sizeof token);
    unit->tokens[unit->end++] = token;
}

static void add_breaks(struct unit *unit, int count, int offset, int directive)
{
    while (count--)
        add_token(unit, (struct token){
                            .text = "", .start = offset, .end = offset, .directive = directive});
}

/* C++ reads <<< as << and <. True if the token was made part of the one before. */
static bool join_chevrons(struct unit *unit, const struct token *token)
{
    struct token *last = &unit->tokens[unit->end - 1];
    if (token->length != 1 || last->length != 2 || last->text + 2 != token->text ||
        !(is(unit, unit->end - 1, "<<") || is(unit, unit->end - 1, ">>")) ||
        token->text[0] != last->text[0])
        return false;
    last->length++;
    last->end++;
    return true;
}

static int offset_of(CXSourceLocation location)
{
    unsigned offset;
    clang_getFileLocation(location, NULL, NULL, NULL, &offset);
    return (int)offset;
}

/* How far the tokens have been copied. An offset in the lexed text plus `shift` is the source's. */
struct lexer {
    CXTranslationUnit lexed;
    int shift, done, directive;
    bool begins_line;
    int last_needed; /* the last token that a pass may act on */
};

/* Generated files are mostly plain arithmetic and tables, in which nothing is ported. */
static bool is_needed(const struct unit *unit, int token)
{
    const struct token *it = &unit->tokens[token];
    if (it->directive || it->kind == PUNCTUATION || it->kind == LITERAL)
        return it->directive || is(unit, token, "<<<") || is(unit, token, "<<");
    return *it->text == '_' || is_any(unit, token, "asm register operator min max") ||
           rules_find(unit->rules, it->text, it->length) ||
           rules_find_prefix(unit->rules, it->text, it->length) ||
           name_has_trait(unit->rules, it->text, it->length, NULL);
}

/*
 * In a file that is too large to parse, forgets the statement or the element of a list that has
 * just ended, if no needed token is near. That bounds the memory and the time.
 */
static void forget_element(struct unit *unit, struct lexer *lexer)
{
    enum { NEAR = 512, LONGEST = 256 };
    int last = unit->end - 1;
    if (unit->end <= MOST_PARSED + NEAR || is_needed(unit, last))
        lexer->last_needed = last;
    if (last - lexer->last_needed < NEAR || !is_any(unit, last, ", ; }"))
        return;
    for (int i = last, depth = 0; i > last - LONGEST && depth >= 0; i--) {
        if (i < last && depth == 0 && is_same(unit, i, last)) {
            unit->end = i + 1;
            return;
        }
        if (unit->tokens[i].kind == PUNCTUATION)
            depth += is_any(unit, i, ") ] }") - is_any(unit, i, "( [ {");
    }
}

static void copy_token(struct unit *unit, struct lexer *lexer, CXToken lexed)
{
    static const uint8_t kinds[] = {[CXToken_Punctuation] = PUNCTUATION,
                                    [CXToken_Keyword] = KEYWORD,
                                    [CXToken_Identifier] = NAME,
                                    [CXToken_Literal] = LITERAL,
                                    [CXToken_Comment] = BREAK};
    CXSourceRange extent = clang_getTokenExtent(lexer->lexed, lexed);
    struct token token = {.start = offset_of(clang_getRangeStart(extent)) + lexer->shift,
                          .end = offset_of(clang_getRangeEnd(extent)) + lexer->shift,
                          .kind = kinds[clang_getTokenKind(lexed)]};
    if (token.start < lexer->done || token.end > unit->size)
        return;
    int line_end = find_line_end(unit->source, lexer->done, token.start);
    if (line_end >= 0) {
        add_breaks(unit, lexer->directive != 0, line_end, lexer->directive);
        lexer->directive = 0;
        lexer->begins_line = true;
    }
    lexer->done = token.end;
    if (token.kind == BREAK)
        return;
    remove_splices(unit, &token);
    if (lexer->begins_line && token.length == 1 && token.text[0] == '#')
        lexer->directive = unit->end;
    token.directive = lexer->directive;
    lexer->begins_line = false;
    if (!join_chevrons(unit, &token))
        add_token(unit, token);
    forget_element(unit, lexer);
}

/* Piece by piece, since libclang's tokens for a large file would not fit beside ours. */
static void copy_tokens(struct unit *unit, CXTranslationUnit lexed, CXFile file, int shift)
{
    enum { PIECE = 1 << 20 };
    struct lexer lexer = {lexed, shift, shift + (int)strlen(skip_all), .begins_line = true};
    add_breaks(unit, MARGIN, lexer.done, 0);
    for (int end = 0; end < unit->size && unit->end < MOST_TOKENS;) {
        end = end > lexer.done ? end : lexer.done;
        end = unit->size - end > PIECE ? end + PIECE : unit->size;
        CXSourceLocation start = clang_getLocationForOffset(lexed, file, lexer.done - shift);
        CXToken *tokens;
        unsigned count;
        clang_tokenize(lexed,
                       clang_getRange(start, clang_getLocationForOffset(lexed, file, end - shift)),
                       &tokens, &count);
        for (unsigned i = 0; i < count; i++)
            copy_token(unit, &lexer, tokens[i]);
        clang_disposeTokens(lexed, tokens, count);
    }
    int line_end = find_line_end(unit->source, lexer.done, unit->size);
    add_breaks(unit, lexer.directive != 0, line_end < 0 ? unit->size : line_end, lexer.directive);
    add_breaks(unit, MARGIN, unit->size, 0);
    unit->end -= MARGIN;
}

/* To parse a unit again with another text saves reading the flags, which is most of the cost. */
static CXTranslationUnit parse(struct clang *clang, struct CXUnsavedFile *file)
{
    static const char *const flags[] = {"-xc++",  "-std=c++17",   BARE_TARGET,
                                        "-undef", "-fno-builtin", "-w"};
    if (clang->lexed && clang_reparseTranslationUnit(clang->lexed, 1, file, 0) == 0)
        return clang->lexed;
    clang_disposeTranslationUnit(clang->lexed);
    return clang->lexed = clang_parseTranslationUnit(
               clang->index, file->Filename, flags, GP_COUNT(flags), file, 1,
               CXTranslationUnit_SingleFileParse | CXTranslationUnit_SkipFunctionBodies |
                   CXTranslationUnit_Incomplete);
}

static bool lex(struct unit *unit)
{
    int skipped = has_prefix(unit->source, byte_order_mark) ? (int)strlen(byte_order_mark) : 0;
    char *text = cli_need(gp_text_format("%s%s", skip_all, unit->source + skipped));
    struct CXUnsavedFile file = {"source.cu", text, strlen(text)};
    CXTranslationUnit parsed = parse(unit->clang, &file);
    free(text);
    if (!parsed)
        return false;
    copy_tokens(unit, parsed, clang_getFile(parsed, file.Filename),
                skipped - (int)strlen(skip_all));
    return true;
}

static int add_branch(struct unit *unit, struct branch branch)
{
    unit->branches = grow(unit->branches, unit->branch_count, sizeof branch);
    branch.last = unit->end;
    unit->branches[unit->branch_count] = branch;
    return unit->branch_count++;
}

/* The lines of #if, #else and #endif belong to the branch around them. */
static void find_branches(struct unit *unit)
{
    int current = add_branch(unit, (struct branch){0});
    for (int i = MARGIN; i < unit->end; i++) {
        int directive = unit->tokens[i].directive;
        if (directive != i) {
            unit->tokens[i].branch = directive ? unit->tokens[directive].branch : current;
            continue;
        }
        int ended = is_any(unit, i + 1, "elif elifdef elifndef else endif") ? current : 0;
        if (ended) {
            unit->branches[ended].last = i;
            current = unit->branches[ended].parent;
        }
        unit->tokens[i].branch = current;
        if (ended ? is(unit, i + 1, "endif") : !is_any(unit, i + 1, "if ifdef ifndef"))
            continue;
        current =
            add_branch(unit, (struct branch){.parent = current, .previous = ended, .first = i});
        if (ended)
            unit->branches[ended].next = current;
    }
}

/* #ifndef X or #if !defined(X), then #define X, with nothing but directives around it all. */
static void find_guard(struct unit *unit)
{
    if (unit->branch_count < 2)
        return;
    struct branch *branch = &unit->branches[1];
    int name = branch->first + 2, define = directive_end(unit, branch->first) + 1;
    if (is(unit, name, "!") && is(unit, name + 1, "defined"))
        name += is(unit, name + 2, "(") ? 3 : 2;
    else if (!is(unit, name - 1, "ifndef"))
        return;
    for (int i = MARGIN; i < branch->first; i++)
        if (!unit->tokens[i].directive)
            return;
    branch->is_guard =
        is(unit, define + 1, "define") && is_same(unit, name, define + 2) && !branch->next &&
        (branch->last == unit->end || directive_end(unit, branch->last) + 1 == unit->end);
}

/* Returns the bracket that is open after the token. */
static int pair_bracket(struct unit *unit, int token, int open)
{
    struct token *tokens = unit->tokens;
    char mark = tokens[token].length == 1 ? tokens[token].text[0] : 0;
    tokens[token].parent = open;
    if (mark == '(' || mark == '[' || mark == '{')
        return token;
    char wanted = mark == ')' ? '(' : mark == ']' ? '[' : mark == '}' ? '{' : 0;
    /* A macro can hide a parenthesis; a brace then closes what it left open. */
    while (wanted == '{' && open && tokens[open].text[0] != '{')
        open = tokens[open].parent;
    if (!wanted || !open || tokens[open].text[0] != wanted)
        return open;
    tokens[token].partner = open;
    tokens[open].partner = token;
    return tokens[token].parent = tokens[open].parent;
}

/* Each branch of an #if starts from the brackets that were open before the first. */
static void pair_brackets(struct unit *unit)
{
    int *open_before = cli_need(calloc(unit->branch_count, sizeof *open_before));
    int open = 0, open_in_directive = 0, branch = 1;
    for (int i = MARGIN; i < unit->end; i++) {
        if (branch < unit->branch_count && unit->branches[branch].first == i) {
            int previous = unit->branches[branch].previous;
            open = open_before[branch++] = previous ? open_before[previous] : open;
        }
        if (unit->tokens[i].directive == i)
            open_in_directive = 0;
        if (unit->tokens[i].directive)
            open_in_directive = pair_bracket(unit, i, open_in_directive);
        else
            open = pair_bracket(unit, i, open);
    }
    free(open_before);
}

bool unit_tokenize(struct unit *unit)
{
    if (!lex(unit) || unit->end >= MOST_TOKENS)
        return false;
    find_branches(unit);
    find_guard(unit);
    pair_brackets(unit);
    return true;
}

void unit_free(struct unit *unit)
{
    for (int i = 1; i < unit->edit_count; i++)
        free(unit->edits[i].text);
    for (int i = 0; i < unit->warning_count; i++) {
        free(unit->warnings[i].name);
        free(unit->warnings[i].reason);
        free(unit->warnings[i].remedy);
    }
    for (int i = 1; i < unit->affix_count; i++) {
        free(unit->affixes[i].before);
        free(unit->affixes[i].after);
    }
    ast_free(unit->ast);
    free(unit->affixes);
    free(unit->edits);
    free(unit->insertion.text);
    free(unit->warnings);
    free(unit->tokens);
    free(unit->branches);
    words_free(&unit->spellings);
    words_free(&unit->own_names);
    words_free(&unit->mentioned);
    words_free(&unit->unmentioned);
    words_free(&unit->needs);
    words_free(&unit->compat_files);
    stats_free(&unit->stats);
}
