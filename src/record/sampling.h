// What to sample and how, and the attrs that follow from it.
#pragma once

#include "events/event_list.h"
#include "target/target.h"

#define FREQUENCY_MAX UINT64_MAX // as often as the kernel allows

// Of the thread that empties the ring buffers, from our pid, so that a filter can leave it out.
#define DRAIN_THREAD_NAME "assay/%d"

enum call_graph_mode {
    CALL_GRAPH_NONE,
    CALL_GRAPH_AUTO, // copy the stack, to be unwound at once
    CALL_GRAPH_FP,
    CALL_GRAPH_DWARF, // copy the stack, to be kept
    CALL_GRAPH_LBR
};

struct call_graph {
    enum call_graph_mode mode;
    uint64_t size; // bytes of a copy, or frames for fp; 0 for the default
};

enum sampler_kind {
    SAMPLER_AUTO, // perf_event_open, or ptrace where that is denied
    SAMPLER_PERF,
    SAMPLER_PTRACE
};

// All zeroes samples the default event at the default rate.
struct sampling_options {
    enum sampler_kind sampler;
    struct event_list events;
    // Those of --switch-output-event, or NULL. sampling_configure adds them, and says where.
    const char *trigger_events;
    uint32_t first_trigger, trigger_count;
    uint64_t frequency, period;
    struct call_graph call_graph;
    uint64_t ring_size;         // bytes for each CPU; 0 chooses
    uint64_t realtime_priority; // of the thread that empties the ring buffers, or 0

    uint64_t fields;                              // further PERF_SAMPLE_* bits
    uint64_t branches;                            // PERF_SAMPLE_BRANCH_* bits
    uint64_t user_registers, interrupt_registers; // masks
    bool chose_clock;                             // else it is CLOCK_MONOTONIC
    int32_t clock;                                // a clock id, or -1 for the kernel's own
    bool read_counters;
    bool reads_often; // store readings ten times a second even if no event can be multiplexed
    bool off_cpu, no_wakers, switch_events, data_mappings;
    bool inherit, no_inherit; // with neither, children are followed unless the target is -t
    bool all_user, all_kernel, user_callchains, kernel_callchains;
    bool no_build_ids, no_bpf_events;
    bool no_ids_in_mappings; // build ids are only listed in the header
    bool namespaces, counts_by_thread, no_samples;
    bool strict_frequency;
    bool stacks_for_scripts; // turn call graphs on if the target is Python, whose names need them
    bool no_runtime_flags;   // leave Python, Node and Java as they are
    bool paused;             // until capture_enable
};

// "dwarf,16384"
MUST_USE struct error *call_graph_parse(const char *text, struct call_graph *call_graph);
// "any_call,u"
MUST_USE struct error *branch_filter_parse(const char *text, uint64_t *branches);
// "ax,sp"; or "" for all that this architecture has.
MUST_USE struct error *registers_parse(const char *text, uint64_t *mask);
// "monotonic_raw", or a number.
MUST_USE struct error *clock_parse(const char *text, int32_t *clock);

bool sampling_follows_children(const struct sampling_options *options, const struct target *target);
// Adds the default event and that of --off-cpu, and completes every attr. `unwinds` tells whether
// copied stacks are to be unwound, not kept.
MUST_USE struct error *sampling_configure(struct sampling_options *options,
                                          const struct target *target, struct notes *notes,
                                          bool *unwinds);
// The most bytes of a stack that a sample copies.
uint64_t sampling_longest_copy(const struct sampling_options *options);
// Adds to an empty list the dummy event that reports mappings, names, forks and exits. Its records
// end like those of the first of the events, which must have been opened.
void sampling_add_tracker(const struct sampling_options *options, const struct target *target,
                          struct event_list *trackers);
