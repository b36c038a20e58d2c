// -e uprobe:BINARY:FUNCTION, an event at each call of a function in a program or a library.
//
// The kernel's uprobe PMU cannot be inherited: the program's fork would fail. So the probe is
// defined in tracefs for as long as its events are open, and is opened as a tracepoint. One that
// kill -9 leaves behind is inactive, and the next use removes it.
#pragma once

#include "events/event_list.h"

// Finds the function, and sets the event's `probe`. A binary without a slash is looked up in PATH.
MUST_USE struct error *uprobe_resolve(const char *binary, const char *function,
                                      struct event_spec *spec);

// Defines the probe in tracefs, and sets the event's `tracepoint` and config.
MUST_USE struct error *uprobe_define(const struct kernel *kernel, struct event_spec *spec);
// Removes what uprobe_define made. Its events must be closed.
void uprobe_remove(const struct kernel *kernel, const char *tracepoint);

// The uprobes in tracefs, whoever defined them; never NULL.
char *uprobe_definitions(const struct kernel *kernel);
bool uprobe_is_among(const char *definitions, const char *tracepoint);
