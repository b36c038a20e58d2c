// Adds stacks up for the rows of their frames. Each worker does so for a share of the stacks, and
// row_merge.h adds them up. A share is walked like a call tree (see bundle_order.h), so a frame
// is visited once for all the stacks that pass through it.
#include "analysis/bundle_order.h"

#define NO_PART UINT32_MAX

enum {
    SMALLEST_SHARE = 2048,
    READ_AHEAD = 8
};

struct last_part {
    uint32_t context, number_after;
};

// What a range of bundles adds to a row.
struct load {
    uint32_t first_entry;
    struct weights weights;
};

struct counter {
    const struct rows *rows;
    size_t events, weights_size;
    struct row_share share;
    VEC(struct last_part) last_of_site; // most sites occur in one context, which saves a lookup
    // By level, from the outermost frame of the bundle at hand. NO_PART for a frame that counts for
    // no row, as when its function is also further out.
    u32_vec parts;
    uint32_t event; // of that bundle
    u32_vec visits; // for each bundle of the first event: its own part, then those whose range it
                    // starts
    u32_vec visit_ends; // by bundle
};

static void add_part(struct counter *counter, struct row_key key) {
    struct row_share *share = &counter->share;
    if (key.site >= counter->last_of_site.count)
        vec_resize(&counter->last_of_site, (size_t)key.site + 1);
    bool added;
    struct row_part *part = map_upsert(&share->parts, &key, &added);
    counter->last_of_site.items[key.site] =
        (struct last_part){key.context, map_position(&share->parts, part) + 1};
    if (!added)
        return;
    uint32_t *last = &share->last_of_class[key.site % SITE_CLASSES];
    *part = (struct row_part){key, .first_entry = UINT32_MAX, .function = NO_FUNCTION,
                              .earlier_of_class = *last};
    *last = (uint32_t)share->parts.count;
    vec_resize(&share->weights, share->parts.count * counter->weights_size);
}

static inline struct row_part *part_at(const struct counter *counter, uint32_t number) {
    return (struct row_part *)counter->share.parts.items + number;
}

static inline uint32_t part_for(struct counter *counter, struct row_key key, uint32_t function) {
    const struct last_part *lasts = counter->last_of_site.items;
    if (key.site >= counter->last_of_site.count || !lasts[key.site].number_after ||
        lasts[key.site].context != key.context)
        add_part(counter, key);
    uint32_t number = counter->last_of_site.items[key.site].number_after - 1;
    struct row_part *part = part_at(counter, number);
    if (part->function != function)
        part->function = row_function_of_two(counter->rows->profile, part->function, function);
    return number;
}

static inline struct weights *weights_of(const struct counter *counter, uint32_t part) {
    return counter->share.weights.items + part * counter->weights_size + counter->event;
}

static inline uint32_t lower(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static struct load load_of(const struct rows *rows, struct bundle_range range) {
    struct load load = {UINT32_MAX, bundles_weights(rows, range)};
    for (uint32_t i = range.first; i < range.end; i++)
        load.first_entry = lower(load.first_entry, rows->index->bundles.items[i].entry);
    return load;
}

static inline void add_to_children(struct counter *counter, uint32_t number,
                                   const struct load *load) {
    struct row_part *part = part_at(counter, number);
    part->first_entry = lower(part->first_entry, load->first_entry);
    weights_add(weights_of(counter, number) + counter->events, &load->weights);
}

// Counts the frames of the range's first bundle from `level` on, for as far as the others have them
// too. Returns the next level.
static uint32_t count_range(struct counter *counter, struct bundle_range range, uint32_t level) {
    const struct rows_index *index = counter->rows->index;
    const struct bundle *bundle = &index->bundles.items[range.first];
    const struct load load = load_of(counter->rows, range);
    const uint32_t common = bundles_common_frames(index, range), depth = bundle->path->depth;
    const bool is_listed = !counter->event;
    uint32_t *parts = counter->parts.items, *visit = counter->visits.items + counter->visits.count;
    for (uint32_t caller = level ? parts[level - 1] : NO_PART; level < common;
         caller = parts[level++]) {
        uint32_t function = bundle->path->functions[depth - 1 - level];
        uint32_t site = bundle_site(index, bundle, depth - 1 - level);
        if (caller != NO_PART && is_listed)
            part_at(counter, caller)->to_callees[function % CALLEE_CLASSES] +=
                (double)load.weights.scaled;
        parts[level] = NO_PART;
        if (site == NO_SITE)
            continue;
        uint32_t number = part_for(counter, (struct row_key){bundle->context, site}, function);
        struct row_part *part = part_at(counter, number);
        if (part->range_end > range.first) // a row counts once for a stack
            continue;
        part->range_end = range.end;
        part->range_count += is_listed;
        *visit = parts[level] = number;
        visit += is_listed;
        add_to_children(counter, number, &load);
    }
    counter->visits.count = (size_t)(visit - counter->visits.items);
    return common;
}

static uint32_t count_self(struct counter *counter, const struct bundle *bundle) {
    const struct rows *rows = counter->rows;
    uint32_t function = bundle->path->functions[bundle->path->self];
    struct row_key key = {bundle->context, bundle_self_site(rows->index, bundle)};
    uint32_t part = part_for(counter, key, function);
    if (!counter->event) {
        part_at(counter, part)->self_count++;
        vec_push(&counter->visits, part);
    }
    weights_add(weights_of(counter, part), bundle_weights(rows, bundle));
    if (rows->options.by_mode &&
        profile_function(rows->profile, function)->cpumode == PERF_RECORD_MISC_KERNEL)
        weights_add(weights_of(counter, part) + 2 * counter->events, bundle_weights(rows, bundle));
    return part;
}

static void count_bundle(struct counter *counter, uint32_t number) {
    const struct rows *rows = counter->rows;
    const struct bundle *bundle = &rows->index->bundles.items[number];
    counter->event = bundle_event(rows, bundle);
    uint32_t own = count_self(counter, bundle);
    uint32_t depth = rows->options.children ? bundle->path->depth : 0;
    vec_reserve(&counter->parts, depth);
    vec_reserve(&counter->visits, counter->visits.count + depth);
    for (uint32_t level = bundle->shared; level < depth;)
        level = count_range(counter, bundles_under(rows->index, number, level + 1), level);
    if (part_at(counter, own)->range_end <= number)
        add_to_children(counter, own, &(struct load){bundle->entry, *bundle_weights(rows, bundle)});
    vec_push(&counter->visit_ends, (uint32_t)counter->visits.count);
}

// Turns each bundle's parts into each part's bundles.
static void list_members(struct counter *counter) {
    struct row_share *share = &counter->share;
    AUTO_FREE size_t *next = NEW_ARRAY(size_t, 2 * share->parts.count); // as self, and as a caller
    size_t total = 0;
    MAP_EACH (struct row_part, part, &share->parts) {
        size_t *own = next + 2 * (size_t)map_position(&share->parts, part);
        own[0] = part->first_member = total;
        own[1] = total + part->self_count;
        total += part->self_count + part->range_count;
    }
    uint16_t *members = share->members = mem_resize(NULL, total, sizeof *share->members);
    const uint32_t *visits = counter->visits.items;
    for (size_t i = 0, visit = 0, count = counter->visit_ends.count; i < count; i++)
        for (size_t first = visit, end = counter->visit_ends.items[i]; visit < end; visit++)
            members[next[2 * (size_t)visits[visit] + (visit > first)]++] = (uint16_t)i;
}

static void count_share(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct rows *rows = context;
    struct counter counter = {rows, rows->options.event_count, row_weights_size(&rows->options),
                              .share = rows->index->shares.items[index]};
    const struct bundle *bundles = rows->index->bundles.items;
    uint32_t first = counter.share.first, end = first + counter.share.count;
    for (uint32_t number = first; number < end; number++) {
        if (number + READ_AHEAD < end) {
            prefetch_bytes(bundles[number + READ_AHEAD].path, 128);
            prefetch(bundle_weights(rows, &bundles[number + READ_AHEAD]));
        }
        count_bundle(&counter, number);
    }
    list_members(&counter);
    rows->index->shares.items[index] = counter.share;
    vec_free(&counter.last_of_site);
    vec_free(&counter.parts);
    vec_free(&counter.visits);
    vec_free(&counter.visit_ends);
}

// Where sites depend on lines, equal frames may still count for different rows.
static bool shares_frames(const struct rows *rows) {
    return rows->options.children && !sites_need_lines(rows->index->sites);
}

static void bundle_share(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct rows *rows = context;
    struct row_share *share = &rows->index->shares.items[index];
    struct bundle_range range = {share->first, share->first + share->count};
    // It only saves work, and little of that where nearly every entry has a path of its own.
    if (rows->profile->paths.count < rows->profile->entries.count / 8 * 7)
        range = bundles_merge(rows, range);
    share->count = range.end - range.first;
    if (shares_frames(rows))
        bundles_sort(rows, range);
}

void row_shares_bundle(struct rows *rows) {
    struct rows_index *index = rows->index;
    struct workers *workers = rows->profile->workspace->workers;
    size_t total = index->bundles.count;
    size_t size = max_u64(total / workers_count(workers) + 1, SMALLEST_SHARE);
    size = min_u64(round_up(size, BUNDLES_PER_TOTAL), LARGEST_SHARE);
    for (size_t first = 0; first < total; first += size)
        vec_push(&index->shares,
                 (struct row_share){(uint32_t)first, (uint32_t)min_u64(size, total - first),
                                    .parts = MAP_OF(struct row_part, key)});
    index->sums = mem_resize(NULL, total, sizeof *index->sums);
    if (shares_frames(rows))
        index->running_totals =
            mem_resize(NULL, total / BUNDLES_PER_TOTAL + 1, sizeof *index->running_totals);
    workers_for(workers, index->shares.count, bundle_share, rows);
}

void row_shares_count(struct rows *rows) {
    workers_for(rows->profile->workspace->workers, rows->index->shares.count, count_share, rows);
}

void row_share_deinit(struct row_share *share) {
    map_deinit(&share->parts);
    vec_free(&share->weights);
    free(share->members);
}
