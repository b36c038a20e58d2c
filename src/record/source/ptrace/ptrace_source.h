// The source of samples that needs no perf_event_open: it stops threads with ptrace. Its recording
// has one event, cpu-clock, and for --off-cpu a second.
#pragma once

#include "record/source/source.h"

// Refuses the targets, events and options that only perf events can serve.
MUST_USE struct error *ptrace_source_open(const struct source_setup *setup,
                                          struct sample_source **source);

// Adds those events to an empty header.
void ptrace_add_events(struct header *header, const struct sampling_options *sampling,
                       uint64_t interval_ns);

enum {
    PTRACE_LARGEST_STACK = 64 << 20 // that is copied
};
