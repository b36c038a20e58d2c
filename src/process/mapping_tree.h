// Mappings that do not overlap, by address. Trees share their nodes: a copy costs a reference, and
// a change copies only the nodes on its path that others hold too.
#pragma once

#include "base/containers/map.h"
#include "binary/module.h"

struct mapping {
    uint64_t start, end;
    uint64_t offset; // in the module, of `start`
    struct module *module;
};

// What later mappings have left of one.
struct mapped_part {
    struct mapping mapping;
    uint32_t version; // that its space got when it was mapped
};

// NULL is the empty tree. One thread changes trees and their references; any may search them.
struct mapping_tree;

struct mapping_tree *mapping_tree_retain(struct mapping_tree *tree);
void mapping_tree_release(struct mapping_tree *tree);

// The new part wins over whatever it overlaps.
void mapping_tree_put(struct mapping_tree **tree, const struct mapped_part *added);
const struct mapping *mapping_tree_find(const struct mapping_tree *tree, uint64_t address);
// Adds all that it maps to a MODULE_SET.
void mapping_tree_add_modules(const struct mapping_tree *tree, struct map *set);
// The part that holds the address, or else the first above it, or NULL.
const struct mapped_part *mapping_tree_from(const struct mapping_tree *tree, uint64_t address);

// The parts that overlap a range, lowest first.
#define MAPPING_TREE_EACH(part, tree, range_start, range_end)                                      \
    for (const struct mapped_part *part = mapping_tree_from(tree, range_start);                    \
         (part) && (part)->mapping.start < (range_end);                                            \
         (part) = mapping_tree_from(tree, (part)->mapping.end))
