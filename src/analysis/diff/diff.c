#include "analysis/diff/diff.h"

#include <math.h>

#include "analysis/diff/matching.h"
#include "analysis/diff/noise.h"

static bool is_wait(const struct profile *profile, const struct entry *entry) {
    return profile->events.items[entry->key.event].is_wait ||
           stacks_location(profile->workspace->stacks, entry->key.stack->locations[0])->kind ==
               LOCATION_WAIT;
}

static double value_of(const struct diff *diff, int side, const struct weights *weights) {
    uint64_t value = diff->options.measure == MEASURE_TIME ? weights->time_ns : weights->scaled;
    return (double)value * (double)max_u64(diff->options.sides[side].factor, 1);
}

void diff_row_add(const struct diff *diff, struct diff_row *row, int side,
                  const struct entry *entry) {
    if (row->last_entry == entry)
        return;
    row->last_entry = entry;
    noise_add(&row->sides[side], &diff->run_totals[side],
              &(struct run_part){.run = entry->key.recording,
                                 .weights = entry->weights,
                                 .value = value_of(diff, side, &entry->weights),
                                 .timed = is_wait(diff->options.sides[side].profile, entry)});
}

void diff_row_judge(const struct diff *diff, struct diff_row *row) {
    noise_judge(diff, row);
}

// By function id, and without the comm.
static struct diff_key *keys_of_functions(struct diff *diff, int side) {
    const struct profile *profile = diff->options.sides[side].profile;
    uint32_t count = names_function_count(profile->names);
    struct diff_key *keys = NEW_ARRAY(struct diff_key, count);
    for (uint32_t id = 0; id < count; id++) {
        const char *module = matching_module_name(profile_function(profile, id)->module);
        if (sort_keys_have(&diff->options.keys, SORT_SYMBOL))
            keys[id].sym = diff_function_name(diff, side, id);
        if (sort_keys_have(&diff->options.keys, SORT_DSO))
            keys[id].dso = string_pool_intern(&diff->strings, module);
    }
    return keys;
}

static void add_to_rows(struct diff *diff, int side, const struct entry *entry,
                        const struct diff_key *keys, struct map *rows) {
    const char *comm = sort_keys_have(&diff->options.keys, SORT_COMM) && entry->key.comm
                           ? string_pool_intern(&diff->strings, entry->key.comm)
                           : NULL;
    const struct path *path = entry->path;
    uint32_t end = diff->options.children ? path->depth : path->self + 1;
    for (uint32_t at = diff->options.children ? 0 : path->self; at < end; at++) {
        struct diff_key key = keys[path->functions[at]];
        key.comm = comm;
        diff_row_add(diff, map_upsert(rows, &key, NULL), side, entry);
    }
}

static void add_side(struct diff *diff, int side, struct map *rows) {
    const struct diff_side *own = &diff->options.sides[side];
    const struct profile *other = diff->options.sides[SIDES - 1 - side].profile;
    diff->function_names[side] = matching_names(own->profile, other, &diff->strings);
    vec_resize(&diff->run_totals[side], own->profile->recordings.count);
    VEC_EACH (entry, &own->profile->entries)
        if (entry->key.event == own->event)
            diff->run_totals[side].items[entry->key.recording] +=
                value_of(diff, side, &entry->weights);
    AUTO_FREE struct diff_key *keys = keys_of_functions(diff, side);
    VEC_EACH (entry, &own->profile->entries) {
        if (entry->key.event != own->event)
            continue;
        diff_row_add(diff, &diff->total, side, entry);
        add_to_rows(diff, side, entry, keys, rows);
    }
}

static int compare_cells(const char *a, const char *b) {
    return strcmp(a ? a : "", b ? b : "");
}

static int larger_first(double a, double b) {
    return (a < b) - (a > b);
}

static int compare_weight(const struct diff_row *left, const struct diff_row *right,
                          enum diff_order order) {
    if (order == ORDER_BY_OLD)
        return larger_first(left->sides[SIDE_OLD].value, right->sides[SIDE_OLD].value);
    if (left->verdict != right->verdict)
        return left->verdict < right->verdict ? -1 : 1;
    if (order == ORDER_GROWTH_FIRST && left->verdict != VERDICT_NOISE &&
        (left->change.size > 0) != (right->change.size > 0))
        return larger_first(left->change.size, right->change.size);
    return larger_first(fabs(left->change.size), fabs(right->change.size));
}

static int compare_rows(const void *a, const void *b, void *diff_order) {
    const struct diff_row *left = a, *right = b;
    int order = compare_weight(left, right, *(enum diff_order *)diff_order);
    order = order ? order : compare_cells(left->key.sym, right->key.sym);
    order = order ? order : compare_cells(left->key.dso, right->key.dso);
    return order ? order : compare_cells(left->key.comm, right->key.comm);
}

struct diff *diff_create(const struct diff_options *options) {
    struct diff *diff = NEW(struct diff);
    diff->options = *options;
    CLEANUP(map_deinit) struct map rows = MAP_OF(struct diff_row, key);
    for (int side = 0; side < SIDES; side++)
        add_side(diff, side, &rows);
    MAP_EACH (struct diff_row, row, &rows) {
        vec_push(&diff->rows, *row);
        diff->sum_of_rows += row->sides[SIDE_OLD].value + row->sides[SIDE_NEW].value;
    }
    diff_row_judge(diff, &diff->total);
    VEC_EACH (row, &diff->rows)
        diff_row_judge(diff, row);
    if (diff->rows.count)
        qsort_r(diff->rows.items, diff->rows.count, sizeof *diff->rows.items, compare_rows,
                &diff->options.order);
    return diff;
}

void diff_destroy(struct diff *diff) {
    if (!diff)
        return;
    for (int side = 0; side < SIDES; side++) {
        vec_free(&diff->run_totals[side]);
        free(diff->function_names[side]);
    }
    vec_free(&diff->rows);
    string_pool_deinit(&diff->strings);
    free(diff);
}

const char *diff_verdict_name(enum diff_verdict verdict) {
    return verdict == VERDICT_CHANGED ? "changed"
           : verdict == VERDICT_NOISE ? "noise"
                                      : "with-total";
}

const char *diff_error_meaning(const struct diff *diff) {
    return diff_sees_spread(diff)
               ? "Errors come from the spread between runs, at 99% confidence for all rows "
                 "together."
               : "Errors cover sampling only: one run a side cannot show the spread between runs.";
}

const char *diff_cell(const struct diff_row *row, enum sort_key key) {
    const char *cell = key == SORT_COMM  ? row->key.comm
                       : key == SORT_DSO ? row->key.dso
                                         : row->key.sym;
    return cell ? cell : "";
}

static double sure_growth(const struct diff_row *row) {
    return row->change.size - row->change.error;
}

const struct diff_row *diff_worst(const struct diff *diff, double *percent) {
    bool by_share = diff->options.measure == MEASURE_SHARE;
    const struct diff_row *worst = by_share ? NULL : &diff->total;
    VEC_EACH (row, &diff->rows)
        if (!worst || sure_growth(row) >= sure_growth(worst))
            worst = row;
    if (!worst || sure_growth(worst) <= 0)
        return NULL;
    double whole = by_share ? 100 : diff->total.sides[SIDE_OLD].value;
    *percent = whole > 0 ? 100 * sure_growth(worst) / whole : INFINITY;
    return worst;
}
