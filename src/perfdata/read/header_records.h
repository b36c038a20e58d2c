// Takes into the header what records say about the recording as a whole.
#pragma once

#include "base/notes.h"
#include "perfdata/record.h"

// Each fails only for input past a limit.
MUST_USE struct error *header_take_event(struct header *header, const struct perf_event_attr *attr,
                                         struct cursor ids);
MUST_USE struct error *header_take_record(struct header *header, const struct record *record,
                                          struct notes *notes);
// A name for a tracepoint, as perf 3.x stored them.
void header_take_event_type(struct header *header, struct cursor entry);
void header_take_feature(struct header *header, uint32_t bit, struct cursor payload,
                         struct notes *notes);
// For a recording that has no record to say whether it sampled tasks or CPUs.
void header_take_command_line(struct header *header);
