#include "analysis/rows_index.h"
#include "base/text.h"

struct last_row {
    uint32_t context, row_after;
};

struct grouping {
    struct rows *rows;
    struct rows_index *index;
    VEC(struct last_row) last_of_site; // most sites occur in one context, which saves a lookup
};

// Most paths have one bundle, which is found by the path's id. Only further ones are hashed.
struct bundling {
    uint32_t *first_of_path; // plus 1
    struct map further;
};

struct further_bundle {
    struct bundle_key key;
    uint32_t number_after;
};

static void number_functions(struct rows *rows) {
    const struct profile *profile = rows->profile;
    uint32_t count = names_function_count(profile->names);
    uint32_t *sites = rows->index->site_of_function = NEW_ARRAY(uint32_t, count);
    for (uint32_t id = 0; id < count; id++) {
        struct frame frame = {.function = profile_function(profile, id)};
        sites[id] = profile_keeps_function(profile, frame.function)
                        ? cells_site(rows->index->cells, &frame)
                        : NO_SITE;
        u32_vec *only = &rows->index->only_function;
        if (sites[id] < only->count)
            only->items[sites[id]] = NO_FUNCTION;
        else if (sites[id] != NO_SITE)
            vec_push(only, id);
    }
}

static struct bundle *bundle_for(struct rows_index *index, struct bundling *bundling,
                                 struct bundle_key key, const struct entry *entry) {
    uint32_t *after = &bundling->first_of_path[entry->path->id];
    if (*after && memcmp(&index->bundles.items[*after - 1].key, &key, sizeof key) != 0)
        after =
            &((struct further_bundle *)map_upsert(&bundling->further, &key, NULL))->number_after;
    if (!*after) {
        vec_push(&index->bundles, (struct bundle){.key = key, .entry = entry, .path = entry->path});
        *after = (uint32_t)index->bundles.count;
    }
    return &index->bundles.items[*after - 1];
}

static void bundle_entries(struct rows *rows) {
    struct bundling bundling = {NEW_ARRAY(uint32_t, rows->profile->paths.count),
                                MAP_OF(struct further_bundle, key)};
    const struct rows_options *options = &rows->options;
    bool by_stack = cells_need_lines(rows->index->cells);
    VEC_EACH (entry, &rows->profile->entries) {
        uint32_t event = entry->key.event - options->event;
        if (event >= options->event_count ||
            (options->keep && !options->keep(options->keep_context, entry)))
            continue;
        struct bundle_key key = {by_stack ? (const void *)entry->key.stack : entry->path,
                                 cells_context(rows->index->cells, entry), event};
        weights_add(&bundle_for(rows->index, &bundling, key, entry)->weights, &entry->weights);
        if (options->keep)
            weights_add(&rows->total[event], &entry->weights);
    }
    free(bundling.first_of_path);
    map_deinit(&bundling.further);
    for (uint32_t i = 0; !options->keep && i < options->event_count; i++)
        if (options->event + i < rows->profile->events.count)
            rows->total[i] = rows->profile->events.items[options->event + i].total;
}

// The sampled line counts for the enclosing symbol, also if it is a line of inlined code.
static const uint32_t *sites_with_lines(struct rows *rows, const struct entry *entry) {
    const struct stack *stack = entry->key.stack;
    uint32_t depth = rows->options.children ? entry->path->depth : entry->path->self + 1;
    uint32_t *sites = arena_alloc(&rows->index->arena, depth * sizeof *sites), at = 0;
    for (uint32_t i = 0; at < depth; i++) {
        const struct place *place = names_place(rows->profile->names, stack->locations[i]);
        for (uint32_t j = 0; j < place->frame_count; j++) {
            const struct frame *frame = &place->frames[j];
            bool kept = profile_keeps_function(rows->profile, frame->function);
            sites[at++] = kept ? cells_site(rows->index->cells, frame) : NO_SITE;
        }
    }
    return sites;
}

static uint32_t self_site(struct rows *rows, const struct bundle *bundle) {
    const struct entry *entry = bundle->entry;
    if (!bundle->sites)
        return bundle_site(rows->index, bundle, entry->path->self);
    const struct place *place = names_place(rows->profile->names, entry->key.stack->locations[0]);
    struct frame frame = place->frames[0];
    frame.function = place_symbol(place);
    return cells_site(rows->index->cells, &frame);
}

static void add_row(struct rows *rows, struct row_key key, const struct entry *entry) {
    const struct sort_keys *keys = &rows->options.keys;
    const struct profile *profile = rows->profile;
    struct arena *arena = &rows->index->arena;
    size_t weights_size = rows->options.event_count * sizeof(struct weights);
    struct row row = {.cells = arena_alloc(arena, keys->count * sizeof *row.cells),
                      .self = arena_alloc(arena, weights_size),
                      .children = arena_alloc(arena, weights_size),
                      .entry = entry,
                      .id = (uint32_t)rows->rows.count};
    if (rows->options.by_mode)
        row.in_kernel = arena_alloc(arena, weights_size);
    cells_texts(rows->index->cells, key.context, key.site, row.cells);
    if (sort_keys_have(keys, SORT_SYMBOL_TO) || sort_keys_have(keys, SORT_DSO_TO))
        row.branch_target = place_symbol(
            names_place(profile->names, profile_detail(profile, entry)->branch_target));
    vec_push(&rows->rows, row);
}

static void find_row(struct grouping *grouping, const struct bundle *bundle, uint32_t site) {
    if (site >= grouping->last_of_site.count)
        vec_resize(&grouping->last_of_site, (size_t)site + 1);
    struct row_key key = {bundle->key.context, site};
    bool added;
    struct map *facts = &grouping->index->facts;
    grouping->last_of_site.items[site] =
        (struct last_row){key.context, map_position(facts, map_upsert(facts, &key, &added)) + 1};
    if (added)
        add_row(grouping->rows, key, bundle->entry);
}

static inline uint32_t row_of(struct grouping *grouping, const struct bundle *bundle,
                              uint32_t site) {
    const struct last_row *lasts = grouping->last_of_site.items;
    if (site >= grouping->last_of_site.count || !lasts[site].row_after ||
        lasts[site].context != bundle->key.context)
        find_row(grouping, bundle, site);
    return grouping->last_of_site.items[site].row_after - 1;
}

// A function that is inlined in one place and called in another has one row, for its symbol.
static void offer_function(const struct rows *rows, struct row *row, uint32_t id) {
    if (row->function && !row->only_inlined)
        return;
    const struct function *function = profile_function(rows->profile, id);
    if (!row->function || function->kind != FUNCTION_INLINED) {
        row->function = function;
        row->only_inlined = function->kind == FUNCTION_INLINED;
    }
}

static inline uint32_t count_frame(struct grouping *grouping, uint32_t number, uint32_t site,
                                   uint32_t frame) {
    const struct bundle *bundle = &grouping->index->bundles.items[number];
    uint32_t id = row_of(grouping, bundle, site);
    struct row *row = &grouping->rows->rows.items[id];
    struct row_facts *facts = map_at(&grouping->index->facts, id);
    offer_function(grouping->rows, row, bundle->path->functions[frame]);
    if (facts->last_bundle == number + 1)
        return id;
    facts->last_bundle = number + 1;
    weights_add(&row->children[bundle->key.event], &bundle->weights);
    facts->bundle_count += !bundle->key.event;
    return id;
}

static void count_bundle(struct grouping *grouping, uint32_t number) {
    struct rows *rows = grouping->rows;
    struct bundle *bundle = &grouping->index->bundles.items[number];
    const struct path *path = bundle->path;
    if (cells_need_lines(grouping->index->cells))
        bundle->sites = sites_with_lines(rows, bundle->entry);
    bundle->self_row = count_frame(grouping, number, self_site(rows, bundle), path->self);
    struct row *row = &rows->rows.items[bundle->self_row];
    weights_add(&row->self[bundle->key.event], &bundle->weights);
    if (row->in_kernel &&
        entry_symbol(rows->profile, bundle->entry)->cpumode == PERF_RECORD_MISC_KERNEL)
        weights_add(&row->in_kernel[bundle->key.event], &bundle->weights);
    for (uint32_t frame = 0; rows->options.children && frame < path->depth; frame++) {
        uint32_t site = bundle_site(grouping->index, bundle, frame);
        if (site != NO_SITE)
            count_frame(grouping, number, site, frame);
    }
}

// Bundles come in order, so a row that has this one already has it last.
static void add_member(struct rows_index *index, size_t *next, uint32_t row, uint32_t number) {
    struct row_facts *facts = (struct row_facts *)index->facts.items + row;
    if (facts->last_bundle != number + 1)
        index->members.items[next[row]++] = number;
    facts->last_bundle = number + 1;
}

// Turns each bundle's rows into each row's bundles.
static void list_members(struct grouping *grouping) {
    struct rows_index *index = grouping->index;
    size_t *next = index->first_member = NEW_ARRAY(size_t, index->facts.count + 1);
    size_t total = 0;
    for (size_t id = 0; id < index->facts.count; id++) {
        next[id + 1] = total;
        struct row_facts *facts = map_at(&index->facts, id);
        total += facts->bundle_count;
        facts->last_bundle = 0;
    }
    vec_reserve(&index->members, total);
    for (uint32_t number = 0; number < index->bundles.count; number++) {
        const struct bundle *bundle = &index->bundles.items[number];
        if (bundle->key.event)
            continue;
        add_member(index, next + 1, bundle->self_row, number);
        for (uint32_t i = 0; grouping->rows->options.children && i < bundle->path->depth; i++) {
            uint32_t site = bundle_site(index, bundle, i);
            if (site != NO_SITE)
                add_member(index, next + 1, row_of(grouping, bundle, site), number);
        }
    }
}

static int compare_rows(const void *left, const void *right, void *context) {
    const struct rows *rows = context;
    const struct rows_options *options = &rows->options;
    const struct row *a = left, *b = right;
    if (rows->index->by_time) {
        int order =
            compare_u64(cells_time(rows->profile, a->entry), cells_time(rows->profile, b->entry));
        if (order)
            return order;
    }
    uint32_t first = options->sort_event < options->event_count ? options->sort_event : 0;
    if (a->children[first].scaled != b->children[first].scaled)
        return compare_u64(b->children[first].scaled, a->children[first].scaled);
    for (uint32_t i = 0; i < options->event_count; i++)
        if (a->children[i].scaled != b->children[i].scaled)
            return compare_u64(b->children[i].scaled, a->children[i].scaled);
    // Among equals, a caller comes before the function that does its work.
    if (a->self->scaled != b->self->scaled)
        return compare_u64(a->self->scaled, b->self->scaled);
    for (size_t i = 0; i < options->keys.count; i++)
        if (a->cells[i] != b->cells[i])
            return strcmp(a->cells[i], b->cells[i]);
    return compare_u64(a->id, b->id);
}

struct rows *rows_create(const struct profile *profile, const struct rows_options *options) {
    struct rows *rows = NEW(struct rows);
    rows->profile = profile;
    rows->options = *options;
    rows->options.event_count = options->event_count ? options->event_count : 1;
    rows->total = NEW_ARRAY(struct weights, rows->options.event_count);
    struct rows_index *index = rows->index = NEW(struct rows_index);
    index->cells = cells_create(profile, &options->keys);
    index->by_time = sort_keys_have(&options->keys, SORT_TIME);
    index->facts = MAP_OF(struct row_facts, key);
    if (!cells_need_lines(index->cells))
        number_functions(rows);
    bundle_entries(rows);

    struct grouping grouping = {.rows = rows, .index = index};
    for (uint32_t number = 0; number < index->bundles.count; number++)
        count_bundle(&grouping, number);
    list_members(&grouping);
    vec_free(&grouping.last_of_site);

    bool by_symbol = sort_keys_have(&options->keys, SORT_SYMBOL) ||
                     sort_keys_have(&options->keys, SORT_SYMBOL_FROM);
    for (size_t i = 0; !by_symbol && i < rows->rows.count; i++) {
        rows->rows.items[i].function = NULL;
        rows->rows.items[i].only_inlined = false;
    }
    if (rows->rows.count > 1)
        qsort_r(rows->rows.items, rows->rows.count, sizeof(struct row), compare_rows, rows);
    return rows;
}

void rows_destroy(struct rows *rows) {
    if (!rows)
        return;
    struct rows_index *index = rows->index;
    cells_destroy(index->cells);
    arena_deinit(&index->arena);
    vec_free(&index->bundles);
    map_deinit(&index->facts);
    hash_index_deinit(&index->by_cells);
    vec_free(&index->members);
    vec_free(&index->only_function);
    free(index->first_member);
    free(index->site_of_function);
    free(index);
    vec_free(&rows->rows);
    free(rows->total);
    free(rows);
}

static uint64_t hash_cells(const struct rows *rows, const struct row *row) {
    uint64_t hash = 0;
    for (size_t i = 0; i < rows->options.keys.count; i++)
        hash = hash_u64(hash) ^ hash_bytes(row->cells[i], strlen(row->cells[i]));
    return hash;
}

static bool same_cells(const struct rows *rows, const struct row *a, const struct row *b) {
    for (size_t i = 0; i < rows->options.keys.count; i++)
        if (!str_equal(a->cells[i], b->cells[i]))
            return false;
    return !a->function || function_mode_letter(a->function) == function_mode_letter(b->function);
}

const struct row *rows_find(struct rows *rows, const struct row *like) {
    struct hash_index *index = &rows->index->by_cells;
    for (size_t i = index->count; i < rows->rows.count; i++)
        hash_index_add(index, hash_cells(rows, &rows->rows.items[i]), i);
    struct hash_probe probe = hash_probe(hash_cells(rows, like));
    while (hash_index_next(index, &probe))
        if (same_cells(rows, &rows->rows.items[probe.position], like))
            return &rows->rows.items[probe.position];
    return NULL;
}
