#include "binary/ranges.h"

#include "base/containers/heap.h"
#include "base/containers/sort.h"

void ranges_sort(range_vec *ranges) {
    sort_by_first_word(ranges->items, ranges->count, sizeof *ranges->items);
}

static bool is_higher(uint64_t a, uint64_t b) {
    return a > b;
}

// Of (priority, position), with the winner first.
DEFINE_HEAP(open_ranges, uint64_t, is_higher)

static void add_piece(range_vec *pieces, struct range piece) {
    if (pieces->count && vec_last(pieces)->item == piece.item &&
        vec_last(pieces)->end == piece.start)
        vec_last(pieces)->end = piece.end;
    else
        vec_push(pieces, piece);
}

static bool any_overlap(const range_vec *sorted) {
    for (size_t i = 1; i < sorted->count; i++)
        if (sorted->items[i - 1].end > sorted->items[i].start)
            return true;
    return false;
}

void ranges_flatten(range_vec *ranges, enum overlap_rule rule) {
    ranges_sort(ranges);
    if (!any_overlap(ranges))
        return;
    range_vec pieces = {0};
    vec_reserve(&pieces, ranges->count);
    AUTO_VEC open_ranges open = {0};
    for (size_t i = 0; i < ranges->count; i++) {
        uint64_t priority = rule == HIGHEST_ITEM_WINS ? ranges->items[i].item : 0;
        open_ranges_push(&open, priority << 32 | i);
        uint64_t at = ranges->items[i].start;
        uint64_t next = i + 1 < ranges->count ? ranges->items[i + 1].start : UINT64_MAX;
        while (open.count && at < next) {
            const struct range *winner = &ranges->items[(uint32_t)open.items[0]];
            if (winner->end > at) {
                add_piece(&pieces, (struct range){at, min_u64(winner->end, next), winner->item});
                at = vec_last(&pieces)->end;
            }
            if (winner->end <= at)
                open_ranges_pop(&open);
        }
    }
    vec_free(ranges);
    *ranges = pieces;
}

static size_t count_starting_by(const range_vec *ranges, uint64_t address) {
    if (!ranges->count)
        return 0;
    // No branch depends on the address: each would be a coin's toss. Both of the ranges that may
    // come next are loaded meanwhile.
    size_t low = 0;
    for (size_t left = ranges->count; left > 1; left -= left / 2) {
        size_t half = left / 2, next_half = (left - half) / 2;
        prefetch(&ranges->items[low + next_half]);
        prefetch(&ranges->items[low + half + next_half]);
        low += ranges->items[low + half].start <= address ? half : 0;
    }
    return low + (ranges->items[low].start <= address);
}

const struct range *ranges_find(const range_vec *ranges, uint64_t address) {
    size_t count = count_starting_by(ranges, address);
    return count && address < ranges->items[count - 1].end ? &ranges->items[count - 1] : NULL;
}

const struct range *ranges_narrow(const range_vec *ranges, uint64_t address, struct range *same) {
    size_t count = count_starting_by(ranges, address);
    if (count && address < ranges->items[count - 1].end) {
        range_clip(same, ranges->items[count - 1].start, ranges->items[count - 1].end);
        return &ranges->items[count - 1];
    }
    range_clip(same, count ? ranges->items[count - 1].end : 0,
               count < ranges->count ? ranges->items[count].start : UINT64_MAX);
    return NULL;
}
