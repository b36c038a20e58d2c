// Call trees that grow only where someone looks.
#pragma once

#include "analysis/rows.h"

enum tree_direction {
    TOWARD_CALLEES, // perf's "caller" order, and a flame graph
    TOWARD_CALLERS  // perf's "callee" order
};

struct call_node {
    const struct function *function; // NULL at the root
    struct weights total;            // of the stacks that pass through it
    struct weights own;              // of those that end in it; set by calltree_expand
    struct call_node *children;      // heaviest first; set by calltree_expand
    uint32_t child_count;
    // The tree's own.
    bool expanded;
    uint32_t level; // how far below the node that chose its guide
    uint32_t strand_count;
    struct strand *strands;
};

struct calltree;

// The stacks behind one row, for the first event of the rows. With children, the tree starts at
// the row's function; without, it has the whole stacks. Any thread may make trees of its own.
struct calltree *calltree_of_row(const struct rows *rows, const struct row *row,
                                 enum tree_direction direction);
// The same as perf prints it: where the row was running itself, its callers are always shown.
// Callees with less than `least_percent` of the total are not sorted. They may count as their
// caller's own weight, or at the root be left out.
struct calltree *calltree_under_row(const struct rows *rows, const struct row *row,
                                    enum tree_direction direction, double least_percent);
// All stacks of one event. `keep` is as in rows_options, and may be NULL.
struct calltree *calltree_of_event(const struct profile *profile, uint32_t event,
                                   enum tree_direction direction,
                                   bool (*keep)(void *context, const struct entry *entry),
                                   void *keep_context);
void calltree_destroy(struct calltree *tree);
DEFINE_AUTO(calltree);

// Expanded already. Nodes live as long as the tree.
struct call_node *calltree_root(struct calltree *tree);
// From the heaviest child of the root, follows the child that has nine tenths of its parent for as
// long as there is one.
struct call_node *calltree_end_of_trunk(struct calltree *tree);
// Does nothing the second time.
void calltree_expand(struct calltree *tree, struct call_node *node);
