// For the records that the recorder itself writes about an event as a whole.
#pragma once

#include "perfdata/write/encode.h"

// They belong to no thread.
static inline struct stamp stamp_of_event(const struct event *event, uint64_t time) {
    uint64_t id = event->ids.count ? event->ids.items[0] : 0;
    return (struct stamp){.attr = &event->attr,
                          .time = time,
                          .trailer = {.pid = -1, .tid = -1, .id = id, .stream_id = id}};
}

// The recording holds readings of its counters. The events behind --off-cpu have none.
static inline bool event_is_read(const struct event *event) {
    return event->attr.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING;
}
