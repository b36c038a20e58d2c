// Stacks have long stretches in common. So a node picks one of its stacks as a guide, and measures
// once how far each of the others follows it. Expanding the nodes along the guide then costs only
// the stacks that leave it there.
#include "analysis/calltree.h"

#include "analysis/rows_index.h"

#define ROUNDING_MARGIN 0.999

// What is left of one stack below a node.
struct strand {
    const uint32_t *functions; // of its path
    const struct weights *weights;
    uint32_t next, left; // the frame that decides its child, and how many there are from it on
    uint32_t shared;     // how many of them equal the guide's
};

struct child {
    uint32_t function, count;
    struct weights total;
};

struct calltree {
    const struct profile *profile;
    uint32_t step; // added to a strand's `next` at each level, modulo 2^32
    double least;  // lighter children are left in any order, after the others
    struct call_node root;
    struct arena arena;
    VEC(struct strand) strands; // a node's lie side by side
    // For calltree_expand.
    VEC(struct strand) moving;
    u32_vec child_of_strand, counts;
    VEC(struct child) children;
    struct hash_index child_index;
};

enum {
    READ_AHEAD = 12,
    PATH_BYTES_AHEAD = 192,
    SMALL_INDEX = 64, // slots; it is quicker to clear than to make
    BLOCK = 16        // frames that are compared at once
};

static struct calltree *begin_tree(const struct profile *profile, enum tree_direction direction) {
    struct calltree *tree = NEW(struct calltree);
    tree->profile = profile;
    tree->step = direction == TOWARD_CALLERS ? 1 : UINT32_MAX;
    return tree;
}

static void add_strand(struct calltree *tree, const struct path *path, uint32_t first,
                       const struct weights *weights) {
    uint32_t left = tree->step == 1 ? path->depth - first : first + 1;
    vec_push(&tree->strands, (struct strand){path->functions, weights, first, left, 0});
    weights_add(&tree->root.total, weights);
}

static uint32_t end_of(const struct calltree *tree, const struct path *path) {
    return tree->step == 1 ? 0 : path->depth - 1;
}

static struct calltree *finish_tree(struct calltree *tree) {
    tree->root.strands = tree->strands.items;
    tree->root.strand_count = (uint32_t)tree->strands.count;
    calltree_expand(tree, &tree->root);
    return tree;
}

// The BLOCK frames that lie from `frame` on along the tree's way.
static const uint32_t *block_at(const struct calltree *tree, const uint32_t *functions,
                                uint32_t frame) {
    return functions + (tree->step == 1 ? frame : frame - (BLOCK - 1));
}

// Compilers make a few vector instructions of this.
static bool block_has(const uint32_t *block, uint32_t function) {
    uint32_t found = 0;
    for (size_t i = 0; i < BLOCK; i++)
        found |= block[i] == function;
    return found;
}

// The first frame on the tree's way that counts for the row.
static uint32_t first_frame(const struct calltree *tree, const struct rows_index *index,
                            const struct bundle *bundle, uint32_t site, uint32_t end) {
    const struct path *path = bundle->path;
    uint32_t frame = end,
             only = index->sites_of_bundle ? NO_FUNCTION : index->only_function.items[site];
    for (uint32_t left = path->depth; only != NO_FUNCTION && left > BLOCK; left -= BLOCK) {
        if (block_has(block_at(tree, path->functions, frame), only))
            break;
        frame += BLOCK * tree->step;
    }
    for (; frame < path->depth; frame += tree->step)
        if (bundle_site(index, bundle, frame) == site)
            return frame;
    return path->self;
}

static void add_members(struct calltree *tree, const struct rows *rows,
                        const struct row_share *share, const struct row_part *part, size_t count,
                        bool self_in_full) {
    const uint16_t *members = share->members + part->first_member;
    const struct bundle *bundles = rows->index->bundles.items + share->first;
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * READ_AHEAD < count)
            prefetch(&bundles[members[i + 2 * READ_AHEAD]]);
        if (i + READ_AHEAD < count) {
            prefetch_bytes(bundles[members[i + READ_AHEAD]].path, PATH_BYTES_AHEAD);
            prefetch(bundle_weights(rows, &bundles[members[i + READ_AHEAD]]));
        }
        const struct bundle *bundle = &bundles[members[i]];
        uint32_t first = end_of(tree, bundle->path);
        if (rows->options.children && !(self_in_full && i < part->self_count))
            first = first_frame(tree, rows->index, bundle, part->key.site, first);
        add_strand(tree, bundle->path, first, bundle_weights(rows, bundle));
    }
}

// Whether nothing below the row's function can weigh so much, which counting has found out.
static bool has_only_light_callees(const struct rows *rows, const struct row *row, double least) {
    const struct rows_index *index = rows->index;
    const struct row_key *key = map_at(&index->keys, row->id);
    if (!rows->options.children || index->sites_of_bundle ||
        index->only_function.items[key->site] == NO_FUNCTION)
        return false;
    double classes[CALLEE_CLASSES] = {0};
    VEC_EACH (share, &index->shares) {
        const struct row_part *part = map_find(&share->parts, key);
        for (size_t i = 0; part && i < CALLEE_CLASSES; i++)
            classes[i] += part->to_callees[i];
    }
    for (size_t i = 0; i < CALLEE_CLASSES; i++)
        if (classes[i] >= least)
            return false;
    return true;
}

// One strand stands for all stacks in which the function is a caller.
static void add_calls_as_one(struct calltree *tree, const struct rows *rows,
                             const struct row *row) {
    const struct row_key *key = map_at(&rows->index->keys, row->id);
    struct weights *calls = arena_copy(&tree->arena, row->children, sizeof *calls);
    weights_subtract(calls, row->self);
    if (!weights_any(calls))
        return;
    vec_push(&tree->strands,
             (struct strand){&rows->index->only_function.items[key->site], calls, .left = 1});
    weights_add(&tree->root.total, calls);
}

static struct calltree *tree_of_row(const struct rows *rows, const struct row *row,
                                    enum tree_direction direction, bool self_in_full,
                                    double least) {
    struct calltree *tree = begin_tree(rows->profile, direction);
    tree->least = least * ROUNDING_MARGIN;
    bool only_self = direction == TOWARD_CALLEES && has_only_light_callees(rows, row, tree->least);
    if (only_self)
        add_calls_as_one(tree, rows, row);
    VEC_EACH (share, &rows->index->shares) {
        const struct row_part *part = map_find(&share->parts, map_at(&rows->index->keys, row->id));
        if (part)
            add_members(tree, rows, share, part, only_self ? part->self_count : part->member_count,
                        self_in_full);
    }
    return finish_tree(tree);
}

struct calltree *calltree_of_row(const struct rows *rows, const struct row *row,
                                 enum tree_direction direction) {
    return tree_of_row(rows, row, direction, false, 0);
}

struct calltree *calltree_under_row(const struct rows *rows, const struct row *row,
                                    enum tree_direction direction, double least_percent) {
    return tree_of_row(rows, row, direction, true,
                       least_percent / 100 * (double)rows->total->scaled);
}

struct calltree *calltree_of_event(const struct profile *profile, uint32_t event,
                                   enum tree_direction direction,
                                   bool (*keep)(void *context, const struct entry *entry),
                                   void *keep_context) {
    struct calltree *tree = begin_tree(profile, direction);
    struct weights *of_path = arena_alloc(&tree->arena, profile->paths.count * sizeof *of_path);
    VEC_EACH (entry, &profile->entries)
        if (entry->key.event == event && (!keep || keep(keep_context, entry)))
            weights_add(&of_path[entry->path->id], &entry->weights);
    VEC_EACH (path, &profile->paths)
        if (weights_any(&of_path[(*path)->id]))
            add_strand(tree, *path, end_of(tree, *path), &of_path[(*path)->id]);
    return finish_tree(tree);
}

void calltree_destroy(struct calltree *tree) {
    if (!tree)
        return;
    arena_deinit(&tree->arena);
    vec_free(&tree->strands);
    vec_free(&tree->moving);
    vec_free(&tree->child_of_strand);
    vec_free(&tree->counts);
    vec_free(&tree->children);
    hash_index_deinit(&tree->child_index);
    free(tree);
}

struct call_node *calltree_root(struct calltree *tree) {
    return &tree->root;
}

static uint32_t function_at(const struct calltree *tree, const struct strand *strand,
                            uint32_t levels) {
    return strand->functions[strand->next + levels * tree->step];
}

static uint32_t count_shared(const struct calltree *tree, const struct strand *a,
                             const struct strand *b) {
    uint32_t most = a->left < b->left ? a->left : b->left, shared = 0;
    while (shared + BLOCK <= most &&
           memcmp(block_at(tree, a->functions, a->next + shared * tree->step),
                  block_at(tree, b->functions, b->next + shared * tree->step),
                  BLOCK * sizeof(uint32_t)) == 0)
        shared += BLOCK;
    while (shared < most && function_at(tree, a, shared) == function_at(tree, b, shared))
        shared++;
    return shared;
}

// Afterwards the strands that follow the guide furthest come first.
static void choose_guide(struct calltree *tree, struct call_node *node) {
    struct strand *strands = node->strands, guide = strands[node->strand_count / 2];
    tree->counts.count = tree->moving.count = 0;
    vec_resize(&tree->counts, (size_t)guide.left + 2);
    vec_reserve(&tree->moving, node->strand_count);
    uint32_t *starts = tree->counts.items;
    for (uint32_t i = 0; i < node->strand_count; i++) {
        if (i + READ_AHEAD < node->strand_count && strands[i + READ_AHEAD].left)
            prefetch(&strands[i + READ_AHEAD].functions[strands[i + READ_AHEAD].next]);
        struct strand strand = strands[i];
        strand.shared = count_shared(tree, &strand, &guide);
        starts[guide.left - strand.shared + 1]++;
        tree->moving.items[i] = strand;
    }
    for (uint32_t i = 1; i <= guide.left; i++)
        starts[i] += starts[i - 1];
    for (uint32_t i = 0; i < node->strand_count; i++)
        strands[starts[guide.left - tree->moving.items[i].shared]++] = tree->moving.items[i];
}

static struct child *child_for(struct calltree *tree, uint32_t function) {
    struct hash_probe probe = hash_probe(hash_u64(function));
    while (hash_index_next(&tree->child_index, &probe))
        if (tree->children.items[probe.position].function == function)
            return &tree->children.items[probe.position];
    hash_index_add(&tree->child_index, probe.hash, tree->children.count);
    vec_push(&tree->children, (struct child){.function = function});
    return vec_last(&tree->children);
}

// Of the strands that leave the guide here, copies those that go on to tree->moving, and finds the
// child of each. Returns the weight of those that stay.
static struct weights sort_out(struct calltree *tree, struct call_node *node, uint32_t staying) {
    if (tree->child_index.mask > SMALL_INDEX)
        hash_index_deinit(&tree->child_index);
    else if (tree->child_index.count)
        hash_index_clear(&tree->child_index);
    tree->children.count = 0;
    tree->moving.count = tree->child_of_strand.count = 0;
    struct weights rest = node->total;
    struct child *child = NULL;
    for (uint32_t i = staying; i < node->strand_count; i++) {
        struct strand strand = node->strands[i];
        if (i + READ_AHEAD < node->strand_count) {
            const struct strand *later = &node->strands[i + READ_AHEAD];
            prefetch(later->weights);
            if (later->left > node->level)
                prefetch(&later->functions[later->next + node->level * tree->step]);
        }
        weights_subtract(&rest, strand.weights);
        if (strand.left == node->level) {
            weights_add(&node->own, strand.weights);
            continue;
        }
        uint32_t function = function_at(tree, &strand, node->level);
        if (!child || child->function != function)
            child = child_for(tree, function);
        child->count++;
        weights_add(&child->total, strand.weights);
        strand.next += (node->level + 1) * tree->step;
        strand.left -= node->level + 1;
        vec_push(&tree->moving, strand);
        vec_push(&tree->child_of_strand, (uint32_t)(child - tree->children.items));
    }
    return rest;
}

static int compare_nodes(const void *left, const void *right) {
    const struct call_node *a = left, *b = right;
    return a->total.scaled != b->total.scaled ? compare_u64(b->total.scaled, a->total.scaled)
                                              : compare_u64(a->function->id, b->function->id);
}

static void sort_children(const struct calltree *tree, struct call_node *node) {
    size_t heavy = 0;
    for (size_t i = 0; i < node->child_count; i++) {
        struct call_node child = node->children[i];
        if ((double)child.total.scaled < tree->least)
            continue;
        node->children[i] = node->children[heavy];
        node->children[heavy++] = child;
    }
    if (heavy > 1)
        qsort(node->children, heavy, sizeof *node->children, compare_nodes);
}

void calltree_expand(struct calltree *tree, struct call_node *node) {
    if (node->expanded)
        return;
    node->expanded = true;
    if (!node->strand_count)
        return;
    if (!node->level)
        choose_guide(tree, node);
    uint32_t staying = node->strand_count;
    while (staying && node->strands[staying - 1].shared == node->level)
        staying--;
    struct weights rest = sort_out(tree, node, staying);
    node->child_count = (uint32_t)tree->children.count + (staying > 0);
    node->children = arena_alloc(&tree->arena, node->child_count * sizeof *node->children);
    if (staying)
        node->children[node->child_count - 1] =
            (struct call_node){.function = profile_function(
                                   tree->profile, function_at(tree, node->strands, node->level)),
                               .total = rest,
                               .level = node->level + 1,
                               .strands = node->strands,
                               .strand_count = staying};
    struct strand *room = node->strands + staying;
    for (uint32_t i = 0; i < tree->children.count; i++) {
        const struct child *child = &tree->children.items[i];
        node->children[i] =
            (struct call_node){.function = profile_function(tree->profile, child->function),
                               .total = child->total,
                               .strands = room};
        room += child->count;
    }
    for (size_t i = 0; i < tree->moving.count; i++) {
        struct call_node *child = &node->children[tree->child_of_strand.items[i]];
        child->strands[child->strand_count++] = tree->moving.items[i];
    }
    sort_children(tree, node);
}

struct call_node *calltree_end_of_trunk(struct calltree *tree) {
    struct call_node *node = &tree->root;
    while (node->child_count &&
           (node == &tree->root || weights_percent(&node->children->total, &node->total) >= 90)) {
        node = node->children;
        calltree_expand(tree, node);
    }
    return node;
}
