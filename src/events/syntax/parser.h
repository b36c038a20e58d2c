// Parses the text of -e, in perf's syntax, into an event list.
#pragma once

#include "events/event_list.h"

// Adds the events of one -e. After an error the list is as it was.
MUST_USE struct error *event_list_parse(struct event_list *list, const struct kernel *kernel,
                                        const char *text);
// What to sample without -e: cycles, on each PMU of a hybrid CPU, or else cpu-clock and a note.
MUST_USE struct error *event_list_add_default(struct event_list *list, const struct kernel *kernel,
                                              struct notes *notes);
