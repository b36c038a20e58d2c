// Which stacks count for which rows. Private to rows.c, row_shares.c and calltree.c.
#pragma once

#include "analysis/cells.h"
#include "analysis/rows.h"

// The entries that the keys cannot tell apart, even by their callers.
struct bundle {
    const struct path *path;
    uint32_t context;
    uint32_t entry;     // the first
    uint32_t sum_after; // where its weights are in `sums`, plus 1; or 0 if it has only that entry
    uint32_t self_site;
};

struct row_key {
    uint32_t context, site;
};

enum {
    LARGEST_SHARE = 1 << 16,
    CALLEE_CLASSES = 8
};

// What the bundles of one share add to a row.
struct row_part {
    struct row_key key;
    uint32_t first_bundle;
    uint32_t last_bundle; // plus 1: a row counts once for a stack, however often it is in it
    uint32_t function;    // the first that is a symbol, else the first
    bool only_inlined;
    uint32_t member_count, self_count; // those in which it was running itself come first
    size_t first_member;
    // The scaled weight of its calls, by the callee's id. No callee has more than its class.
    double to_callees[CALLEE_CLASSES];
};

// A stretch of the bundles, which one worker counts.
struct row_share {
    uint32_t first, count;
    struct map parts;            // in the order of first use
    VEC(struct weights) weights; // for each part, as in row_weights_size
    uint16_t *members; // each part's bundles of the first event, side by side; counted from `first`
};

struct rows_index {
    struct cells *cells;
    bool by_time; // rows are in order of time first
    struct arena arena;
    VEC(struct bundle) bundles;
    VEC(struct weights) sums;
    VEC(struct row_share) shares;
    struct map keys; // by the row's id
    uint32_t *site_of_function;
    // Where sites depend on lines, this takes its place: by bundle, a site for each frame.
    const uint32_t **sites_of_bundle;
    u32_vec only_function; // by site; NO_FUNCTION where it has several
    struct hash_index by_cells;
};

#define NO_FUNCTION UINT32_MAX
#define NO_SITE UINT32_MAX // the filters leave the frame out

static inline const struct weights *bundle_weights(const struct rows *rows,
                                                   const struct bundle *bundle) {
    return bundle->sum_after ? &rows->index->sums.items[bundle->sum_after - 1]
                             : &rows->profile->entries.items[bundle->entry].weights;
}

// Counted from the rows' first.
static inline uint32_t bundle_event(const struct rows *rows, const struct bundle *bundle) {
    return rows->profile->entries.items[bundle->entry].key.event - rows->options.event;
}

static inline uint32_t bundle_site(const struct rows_index *index, const struct bundle *bundle,
                                   uint32_t frame) {
    return index->sites_of_bundle ? index->sites_of_bundle[bundle - index->bundles.items][frame]
                                  : index->site_of_function[bundle->path->functions[frame]];
}

// A row's weights lie side by side: `self` for each event, then `children`, then any `in_kernel`.
static inline size_t row_weights_size(const struct rows_options *options) {
    return (size_t)options->event_count * (options->by_mode ? 3 : 2);
}

// Cuts the bundles into shares, and counts these on the workers.
void row_shares_count(struct rows *rows);
void row_share_deinit(struct row_share *share);
