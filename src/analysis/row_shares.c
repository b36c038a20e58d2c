// Visiting every frame of every stack is most of the work of making rows. Each worker does so for a
// stretch of the stacks, and rows.c adds the results up in their order.
#include "analysis/rows_index.h"

enum {
    SMALLEST_SHARE = 2048,
    LIKELY_DEPTH = 32,
    READ_AHEAD = 8
};

struct last_part {
    uint32_t context, number_after;
};

struct frame_part {
    uint32_t part, frame;
};

struct counter {
    const struct rows *rows;
    size_t events, weights_size;
    struct row_share share;
    VEC(struct last_part) last_of_site; // most sites occur in one context, which saves a lookup
    VEC(struct frame_part) frames;      // of the bundle at hand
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

// Lists the parts of a bundle's frames, its own first, and returns how many there are.
static size_t find_parts(struct counter *counter, uint32_t number) {
    const struct rows_index *index = counter->rows->index;
    const struct bundle bundle = index->bundles.items[number];
    const uint32_t *sites = index->sites_of_bundle ? index->sites_of_bundle[number] : NULL;
    const uint32_t *site_of_function = index->site_of_function, *functions = bundle.path->functions;
    size_t depth = counter->rows->options.children ? bundle.path->depth : 0, count = 0;
    vec_reserve(&counter->frames, depth + 1);
    struct frame_part *frames = counter->frames.items;
    frames[count++] = (struct frame_part){
        part_number(counter, number, (struct row_key){bundle.context, bundle.self_site}),
        bundle.path->self};
    for (size_t frame = 0; frame < depth; frame++) {
        struct row_key key = {bundle.context,
                              sites ? sites[frame] : site_of_function[functions[frame]]};
        if (key.site != NO_SITE)
            frames[count++] =
                (struct frame_part){part_number(counter, number, key), (uint32_t)frame};
    }
    return count;
}

static void count_self(struct counter *counter, const struct bundle *bundle, uint32_t part) {
    const struct rows *rows = counter->rows;
    uint32_t event = bundle_event(rows, bundle);
    ((struct row_part *)counter->share.parts.items)[part].self_count += !event;
    struct weights *own = counter->share.weights.items + part * counter->weights_size + event;
    weights_add(own, bundle_weights(rows, bundle));
    const struct path *path = bundle->path;
    if (rows->options.by_mode &&
        profile_function(rows->profile, path->functions[path->self])->cpumode ==
            PERF_RECORD_MISC_KERNEL)
        weights_add(own + 2 * counter->events, bundle_weights(rows, bundle));
}

static void count_bundle(struct counter *counter, uint32_t number) {
    const struct rows *rows = counter->rows;
    const struct bundle *bundle = &rows->index->bundles.items[number];
    size_t count = find_parts(counter, number);
    const struct frame_part *frames = counter->frames.items;
    count_self(counter, bundle, frames->part);

    const uint32_t *functions = bundle->path->functions, event = bundle_event(rows, bundle);
    const struct weights weights = *bundle_weights(rows, bundle);
    const size_t weights_size = counter->weights_size;
    struct weights *children = counter->share.weights.items + counter->events + event;
    struct row_part *parts = counter->share.parts.items;
    vec_reserve(&counter->visits, counter->visits.count + count);
    uint32_t *visit = counter->visits.items + counter->visits.count;
    for (size_t i = 0; i < count; i++) {
        const struct frame_part at = frames[i];
        struct row_part *part = &parts[at.part];
        if (part->only_inlined)
            offer_function(rows->profile, part, functions[at.frame]);
        if (i && at.frame && !event)
            part->to_callees[functions[at.frame - 1] % CALLEE_CLASSES] += (double)weights.scaled;
        if (part->last_bundle == number + 1)
            continue;
        part->last_bundle = number + 1;
        weights_add(&children[at.part * weights_size], &weights);
        part->member_count += !event;
        *visit = at.part;
        visit += !event;
    }
    counter->visits.count = (size_t)(visit - counter->visits.items);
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
    uint32_t end = counter.share.first + counter.share.count;
    vec_reserve(&counter.visits, (size_t)counter.share.count * LIKELY_DEPTH);
    for (uint32_t number = counter.share.first; number < end; number++) {
        if (number + READ_AHEAD < end)
            prefetch_bytes(bundles[number + READ_AHEAD].path, 192);
        count_bundle(&counter, number);
    }
    list_members(&counter);
    rows->index->shares.items[index] = counter.share;
    vec_free(&counter.last_of_site);
    vec_free(&counter.frames);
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
