// Makes rows of what the shares have counted. More workers mean more shares, so they do this too:
// each takes the sites of some classes from all shares.
#pragma once

#include "analysis/rows_index.h"
#include "base/containers/sort.h"

struct merged_rows {
    struct keyed *order; // each row, with what to sort it by first
    size_t count;
    struct row_group *groups; // which hold the rows
    size_t group_count;
};

struct merged_rows row_shares_merge(const struct rows *rows);
void merged_rows_deinit(struct merged_rows *merged);

static inline uint32_t rows_sort_event(const struct rows_options *options) {
    return options->sort_event < options->event_count ? options->sort_event : 0;
}
