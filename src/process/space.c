// A treap whose nodes are shared between spaces, and copied only on the path that a change takes.
#include "process/space.h"

#include "base/containers/hash.h"

struct node {
    struct mapping mapping;
    struct node *left, *right;
    uint32_t priority, references;
    uint32_t version; // that the space got when this was mapped
};

struct space {
    struct node *mapped, *jit;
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
        *space = NEW(struct space);
        (*space)->references = 1;
        (*space)->mapped = old ? node_retain(old->mapped) : NULL;
        (*space)->jit = old ? node_retain(old->jit) : NULL;
        (*space)->files_version = space_files_version(old);
        space_release(old);
    }
    (*space)->version = version;
    return *space;
}

static bool overlaps_file(const struct node *node, const struct mapping *range) {
    while (node && (node->mapping.end <= range->start || node->mapping.start >= range->end))
        node = node->mapping.end <= range->start ? node->right : node->left;
    return node && (!mapping_is_anonymous(&node->mapping) || overlaps_file(node->left, range) ||
                    overlaps_file(node->right, range));
}

void space_map(struct space **space, const struct mapping *mapping, uint32_t version) {
    struct space *own = begin_change(space, version);
    if (!mapping_is_anonymous(mapping) || overlaps_file(own->mapped, mapping))
        own->files_version = version;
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

const struct mapping *space_find(const struct space *space, uint64_t address) {
    if (!space)
        return NULL;
    const struct mapping *mapping = find_mapping(space->mapped, address);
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
}

static void list_versions(const struct node *node, u32_vec *versions) {
    for (; node; node = node->right) {
        vec_push(versions, node->version);
        list_versions(node->left, versions);
    }
}

void space_list_versions(const struct space *space, u32_vec *versions) {
    if (space)
        list_versions(space->mapped, versions);
}
