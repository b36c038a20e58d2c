// How large the ring buffers are to be.
//
// They are locked memory. An ordinary user may lock kernel.perf_event_mlock_kb for each CPU, and
// `ulimit -l` once, so the more CPUs a machine has, the smaller each buffer. A sample with a stack
// copy always takes the copy's full size, and a small buffer lasts only for milliseconds. So the
// sizes are settled before the events are opened, while the attrs can still be fitted to them.
#pragma once

#include "record/sampling.h"

struct ring_plan {
    uint64_t samples, side_band; // bytes for each CPU
    uint64_t smallest;           // that holds one sample
    // The kernel.perf_event_mlock_kb that larger buffers need; 0 if a larger -m would do.
    uint64_t needed_mlock_kb;
};

// The bytes that this user may lock for each CPU, given RLIMIT_MEMLOCK; or UINT64_MAX.
uint64_t ring_allowance(const struct kernel *kernel, size_t cpus, uint64_t memlock);
// After sampling_configure. Stack copies whose size the user did not choose are lengthened for
// large buffers, and shortened for small ones, which also wake the reader early.
MUST_USE struct error *ring_plan_make(struct sampling_options *options, size_t cpus,
                                      uint64_t allowance, struct notes *notes,
                                      struct ring_plan *plan);
// For when mapping fails all the same, as other recordings share the allowance. False at the end.
bool ring_plan_shrink(struct ring_plan *plan);
