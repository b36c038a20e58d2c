// Stacks have long stretches in common. So a node picks one of its stacks as a guide, and measures
// once how far each of the others follows it. Expanding the nodes along the guide then costs only
// the stacks that leave it there.
//
// A range of bundles goes down the tree as one strand, and is taken apart only where it forks.
#include "analysis/strands.h"

struct child {
    uint32_t function, count;
    struct weights total;
};

struct calltree {
    const struct profile *profile;
    const struct rows *rows;
    uint32_t step; // added to a strand's `next` at each level, modulo 2^32
    double least;
    struct call_node root;
    struct arena arena;
    VEC(struct strand) strands; // the root's. A node's lie side by side, here or in the arena
    // For calltree_expand.
    VEC(struct strand) moving;
    u32_vec child_of_strand, counts;
    VEC(struct child) children;
    struct hash_index child_index;
};

enum {
    READ_AHEAD = 12,
    SMALL_INDEX = 64, // slots; it is quicker to clear than to make
    BLOCK = 16        // frames that are compared at once
};

struct calltree *calltree_begin(const struct profile *profile, const struct rows *rows,
                                enum tree_direction direction, double least) {
    struct calltree *tree = NEW(struct calltree);
    tree->profile = profile;
    tree->rows = rows;
    tree->step = direction == TOWARD_CALLERS ? 1 : UINT32_MAX;
    tree->least = least;
    return tree;
}

static void add_strand(struct calltree *tree, struct strand strand) {
    vec_push(&tree->strands, strand);
    weights_add(&tree->root.total, strand.weights);
}

void calltree_add_stack(struct calltree *tree, const uint32_t *functions, uint32_t depth,
                        uint32_t first, const struct weights *weights) {
    add_strand(tree, (struct strand){functions, weights, first,
                                     .left = tree->step == 1 ? depth - first : first + 1});
}

void calltree_add_frame(struct calltree *tree, const uint32_t *function, struct weights weights) {
    calltree_add_stack(tree, function, 1, 0, arena_copy(&tree->arena, &weights, sizeof weights));
}

static const struct bundle *bundle_at(const struct calltree *tree, uint32_t number) {
    return &tree->rows->index->bundles.items[number];
}

static struct strand strand_of_range(struct calltree *tree, struct bundle_range range,
                                     uint32_t outer) {
    const struct bundle *first = bundle_at(tree, range.first);
    struct strand strand = {first->path->functions,
                            bundle_weights(tree->rows, first),
                            .next = first->path->depth - 1 - outer,
                            .left = bundles_common_frames(tree->rows->index, range) - outer,
                            .first_bundle = range.first,
                            .more_bundles = range.end - range.first - 1};
    if (strand.more_bundles) {
        struct weights *sum = arena_take(&tree->arena, sizeof *sum);
        *sum = bundles_weights(tree->rows, range);
        strand.weights = sum;
    }
    return strand;
}

void calltree_add_range(struct calltree *tree, struct bundle_range range, uint32_t outer) {
    add_strand(tree, strand_of_range(tree, range, outer));
}

struct calltree *calltree_finish(struct calltree *tree) {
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

struct calltree *calltree_of_event(const struct profile *profile, uint32_t event,
                                   enum tree_direction direction,
                                   bool (*keep)(void *context, const struct entry *entry),
                                   void *keep_context) {
    struct calltree *tree = calltree_begin(profile, NULL, direction, 0);
    struct weights *of_path = arena_alloc(&tree->arena, profile->paths.count * sizeof *of_path);
    VEC_EACH (entry, &profile->entries)
        if (entry->key.event == event && (!keep || keep(keep_context, entry)))
            weights_add(&of_path[entry->path->id], &entry->weights);
    VEC_EACH (path, &profile->paths)
        if (weights_any(&of_path[(*path)->id]))
            calltree_add_stack(tree, (*path)->functions, (*path)->depth,
                               direction == TOWARD_CALLERS ? 0 : (*path)->depth - 1,
                               &of_path[(*path)->id]);
    return calltree_finish(tree);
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

// They are known to agree in the first `shared`.
static uint32_t count_shared(const struct calltree *tree, const struct strand *a,
                             const struct strand *b, uint32_t shared) {
    uint32_t most = a->left < b->left ? a->left : b->left;
    while (shared + BLOCK <= most &&
           memcmp(block_at(tree, a->functions, a->next + shared * tree->step),
                  block_at(tree, b->functions, b->next + shared * tree->step),
                  BLOCK * sizeof(uint32_t)) == 0)
        shared += BLOCK;
    while (shared < most && function_at(tree, a, shared) == function_at(tree, b, shared))
        shared++;
    return shared;
}

// How many frames of a range's bundles lie above the node that the strand is in.
static uint32_t frames_above(const struct calltree *tree, const struct strand *range) {
    return bundle_at(tree, range->first_bundle)->path->depth - 1 - range->next;
}

// Adds the strand to tree->moving. If it follows the guide up to a fork, its branches go in its
// place.
static void measure(struct calltree *tree, struct strand strand, const struct strand *guide) {
    strand.shared = count_shared(tree, &strand, guide, 0);
    while (strand.more_bundles && strand.shared == strand.left) {
        struct strand fork = strand;
        uint32_t above = frames_above(tree, &fork), end = fork.first_bundle + fork.more_bundles + 1;
        for (uint32_t first = fork.first_bundle; first < end;) {
            struct bundle_range range =
                bundles_under(tree->rows->index, first, above + fork.left + 1);
            range.end = (uint32_t)min_u64(range.end, end);
            struct strand branch = strand_of_range(tree, range, above);
            branch.shared = count_shared(tree, &branch, guide, fork.left);
            // The one that follows furthest is kept back, as it may reach another fork.
            if (first > fork.first_bundle)
                vec_push(&tree->moving, branch.shared > strand.shared ? strand : branch);
            if (first == fork.first_bundle || branch.shared > strand.shared)
                strand = branch;
            first = range.end;
        }
    }
    vec_push(&tree->moving, strand);
}

static struct strand middle_stack(struct calltree *tree, const struct call_node *node) {
    const struct strand *strand = &node->strands[node->strand_count / 2];
    if (!strand->more_bundles)
        return *strand;
    uint32_t middle = strand->first_bundle + strand->more_bundles / 2;
    return strand_of_range(tree, (struct bundle_range){middle, middle + 1},
                           frames_above(tree, strand));
}

// Afterwards the strands that follow the guide furthest come first.
static void choose_guide(struct calltree *tree, struct call_node *node) {
    const struct strand guide = middle_stack(tree, node);
    tree->counts.count = tree->moving.count = 0;
    for (uint32_t i = 0; i < node->strand_count; i++) {
        const struct strand *strand = &node->strands[i];
        if (i + READ_AHEAD < node->strand_count && strand[READ_AHEAD].left)
            prefetch(&strand[READ_AHEAD].functions[strand[READ_AHEAD].next]);
        measure(tree, *strand, &guide);
    }
    if (tree->moving.count > node->strand_count)
        node->strands = arena_take(&tree->arena, tree->moving.count * sizeof *node->strands);
    node->strand_count = (uint32_t)tree->moving.count;

    vec_resize(&tree->counts, (size_t)guide.left + 2);
    uint32_t *starts = tree->counts.items;
    VEC_EACH (strand, &tree->moving)
        starts[guide.left - strand->shared + 1]++;
    for (uint32_t i = 1; i <= guide.left; i++)
        starts[i] += starts[i - 1];
    VEC_EACH (strand, &tree->moving)
        node->strands[starts[guide.left - strand->shared]++] = *strand;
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
