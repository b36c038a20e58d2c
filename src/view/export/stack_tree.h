// Stacks that share their outer frames, as a tree of labels that mean what its user likes.
#pragma once

#include "base/containers/hash.h"
#include "base/containers/vec.h"

enum {
    TREE_ROOT = 0
};

struct tree_node {
    uint32_t parent, label;
};

// Nodes are numbered in the order of first use, so a parent comes before its children.
struct stack_tree {
    VEC(struct tree_node) nodes;
    struct hash_index index;
};

static inline struct stack_tree stack_tree_new(void) {
    struct stack_tree tree = {0};
    vec_push(&tree.nodes, (struct tree_node){.parent = UINT32_MAX});
    return tree;
}

static inline void stack_tree_deinit(struct stack_tree *tree) {
    vec_free(&tree->nodes);
    hash_index_deinit(&tree->index);
}

static inline uint32_t stack_tree_count(const struct stack_tree *tree) {
    return (uint32_t)tree->nodes.count;
}

static inline struct tree_node stack_tree_node(const struct stack_tree *tree, uint32_t node) {
    return tree->nodes.items[node];
}

// Finds the child or adds it.
static inline uint32_t stack_tree_child(struct stack_tree *tree, uint32_t parent, uint32_t label) {
    uint64_t hash = hash_u64((uint64_t)parent << 32 | label);
    struct hash_probe probe = hash_probe(hash);
    while (hash_index_next(&tree->index, &probe)) {
        struct tree_node node = stack_tree_node(tree, probe.position);
        if (node.parent == parent && node.label == label)
            return probe.position;
    }
    hash_index_add(&tree->index, hash, tree->nodes.count);
    vec_push(&tree->nodes, (struct tree_node){parent, label});
    return stack_tree_count(tree) - 1;
}
