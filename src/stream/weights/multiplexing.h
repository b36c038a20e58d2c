// Scales multiplexed events by the counter readings that `record` stores among the samples.
//
// Two readings of an event enclose an interval, and say for how much of it the event was running.
// Every sample in the interval is scaled by that ratio. It is known only from the later reading,
// so this module stands between the sorted records and the sequencer, and reads ahead to that
// reading when a sample needs it. It does so only for events whose readings have begun, so other
// recordings pay nothing. docs/multiplexing.md gives the method.
#pragma once

#include "perfdata/read/order.h"
#include "stream/weights/counter_deltas.h"

// What one event's readings have said so far. All zeroes at first.
struct event_readings {
    struct counter_reading start; // of the interval that the samples are now in
    uint64_t missed_ns;           // the time not running that earlier intervals accounted for
    struct interval scale;        // of this interval if that is known, and else of the one before
    bool needs_next;              // no sample has looked for the interval's end yet
};

// Set the first two members, and leave the rest zero.
struct lookahead {
    struct order *order;
    bool live; // cannot wait for the next reading, so an interval is scaled like the one before
    VEC(struct ordered) records; // each holds its chunk
    size_t given, released;
};

void lookahead_deinit(struct lookahead *ahead);
enum read_result lookahead_next_queued(struct lookahead *ahead, struct ordered *next);

// As order_next_run.
static inline enum read_result lookahead_next(struct lookahead *ahead, struct ordered *next) {
    return ahead->records.count ? lookahead_next_queued(ahead, next)
                                : order_next_run(ahead->order, next);
}

// For the sample that was given last, if `needs_next`: sets `scale`. The record stays valid.
void readings_look_ahead(struct event_readings *readings, struct lookahead *ahead,
                         const struct record *sample);
// Ends an interval, and returns it with the counter's growth in it. Both are zero if the event
// never ran in it; the next one then makes up for that time.
struct interval readings_add(struct event_readings *readings, const struct counter_reading *reading,
                             uint64_t *growth);

// The sum of the scaled periods, each rounded by itself as a worker will.
uint64_t run_scaled_period(const struct ordered *run, struct interval scale);
