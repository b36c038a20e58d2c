#include "analysis/row_merge.h"
#include "base/text.h"

enum {
    ROWS_PER_TASK = 1024
};

static void find_sites_of_functions(struct rows *rows) {
    struct rows_index *index = rows->index;
    uint32_t count = names_function_count(rows->profile->names);
    const uint32_t *sites = index->site_of_function = sites_of_functions(index->sites);
    index->has_several_functions = NEW_ARRAY(bool, count);
    for (uint32_t id = 0; id < count; id++)
        if (sites[id] < id)
            index->has_several_functions[sites[id]] = true;
}

static void list_entries(struct rows *rows) {
    const struct profile *profile = rows->profile;
    const struct rows_options *options = &rows->options;
    vec_reserve(&rows->index->bundles, profile->entries.count);
    VEC_EACH (entry, &profile->entries) {
        uint32_t event = entry->key.event - options->event;
        if (event >= options->event_count ||
            (options->keep && !options->keep(options->keep_context, entry)))
            continue;
        vec_push(&rows->index->bundles,
                 (struct bundle){entry->path, cells_context(rows->index->cells, entry),
                                 .entry = (uint32_t)(entry - profile->entries.items)});
        if (options->keep)
            weights_add(&rows->total[event], &entry->weights);
    }
    for (uint32_t i = 0; !options->keep && i < options->event_count; i++)
        if (options->event + i < rows->profile->events.count)
            rows->total[i] = rows->profile->events.items[options->event + i].total;
}

// The sampled line counts for the enclosing symbol, also if it is a line of inlined code.
static const uint32_t *sites_with_lines(struct rows *rows, const struct entry *entry) {
    const struct stack *stack = entry->key.stack;
    uint32_t depth = rows->options.children ? entry->path->depth : entry->path->self + 1;
    uint32_t *sites = arena_alloc(&rows->index->arena, (depth + 1) * sizeof *sites);
    for (uint32_t i = 0, at = 1; at <= depth; i++) {
        const struct place *place = names_place(rows->profile->names, stack->locations[i]);
        for (uint32_t j = 0; j < place->frame_count; j++) {
            const struct frame *frame = &place->frames[j];
            bool kept = profile_keeps_function(rows->profile, frame->function);
            sites[at++] = kept ? sites_of_frame(rows->index->sites, frame) : NO_SITE;
        }
    }
    const struct place *sampled = names_place(rows->profile->names, stack->locations[0]);
    struct frame self = sampled->frames[0];
    self.function = place_symbol(sampled);
    sites[0] = sites_of_frame(rows->index->sites, &self);
    return sites;
}

static void find_sites_with_lines(struct rows *rows) {
    struct rows_index *index = rows->index;
    index->sites_of_bundle = arena_take(&index->arena, index->bundles.count * sizeof(void *));
    VEC_EACH (bundle, &index->bundles)
        if (bundle->path)
            index->sites_of_bundle[bundle - index->bundles.items] =
                sites_with_lines(rows, &rows->profile->entries.items[bundle->entry]);
}

// Sorting.

static int compare_rows(const void *left, const void *right, void *context) {
    const struct rows *rows = context;
    const struct rows_options *options = &rows->options;
    const struct row *a = ((const struct keyed *)left)->item;
    const struct row *b = ((const struct keyed *)right)->item;
    uint32_t first = rows_sort_event(options);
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
    if (a->entry != b->entry)
        return a->entry < b->entry ? -1 : 1;
    return compare_u64(a->key.site, b->key.site);
}

struct sorting {
    struct rows *rows;
    struct keyed *order;
    struct row *sorted;
    u64_vec cuts; // no stretch of equal keys spans one
};

static void sort_stretch(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct sorting *sorting = context;
    size_t start = sorting->cuts.items[index], end = sorting->cuts.items[index + 1];
    sort_ties(sorting->order + start, end - start, compare_rows, sorting->rows);
    for (size_t i = start; i < end; i++)
        sorting->sorted[i] = *(const struct row *)sorting->order[i].item;
}

static void sort_rows(struct rows *rows, struct keyed *order, size_t count) {
    sort_keyed(order, count);
    struct sorting sorting = {rows, order, .sorted = mem_resize(NULL, count, sizeof(struct row))};
    vec_push(&sorting.cuts, 0);
    for (size_t i = 1; i <= count; i++)
        if (i == count ||
            (i - *vec_last(&sorting.cuts) >= ROWS_PER_TASK && order[i].key != order[i - 1].key))
            vec_push(&sorting.cuts, i);
    workers_for(rows->profile->workspace->workers, sorting.cuts.count - 1, sort_stretch, &sorting);
    vec_free(&sorting.cuts);
    rows->rows.items = sorting.sorted;
    rows->rows.count = rows->rows.capacity = count;
}

struct rows *rows_create(const struct profile *profile, const struct rows_options *options) {
    struct rows *rows = NEW(struct rows);
    rows->profile = profile;
    rows->options = *options;
    rows->options.event_count = options->event_count ? options->event_count : 1;
    rows->total = NEW_ARRAY(struct weights, rows->options.event_count);
    struct rows_index *index = rows->index = NEW(struct rows_index);
    index->sites = sites_create(profile, &options->keys);
    index->cells = cells_create(profile, &options->keys, index->sites);
    index->by_time = sort_keys_have(&options->keys, SORT_TIME);
    if (!sites_need_lines(index->sites))
        find_sites_of_functions(rows);
    list_entries(rows);
    row_shares_bundle(rows);
    if (sites_need_lines(index->sites))
        find_sites_with_lines(rows);
    row_shares_count(rows);
    struct merged_rows merged = row_shares_merge(rows);
    sort_rows(rows, merged.order, merged.count);
    merged_rows_deinit(&merged);
    return rows;
}

void rows_destroy(struct rows *rows) {
    if (!rows)
        return;
    struct rows_index *index = rows->index;
    cells_destroy(index->cells);
    sites_destroy(index->sites);
    arena_deinit(&index->arena);
    vec_free(&index->bundles);
    free(index->sums);
    free(index->running_totals);
    VEC_EACH (share, &index->shares)
        row_share_deinit(share);
    vec_free(&index->shares);
    for (size_t i = 0; i < SITE_CLASSES; i++)
        free(index->cell_texts[i]);
    hash_index_deinit(&index->by_cells);
    free(index->has_several_functions);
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

void rows_prepare_finding(struct rows *rows) {
    struct hash_index *index = &rows->index->by_cells;
    for (size_t i = index->count; i < rows->rows.count; i++)
        hash_index_add(index, hash_cells(rows, &rows->rows.items[i]), i);
}

const struct row *rows_find(struct rows *rows, const struct row *like) {
    rows_prepare_finding(rows);
    const struct hash_index *index = &rows->index->by_cells;
    struct hash_probe probe = hash_probe(hash_cells(rows, like));
    while (hash_index_next(index, &probe))
        if (same_cells(rows, &rows->rows.items[probe.position], like))
            return &rows->rows.items[probe.position];
    return NULL;
}
