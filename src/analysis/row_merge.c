#include "analysis/row_merge.h"

enum {
    PARTS_PER_TASK = 1024
};

struct row_group {
    VEC(struct row) rows;
    struct keyed *order;
};

struct merging {
    const struct rows *rows;
    struct merged_rows merged;
};

struct known_row {
    struct row_key key;
};

// A row's weights stay in the first share that has it.
static struct row first_part(const struct rows *rows, const struct row_part *part,
                             struct weights *weights) {
    const struct rows_options *options = &rows->options;
    return (struct row){.self = weights,
                        .children = weights + options->event_count,
                        .in_kernel =
                            options->by_mode ? weights + 2 * (size_t)options->event_count : NULL,
                        .function = profile_function(rows->profile, part->function),
                        .entry = &rows->profile->entries.items[part->first_entry],
                        .key = part->key};
}

static void add_part(const struct rows *rows, struct row *row, const struct row_part *part,
                     const struct weights *weights) {
    const struct profile *profile = rows->profile;
    for (size_t i = 0; i < row_weights_size(&rows->options); i++)
        weights_add(&row->self[i], &weights[i]);
    row->function =
        profile_function(profile, row_function_of_two(profile, row->function->id, part->function));
    if (&profile->entries.items[part->first_entry] < row->entry)
        row->entry = &profile->entries.items[part->first_entry];
}

static void add_class(const struct rows *rows, size_t site_class, struct row_group *group) {
    CLEANUP(map_deinit) struct map known = MAP_OF(struct known_row, key);
    size_t first = group->rows.count, size = row_weights_size(&rows->options);
    VEC_EACH (share, &rows->index->shares) {
        for (uint32_t after = share->last_of_class[site_class]; after;) {
            const struct row_part *part = map_at(&share->parts, after - 1);
            struct weights *weights = share->weights.items + (after - 1) * size;
            size_t at = first + map_position(&known, map_upsert(&known, &part->key, NULL));
            if (at >= group->rows.count)
                vec_push(&group->rows, first_part(rows, part, weights));
            else
                add_part(rows, &group->rows.items[at], part, weights);
            after = part->earlier_of_class;
        }
    }
}

static void fill_cells(const struct rows *rows, struct row_group *group, const char **texts) {
    const struct sort_keys *keys = &rows->options.keys;
    const struct profile *profile = rows->profile;
    bool by_symbol = sort_keys_have(keys, SORT_SYMBOL) || sort_keys_have(keys, SORT_SYMBOL_FROM);
    bool by_target = sort_keys_have(keys, SORT_SYMBOL_TO) || sort_keys_have(keys, SORT_DSO_TO);
    VEC_EACH (row, &group->rows) {
        row->cells = texts + (size_t)(row - group->rows.items) * keys->count;
        cells_texts(rows->index->cells, row->key.context, row->key.site, row->cells);
        row->only_inlined = by_symbol && row->function->kind == FUNCTION_INLINED;
        row->function = by_symbol ? row->function : NULL;
        if (by_target)
            row->branch_target = place_symbol(
                names_place(profile->names, profile_detail(profile, row->entry)->branch_target));
    }
}

static uint64_t first_sort_key(const struct rows *rows, const struct row *row) {
    return rows->index->by_time ? cells_time(rows->profile, row->entry)
                                : ~row->children[rows_sort_event(&rows->options)].scaled;
}

static void merge_group(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct merging *merging = context;
    const struct rows *rows = merging->rows;
    struct row_group group = {0};
    for (size_t site_class = index; site_class < SITE_CLASSES;
         site_class += merging->merged.group_count)
        add_class(rows, site_class, &group);
    rows->index->cell_texts[index] =
        mem_resize(NULL, group.rows.count, rows->options.keys.count * sizeof(char *));
    fill_cells(rows, &group, rows->index->cell_texts[index]);
    group.order = mem_resize(NULL, group.rows.count, sizeof *group.order);
    VEC_EACH (row, &group.rows)
        group.order[row - group.rows.items] = (struct keyed){first_sort_key(rows, row), {row}};
    merging->merged.groups[index] = group;
}

struct merged_rows row_shares_merge(const struct rows *rows) {
    size_t parts = 0;
    VEC_EACH (share, &rows->index->shares)
        parts += share->parts.count;
    size_t count = min_u64(parts / PARTS_PER_TASK + 1, SITE_CLASSES);
    struct merging merging = {rows,
                              {.groups = NEW_ARRAY(struct row_group, count), .group_count = count}};
    workers_for(rows->profile->workspace->workers, count, merge_group, &merging);

    struct merged_rows merged = merging.merged;
    for (size_t i = 0; i < count; i++)
        merged.count += merged.groups[i].rows.count;
    struct keyed *next = merged.order = mem_resize(NULL, merged.count, sizeof *merged.order);
    for (size_t i = 0; i < count; i++) {
        next = mempcpy(next, merged.groups[i].order, merged.groups[i].rows.count * sizeof *next);
        free(TAKE(merged.groups[i].order));
    }
    return merged;
}

void merged_rows_deinit(struct merged_rows *merged) {
    for (size_t i = 0; i < merged->group_count; i++)
        vec_free(&merged->groups[i].rows);
    free(merged->groups);
    free(merged->order);
}
