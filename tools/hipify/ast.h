/* The one parse of a file, and the types that it gives. */
#ifndef HIPIFY_AST_H
#define HIPIFY_AST_H

#include "unit.h"

/* A declaration, statement or expression of the file. Nodes are in preorder, and 0 is none. */
struct node {
    CXCursor cursor;
    struct range range;
    int parent;
    int end;      /* the node after its last descendant */
    int previous; /* the last node before it that begins with the same token */
};

/* Execution spaces, as a set. */
enum { ON_HOST = 1, ON_DEVICE = 2 };

struct ast {
    CXTranslationUnit parsed; /* null if the file could not be parsed; the run owns it */
    CXFile file;
    struct node *nodes;
    int count;
    bool headers_call_overloads; /* see leaves_overloads_to_includer */
    struct words aliases; /* of classes; clang drops those of a library's type that it lacks */
    /* For each token: */
    int *offsets;   /* where it stands in the parsed text */
    int *latest;    /* the last node that begins with it */
    int *functions; /* the outermost function around it */
    int *variables; /* the variable that it declares */
};

/* ---- The text that is parsed (outline.c) */

/* The unit, what it needs of the user's headers, and the prelude. Free them and their contents. */
struct CXUnsavedFile *files_to_parse(const struct unit *unit, int *offsets, int *count);

/* ---- Nodes (ast.c) */

/* Parses the file when it is first asked for. */
const struct ast *ast_of(struct unit *unit);
void ast_free(struct ast *ast);

/* The token at a location, or 0 if that is in another file. */
int token_at(const struct unit *unit, CXSourceLocation location);

/* The same, but within the definition of a macro where that spells it. */
int token_spelled_at(const struct unit *unit, CXSourceLocation location);

struct range tokens_of(const struct unit *unit, CXSourceRange extent);

/* The expression that spans just this range, without the conversions around it; or 0. */
int find_expression(struct unit *unit, struct range range);

/* The node of that kind that begins with the token, or 0. */
int find_node(struct unit *unit, int token, enum CXCursorKind kind);

/* The node's child with that index, or 0. */
int child_of(const struct ast *ast, int node, int index);

bool is_function(CXCursor cursor);
bool is_class(CXCursor cursor);

/* The spaces that a declaration names. With `is_own`, not those that it inherits. */
int declared_spaces(CXCursor function, bool is_own);

/* Where the code at a token may run. In a macro that is anywhere, and outside functions nowhere. */
int spaces_at(struct unit *unit, int token);

/* ---- Types (types.c). One that cannot be known has the kind CXType_Invalid */

/* As it is spelled, but without const and references. */
CXType type_of(struct unit *unit, struct range expression);

/* What a pointer or an array holds, without typedefs. */
CXType pointee_of(struct unit *unit, struct range pointer);

/* The kind of the type behind all typedefs. */
enum CXTypeKind kind_of(CXType type);

bool is_integer(CXType type);
bool is_real(CXType type);

/* Whether the type, or a typedef on the way to it, is one of these names of the prelude. */
bool is_cuda_type(CXType type, const char *names);

/* The name of the prelude's structure that the type is or points to, which the caller frees. */
char *cuda_struct_name(CXType type);

/* The digit that ends a name such as float4, or 0 if the name is no vector's. */
int vector_components(const struct unit *unit, const char *name, size_t length);

/* The number of components of a vector type, or 0. */
int components(const struct unit *unit, CXType type);

/* The same for the type that a token names, which outside the parse must be CUDA's own name. */
int named_components(struct unit *unit, int name);

/* The value of a constant that is not negative, or -1. */
int64_t constant_value(struct unit *unit, struct range expression);

/* ---- Parts of mend_refusals (shared.c, dependent.c) */

/* Rewrites the declaration of a __shared__ variable so that no constructor runs, or warns. */
void leave_unconstructed(struct unit *unit, int name);

/* The same at a __shared__, where the parse cannot tell and the variable is seen to be of a class.
 */
void check_unknown_shared(struct unit *unit, int keyword);

/* `typename` and `template`, where no instance of the template has shown the need. */
void add_missing_keywords(struct unit *unit);

#endif
