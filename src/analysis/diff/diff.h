// What changed between two profiles, and whether sampling alone could explain it.
#pragma once

#include "analysis/rows.h"
#include "base/containers/map.h"

// An error is this many standard errors, so that of hundreds of unchanged rows about one passes it.
#define DIFF_STANDARD_ERRORS 3.0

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
};

struct diff_options {
    struct diff_side sides[SIDES];
    struct sort_keys keys; // of SORT_COMM, SORT_DSO and SORT_SYMBOL
    enum diff_measure measure;
    bool children;
};

// What one row weighs on one side.
struct diff_amount {
    struct weights weights;
    double value, variance; // in nanoseconds for MEASURE_TIME, else in scaled periods
    double percent;
};

struct diff_change {
    double size, error;
};

enum diff_verdict {
    VERDICT_CHANGED,
    VERDICT_WITH_TOTAL, // it changed, but only in step with everything else
    VERDICT_NOISE
};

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

struct diff {
    struct diff_options options;
    struct diff_row total;     // its change is in time or count, whatever the measure
    VEC(struct diff_row) rows; // by verdict, and then the largest change first
    struct string_pool strings;
};

struct diff *diff_create(const struct diff_options *options);
void diff_destroy(struct diff *diff);
DEFINE_AUTO(diff);

static inline const struct profile_event *diff_event(const struct diff *diff, int side) {
    const struct diff_side *chosen = &diff->options.sides[side];
    return &chosen->profile->events.items[chosen->event];
}

const char *diff_cell(const struct diff_row *row, enum sort_key key);

// The row, or the total, that surely grew most, with that growth less its error in percent of the
// old total. NULL if nothing grew beyond its error.
const struct diff_row *diff_worst(const struct diff *diff, double *percent);
