// The kernel's tracepoints, as tracefs describes them.
#pragma once

#include "events/event_list.h"

struct tracepoint {
    const char *name; // "sched:sched_switch"
    uint64_t id;
};

// Calls `visit` for each tracepoint whose subsystem and name match the globs, in order.
MUST_USE struct error *tracepoints_each(const struct kernel *kernel, const char *subsystems,
                                        const char *names,
                                        void (*visit)(void *context, struct tracepoint found),
                                        void *context);

// The text of the format file of "subsystem:name"; NULL if that cannot be read.
char *tracepoint_format(const struct kernel *kernel, const char *name);
// What --filter can test, as in "pid_t pid; int prio"; NULL if that cannot be read.
char *tracepoint_fields(const struct kernel *kernel, const char *name);

// Appends the payload of FEATURE_TRACING_DATA for the list's tracepoints, or nothing if it has
// none. In a pipe, pad it to 8 bytes and put it after a HEADER_TRACING_DATA record.
MUST_USE struct error *tracing_data_write(const struct kernel *kernel,
                                          const struct event_list *list, struct output *out);
