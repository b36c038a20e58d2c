// Opens the events of a list on one thread, or on CPUs. The inside of counters_open.
#pragma once

#include "events/open/counters.h"

struct opener {
    struct counters *counters;
    struct event_list *list;
    const struct target *target;
    struct counters_options options;
    struct notes *notes;
    bool *settled; // for each event: it was opened once, so its attr is final
};

// The events that belong to CPUs: all of them for TARGET_CPUS, else those of uncore PMUs.
MUST_USE struct error *open_on_cpus(struct opener *opener);
// The other events. After an error, whose errnum is the kernel's, none is open on the thread.
MUST_USE struct error *open_on_thread(struct opener *opener, struct target_thread thread);
// The other events, on each of the target's threads.
MUST_USE struct error *open_on_threads(struct opener *opener);
