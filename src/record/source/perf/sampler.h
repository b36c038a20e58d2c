// The events of a capture, opened: those that sample, and a tracker.
//
// The tracker has rings of its own, so a flood of samples cannot cost a mapping, and it goes on
// while the others are paused. The header passes its records off as those of the first event.
#pragma once

#include "record/sampling.h"
#include "record/source/perf/ring.h"

// Start from all zeroes.
struct sampler {
    struct counters *counters, *tracker;
    struct event_list tracker_list;
    struct header header;
    struct notes *notes;
};

// The options must have been through sampling_configure.
MUST_USE struct error *sampler_open(struct sampler *sampler, struct sampling_options *options,
                                    const struct target *target, struct notes *notes);
void sampler_deinit(struct sampler *sampler);

// Makes the rings as large as this user may lock, up to `chosen_size` or, if that is 0, to what
// the events call for.
MUST_USE struct error *sampler_map(struct sampler *sampler, uint64_t chosen_size, ring_vec *samples,
                                   ring_vec *side_band);

// The records that found no room in a ring; 0 before Linux 6.0.
uint64_t counters_lost(const struct counters *counters);
void counters_note_multiplexing(const struct counters *counters, struct notes *notes);
