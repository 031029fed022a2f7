/* A parsed formula, shared by its parser and its evaluator. */
#ifndef KBENCH_FORMULA_TREE_H
#define KBENCH_FORMULA_TREE_H

#include "formula.h"

/* clang-format off */
enum node_kind {
    NODE_CONSTANT, NODE_VARIABLE,
    NODE_ITEM,     /* the variable of the comprehension around it */
    NODE_LIST,     /* of its operands */
    NODE_EACH,     /* a comprehension: the element, the list, and perhaps a condition */
    NODE_INDEX, NODE_RANGE, NODE_AS_LIST, NODE_MIN, NODE_MAX,
    NODE_OR, NODE_AND, NODE_NOT,
    NODE_CHOICE,   /* a conditional expression: its value if true, the test, and the other value */
    NODE_CHAIN,    /* a value, then comparisons that each hold their right side */
    NODE_EQUAL, NODE_UNEQUAL, NODE_AT_MOST, NODE_AT_LEAST, NODE_LESS, NODE_MORE, NODE_IN, NODE_NOT_IN,
    NODE_ADD, NODE_SUBTRACT, NODE_MULTIPLY, NODE_FLOOR_DIVIDE, NODE_DIVIDE, NODE_MODULO, NODE_POWER,
};
/* clang-format on */

struct node {
    enum node_kind kind;
    struct value constant;
    int variable;
    int depth, count;
    struct node *first, *last, *next; /* its operands, and the next of its parent's */
};

struct formula {
    const char *text;
    const struct node *root;
    int last_variable;
};

#endif
