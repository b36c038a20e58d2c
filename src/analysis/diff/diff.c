#include "analysis/diff/diff.h"

#include <math.h>

#include "analysis/diff/matching.h"
#include "analysis/diff/noise.h"

// Adds up one side.
struct counter {
    struct diff *diff;
    struct map *rows;
    int side;
    struct diff_key *keys; // by function id, without the comm
};

static bool has_key(const struct diff *diff, enum sort_key key) {
    for (size_t i = 0; i < diff->options.keys.count; i++)
        if (diff->options.keys.keys[i] == key)
            return true;
    return false;
}

static struct diff_key *keys_of_functions(struct diff *diff, int side) {
    const struct profile *profile = diff->options.sides[side].profile;
    AUTO_FREE const char **names =
        matching_names(profile, diff->options.sides[SIDES - 1 - side].profile, &diff->strings);
    uint32_t count = names_function_count(profile->names);
    struct diff_key *keys = NEW_ARRAY(struct diff_key, count);
    for (uint32_t id = 0; id < count; id++) {
        const char *module = matching_module_name(profile_function(profile, id)->module);
        keys[id].sym = has_key(diff, SORT_SYMBOL) ? names[id] : NULL;
        keys[id].dso = has_key(diff, SORT_DSO) ? string_pool_intern(&diff->strings, module) : NULL;
    }
    return keys;
}

static struct diff_amount amount_of(const struct counter *counter, const struct weights *weights) {
    bool by_time = counter->diff->options.measure == MEASURE_TIME;
    double value = (double)(by_time ? weights->time_ns : weights->scaled);
    // Waits are not sampled: each one is timed.
    bool exact = diff_event(counter->diff, counter->side)->is_wait;
    return (struct diff_amount){*weights, value, exact ? 0 : noise_variance(weights, value), 0};
}

static void amount_add(struct diff_amount *sum, const struct diff_amount *more) {
    weights_add(&sum->weights, &more->weights);
    sum->value += more->value;
    sum->variance += more->variance;
}

static void count_entry(const struct counter *counter, const struct entry *entry) {
    struct diff *diff = counter->diff;
    struct diff_amount amount = amount_of(counter, &entry->weights);
    amount_add(&diff->total.sides[counter->side], &amount);
    const char *comm = has_key(diff, SORT_COMM) && entry->key.comm
                           ? string_pool_intern(&diff->strings, entry->key.comm)
                           : NULL;
    const struct path *path = entry->path;
    uint32_t end = diff->options.children ? path->depth : path->self + 1;
    for (uint32_t at = diff->options.children ? 0 : path->self; at < end; at++) {
        struct diff_key key = counter->keys[path->functions[at]];
        key.comm = comm;
        struct diff_row *row = map_upsert(counter->rows, &key, NULL);
        if (row->last_entry != entry)
            amount_add(&row->sides[counter->side], &amount);
        row->last_entry = entry;
    }
}

static int compare_cells(const char *a, const char *b) {
    return strcmp(a ? a : "", b ? b : "");
}

static int most_telling_first(const void *a, const void *b) {
    const struct diff_row *left = a, *right = b;
    if (left->verdict != right->verdict)
        return left->verdict < right->verdict ? -1 : 1;
    if (fabs(left->change.size) != fabs(right->change.size))
        return fabs(left->change.size) > fabs(right->change.size) ? -1 : 1;
    int order = compare_cells(left->key.sym, right->key.sym);
    order = order ? order : compare_cells(left->key.dso, right->key.dso);
    return order ? order : compare_cells(left->key.comm, right->key.comm);
}

struct diff *diff_create(const struct diff_options *options) {
    struct diff *diff = NEW(struct diff);
    diff->options = *options;
    CLEANUP(map_deinit) struct map rows = MAP_OF(struct diff_row, key);
    for (int side = 0; side < SIDES; side++) {
        AUTO_FREE struct diff_key *keys = keys_of_functions(diff, side);
        struct counter counter = {diff, &rows, side, keys};
        VEC_EACH (entry, &options->sides[side].profile->entries)
            if (entry->key.event == options->sides[side].event)
                count_entry(&counter, entry);
    }
    noise_judge(&diff->total, &diff->total, options->measure);
    MAP_EACH (struct diff_row, row, &rows) {
        noise_judge(row, &diff->total, options->measure);
        vec_push(&diff->rows, *row);
    }
    vec_sort(&diff->rows, most_telling_first);
    return diff;
}

void diff_destroy(struct diff *diff) {
    if (!diff)
        return;
    vec_free(&diff->rows);
    string_pool_deinit(&diff->strings);
    free(diff);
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
