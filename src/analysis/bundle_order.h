// Puts bundles in the order of a call tree: by their frames, from the outermost on. Bundles with
// the same callers then lie side by side, and such a range can be counted, or enter a call graph,
// as one. Real stacks share nine tenths of their frames in that way.
//
// The tree itself is never built, as it could be far larger than the bundles. Each bundle only says
// how many outer frames it shares with the one before it.
#pragma once

#include "analysis/rows_index.h"

struct bundle_range {
    uint32_t first, end;
};

// Adds up the bundles of a share that are alike, and returns those that are left.
struct bundle_range bundles_merge(const struct rows *rows, struct bundle_range share);
// Sorts the bundles of one share, if that pays. Those of different contexts or events share no
// frames.
void bundles_sort(const struct rows *rows, struct bundle_range share);

// The bundles from `first` on that have its outermost `frames` frames, of which there is at
// least 1.
struct bundle_range bundles_under(const struct rows_index *index, uint32_t first, uint32_t frames);
// How many outer frames all of a range have in common.
uint32_t bundles_common_frames(const struct rows_index *index, struct bundle_range range);
// The range lies within one share.
struct weights bundles_weights(const struct rows *rows, struct bundle_range range);
