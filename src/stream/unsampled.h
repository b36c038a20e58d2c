// Accounts for what an event counted and its samples do not cover.
//
// The periods of an event's samples should add up to the final value of its counters. They fall
// short when samples are lost or throttled, when kernel time is counted but may not be sampled, and
// when tasks are short: each new thread starts a full period, and what it has counted since its
// last sample is dropped at its exit. docs/time.md says how the shortfall is divided among these.
#pragma once

#include "base/output.h"
#include "perfdata/tally.h"
#include "stream/item.h"

// In the event's unit, before scaling. All zeroes if too little is missing to be worth a word.
struct unsampled {
    const struct event *event;
    uint64_t counted, missing;
    uint64_t lost, throttled, short_tasks, kernel, unexplained; // these add up to `missing`
};

struct unsampled unsampled_of(const struct event_totals *totals, const struct tally *tally,
                              const struct header *header);
// Adds that of another recording, or of another kind of core.
void unsampled_add(struct unsampled *sum, const struct unsampled *more);
// How much is missing, why, and what to do, as sentences with no newline.
void unsampled_describe(const struct unsampled *unsampled, struct output *out);
