// Finds the stacks behind one row, and where its call tree enters each.
#include "analysis/strands.h"

#define ROUNDING_MARGIN 0.999

enum {
    READ_AHEAD = 8,
    PATH_BYTES_AHEAD = 192,
    BLOCK = 16 // frames that are searched at once
};

struct planting {
    const struct rows *rows;
    const struct row_key *key;
    enum tree_direction direction;
    struct calltree *tree;
    bool has_other_root;
};

// Some bundles of one share, in their order.
struct members {
    const uint16_t *at, *end;
    uint32_t base;
};

// Compilers make a few vector instructions of this.
static bool block_has(const uint32_t *block, uint32_t function) {
    uint32_t found = 0;
    for (size_t i = 0; i < BLOCK; i++)
        found |= block[i] == function;
    return found;
}

// The first frame in that direction that counts for the row.
static uint32_t first_frame(const struct planting *planting, const struct bundle *bundle,
                            enum tree_direction direction) {
    const struct rows_index *index = planting->rows->index;
    const struct path *path = bundle->path;
    uint32_t site = planting->key->site, depth = path->depth, passed = 0;
    uint32_t only = site_only_function(index, site);
    bool inward = direction == TOWARD_CALLEES;
    while (only != NO_FUNCTION && passed + BLOCK < depth &&
           !block_has(path->functions + (inward ? depth - passed - BLOCK : passed), only))
        passed += BLOCK;
    for (; passed < depth; passed++) {
        uint32_t frame = inward ? depth - 1 - passed : passed;
        if (bundle_site(index, bundle, frame) == site)
            return frame;
    }
    return path->self;
}

static const struct bundle *take_member(const struct rows *rows, struct members *members) {
    const struct bundle *bundles = rows->index->bundles.items + members->base;
    if (members->end - members->at > READ_AHEAD) {
        prefetch_bytes(bundles[members->at[READ_AHEAD]].path, PATH_BYTES_AHEAD);
        prefetch(bundle_weights(rows, &bundles[members->at[READ_AHEAD]]));
    }
    return &bundles[*members->at++];
}

static void add_bundle(const struct planting *planting, const struct bundle *bundle, bool whole) {
    const struct path *path = bundle->path;
    uint32_t first = !whole ? first_frame(planting, bundle, planting->direction)
                     : planting->direction == TOWARD_CALLEES ? path->depth - 1
                                                             : 0;
    calltree_add_stack(planting->tree, path->functions, path->depth, first,
                       bundle_weights(planting->rows, bundle));
}

static void add_range(const struct planting *planting, struct bundle_range range, uint32_t outer) {
    if (planting->direction == TOWARD_CALLERS)
        for (uint32_t i = range.first; i < range.end; i++)
            add_bundle(planting, &planting->rows->index->bundles.items[i], false);
    else if (range.first < range.end)
        calltree_add_range(planting->tree, range, outer);
}

// The stacks in which it was running itself lie within these ranges too, and are cut out.
static void add_calls(const struct planting *planting, struct members firsts, struct members self) {
    const struct rows_index *index = planting->rows->index;
    while (firsts.at < firsts.end) {
        const struct bundle *first = take_member(planting->rows, &firsts);
        uint32_t outer = first->path->depth - 1 - first_frame(planting, first, TOWARD_CALLEES);
        struct bundle_range range =
            bundles_under(index, (uint32_t)(first - index->bundles.items), outer + 1);
        for (; self.at < self.end && self.base + *self.at < range.end; self.at++) {
            uint32_t own = self.base + *self.at;
            if (own < range.first)
                continue;
            add_range(planting, (struct bundle_range){range.first, own}, outer);
            range.first = own + 1;
        }
        add_range(planting, range, outer);
    }
}

// NO_FUNCTION unless all of the row's calls go below that one function.
static uint32_t only_caller(const struct planting *planting) {
    return planting->direction == TOWARD_CALLEES && planting->rows->options.children
               ? site_only_function(planting->rows->index, planting->key->site)
               : NO_FUNCTION;
}

// Whether nothing below the row's function can weigh so much, which counting has found out.
static bool has_only_light_callees(const struct planting *planting, double least) {
    const struct rows_index *index = planting->rows->index;
    if (only_caller(planting) == NO_FUNCTION)
        return false;
    double classes[CALLEE_CLASSES] = {0};
    VEC_EACH (share, &index->shares) {
        const struct row_part *part = map_find(&share->parts, planting->key);
        for (size_t i = 0; part && i < CALLEE_CLASSES; i++)
            classes[i] += part->to_callees[i];
    }
    for (size_t i = 0; i < CALLEE_CLASSES; i++)
        if (classes[i] >= least)
            return false;
    return true;
}

// One frame stands for all stacks in which the function is a caller.
static void add_calls_as_one(const struct planting *planting, const struct row *row) {
    struct weights calls = *row->children;
    weights_subtract(&calls, row->self);
    if (weights_any(&calls))
        calltree_add_frame(planting->tree,
                           &planting->rows->index->site_of_function[planting->key->site], calls);
}

// Whole stacks that are too light to be shown count only where they start in the row's function,
// and so join its calls. One stands for the others.
static void add_light_self(struct planting *planting, struct members self) {
    uint32_t caller = only_caller(planting);
    while (self.at < self.end) {
        const struct bundle *bundle = take_member(planting->rows, &self);
        bool joins = bundle->path->functions[bundle->path->depth - 1] == caller;
        if (joins || !planting->has_other_root)
            add_bundle(planting, bundle, true);
        planting->has_other_root |= !joins;
    }
}

static struct calltree *tree_of_row(const struct rows *rows, const struct row *row,
                                    enum tree_direction direction, bool self_in_full,
                                    double least) {
    struct planting planting = {rows, &row->key, direction,
                                .tree = calltree_begin(rows->profile, rows, direction, least)};
    bool calls_are_light = has_only_light_callees(&planting, least);
    bool self_is_light = (double)row->self->scaled < least && only_caller(&planting) != NO_FUNCTION;
    if (calls_are_light)
        add_calls_as_one(&planting, row);
    VEC_EACH (share, &rows->index->shares) {
        const struct row_part *part = map_find(&share->parts, planting.key);
        if (!part)
            continue;
        const uint16_t *members = share->members + part->first_member;
        struct members self = {members, members + part->self_count, share->first};
        if (!calls_are_light)
            add_calls(&planting,
                      (struct members){self.end, self.end + part->range_count, share->first}, self);
        if (self_is_light)
            add_light_self(&planting, self);
        else
            while (self.at < self.end)
                add_bundle(&planting, take_member(rows, &self),
                           self_in_full || !rows->options.children);
    }
    return calltree_finish(planting.tree);
}

struct calltree *calltree_of_row(const struct rows *rows, const struct row *row,
                                 enum tree_direction direction) {
    return tree_of_row(rows, row, direction, false, 0);
}

struct calltree *calltree_under_row(const struct rows *rows, const struct row *row,
                                    enum tree_direction direction, double least_percent) {
    return tree_of_row(rows, row, direction, true,
                       least_percent / 100 * (double)rows->total->scaled * ROUNDING_MARGIN);
}
