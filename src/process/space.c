// A treap whose nodes are shared between spaces, and copied only on the path that a change takes.
// Most changes are a heap that grows, so the latest nameless mappings lie over the tree until they
// have stopped growing.
#include "process/space.h"

#include <string.h>

#include "base/containers/hash.h"

struct node {
    struct mapping mapping;
    struct node *left, *right;
    uint32_t priority, references;
    uint32_t version; // that the space got when this was mapped
};

enum {
    MOST_OVERLAYS = 4
};

struct overlay {
    struct mapping mapping;
    uint32_t version;
};

struct space {
    struct node *mapped, *jit;
    size_t overlay_count;
    struct overlay overlays[MOST_OVERLAYS]; // oldest first; they cover only what is nameless too
    uint32_t version, files_version;
    char apart[64]; // workers read the above while the reading thread counts references
    uint32_t references;
};

static struct node *node_retain(struct node *node) {
    if (node)
        node->references++;
    return node;
}

static void node_release(struct node *node) {
    if (!node || --node->references)
        return;
    node_release(node->left);
    node_release(node->right);
    free(node);
}

// Trades a reference for one to an equal node that nobody else sees.
static struct node *node_own(struct node *node) {
    if (node->references == 1)
        return node;
    node->references--;
    struct node *copy = mem_copy(node, sizeof *node);
    copy->references = 1;
    node_retain(copy->left);
    node_retain(copy->right);
    return copy;
}

// By the mappings' starts. Like join, it takes over the references that it is given.
static void split(struct node *tree, uint64_t address, struct node **below, struct node **rest) {
    while (tree) {
        tree = node_own(tree);
        if (tree->mapping.start < address) {
            *below = tree;
            below = &tree->right;
            tree = tree->right;
        } else {
            *rest = tree;
            rest = &tree->left;
            tree = tree->left;
        }
    }
    *below = *rest = NULL;
}

static struct node *join(struct node *low, struct node *high) {
    struct node *root, **link = &root;
    while (low && high) {
        if (low->priority > high->priority) {
            *link = low = node_own(low);
            link = &low->right;
            low = low->right;
        } else {
            *link = high = node_own(high);
            link = &high->left;
            high = high->left;
        }
    }
    *link = low ? low : high;
    return root;
}

static const struct node *find(const struct node *node, uint64_t address) {
    while (node) {
        if (address < node->mapping.start)
            node = node->left;
        else if (address >= node->mapping.end)
            node = node->right;
        else
            return node;
    }
    return NULL;
}

// The part of a mapping between two addresses as a tree, which may be empty.
static struct node *piece(const struct mapping *mapping, uint32_t version, uint64_t start,
                          uint64_t end) {
    if (start >= end)
        return NULL;
    struct node *node = NEW(struct node);
    node->mapping =
        (struct mapping){start, end, mapping->offset + (start - mapping->start), mapping->module};
    node->priority = (uint32_t)hash_u64(hash_u64(start));
    node->references = 1;
    node->version = version;
    return node;
}

static struct node *insert(struct node *tree, const struct mapping *mapping, uint32_t version) {
    if (mapping->start >= mapping->end)
        return tree;
    const struct node *first = find(tree, mapping->start), *last = find(tree, mapping->end - 1);
    uint64_t start = first ? first->mapping.start : mapping->start;
    struct node *added = piece(mapping, version, mapping->start, mapping->end);
    if (first)
        added = join(piece(&first->mapping, first->version, start, mapping->start), added);
    if (last)
        added = join(added, piece(&last->mapping, last->version, mapping->end, last->mapping.end));

    struct node *below, *rest, *covered, *above;
    split(tree, start, &below, &rest);
    split(rest, mapping->end, &covered, &above);
    node_release(covered);
    return join(below, join(added, above));
}

struct space *space_retain(struct space *space) {
    if (space)
        space->references++;
    return space;
}

void space_release(struct space *space) {
    if (!space || --space->references)
        return;
    node_release(space->mapped);
    node_release(space->jit);
    free(space);
}

static struct space *begin_change(struct space **space, uint32_t version) {
    struct space *old = *space;
    if (!old || old->references > 1) {
        *space = old ? mem_copy(old, sizeof *old) : NEW(struct space);
        (*space)->references = 1;
        node_retain((*space)->mapped);
        node_retain((*space)->jit);
        space_release(old);
    }
    (*space)->version = version;
    return *space;
}

static bool is_nameless(const struct mapping *mapping) {
    return mapping->module->identity.kind == MODULE_NAMELESS;
}

// Whether the test holds for the range, and for all that it overlaps.
static bool holds_in(const struct node *node, const struct mapping *range,
                     bool (*test)(const struct mapping *mapping)) {
    while (node && (node->mapping.end <= range->start || node->mapping.start >= range->end))
        node = node->mapping.end <= range->start ? node->right : node->left;
    return node ? test(&node->mapping) && holds_in(node->left, range, test) &&
                      holds_in(node->right, range, test)
                : test(range);
}

// Takes over the reference to the tree.
static struct node *with_overlays(struct node *tree, const struct overlay *overlays, size_t count) {
    for (size_t i = 0; i < count; i++)
        tree = insert(tree, &overlays[i].mapping, overlays[i].version);
    return tree;
}

static void add_overlay(struct space *own, struct overlay added) {
    size_t kept = 0;
    for (size_t i = 0; i < own->overlay_count; i++) {
        const struct mapping *old = &own->overlays[i].mapping;
        if (old->start < added.mapping.start || old->end > added.mapping.end)
            own->overlays[kept++] = own->overlays[i];
    }
    if (kept == MOST_OVERLAYS) {
        own->mapped = with_overlays(own->mapped, own->overlays, 1);
        memmove(own->overlays, own->overlays + 1, --kept * sizeof added);
    }
    own->overlays[kept] = added;
    own->overlay_count = kept + 1;
}

void space_map(struct space **space, const struct mapping *mapping, uint32_t version) {
    struct space *own = begin_change(space, version);
    if (holds_in(own->mapped, mapping, is_nameless)) {
        add_overlay(own, (struct overlay){*mapping, version});
        return;
    }
    if (!holds_in(own->mapped, mapping, mapping_is_anonymous))
        own->files_version = version;
    own->mapped = with_overlays(own->mapped, own->overlays, own->overlay_count);
    own->overlay_count = 0;
    own->mapped = insert(own->mapped, mapping, version);
}

void space_map_jit(struct space **space, const struct mapping *mapping, uint32_t version) {
    struct space *own = begin_change(space, version);
    own->jit = insert(own->jit, mapping, version);
}

void space_forget_jit(struct space **space, uint32_t version) {
    if (!*space || !(*space)->jit)
        return;
    struct space *own = begin_change(space, version);
    node_release(TAKE(own->jit));
}

bool space_has_jit_loads(const struct space *space) {
    return space && space->jit;
}

static const struct mapping *find_mapping(const struct node *tree, uint64_t address) {
    const struct node *node = find(tree, address);
    return node ? &node->mapping : NULL;
}

static const struct mapping *find_overlay(const struct space *space, uint64_t address) {
    for (size_t i = space->overlay_count; i-- > 0;) {
        const struct mapping *mapping = &space->overlays[i].mapping;
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    }
    return NULL;
}

const struct mapping *space_find(const struct space *space, uint64_t address) {
    if (!space)
        return NULL;
    const struct mapping *mapping =
        find_overlay(space, address) ?: find_mapping(space->mapped, address);
    const struct mapping *load =
        space->jit && mapping_is_anonymous(mapping) ? find_mapping(space->jit, address) : NULL;
    return load ? load : mapping;
}

uint32_t space_version(const struct space *space) {
    return space ? space->version : 0;
}

uint32_t space_files_version(const struct space *space) {
    return space ? space->files_version : 0;
}

static void add_modules(const struct node *node, struct map *set) {
    for (; node; node = node->right) {
        map_upsert(set, &node->mapping.module, NULL);
        add_modules(node->left, set);
    }
}

void space_add_modules(const struct space *space, struct map *set) {
    if (!space)
        return;
    add_modules(space->mapped, set);
    add_modules(space->jit, set);
    for (size_t i = 0; i < space->overlay_count; i++)
        map_upsert(set, &space->overlays[i].mapping.module, NULL);
}

static void list_versions(const struct node *node, u32_vec *versions) {
    for (; node; node = node->right) {
        vec_push(versions, node->version);
        list_versions(node->left, versions);
    }
}

void space_list_versions(const struct space *space, u32_vec *versions) {
    if (!space)
        return;
    struct node *all =
        with_overlays(node_retain(space->mapped), space->overlays, space->overlay_count);
    list_versions(all, versions);
    node_release(all);
}
