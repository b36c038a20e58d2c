// Groups a profile's entries into the rows of a report.
#pragma once

#include "analysis/sort_keys.h"

struct rows_options {
    struct sort_keys keys;
    uint32_t event;       // the first of those that are shown side by side
    uint32_t event_count; // 1, or more for a group
    uint32_t sort_event;  // which of them orders the rows, counted from `event`
    bool by_mode;         // fill in row.in_kernel
    bool children;        // callers get rows too, and rows are ordered by their children
    // If set, only the entries for which it holds; `total` is then theirs.
    bool (*keep)(void *context, const struct entry *entry);
    void *keep_context;
};

// See cells.h.
struct row_key {
    uint32_t context, site;
};

struct row {
    const char **cells;              // one text for each key; a symbol's is its label, without [.]
    struct weights *self, *children; // one of each for each event
    struct weights *in_kernel;       // the part of `self` in kernel mode; or NULL
    const struct function *function; // NULL unless a key is a symbol
    const struct function *branch_target;
    bool only_inlined;         // its function is never a symbol of its own
    const struct entry *entry; // the first that counts for it
    struct row_key key;
};

struct rows {
    const struct profile *profile;
    struct rows_options options;
    VEC(struct row) rows;  // heaviest first
    struct weights *total; // for each event: what shares are shares of
    struct rows_index *index;
};

struct rows *rows_create(const struct profile *profile, const struct rows_options *options);
void rows_destroy(struct rows *rows);
DEFINE_AUTO(rows);

// The row with the same cells as one of other rows, whose keys begin with these keys; or NULL.
const struct row *rows_find(struct rows *rows, const struct row *like);
// After this, any thread may call rows_find.
void rows_prepare_finding(struct rows *rows);

// The later parts of a wait that was clipped have time, and no samples.
static inline bool weights_any(const struct weights *weights) {
    return weights->samples || weights->time_ns;
}

// Shares are of scaled periods, so they stay right when an event was multiplexed.
static inline double weights_percent(const struct weights *part, const struct weights *whole) {
    return whole->scaled ? 100.0 * (double)part->scaled / (double)whole->scaled : 0;
}
