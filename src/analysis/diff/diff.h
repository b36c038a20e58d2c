// What changed between two profiles, and whether chance could explain it.
//
// Each side is one profile, and each recording in it is one run of the program. A row's value is
// its mean over those runs. With one run on each side, its error is only that of sampling; with
// more, it comes from the spread between the runs. noise.h has both methods.
#pragma once

#include "analysis/rows.h"
#include "base/containers/map.h"

enum diff_measure {
    MEASURE_TIME,  // nanoseconds
    MEASURE_COUNT, // scaled periods
    MEASURE_SHARE  // percentage points
};

static inline const char *diff_measure_name(enum diff_measure measure) {
    return measure == MEASURE_TIME ? "time" : measure == MEASURE_COUNT ? "count" : "share";
}

enum {
    SIDE_OLD,
    SIDE_NEW,
    SIDES
};

struct diff_side {
    const struct profile *profile;
    uint32_t event;
    const char *label; // what to call it in place of its files, or NULL
    uint64_t factor;   // multiplies its values, for perf's wdiff; 0 is 1
};

enum diff_order {
    ORDER_BY_CHANGE,    // by verdict, and then the largest change first
    ORDER_GROWTH_FIRST, // the same, but of the real changes those that grew come first
    ORDER_BY_OLD        // by the old value
};

struct diff_options {
    struct diff_side sides[SIDES];
    struct sort_keys keys; // of SORT_COMM, SORT_DSO and SORT_SYMBOL
    enum diff_measure measure;
    enum diff_order order;
    bool children;
    unsigned looks; // how often a growing set of runs may be judged, to stop early; 0 is 1
};

// Sums over the runs, from which their spread follows. The latest run is not in them yet.
struct run_sums {
    uint32_t latest;
    double in_latest;
    double squares, shares, share_squares;
};

// What one row weighs on one side. Values are in nanoseconds for MEASURE_TIME, else scaled periods.
struct diff_amount {
    struct weights weights; // of all runs together
    double value;           // the mean of one run
    double sampled;         // the part of it that comes from samples, and not from timed waits
    double variance;        // of `value`, from sampling
    double percent;
    struct run_sums runs;
};

struct diff_change {
    double size, error;
};

enum diff_verdict {
    VERDICT_CHANGED,
    VERDICT_WITH_TOTAL, // it changed, but only in step with everything else
    VERDICT_NOISE
};

const char *diff_verdict_name(enum diff_verdict verdict);

struct diff_row {
    struct diff_key {
        const char *comm, *dso, *sym; // NULL where it is no key
    } key;
    struct diff_amount sides[SIDES];
    struct diff_change change; // in the measure
    struct diff_change share_change;
    enum diff_verdict verdict;
    const struct entry *last_entry; // so that a recursion counts once
};

typedef VEC(double) double_vec;

struct diff {
    struct diff_options options;
    struct diff_row total;     // its change is in time or count, whatever the measure
    VEC(struct diff_row) rows; // in the order of the options
    double_vec run_totals[SIDES];
    double sum_of_rows; // of both sides; above that of the totals where callers count too
    const char **function_names[SIDES];
    struct string_pool strings;
};

struct diff *diff_create(const struct diff_options *options);
void diff_destroy(struct diff *diff);
DEFINE_AUTO(diff);

static inline const struct profile_event *diff_event(const struct diff *diff, int side) {
    const struct diff_side *chosen = &diff->options.sides[side];
    return &chosen->profile->events.items[chosen->event];
}

static inline size_t diff_runs(const struct diff *diff, int side) {
    return diff->run_totals[side].count;
}

static inline bool diff_sees_spread(const struct diff *diff) {
    return diff_runs(diff, SIDE_OLD) + diff_runs(diff, SIDE_NEW) > 2;
}

// A sentence that says what the errors cover.
const char *diff_error_meaning(const struct diff *diff);

// The name by which a function is matched. Equal names are equal pointers, on both sides.
static inline const char *diff_function_name(const struct diff *diff, int side, uint32_t function) {
    return diff->function_names[side][function];
}

// These two judge any set of entries as the rows are judged. Start from all zeroes, and add each
// side's entries in the order of its profile. An entry that is added twice in a row counts once.
void diff_row_add(const struct diff *diff, struct diff_row *row, int side,
                  const struct entry *entry);
void diff_row_judge(const struct diff *diff, struct diff_row *row);

const char *diff_cell(const struct diff_row *row, enum sort_key key);

// The row, or the total, that surely grew most, with that growth less its error in percent of the
// old total. NULL if nothing grew beyond its error.
const struct diff_row *diff_worst(const struct diff *diff, double *percent);
