// Visiting every frame of every stack is most of the work of making rows. Each worker does so for a
// stretch of the stacks, and rows.c adds the results up in their order.
#include "analysis/rows_index.h"

enum {
    SMALLEST_SHARE = 2048,
    READ_AHEAD = 8
};

struct last_part {
    uint32_t context, number_after;
};

struct counter {
    const struct rows *rows;
    size_t events, weights_size;
    struct row_share share;
    VEC(struct last_part) last_of_site; // most sites occur in one context, which saves a lookup
    u32_vec visits;                     // the parts that each bundle of the first event counts for
    u32_vec visit_ends;                 // by bundle
};

static void find_part(struct counter *counter, uint32_t number, struct row_key key) {
    struct row_share *share = &counter->share;
    if (key.site >= counter->last_of_site.count)
        vec_resize(&counter->last_of_site, (size_t)key.site + 1);
    bool added;
    struct row_part *part = map_upsert(&share->parts, &key, &added);
    counter->last_of_site.items[key.site] =
        (struct last_part){key.context, map_position(&share->parts, part) + 1};
    if (!added)
        return;
    *part = (struct row_part){key, number, .function = NO_FUNCTION, .only_inlined = true};
    vec_resize(&share->weights, share->parts.count * counter->weights_size);
}

// A function that is inlined in one place and called in another has one row, for its symbol.
static void offer_function(const struct profile *profile, struct row_part *part, uint32_t id) {
    bool inlined = profile_function(profile, id)->kind == FUNCTION_INLINED;
    if (part->function == NO_FUNCTION || !inlined) {
        part->function = id;
        part->only_inlined = inlined;
    }
}

static inline uint32_t part_number(struct counter *counter, uint32_t number, struct row_key key) {
    const struct last_part *lasts = counter->last_of_site.items;
    if (key.site >= counter->last_of_site.count || !lasts[key.site].number_after ||
        lasts[key.site].context != key.context)
        find_part(counter, number, key);
    return counter->last_of_site.items[key.site].number_after - 1;
}

// The bundle at hand.
struct counted_bundle {
    uint32_t number, context, event;
    const struct path *path;
    struct weights weights;
};

// Returns the number of the part.
static inline __attribute__((always_inline)) uint32_t
count_frame(struct counter *counter, const struct counted_bundle *bundle, uint32_t site,
            uint32_t frame) {
    uint32_t at = part_number(counter, bundle->number, (struct row_key){bundle->context, site});
    struct row_part *part = (struct row_part *)counter->share.parts.items + at;
    if (part->only_inlined)
        offer_function(counter->rows->profile, part, bundle->path->functions[frame]);
    if (part->last_bundle == bundle->number + 1)
        return at;
    part->last_bundle = bundle->number + 1;
    weights_add(
        &counter->share.weights.items[at * counter->weights_size + counter->events + bundle->event],
        &bundle->weights);
    if (!bundle->event) {
        part->member_count++;
        vec_push(&counter->visits, at);
    }
    return at;
}

static void count_bundle(struct counter *counter, uint32_t number) {
    const struct rows *rows = counter->rows;
    const struct bundle *whole = &rows->index->bundles.items[number];
    const struct path *path = whole->path;
    const struct counted_bundle bundle = {number, whole->context, bundle_event(rows, whole), path,
                                          *bundle_weights(rows, whole)};
    uint32_t self = count_frame(counter, &bundle, whole->self_site, path->self);
    ((struct row_part *)counter->share.parts.items)[self].self_count += !bundle.event;
    struct weights *own =
        counter->share.weights.items + self * counter->weights_size + bundle.event;
    weights_add(own, &bundle.weights);
    if (rows->options.by_mode &&
        profile_function(rows->profile, path->functions[path->self])->cpumode ==
            PERF_RECORD_MISC_KERNEL)
        weights_add(own + 2 * counter->events, &bundle.weights);
    double scaled = bundle.event ? 0 : (double)bundle.weights.scaled;
    for (uint32_t frame = 0; rows->options.children && frame < path->depth; frame++) {
        uint32_t site = bundle_site(rows->index, whole, frame);
        if (site == NO_SITE)
            continue;
        uint32_t at = count_frame(counter, &bundle, site, frame);
        if (frame)
            ((struct row_part *)counter->share.parts.items)[at]
                .to_callees[path->functions[frame - 1] % CALLEE_CLASSES] += scaled;
    }
    vec_push(&counter->visit_ends, (uint32_t)counter->visits.count);
}

// Turns each bundle's parts, of which its own is the first, into each part's bundles.
static void list_members(struct counter *counter) {
    struct row_share *share = &counter->share;
    AUTO_FREE size_t *next = NEW_ARRAY(size_t, 2 * share->parts.count); // as self, and as a caller
    size_t total = 0;
    MAP_EACH (struct row_part, part, &share->parts) {
        size_t *own = next + 2 * (size_t)map_position(&share->parts, part);
        own[0] = part->first_member = total;
        own[1] = total + part->self_count;
        total += part->member_count;
    }
    uint16_t *members = share->members = mem_resize(NULL, total, sizeof *share->members);
    for (uint32_t i = 0, visit = 0; i < share->count; i++)
        for (size_t first = visit, end = counter->visit_ends.items[i]; visit < end; visit++)
            members[next[2 * (size_t)counter->visits.items[visit] + (visit > first)]++] =
                (uint16_t)i;
}

static void count_share(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct rows *rows = context;
    struct counter counter = {rows, rows->options.event_count, row_weights_size(&rows->options),
                              .share = rows->index->shares.items[index]};
    const struct bundle *bundles = rows->index->bundles.items;
    uint32_t end = counter.share.first + counter.share.count;
    for (uint32_t number = counter.share.first; number < end; number++) {
        if (number + READ_AHEAD < end)
            prefetch_bytes(bundles[number + READ_AHEAD].path, 192);
        count_bundle(&counter, number);
    }
    list_members(&counter);
    rows->index->shares.items[index] = counter.share;
    vec_free(&counter.last_of_site);
    vec_free(&counter.visits);
    vec_free(&counter.visit_ends);
}

void row_shares_count(struct rows *rows) {
    struct rows_index *index = rows->index;
    struct workers *workers = rows->profile->workspace->workers;
    size_t total = index->bundles.count;
    size_t size = max_u64(total / workers_count(workers) + 1, SMALLEST_SHARE);
    size = min_u64(size, LARGEST_SHARE);
    for (size_t first = 0; first < total; first += size)
        vec_push(&index->shares,
                 (struct row_share){(uint32_t)first, (uint32_t)min_u64(size, total - first),
                                    .parts = MAP_OF(struct row_part, key)});
    workers_for(workers, index->shares.count, count_share, rows);
}

void row_share_deinit(struct row_share *share) {
    map_deinit(&share->parts);
    vec_free(&share->weights);
    free(share->members);
}
