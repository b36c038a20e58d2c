// A B+ tree, keyed by where things end. Nodes that mappings have thinned out are not merged again:
// the height only ever follows the logarithm of the number of changes.
#include "process/mapping_tree.h"

#include <string.h>

enum {
    MOST_ENTRIES = 10,
    ROOM = MOST_ENTRIES + 2 // a part that is put into the middle of another adds two
};

union entry {
    struct mapped_part part; // in a leaf
    struct mapping_tree *child;
};

struct mapping_tree {
    uint32_t references;
    uint16_t count; // never 0
    bool is_leaf;
    uint64_t ends[ROOM]; // of each entry's last mapping
    union entry entries[ROOM];
};

struct mapping_tree *mapping_tree_retain(struct mapping_tree *tree) {
    if (tree)
        tree->references++;
    return tree;
}

static void release_entries(const struct mapping_tree *node, size_t from, size_t to) {
    for (size_t i = from; i < to && !node->is_leaf; i++)
        mapping_tree_release(node->entries[i].child);
}

void mapping_tree_release(struct mapping_tree *tree) {
    if (!tree || --tree->references)
        return;
    release_entries(tree, 0, tree->count);
    free(tree);
}

static struct mapping_tree *node_create(bool is_leaf) {
    struct mapping_tree *node = mem_resize(NULL, 1, sizeof *node);
    node->references = 1;
    node->count = 0;
    node->is_leaf = is_leaf;
    return node;
}

// `to` then ends with the entries of `from`, from `first` on. The two may be one node.
static void copy_entries(struct mapping_tree *to, size_t at, const struct mapping_tree *from,
                         size_t first) {
    size_t count = from->count - first;
    memmove(to->ends + at, from->ends + first, count * sizeof *to->ends);
    memmove(to->entries + at, from->entries + first, count * sizeof *to->entries);
    to->count = (uint16_t)(at + count);
}

// Trades the reference for one to an equal node that nobody else sees.
static struct mapping_tree *node_own(struct mapping_tree **link) {
    struct mapping_tree *shared = *link;
    if (shared->references == 1)
        return shared;
    shared->references--;
    struct mapping_tree *own = node_create(shared->is_leaf);
    copy_entries(own, 0, shared, 0);
    for (size_t i = 0; i < own->count && !own->is_leaf; i++)
        mapping_tree_retain(own->entries[i].child);
    return *link = own;
}

static size_t count_below(const struct mapping_tree *node, uint64_t address) {
    size_t count = 0;
    for (size_t i = 0; i < node->count; i++)
        count += node->ends[i] <= address;
    return count;
}

const struct mapped_part *mapping_tree_from(const struct mapping_tree *tree, uint64_t address) {
    while (tree) {
        size_t at = count_below(tree, address);
        if (at == tree->count)
            break;
        if (tree->is_leaf)
            return &tree->entries[at].part;
        tree = tree->entries[at].child;
    }
    return NULL;
}

const struct mapping *mapping_tree_find(const struct mapping_tree *tree, uint64_t address) {
    const struct mapped_part *part = mapping_tree_from(tree, address);
    return part && part->mapping.start <= address ? &part->mapping : NULL;
}

void mapping_tree_add_modules(const struct mapping_tree *tree, struct map *set) {
    for (size_t i = 0; tree && i < tree->count; i++)
        if (tree->is_leaf)
            map_upsert(set, &tree->entries[i].part.mapping.module, NULL);
        else
            mapping_tree_add_modules(tree->entries[i].child, set);
}

static void set_part(struct mapping_tree *leaf, size_t at, const struct mapped_part *part) {
    leaf->entries[at].part = *part;
    leaf->ends[at] = part->mapping.end;
}

static void set_child(struct mapping_tree *node, size_t at, struct mapping_tree *child) {
    node->entries[at].child = child;
    node->ends[at] = child->ends[child->count - 1];
}

// Drops what an entry, which ends above the address, holds below it.
static void cut_below(struct mapping_tree *node, size_t at, uint64_t address) {
    for (; !node->is_leaf; at = 0) {
        node = node_own(&node->entries[at].child);
        size_t covered = count_below(node, address);
        release_entries(node, 0, covered);
        copy_entries(node, 0, node, covered);
    }
    struct mapping *mapping = &node->entries[at].part.mapping;
    if (mapping->start < address) {
        mapping->offset += address - mapping->start;
        mapping->start = address;
    }
}

static void put_in_leaf(struct mapping_tree *leaf, const struct mapped_part *added) {
    const struct mapping *range = &added->mapping;
    size_t first = count_below(leaf, range->start), after = count_below(leaf, range->end);
    struct mapped_part lower = first < leaf->count ? leaf->entries[first].part : *added;
    lower.mapping.end = range->start;
    bool has_lower = lower.mapping.start < lower.mapping.end;
    if (after < leaf->count)
        cut_below(leaf, after, range->end);
    copy_entries(leaf, first + has_lower + 1, leaf, after);
    if (has_lower)
        set_part(leaf, first, &lower);
    set_part(leaf, first + has_lower, added);
}

static struct mapping_tree *put(struct mapping_tree *node, const struct mapped_part *added);

static void put_in_child(struct mapping_tree *node, const struct mapped_part *added) {
    size_t first = min_u64(count_below(node, added->mapping.start), node->count - 1U);
    size_t after = count_below(node, added->mapping.end);
    if (after > first && after < node->count)
        cut_below(node, after, added->mapping.end);
    after = max_u64(after, first + 1);
    release_entries(node, first + 1, after);
    struct mapping_tree *child = node_own(&node->entries[first].child), *upper = put(child, added);
    if (first + 1 + (upper != NULL) != after)
        copy_entries(node, first + 1 + (upper != NULL), node, after);
    set_child(node, first, child);
    if (upper)
        set_child(node, first + 1, upper);
}

// Returns the node's upper half if it had to be split, or NULL.
static struct mapping_tree *put(struct mapping_tree *node, const struct mapped_part *added) {
    if (node->is_leaf)
        put_in_leaf(node, added);
    else
        put_in_child(node, added);
    if (node->count <= MOST_ENTRIES)
        return NULL;
    struct mapping_tree *upper = node_create(node->is_leaf);
    copy_entries(upper, 0, node, node->count / 2);
    node->count /= 2;
    return upper;
}

void mapping_tree_put(struct mapping_tree **tree, const struct mapped_part *added) {
    if (added->mapping.start >= added->mapping.end)
        return;
    if (!*tree)
        *tree = node_create(true);
    struct mapping_tree *lower = node_own(tree), *upper = put(lower, added);
    if (!upper)
        return;
    *tree = node_create(false);
    (*tree)->count = 2;
    set_child(*tree, 0, lower);
    set_child(*tree, 1, upper);
}
