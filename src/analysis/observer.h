// Looks at every record while a profile is read, for the questions that totals cannot answer
// afterwards: it drops samples, weighs them differently, and labels them with sort keys' values.
// A plain report has no observer, and pays nothing for it.
//
// Every view takes shares of `scaled`, so that is the weight that an observer changes.
#pragma once

#include "analysis/sample_keys.h"
#include "analysis/tasks.h"

enum weighting {
    WEIGH_BY_PERIOD,
    WEIGH_BY_LATENCY, // scaled = period / threads running, in units of 1 / LATENCY_PARTS
    WEIGH_BY_COST     // period = scaled = the weight of a memory access, usually its cycles
};

enum {
    LATENCY_PARTS = 840 // divisible by 1 to 8, so that a period of 1 is not rounded away
};

// All zeroes changes nothing. Texts are as the user typed them, or NULL.
struct observer_options {
    enum weighting weighting;
    const char *switch_on, *switch_off; // events; samples count from the one to the other
    bool show_switch_events;
    const char *parallelism, *sockets; // lists such as 1,4-6: keep only those samples
    uint64_t operations;               // a set of PERF_MEM_OP_ bits: keep only those accesses
    bool tracks_tasks;
};

struct observer;

// Gives NULL if there is nothing to observe. Sets keys->sample_values, which lives as long.
MUST_USE struct error *observer_create(const struct observer_options *options,
                                       struct sort_keys *keys, struct observer **observer);
void observer_destroy(struct observer *observer);

// Before the profile reads anything.
void observer_attach(struct observer *observer, struct profile *profile);
// Afterwards. Fails if the recordings lack what the options need.
MUST_USE struct error *observer_check(const struct observer *observer);
const struct tasks *observer_tasks(const struct observer *observer);

// The wall time that samples account for, under WEIGH_BY_LATENCY.
uint64_t weights_latency_ns(const struct weights *weights);
