// Two commands, measured in rounds of one run each: their times, memory and counts, with the error
// of each difference, and the rule for when to stop.
//
// Stopping as soon as a difference looks real would raise the risk of a false alarm. So the runs
// are judged only at a few looks that are fixed beforehand, each after half as many rounds again as
// the last, and the risk is divided among those looks and among the measures.
#pragma once

#include "analysis/diff/diff.h"
#include "count/totals.h"

// The measures that are always there. Those of events follow.
enum {
    COMPARED_WALL,
    COMPARED_CPU,
    COMPARED_MEMORY,
    COMPARED_EVENTS
};

struct compared_measure {
    const char *name; // for JSON, or that of the event
    const char *title;
    enum {
        QUANTITY_TIME, // nanoseconds
        QUANTITY_BYTES,
        QUANTITY_COUNT
    } quantity;
    double resolution; // the step by which one run's value moves
    bool multiplexed;
    struct average sides[SIDES];
    struct diff_change change;
    enum diff_verdict verdict;
};

enum comparison_end {
    END_CLEAR,
    END_MOST_RUNS,
    END_MOST_TIME,
    END_INTERRUPTED
};

// Start from all zeroes, but for the first three members.
struct comparison {
    const char *commands[SIDES];
    size_t most_rounds;
    double fail_above; // in percent, or NaN

    size_t rounds;
    VEC(struct compared_measure) measures;
    enum comparison_end end;
};

void comparison_deinit(struct comparison *comparison);

// Takes one run of each command, with the same events, which must outlive the comparison. From the
// second round on, it also sets the changes and verdicts.
void comparison_add_round(struct comparison *comparison, const struct totals runs[SIDES]);

// The number of looks, at most; and whether one is due now.
unsigned comparison_looks(const struct comparison *comparison);
bool comparison_is_at_look(const struct comparison *comparison);
// More runs would hardly change what is said of the wall time and the CPU time.
bool comparison_times_are_clear(const struct comparison *comparison);
// The rows that changed account for most of the change in CPU time, or there is none.
bool comparison_is_explained(const struct comparison *comparison, const struct diff *diff);

// The wall time or the CPU time if it grew, beyond its error, by more than `fail_above`; or NULL.
const struct compared_measure *comparison_failure(const struct comparison *comparison);

// An amount as a percentage of the measure's old value.
static inline double compared_percent(const struct compared_measure *measure, double amount) {
    return 100 * amount / measure->sides[SIDE_OLD].mean;
}
