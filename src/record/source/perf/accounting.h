// The records with which a recording accounts for what its samples leave out: the readings of its
// counters, and its losses.
//
// Readings are cumulative. If an event can be multiplexed they begin with zeroes, and follow about
// ten times a second, so that a reader can scale each stretch by its own factor. The final ones
// are always there. Every lost sample is told once, as a loss of its own event.
#pragma once

#include "record/source/perf/drain.h"
#include "record/source/perf/readings.h"

struct accounting {
    struct readings readings;
    bool periodic;
    uint64_t next_due;                     // by CLOCK_MONOTONIC
    u64_vec lost_told;                     // by event
    uint64_t samples_told, side_band_told; // in all
};

struct accounting accounting_of(const struct counters *counters, const struct counters *tracker,
                                bool reads_often);
// Accepts all zeroes.
void accounting_deinit(struct accounting *accounting);

// These add records to the drain's round. `time` is now, by the samples' clock.
void accounting_start(struct accounting *accounting, struct drain *drain, uint64_t time);
void accounting_add_when_due(struct accounting *accounting, struct drain *drain, uint64_t time);
// After the last pass, with all events disabled.
void accounting_finish(struct accounting *accounting, struct drain *drain, uint64_t time,
                       struct notes *notes);
