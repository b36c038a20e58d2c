// The names that CPU makers give their events, from libpfm4, which is loaded on first need.
#pragma once

#include "base/error.h"

struct vendor_code {
    uint32_t type;
    uint64_t config, config1, config2;
};

// Takes libpfm's EVENT:UMASK and perf's event.umask, in any case. An unknown name is no error.
MUST_USE struct error *vendor_event_find(const char *name, struct vendor_code *code, bool *found);

struct vendor_event {
    const char *name; // "inst_retired.any_p"
    const char *pmu, *description;
};

// Those of this machine's CPU. The event lasts only for the call.
MUST_USE struct error *vendor_events_each(void (*visit)(void *context, struct vendor_event event),
                                          void *context);
