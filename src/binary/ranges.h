// Finds which of many address ranges holds an address: symbols, units, scopes, line sequences.
#pragma once

#include "base/containers/vec.h"

struct range {
    uint64_t start, end;
    uint32_t item; // the caller's number for what is there
};

typedef VEC(struct range) range_vec;

enum overlap_rule {
    LATEST_START_WINS,
    HIGHEST_ITEM_WINS
};

// By start; equal starts keep their order.
void ranges_sort(range_vec *ranges);
// Sorts the ranges and cuts them into pieces that do not overlap, ready for ranges_find.
void ranges_flatten(range_vec *ranges, enum overlap_rule rule);
const struct range *ranges_find(const range_vec *ranges, uint64_t address);
// The same, and cuts `same` down to the addresses around this one that have the same answer.
const struct range *ranges_narrow(const range_vec *ranges, uint64_t address, struct range *same);

static inline void range_clip(struct range *range, uint64_t start, uint64_t end) {
    range->start = max_u64(range->start, start);
    range->end = min_u64(range->end, end);
}
