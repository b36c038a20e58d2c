// Which stacks count for which rows. Private to rows.c, row_shares.c and calltree.c.
#pragma once

#include "analysis/cells.h"
#include "analysis/rows.h"

// The entries that the keys cannot tell apart, even by their callers.
struct bundle {
    const struct path *path;
    const struct weights *weights; // its entry's, if it has only one
    uint32_t context, self_site;
    uint32_t entry; // the first
    uint32_t event; // counted from the rows' first
};

struct row_key {
    uint32_t context, site;
};

// What the bundles of one share add to a row.
struct row_part {
    struct row_key key;
    uint32_t first_bundle;
    uint32_t last_bundle; // plus 1: a row counts once for a stack, however often it is in it
    uint32_t function;    // the first that is a symbol, else the first
    bool only_inlined;
    size_t first_member, member_count;
};

enum {
    LARGEST_SHARE = 1 << 16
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
