// The stacks that a call tree starts from. Private to calltree.c and row_tree.c.
#pragma once

#include "analysis/bundle_order.h"
#include "analysis/calltree.h"

// What is left of one stack below a node; or of a range of bundles, for as far as they agree.
struct strand {
    const uint32_t *functions; // of its path, or of the first
    const struct weights *weights;
    uint32_t next, left; // the frame that decides its child, and how many there are from it on
    uint32_t shared;     // how many of them equal the guide's
    uint32_t first_bundle, more_bundles; // the second is 0 for one stack
};

// `rows` may be NULL if no range will be added. Children that weigh less than `least` are left in
// any order, after the others.
struct calltree *calltree_begin(const struct profile *profile, const struct rows *rows,
                                enum tree_direction direction, double least);
// The part of a stack from frame `first` on. Both arrays must outlive the tree.
void calltree_add_stack(struct calltree *tree, const uint32_t *functions, uint32_t depth,
                        uint32_t first, const struct weights *weights);
// One that ends in its only frame. This copies the weights.
void calltree_add_frame(struct calltree *tree, const uint32_t *function, struct weights weights);
// Toward callees: these bundles, without the `outer` frames that they have in common.
void calltree_add_range(struct calltree *tree, struct bundle_range range, uint32_t outer);
struct calltree *calltree_finish(struct calltree *tree);
