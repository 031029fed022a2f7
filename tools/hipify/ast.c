/* Parses a file once, and lays its syntax tree over the tokens. */
#include "ast.h"

#include "base/file.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/* Macros and templates can make a small file as large and as deep as they like. */
enum { PARSE_BYTES = 1 << 30, DEEPEST = 512, MOST_NODES = 1 << 21 };

/* The device's side, which takes PTX's constraints. Only errors and two warnings are wanted. */
static const char *const flags[] = {"-xcuda",
                                    "--cuda-device-only",
                                    "-nocudainc",
                                    "-nocudalib",
                                    "--cuda-path=/none",
                                    BARE_TARGET,
                                    "-undef",
                                    "-std=gnu++17",
                                    "-ferror-limit=0",
                                    "-fno-builtin",
                                    "-fno-spell-checking",
                                    "-Wno-everything",
                                    "-Wc++11-narrowing",
                                    "-Wc++20-extensions",
                                    "-Xclang",
                                    "-disable-pragma-debug-crash"};

/* libclang recovers from a crash by its signal handler, which after an overflow needs a stack. */
static void survive_overflow(void)
{
    static char stack[1 << 16];
    struct sigaction action;
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGSEGV, NULL, &action);
    action.sa_flags |= SA_ONSTACK;
    sigaction(SIGSEGV, &action, NULL);
}

/* Lets the process grow by PARSE_BYTES. Returns the limit that it had. */
static struct rlimit limit_memory(void)
{
    struct rlimit old, lower;
    char *pages = NULL;
    size_t size;
    getrlimit(RLIMIT_AS, &old);
    lower = old;
    if (gp_file_read("/proc/self/statm", BUFSIZ, &pages, &size, NULL) == GP_OK)
        lower.rlim_cur = strtoull(pages, NULL, 10) * getpagesize() + PARSE_BYTES;
    if (lower.rlim_cur < old.rlim_cur)
        setrlimit(RLIMIT_AS, &lower);
    free(pages);
    return old;
}

/* To parse a unit again with other texts saves reading the flags. Null if clang gave up. */
static CXTranslationUnit parse(struct clang *clang, struct CXUnsavedFile *files, int count)
{
    struct rlimit old = limit_memory();
    if (!clang->parsed) {
        survive_overflow();
        clang->parsed =
            clang_parseTranslationUnit(clang->index, files->Filename, flags, GP_COUNT(flags), files,
                                       count, CXTranslationUnit_KeepGoing);
    } else if (clang_reparseTranslationUnit(clang->parsed, count, files, 0) != 0) {
        clang_disposeTranslationUnit(clang->parsed);
        clang->parsed = NULL;
    }
    setrlimit(RLIMIT_AS, &old);
    return clang->parsed;
}

/* The last token that begins at or before an offset of the parsed text. */
static int token_before(const struct unit *unit, CXFile file, unsigned offset)
{
    int low = MARGIN, high = unit->end;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (unit->ast->offsets[middle] <= (int)offset)
            low = middle + 1;
        else
            high = middle;
    }
    return file == unit->ast->file && low > MARGIN ? low - 1 : 0;
}

int token_at(const struct unit *unit, CXSourceLocation location)
{
    CXFile file;
    unsigned offset;
    clang_getFileLocation(location, &file, NULL, NULL, &offset);
    return token_before(unit, file, offset);
}

int token_spelled_at(const struct unit *unit, CXSourceLocation location)
{
    CXFile file;
    unsigned offset;
    clang_getSpellingLocation(location, &file, NULL, NULL, &offset);
    return token_before(unit, file, offset);
}

struct range tokens_of(const struct unit *unit, CXSourceRange extent)
{
    CXFile file;
    unsigned end;
    clang_getFileLocation(clang_getRangeEnd(extent), &file, NULL, NULL, &end);
    return (struct range){token_at(unit, clang_getRangeStart(extent)),
                          token_before(unit, file, end - 1)};
}

bool is_function(CXCursor cursor)
{
    return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_FunctionTemplate ||
           cursor.kind == CXCursor_CXXMethod || cursor.kind == CXCursor_Constructor ||
           cursor.kind == CXCursor_Destructor || cursor.kind == CXCursor_ConversionFunction;
}

bool is_class(CXCursor cursor)
{
    return cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_ClassDecl ||
           cursor.kind == CXCursor_UnionDecl || cursor.kind == CXCursor_ClassTemplate ||
           cursor.kind == CXCursor_ClassTemplatePartialSpecialization;
}

struct walk {
    struct unit *unit;
    int parent, depth;
};

static enum CXChildVisitResult add_node(CXCursor cursor, CXCursor parent, CXClientData data)
{
    const struct walk *walk = data;
    struct ast *ast = walk->unit->ast;
    if (clang_isAttribute(cursor.kind) || (parent.kind == CXCursor_TranslationUnit &&
                                           !token_at(walk->unit, clang_getCursorLocation(cursor))))
        return CXChildVisit_Continue;
    struct range range = tokens_of(walk->unit, clang_getCursorExtent(cursor));
    int node = ast->count++;
    ast->nodes = grow(ast->nodes, node, sizeof *ast->nodes);
    ast->nodes[node] = (struct node){cursor, range, walk->parent, 0, ast->latest[range.first]};
    if (range.first)
        ast->latest[range.first] = node;
    if (cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_ParmDecl)
        ast->variables[token_at(walk->unit, clang_getCursorLocation(cursor))] = node;
    if (is_function(cursor) && range.first && !ast->functions[range.last])
        for (int i = range.first; i <= range.last; i++)
            ast->functions[i] = node;
    if (walk->depth < DEEPEST)
        clang_visitChildren(cursor, add_node, &(struct walk){walk->unit, node, walk->depth + 1});
    ast->nodes[node].end = ast->count;
    return ast->count < MOST_NODES ? CXChildVisit_Continue : CXChildVisit_Break;
}

const struct ast *ast_of(struct unit *unit)
{
    if (unit->ast)
        return unit->ast;
    struct ast *ast = unit->ast = cli_need(calloc(1, sizeof *ast));
    ast->nodes = grow(NULL, ast->count++, sizeof *ast->nodes);
    ast->nodes[0] = (struct node){.cursor = clang_getNullCursor()};
    if (unit->end > MOST_PARSED)
        return ast;
    size_t slots = (size_t)unit->end + MARGIN;
    ast->offsets = cli_need(calloc(4 * slots, sizeof *ast->offsets));
    ast->latest = ast->offsets + slots;
    ast->functions = ast->latest + slots;
    ast->variables = ast->functions + slots;
    int count;
    struct CXUnsavedFile *files = files_to_parse(unit, ast->offsets, &count);
    if ((ast->parsed = parse(unit->clang, files, count))) {
        ast->file = clang_getFile(ast->parsed, files->Filename);
        clang_visitChildren(clang_getTranslationUnitCursor(ast->parsed), add_node,
                            &(struct walk){unit, 0, 0});
    }
    for (int i = 0; i < count; i++)
        free((char *)files[i].Contents);
    free(files);
    return ast;
}

void ast_free(struct ast *ast)
{
    if (ast) {
        free(ast->nodes);
        free(ast->offsets);
        words_free(&ast->aliases);
    }
    free(ast);
}

int child_of(const struct ast *ast, int node, int index)
{
    int child = node + 1;
    while (index-- > 0 && child < ast->nodes[node].end)
        child = ast->nodes[child].end;
    return child < ast->nodes[node].end ? child : 0;
}

int find_node(struct unit *unit, int token, enum CXCursorKind kind)
{
    const struct ast *ast = ast_of(unit);
    int node = ast->parsed ? ast->latest[token] : 0;
    while (node && ast->nodes[node].cursor.kind != kind)
        node = ast->nodes[node].previous;
    return node;
}

/* Whether nothing in the text stands for the node, which only converts its child. */
static bool is_conversion(const struct ast *ast, int node)
{
    const struct node *it = &ast->nodes[node];
    if (it->end == node + 1 || it[1].range.first != it->range.first ||
        it[1].range.last != it->range.last || !clang_isExpression(it[1].cursor.kind))
        return false;
    /* Clang puts an expression without a type around one that has an error. */
    if (it->cursor.kind == CXCursor_UnexposedExpr)
        return clang_getCursorType(it->cursor).kind != CXType_Dependent;
    enum CXCursorKind callee = clang_getCursorReferenced(it->cursor).kind;
    return callee == CXCursor_Constructor || callee == CXCursor_ConversionFunction;
}

int find_expression(struct unit *unit, struct range range)
{
    const struct ast *ast = ast_of(unit);
    int found = 0;
    for (int it = ast->parsed ? ast->latest[range.first] : 0; it; it = ast->nodes[it].previous)
        if (ast->nodes[it].range.last == range.last &&
            clang_isExpression(ast->nodes[it].cursor.kind))
            found = it;
    while (found && is_conversion(ast, found))
        found++;
    return found;
}

struct spaces {
    int set;
    unsigned from; /* attributes before this offset are left out */
    CXFile file;
};

static enum CXChildVisitResult add_space(CXCursor cursor, CXCursor parent, CXClientData data)
{
    struct spaces *spaces = data;
    (void)parent;
    /* The attributes come first, but for a template's parameters. */
    if (cursor.kind == CXCursor_TemplateTypeParameter ||
        cursor.kind == CXCursor_NonTypeTemplateParameter ||
        cursor.kind == CXCursor_TemplateTemplateParameter)
        return CXChildVisit_Continue;
    if (!clang_isAttribute(cursor.kind))
        return CXChildVisit_Break;
    CXFile file;
    unsigned offset;
    clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, NULL, NULL, &offset);
    if (spaces->file && (file != spaces->file || offset < spaces->from))
        return CXChildVisit_Continue;
    CXString note = clang_getCursorSpelling(cursor);
    if (cursor.kind == CXCursor_CUDAGlobalAttr || !strcmp(clang_getCString(note), "__device__"))
        spaces->set |= ON_DEVICE;
    else if (strcmp(clang_getCString(note), "__host__") == 0)
        spaces->set |= ON_HOST;
    clang_disposeString(note);
    return CXChildVisit_Continue;
}

int declared_spaces(CXCursor function, bool is_own)
{
    struct spaces spaces = {0};
    if (is_own)
        clang_getExpansionLocation(clang_getRangeStart(clang_getCursorExtent(function)),
                                   &spaces.file, NULL, NULL, &spaces.from);
    clang_visitChildren(function, add_space, &spaces);
    return spaces.set;
}

int spaces_at(struct unit *unit, int token)
{
    if (unit->tokens[token].directive)
        return ON_HOST | ON_DEVICE;
    const struct ast *ast = ast_of(unit);
    int function = ast->parsed ? ast->functions[token] : 0;
    struct range head = function_head(unit, token);
    int spaces = function ? declared_spaces(ast->nodes[function].cursor, false) : 0;
    spaces |= find_any(unit, head, "__device__ __global__") ? ON_DEVICE : 0;
    spaces |= find_any(unit, head, "__host__") ? ON_HOST : 0;
    return spaces ? spaces : function || head.first ? ON_HOST : 0;
}
