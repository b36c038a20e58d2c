// stat's results: one count for each event and aggregate, averaged over the runs.
//
// A multiplexed counter is scaled by the time in which it could have counted, divided by the time
// in which it did. The former is the kernel's time_enabled, except for a task's event that works on
// only some CPUs: there a dummy event on each CPU, the yardstick, measures it.
#pragma once

#include "count/aggregation.h"
#include "count/usage.h"

// All zeroes has no values yet.
struct average {
    uint64_t count;
    double mean, squares;
};

void average_add(struct average *average, double value);
// The standard error of the mean; 0 below two values.
double average_error(const struct average *average);

enum count_state {
    COUNT_NOT_COUNTED,
    COUNT_NOT_SUPPORTED,
    COUNT_COUNTED
};

struct count {
    struct count_key {
        uint32_t event, aggregate;
    } key;
    const struct event_spec *spec;
    const char *cgroup; // or NULL
    enum count_state state;
    struct average value; // before the event's own `scale`
    // Over all runs: for how long there was something to count, and for how long it was counted.
    uint64_t possible_ns, running_ns;
    bool merged;       // it is of the events on several PMUs
    uint32_t counters; // that were added up in a run
};

struct totals {
    const struct aggregation *aggregation;
    const struct target *target;
    bool unscaled;
    bool merges_pmus; // an event has one count for all kinds of core; set it before adding a run
    struct map rows;  // of struct count
    size_t events;
    u64_vec elapsed_ns; // of each run
    struct average elapsed, peak_bytes;
    struct run_usage last;
};

#define AUTO_TOTALS CLEANUP(totals_deinit)

void totals_init(struct totals *totals, const struct aggregation *aggregation,
                 const struct target *target, bool unscaled);
void totals_deinit(struct totals *totals);

// Sets up the events to be counted, and may add a `yardstick` to them.
void counting_configure(struct event_list *list, const struct target *target, bool inherit,
                        bool enable_on_exec);

// One for each counter.
typedef VEC(struct reading) reading_vec;

MUST_USE struct error *counters_read_all(const struct counters *counters, reading_vec *readings);
// Adds what happened between two readings as one run. An empty `before` is the start.
void totals_add_run(struct totals *totals, const struct counters *counters,
                    const reading_vec *before, const reading_vec *after, struct run_usage usage);

// The same interval for each counter alone. `enabled` is the time in which it could have counted.
void counters_progress(const struct target *target, const struct counters *counters,
                       const reading_vec *before, const reading_vec *after, uint64_t elapsed_ns,
                       reading_vec *readings);

// From 0 to 1; below 1 the value is an estimate.
double count_share(const struct count *count);
