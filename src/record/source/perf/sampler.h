// The events of a capture, opened: those that sample, and the tracker.
//
// The tracker is a dummy event that reports mappings, thread names, forks and exits. It has ring
// buffers of its own, so a flood of samples cannot cost a mapping, and it goes on while the others
// are paused. It is not in the header, which passes its records off as those of the first event.
#pragma once

#include "record/source/perf/ring.h"
#include "record/source/perf/ring_plan.h"

// Start from all zeroes.
struct sampler {
    struct counters *counters, *tracker, *anchor;
    struct event_list tracker_list, anchor_list;
    struct header header;
    struct notes *notes;
};

// The options must have been through sampling_configure.
MUST_USE struct error *sampler_open(struct sampler *sampler, struct sampling_options *options,
                                    const struct target *target, struct notes *notes);
void sampler_deinit(struct sampler *sampler);

// Maps the rings, and shrinks the plan until that works.
MUST_USE struct error *sampler_map(struct sampler *sampler, struct ring_plan *plan,
                                   ring_vec *samples, ring_vec *side_band);
