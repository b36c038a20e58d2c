// Makes the recorder's readings of the counters start from zero in each rotated file.
//
// A file seldom ends at a reading. So it gets a last one that is extrapolated from the latest by
// the periods of the samples since, and that is the next file's zero. Whatever the estimate is off
// by falls to the next file, and all files add up to exactly what was counted.
#pragma once

#include "perfdata/write/encode.h"

struct event_level {
    struct counter_reading latest, zero;
    uint64_t sampled_since;    // the periods after `latest`
    const struct event *event; // NULL until it has a sample or a reading
    bool begins_with_zeroes;
};

// All zeroes is a new one.
struct reading_rebase {
    VEC(struct event_level) events;
    struct output copy;
};

void reading_rebase_deinit(struct reading_rebase *rebase);

// Takes every record, in time order. Returns its bytes, or a changed copy of the same size that
// lasts until the next call.
const uint8_t *reading_rebase_apply(struct reading_rebase *rebase, const struct record *record);
// These append the readings that end a file, and those that begin the next.
void reading_rebase_end_file(const struct reading_rebase *rebase, uint64_t time,
                             struct output *out);
void reading_rebase_begin_file(struct reading_rebase *rebase, uint64_t time, struct output *out);
