#include "analysis/bundle_order.h"

enum {
    PROBES = 64,
    FIRST_FRAME = 2,          // of a bundle's letters
    MOST_LETTERS = UINT16_MAX // that count as shared; to claim too few only cuts a range in two
};

// Merging.

static bool are_alike(const struct rows *rows, const struct bundle *a, const struct bundle *b,
                      bool by_stack) {
    const struct entry *entries = rows->profile->entries.items;
    return a->path == b->path && a->context == b->context &&
           (rows->options.event_count == 1 || bundle_event(rows, a) == bundle_event(rows, b)) &&
           (!by_stack || entries[a->entry].key.stack == entries[b->entry].key.stack);
}

struct bundle_range bundles_merge(const struct rows *rows, struct bundle_range share) {
    struct rows_index *index = rows->index;
    struct bundle *bundles = index->bundles.items;
    const struct entry *entries = rows->profile->entries.items;
    bool by_stack = sites_need_lines(index->sites);
    CLEANUP(hash_index_deinit) struct hash_index known = {0};
    uint32_t end = share.first, sums_end = share.first;
    for (uint32_t i = share.first; i < share.end; i++) {
        struct bundle next = bundles[i], *like = NULL;
        bundles[i] = (struct bundle){0};
        uintptr_t frames =
            by_stack ? (uintptr_t)entries[next.entry].key.stack : (uintptr_t)next.path;
        struct hash_probe probe = hash_probe(hash_u64(frames + next.context * HASH_MULTIPLIER));
        while (!like && hash_index_next(&known, &probe))
            like = are_alike(rows, &bundles[probe.position], &next, by_stack)
                       ? &bundles[probe.position]
                       : NULL;
        if (!like) {
            hash_index_add(&known, probe.hash, end);
            bundles[end++] = next;
            continue;
        }
        if (!like->sum_after) {
            index->sums[sums_end] = entries[like->entry].weights;
            like->sum_after = ++sums_end;
        }
        weights_add(&index->sums[like->sum_after - 1], &entries[next.entry].weights);
    }
    return (struct bundle_range){share.first, end};
}

// Sorting.

// A bundle is sorted as a word, whose letters are its context, its event, and its frames from the
// outermost on. An item holds how many letters it shares with the item before it, the letter after
// those, and the bundle's place in its share. Of two that follow the same item, the higher comes
// first, so merging seldom looks at a path.
typedef uint64_t item;

static item item_of(uint16_t same, uint32_t letter, uint16_t bundle) {
    return (uint64_t)same << 48 | (uint64_t)~letter << 16 | bundle;
}

// 0 after its last. `at` is past the context.
static uint32_t letter_of(const struct rows *rows, const struct bundle *bundle, uint32_t at) {
    const struct path *path = bundle->path;
    if (at < FIRST_FRAME)
        return bundle_event(rows, bundle);
    return at - FIRST_FRAME < path->depth
               ? path->functions[path->depth - 1 - (at - FIRST_FRAME)] + 1
               : 0;
}

// Of two bundles in one context, of which so many letters are known to be the same.
static uint16_t same_letters(const struct rows *rows, const struct bundle *a,
                             const struct bundle *b, uint16_t known) {
    if (known < FIRST_FRAME && rows->options.event_count > 1 &&
        bundle_event(rows, a) != bundle_event(rows, b))
        return 1;
    const struct path *left = a->path, *right = b->path;
    size_t frames = max_u64(known, FIRST_FRAME) - FIRST_FRAME;
    size_t most = min_u64(min_u64(left->depth, right->depth), MOST_LETTERS - FIRST_FRAME);
    while (frames < most &&
           left->functions[left->depth - 1 - frames] == right->functions[right->depth - 1 - frames])
        frames++;
    return (uint16_t)(FIRST_FRAME + frames);
}

// For two that agree in all that their items tell. Makes the later relative to the earlier, and
// returns whether the earlier is `a`.
static bool break_tie(const struct rows *rows, const struct bundle *bundles, item *a, item *b) {
    const struct bundle *left = &bundles[(uint16_t)*a], *right = &bundles[(uint16_t)*b];
    uint16_t at = same_letters(rows, left, right, (uint16_t)(*a >> 48));
    uint32_t of_a = letter_of(rows, left, at), of_b = letter_of(rows, right, at);
    item *later = of_a <= of_b ? b : a;
    *later = item_of(at, (uint32_t)max_u64(of_a, of_b), (uint16_t)*later);
    return later == b;
}

static void merge(const struct rows *rows, const struct bundle *bundles, item *a, item *b,
                  const item *end, item *to) {
    const item *middle = b;
    while (a < middle && b < end) {
        bool takes_a = *a > *b;
        if ((*a ^ *b) <= UINT16_MAX)
            takes_a = break_tie(rows, bundles, a, b);
        *to++ = max_u64(takes_a * *a, !takes_a * *b); // a branch here is mispredicted
        a += takes_a;
        b += !takes_a;
    }
    memcpy(to, a < middle ? a : b, (size_t)((middle - a) + (end - b)) * sizeof *to);
}

// Both arrays start out equal, and the result is in `items`.
static void sort_items(const struct rows *rows, const struct bundle *bundles, item *items,
                       item *spare, size_t count) {
    if (count < 2)
        return;
    sort_items(rows, bundles, spare, items, count / 2);
    sort_items(rows, bundles, spare + count / 2, items + count / 2, count - count / 2);
    merge(rows, bundles, spare, spare + count / 2, spare + count, items);
}

static void link_forks(struct bundle *bundles, uint32_t count) {
    for (uint32_t i = count; i-- > 1;) {
        uint32_t next = i + 1;
        while (next < count && bundles[next].shared > bundles[i].shared)
            next += bundles[next].to_next_fork;
        bundles[i].to_next_fork = (uint16_t)(next - i);
    }
}

static void add_up(const struct rows *rows, struct bundle_range range, struct weights *sum) {
    for (uint32_t i = range.first; i < range.end; i++)
        weights_add(sum, bundle_weights(rows, &rows->index->bundles.items[i]));
}

static void keep_running_totals(const struct rows *rows, struct bundle_range share) {
    struct weights sum = {0};
    for (uint32_t first = share.first; first < share.end; first += BUNDLES_PER_TOTAL) {
        rows->index->running_totals[first / BUNDLES_PER_TOTAL] = sum;
        uint32_t end = (uint32_t)min_u64(first + BUNDLES_PER_TOTAL, share.end);
        add_up(rows, (struct bundle_range){first, end}, &sum);
    }
}

// Stacks that broke off, as with no frame pointers, share too little to pay for sorting.
static bool have_common_roots(const struct bundle *bundles, uint32_t count) {
    for (uint32_t probe = 0, common = 0; probe < PROBES && count > 1; probe++) {
        const struct bundle *pair = &bundles[(uint64_t)probe * (count - 1) / PROBES];
        const struct path *a = pair[0].path, *b = pair[1].path;
        common += a->functions[a->depth - 1] == b->functions[b->depth - 1];
        if (common == PROBES / 8)
            return true;
    }
    return false;
}

void bundles_sort(const struct rows *rows, struct bundle_range share) {
    struct bundle *bundles = rows->index->bundles.items + share.first;
    uint32_t count = share.end - share.first;
    if (!have_common_roots(bundles, count))
        return;
    AUTO_FREE item *items = mem_resize(NULL, 2 * (size_t)count, sizeof *items);
    for (uint32_t i = 0; i < count; i++) {
        items[i] = items[count + i] = item_of(0, bundles[i].context, (uint16_t)i);
        prefetch_bytes(bundles[i].path, 128);
    }
    sort_items(rows, bundles, items, items + count, count);

    AUTO_FREE struct bundle *unsorted = mem_copy(bundles, count * sizeof *bundles);
    for (uint32_t i = 0; i < count; i++) {
        bundles[i] = unsorted[(uint16_t)items[i]];
        bundles[i].shared = (uint16_t)(max_u64(items[i] >> 48, FIRST_FRAME) - FIRST_FRAME);
    }
    link_forks(bundles, count);
    keep_running_totals(rows, share);
}

// Ranges.

struct bundle_range bundles_under(const struct rows_index *index, uint32_t first, uint32_t frames) {
    const struct bundle *bundles = index->bundles.items;
    uint32_t end = first + 1;
    while (end < index->bundles.count && bundles[end].shared >= frames)
        end += bundles[end].to_next_fork;
    return (struct bundle_range){first, end};
}

uint32_t bundles_common_frames(const struct rows_index *index, struct bundle_range range) {
    const struct bundle *bundles = index->bundles.items;
    uint32_t common = bundles[range.first].path->depth;
    for (uint32_t i = range.first + 1; i < range.end; i += bundles[i].to_next_fork)
        common = bundles[i].shared;
    return common;
}

struct weights bundles_weights(const struct rows *rows, struct bundle_range range) {
    struct weights sum = {0};
    uint32_t from = (uint32_t)round_up(range.first, BUNDLES_PER_TOTAL);
    uint32_t to = (range.end - 1) / BUNDLES_PER_TOTAL * BUNDLES_PER_TOTAL;
    if (from < to) {
        sum = rows->index->running_totals[to / BUNDLES_PER_TOTAL];
        weights_subtract(&sum, &rows->index->running_totals[from / BUNDLES_PER_TOTAL]);
        add_up(rows, (struct bundle_range){range.first, from}, &sum);
        range.first = to;
    }
    add_up(rows, range, &sum);
    return sum;
}
