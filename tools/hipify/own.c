/* Asks the AST which of the names that have a rule are the user's own, and leaves those alone. */
#include "ast.h"

/* A name that a class or a namespace declares. */
struct member {
    CXCursor owner;
    int token;
};

struct search {
    struct unit *unit;
    struct member *members;
    int member_count;
};

static void spare_range(struct unit *unit, int name, struct range range, bool spares_global)
{
    for (int i = range.first; i <= range.last; i++)
        if (unit->tokens[i].rule && is_same(unit, i, name) &&
            (spares_global || !is(unit, i - 1, "::")))
            unit->tokens[i].rule = NULL;
}

static void spare_everywhere(struct unit *unit, int name)
{
    words_add(&unit->own_names, unit->tokens[name].text, unit->tokens[name].length);
    spare_range(unit, name, (struct range){MARGIN, unit->end - 1}, true);
}

/* ---- Macros, which the tokens alone show */

static void spare_macro(struct unit *unit, int name)
{
    struct range body = {name + 1, directive_end(unit, name) - 1};
    const struct rule *rule = unit->tokens[name].rule;
    if (is(unit, name + 1, "(") && unit->tokens[name].end == unit->tokens[name + 1].start)
        for (int i = name + 2; i < unit->tokens[name + 1].partner; i++)
            if (unit->tokens[i].rule)
                spare_range(unit, i, body, true);
    if (!rule)
        return;
    /* `#define cudaFree hipFree` is a port already. */
    bool is_ported = rule->target && find_any(unit, body, rule->target);
    if (is_ported || (rule->target && strcmp(rule->target, "-") == 0))
        unit->tokens[name].rule = NULL;
    else if (!rule->target || is(unit, name, rule->target))
        spare_everywhere(unit, name);
}

/* ---- Declarations */

static bool in_enum(const struct unit *unit, int token)
{
    int open = unit->tokens[token].parent;
    if (!is(unit, open, "{") || !is_any(unit, token - 1, "{ ,"))
        return false;
    for (int i = open - 1; i > open - 8 && i >= MARGIN && !is_any(unit, i, "; = ) { }"); i--)
        if (is(unit, i, "enum"))
            return true;
    return false;
}

/* Parsing costs more than all else, so a file for the host must pass this test first. */
static bool may_be_declared(const struct unit *unit, int token)
{
    int before = token - 1, kind = unit->tokens[before].kind;
    const struct rule *rule = unit->tokens[token].rule;
    if (unit->tokens[token].directive || rule_is(rule, "namespace") ||
        (rule_is(rule, "define") && has_suffix(rule->name, "__")) ||
        !is_any(unit, token + 1, "= ; , ) ( [ { } :"))
        return false;
    if (in_enum(unit, token))
        return true;
    if (is(unit, before, ","))
        return !is(unit, unit->tokens[token].parent, "(") && is_any(unit, token + 1, "= ;");
    if (is_any(unit, before, "struct class union enum"))
        return is_any(unit, token + 1, "{ :");
    if (kind == KEYWORD)
        return !is_any(unit, before, "return case else do throw sizeof new");
    /* `a * warpSize` inside an expression declares nothing. */
    if (is_any(unit, before, "* & && > >>") &&
        (is_any(unit, before - 1, "( , ) ]") || is_any(unit, before - 2, ". -> + - / % = [")))
        return false;
    return kind == NAME || is_any(unit, before, "* & && > >> }");
}

static struct range range_of(const struct unit *unit, CXCursor cursor)
{
    return tokens_of(unit, clang_getCursorExtent(cursor));
}

/* The last token that sees a variable or a parameter. */
static int scope_end(const struct unit *unit, int name)
{
    int open = unit->tokens[name].parent, last = unit->tokens[open].partner;
    if (!open || !last)
        return unit->end - 1;
    while (is(unit, open, "(") && last < unit->end - 1 && !is_any(unit, last, "; }")) {
        last++;
        if (unit->tokens[last].partner > last)
            last = unit->tokens[last].partner;
    }
    return last;
}

/*
 * At file scope, a name is the user's if it is defined there for good. A prototype, a typedef of
 * CUDA's tag, an overload on CUDA's types or a stand-in under #if all mean CUDA's name.
 */
static bool is_own_global(const struct unit *unit, CXCursor cursor, int name)
{
    const struct rule *rule = unit->tokens[name].rule;
    const struct branch *branch = &unit->branches[unit->tokens[name].branch];
    /* One more overload of __ldcs does not replace those of the compatibility header. */
    if (rule->needs && rule->name[0] == '_')
        return false;
    if (has_suffix(rule->name, "*") || (rule_is(rule, "device_function") && !rule->arguments &&
                                        (!rule->target || is(unit, name, rule->target))))
        return true;
    /* The user's stand-in takes the place of ours. */
    if (rule->needs && rule->target && is(unit, name, rule->target))
        return clang_isCursorDefinition(cursor);
    if ((branch != unit->branches && !branch->is_guard) || !clang_isCursorDefinition(cursor))
        return false;
    for (int i = range_of(unit, cursor).first; i < name && rule->target; i++)
        if (unit->tokens[i].rule && cursor.kind != CXCursor_VarDecl)
            return false;
    return true;
}

/* Clang skips a method whose class it lacks, so plain locals and parameters go by tokens. */
static bool is_plain_local(const struct unit *unit, int name)
{
    static const char types[] = "int unsigned long short char bool float double auto void";
    int type = name - 1, open = unit->tokens[name].parent;
    while (is_any(unit, type, "* &") || (is(unit, type, "const") && is(unit, type - 1, "*")))
        type--;
    bool ends = is_any(unit, name + 1, "= ;"), is_type = rule_is(unit->tokens[name].rule, "type");
    if (!(is(unit, open, "(") || (is(unit, open, "{") && function_head(unit, name).first)) ||
        (!ends && !is_any(unit, name + 1, ", ) [")))
        return false;
    if (is_any(unit, type, types) ||
        (unit->tokens[type].rule && rule_is(unit->tokens[type].rule, "type")))
        return true;
    if (type < name - 1)
        return ends && unit->tokens[type].kind == NAME && is_any(unit, type - 1, "; { } const");
    return unit->tokens[type].kind == NAME && (ends || !is_type);
}

static void spare_member(struct search *search, CXCursor owner, int name)
{
    struct unit *unit = search->unit;
    struct range range = range_of(unit, owner);
    /* Before its declaration, only the bodies of a class's functions see a member. */
    for (int i = range.first; i < name && is_class(owner); i++)
        if (is(unit, i, "{") && unit->tokens[i].parent == unit->tokens[name].parent)
            spare_range(unit, name, (struct range){i, unit->tokens[i].partner}, false);
    spare_range(unit, name, (struct range){name, range.last}, false);
    for (int i = MARGIN; i < unit->end && is_class(owner); i++)
        if (unit->tokens[i].rule && unit->tokens[i].rule->name[0] == '.' && is_same(unit, i, name))
            unit->tokens[i].rule = NULL;
    search->members = grow(search->members, search->member_count, sizeof *search->members);
    search->members[search->member_count++] =
        (struct member){clang_getCanonicalCursor(owner), name};
}

static void spare_declared(struct search *search, CXCursor cursor, int name)
{
    struct unit *unit = search->unit;
    CXCursor owner = clang_getCursorSemanticParent(cursor);
    bool is_type = is_class(cursor) || cursor.kind == CXCursor_EnumDecl;
    if (is_type && !clang_isCursorDefinition(cursor))
        return;
    while (owner.kind == CXCursor_LinkageSpec || owner.kind == CXCursor_UnexposedDecl ||
           (owner.kind == CXCursor_EnumDecl && !clang_EnumDecl_isScoped(owner)) ||
           (owner.kind == CXCursor_Namespace && clang_Cursor_isAnonymous(owner)))
        owner = clang_getCursorSemanticParent(owner);
    bool is_global = owner.kind == CXCursor_TranslationUnit;
    if (cursor.kind == CXCursor_ParmDecl ||
        (!is_global && !is_class(owner) && owner.kind != CXCursor_Namespace))
        spare_range(unit, name, (struct range){name, scope_end(unit, name)}, false);
    else if (!is_global)
        spare_member(search, owner, name);
    else if (is_own_global(unit, cursor, name))
        spare_everywhere(unit, name);
}

/* A function defined outside its class, or a namespace opened again, sees the members too. */
static void spare_members_in(const struct search *search, CXCursor cursor)
{
    if (!search->member_count || cursor.kind == CXCursor_ParmDecl)
        return;
    CXCursor owner = clang_getCanonicalCursor(clang_getCursorSemanticParent(cursor));
    for (int i = 0; i < search->member_count; i++) {
        if (clang_equalCursors(owner, search->members[i].owner)) {
            struct range range = range_of(search->unit, cursor);
            range.first = token_at(search->unit, clang_getCursorLocation(cursor));
            spare_range(search->unit, search->members[i].token, range, false);
        }
    }
}

static void ask_clang(struct unit *unit)
{
    const struct ast *ast = ast_of(unit);
    struct search search = {.unit = unit};
    if (!ast->parsed)
        warn(unit, MARGIN, "parse", "the names in this file", "could not be told from CUDA's",
             "check that no name of your own was renamed");
    for (int i = 1; i < ast->count; i++) {
        CXCursor cursor = ast->nodes[i].cursor;
        if (!clang_isDeclaration(cursor.kind) || cursor.kind == CXCursor_UsingDeclaration)
            continue;
        spare_members_in(&search, cursor);
        int name = token_at(unit, clang_getCursorLocation(cursor));
        if (unit->tokens[name].rule && may_be_declared(unit, name)) {
            CXString spelling = clang_getCursorSpelling(cursor);
            if (is(unit, name, clang_getCString(spelling)))
                spare_declared(&search, cursor, name);
            clang_disposeString(spelling);
        }
    }
    free(search.members);
}

/* A branch for HIP may define what a compatibility header would supply. */
static bool is_supplied_by_hand(const struct unit *unit, int name)
{
    const struct token *it = &unit->tokens[name];
    if (!it->is_frozen || it->kind != NAME || !is(unit, name + 1, "(") ||
        (it[-1].kind != NAME && !is_any(unit, name - 1, "void int unsigned float double")))
        return false;
    const struct rule *rule = rules_find(unit->rules, it->text, it->length);
    return rule && rule->needs && rule->target && is(unit, name, rule->target) && !rule->arguments;
}

void spare_own_names(struct unit *unit)
{
    bool has_suspects = false;
    for (int i = MARGIN; i < unit->end; i++)
        if (unit->tokens[i].directive == i && is(unit, i + 1, "define"))
            spare_macro(unit, i + 2);
        else if (is_supplied_by_hand(unit, i))
            spare_everywhere(unit, i);
    for (int i = MARGIN; i < unit->end; i++) {
        if (!unit->tokens[i].rule || !may_be_declared(unit, i))
            continue;
        if (is_plain_local(unit, i))
            spare_range(unit, i, (struct range){i, scope_end(unit, i)}, false);
        else
            has_suspects = true;
    }
    if (has_suspects)
        ask_clang(unit);
}
