// The events that have the same name on every machine.
#pragma once

#include "events/event_list.h"

struct generic_event {
    const char *name, *alias; // the alias may be NULL
    uint32_t type;
    uint64_t config;
    const char *description;
    enum event_tool tool;
};

// Also takes perf's other spellings of the cache events, such as l1d-read-miss.
bool generic_event_find(const char *name, struct generic_event *found);
// The event lasts only for the call.
void generic_events_each(void (*visit)(void *context, const struct generic_event *event),
                         void *context);
