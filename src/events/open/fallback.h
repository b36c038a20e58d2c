// Opens an event for the first time, and drops from its attr what this kernel, CPU or user cannot
// have: kernel mode, precision, features of newer kernels.
#pragma once

#include "base/notes.h"
#include "events/event_list.h"

// The other arguments of perf_event_open.
struct placement {
    pid_t tid; // or a cgroup's descriptor
    int cpu, group_fd;
    bool cgroup;
};

// A descriptor, or a negative errno.
int open_placed(const struct kernel *kernel, const struct perf_event_attr *attr,
                struct placement place);

struct first_opening {
    int fd;                      // or a negative errno
    struct perf_event_attr attr; // that got this answer
    const char *obstacle;        // the cause, where it is a feature that cannot be dropped
};

// Gives up as little as it must. On success that is taken out of the event, and noted.
struct first_opening open_with_fallbacks(const struct kernel *kernel, struct event_spec *spec,
                                         struct placement place, struct notes *notes);
