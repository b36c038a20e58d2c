// Which stacks count for which rows. Private to rows.c and calltree.c.
#pragma once

#include "analysis/cells.h"

// The entries that the keys cannot tell apart, even by their callers.
struct bundle {
    struct bundle_key {
        const void *frames; // the path; or the stack, where sites depend on lines
        uint32_t context, event;
    } key;
    struct weights weights;
    const struct entry *entry; // the first
    const struct path *path;
    const uint32_t *sites; // one for each frame of the path, where they depend on lines
    uint32_t self_row;
};

struct row_facts {
    struct row_key {
        uint32_t context, site;
    } key;
    uint32_t last_bundle;  // plus 1: a row counts once for a stack, however often it is in it
    uint32_t bundle_count; // of the first event
};

struct rows_index {
    struct cells *cells;
    bool by_time; // rows are in order of time first
    struct arena arena;
    VEC(struct bundle) bundles;
    struct map facts; // by the row's id
    uint32_t *site_of_function;
    u32_vec only_function; // by site; NO_FUNCTION where it has several
    struct hash_index by_cells;
    // Each row's bundles of the first event, side by side.
    u32_vec members;
    size_t *first_member;
};

#define NO_FUNCTION UINT32_MAX
#define NO_SITE UINT32_MAX // the filters leave the frame out

static inline uint32_t bundle_site(const struct rows_index *index, const struct bundle *bundle,
                                   uint32_t frame) {
    return bundle->sites ? bundle->sites[frame]
                         : index->site_of_function[bundle->path->functions[frame]];
}
