// Which stacks count for which rows. Private to the makers of rows and of call trees.
#pragma once

#include "analysis/cells.h"
#include "analysis/rows.h"

// Entries of one share that the keys cannot tell apart, even by their callers.
struct bundle {
    const struct path *path;
    uint32_t context;
    uint32_t entry;     // the first
    uint32_t sum_after; // where its weights are in `sums`, plus 1; or 0 if it has only that entry
    // See bundle_order.h. Both are 0 where bundles are not sorted.
    uint16_t shared;       // outer frames, with the bundle before it
    uint16_t to_next_fork; // how far it is to the next bundle whose `shared` is no greater
};

enum {
    LARGEST_SHARE = 1 << 15,
    BUNDLES_PER_TOTAL = 8,
    CALLEE_CLASSES = 8,
    SITE_CLASSES = 64
};

// What the bundles of one share add to a row.
struct row_part {
    struct row_key key;
    uint32_t first_entry;
    uint32_t function; // see row_function_of_two
    // Its members: first the bundles in which it was running itself. Then the first bundle of each
    // range that has the same frames as far as the outermost one of this row.
    uint32_t self_count, range_count;
    uint32_t range_end;        // of the last of those
    uint32_t earlier_of_class; // as in `last_of_class`
    size_t first_member;
    // The scaled weight of the calls of those frames, by the callee's id. No callee has more than
    // its class.
    double to_callees[CALLEE_CLASSES];
};

// A stretch of the bundles, which one worker counts.
struct row_share {
    uint32_t first, count;
    struct map parts;
    uint32_t last_of_class[SITE_CLASSES]; // of its parts, by site: the position plus 1, or 0
    VEC(struct weights) weights;          // for each part, as in row_weights_size
    uint16_t *members; // each part's, of the first event, side by side; counted from `first`
};

struct rows_index {
    struct sites *sites;
    struct cells *cells;
    bool by_time; // rows are in order of time first
    struct arena arena;
    // Each share's start where its entries did. What merging left over is all zeroes.
    VEC(struct bundle) bundles;
    struct weights *sums; // each share has the places of its bundles
    // For every BUNDLES_PER_TOTAL bundles, the weights of those before them in their share.
    struct weights *running_totals;
    VEC(struct row_share) shares;
    const char **cell_texts[SITE_CLASSES]; // what the rows' `cells` point into
    uint32_t *site_of_function;
    bool *has_several_functions; // by site
    // Where sites depend on lines, this takes their place: by bundle, the site of its Self,
    // and then one for each frame.
    const uint32_t **sites_of_bundle;
    struct hash_index by_cells;
};

#define NO_FUNCTION UINT32_MAX

// NO_FUNCTION unless all frames of the site are of one, and its lines do not matter.
static inline uint32_t site_only_function(const struct rows_index *index, uint32_t site) {
    return index->sites_of_bundle || index->has_several_functions[site] ? NO_FUNCTION : site;
}

static inline const struct weights *bundle_weights(const struct rows *rows,
                                                   const struct bundle *bundle) {
    return bundle->sum_after ? &rows->index->sums[bundle->sum_after - 1]
                             : &rows->profile->entries.items[bundle->entry].weights;
}

// Counted from the rows' first.
static inline uint32_t bundle_event(const struct rows *rows, const struct bundle *bundle) {
    return rows->profile->entries.items[bundle->entry].key.event - rows->options.event;
}

static inline uint32_t bundle_site(const struct rows_index *index, const struct bundle *bundle,
                                   uint32_t frame) {
    return index->sites_of_bundle ? index->sites_of_bundle[bundle - index->bundles.items][frame + 1]
                                  : index->site_of_function[bundle->path->functions[frame]];
}

static inline uint32_t bundle_self_site(const struct rows_index *index,
                                        const struct bundle *bundle) {
    return index->sites_of_bundle ? index->sites_of_bundle[bundle - index->bundles.items][0]
                                  : bundle_site(index, bundle, bundle->path->self);
}

// Which of two functions a row shows; the first may be NO_FUNCTION. One that is inlined in one
// place and called in another has one row, for its symbol.
static inline uint32_t row_function_of_two(const struct profile *profile, uint32_t a, uint32_t b) {
    if (a == NO_FUNCTION)
        return b;
    bool a_is_inlined = profile_function(profile, a)->kind == FUNCTION_INLINED;
    bool b_is_inlined = profile_function(profile, b)->kind == FUNCTION_INLINED;
    return (a_is_inlined != b_is_inlined ? b_is_inlined : a < b) ? a : b;
}

// A row's weights lie side by side: `self` for each event, then `children`, then any `in_kernel`.
static inline size_t row_weights_size(const struct rows_options *options) {
    return (size_t)options->event_count * (options->by_mode ? 3 : 2);
}

// Cuts the bundles, of one entry each so far, into shares. Workers merge and sort those of each.
void row_shares_bundle(struct rows *rows);
void row_shares_count(struct rows *rows);
void row_share_deinit(struct row_share *share);
