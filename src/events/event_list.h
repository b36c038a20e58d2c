// The events that a command was asked to count or sample, each with its perf_event_attr, name and
// group. syntax/parser.h fills a list from the text of -e, and open/counters.h opens it.
#pragma once

#include "base/notes.h"
#include "perfdata/header.h"
#include "target/kernel.h"

enum {
    EVENT_LIMIT = 4096
};

// Tool events, which stat measures by itself. They are never opened, so only an optional event can
// be one.
enum event_tool {
    TOOL_NONE,
    TOOL_ELAPSED,
    TOOL_USER,
    TOOL_SYSTEM,
    TOOL_PEAK_MEMORY
};

struct event_spec {
    // Parsing sets what the text asks for: type, configs, exclusions, precise_ip, pinned,
    // exclusive, and a period or frequency if there was such a term. The caller adds the rest.
    // Opening fills in `ids` and `cpu_wide`, and leaves the attr and name that it really used.
    struct event event;
    char *pmu;    // as named in sysfs, or NULL for a generic event
    u32_vec cpus; // the only CPUs that can count it; empty for all
    char *filter; // of a tracepoint, or NULL
    char *unit;   // of a count times `scale`, or NULL
    double scale;
    char *call_graph;    // the call-graph= term, or NULL
    uint64_t stack_size; // the stack-size= term, or 0; max-stack= is in the attr
    enum {
        INHERIT_DEFAULT,
        INHERIT_NO,
        INHERIT_YES
    } inherit;            // the inherit and no-inherit terms
    bool own_period;      // from period= or freq=, which win over -c and -F
    bool sample_read;     // :S
    bool weak_group;      // :W
    bool most_precise;    // :P, or a default event: opening lowers precise_ip as far as it must
    bool chose_privilege; // :u, :k or :h, so opening may not exclude the kernel by itself
    bool chose_guest;     // :G or :H
    bool uncore;          // counts for a whole package, never for a task
    bool or_cpu_clock;    // falls back to cpu-clock where there are no hardware counters
    bool optional;        // if the machine lacks it, opening goes on and sets `unsupported`
    bool unsupported;
    bool from_rusage; // unsupported, because perf_event_open is denied; stat may still know it
    bool user_only;   // opening had to exclude the kernel
    bool yardstick;   // a dummy that measures how long a task ran on each CPU
    bool each_cpu;    // opened once for each CPU, even on a task
    bool core;        // `pmu` is that of a CPU
    enum event_tool tool;
    char *tracepoint; // "subsystem:name", or NULL
    struct {
        char *path;      // NULL unless the event is a uprobe
        u64_vec offsets; // of the function's entries in that file
    } probe;
    uint32_t position; // among the events as typed: one of those may stand for several
};

// All zeroes is an empty list. The members of a group follow their leader.
struct event_list {
    VEC(struct event_spec *) specs;
    size_t last_parsed; // where the events of the last event_list_parse begin
    uint32_t positions;
};

#define AUTO_EVENT_LIST CLEANUP(event_list_deinit)
void event_list_deinit(struct event_list *list);

// --filter: applies to the tracepoints of the last -e.
MUST_USE struct error *event_list_filter(struct event_list *list, const char *filter);
// Adds one event of the caller's own making, such as a dummy, in no group.
struct event_spec *event_list_add(struct event_list *list, const char *name, uint32_t type,
                                  uint64_t config);
// Drops the groups that are confined to a PMU that `pmu` does not name. "atom" names cpu_atom.
MUST_USE struct error *event_list_keep_pmu(struct event_list *list, const char *pmu);
// Appends a copy of the first `count` events, which stand for `positions` typed ones.
void event_list_repeat(struct event_list *list, size_t count, uint32_t positions);
// Drops the events from `count` on.
void event_list_truncate(struct event_list *list, size_t count);

static inline bool event_spec_leads(const struct event_spec *spec) {
    return spec->event.group_leader == spec->event.index;
}

// Whether it takes one of the CPU's counters, which a virtual machine may lack.
bool event_spec_is_hardware(const struct event_spec *spec);
// The generic event `cycles`, with any modifiers and on any kind of core.
bool event_spec_is_cycles(const struct event_spec *spec);
// Opening had to exclude the kernel, and only there does this event ever happen.
bool event_spec_sees_nothing(const struct event_spec *spec);
