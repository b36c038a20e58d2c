// Finds what the name of one event means on this machine.
#pragma once

#include "events/pmu.h"

#define UPROBE_PREFIX "uprobe:"

// One event as typed, in its parts.
struct event_words {
    const char *whole; // without the group's modifiers
    const char *head;  // "cycles", "cpu", "sched:sched_switch", "mem:0x1000/8:w"
    const char *terms; // NULL without slashes
    const char *modifiers, *group_modifiers;
};

// Adds one event, or several for a glob, a hybrid CPU or a family of PMUs.
MUST_USE struct error *event_names_resolve(struct event_list *list, const struct kernel *kernel,
                                           struct pmus *pmus, const struct event_words *words);
