// An event list opened with perf_event_open: one descriptor for each event, CPU and thread.
#pragma once

#include "events/event_list.h"
#include "target/target.h"

// One descriptor.
struct counter {
    int fd;
    uint32_t event;   // index in the list
    int32_t cpu;      // or -1 for any
    int32_t pid, tid; // or -1 for all
    uint64_t id;
};

struct counters_options {
    // Open a task's events once for each CPU, as the rings of inherited events require.
    bool per_cpu;
    // Refuse a frequency above the kernel's limit; else it is lowered, with a note.
    bool strict_frequency;
    // No note says that only user mode is measured; the :u in the names still does.
    bool names_suffice;
};

struct counters {
    const struct kernel *kernel;
    const struct event_list *list;
    VEC(struct counter) all; // by thread, then CPU, then event
    thread_vec threads;      // on which events were opened; none if they are CPU-wide
    VEC(int) anchors;        // descriptors; see anchor.h
    owned_string_vec probes; // the tracepoints of uprobes, to be removed
    uint64_t file_limit;     // to put back, or 0 if it was not raised
};

// Opens each event with the attr that the caller left in it, except that `size` is set, and
// `disabled` on all but the members of groups. For a TARGET_COMMAND, set enable_on_exec on those
// same events; for any other, call counters_enable. No thread is counted twice, and with `inherit`
// none that is born meanwhile is missed. What an older kernel or a lack of privilege forces it to
// give up is taken out of the attrs and told in `notes`. The list must outlive the counters.
MUST_USE struct error *counters_open(struct event_list *list, const struct target *target,
                                     struct counters_options options, struct notes *notes,
                                     struct counters **counters);
void counters_destroy(struct counters *counters);
DEFINE_AUTO(counters);

MUST_USE struct error *counters_enable(const struct counters *counters, bool enable);
// One event, or the group that it leads: for a dummy that must run while the others are paused.
MUST_USE struct error *counters_enable_event(const struct counters *counters, uint32_t event,
                                             bool enable);

// Fields that the event's read_format lacks are 0.
struct reading {
    uint64_t value, enabled, running, lost;
};

// In any read_format. A pinned event that lost its counter reads as all zeroes.
MUST_USE struct error *counter_read(const struct counters *counters, const struct counter *counter,
                                    struct reading *reading);
