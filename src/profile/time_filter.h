// The windows of --time.
#pragma once

#include "base/error.h"
#include "stream/item.h"

// The end is not included, unless it is also the start: then the range is an instant.
struct time_range {
    uint64_t start, end;
};

static inline struct time_range wait_range(const struct stream_item *wait) {
    return (struct time_range){wait->record.time, wait->record.time + wait->weights.time_ns};
}

// All zeroes chooses all of the time.
struct time_filter {
    VEC(struct time_span) typed;
    VEC(struct time_range) windows; // for the recording at hand: in order, and none touches another
};

// "START,STOP" in seconds, either of which may be left out, several with spaces between them. A
// time with a plus is an offset from the start: "+1.5s,+2s". Or shares: "10%/2,0%-5%,20%".
MUST_USE struct error *time_filter_parse(struct time_filter *filter, const char *text);
void time_filter_deinit(struct time_filter *filter);

// Offsets and shares need the recording's span, for which it is read beforehand.
MUST_USE struct error *time_filter_begin_recording(struct time_filter *filter, const char *path);
// Narrows the range to its first chosen part. False if it has none.
bool time_filter_clip(const struct time_filter *filter, struct time_range *range);
