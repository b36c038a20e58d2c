// Gets the perf maps that name JIT code, and keeps them in the recording.
#pragma once

#include "process/catalog.h"
#include "record/sampling.h"

// For -p and -t: asks each JVM for its map now, in case it exits before the recording ends.
void runtimes_attach(const struct sampling_options *sampling, const struct target *target,
                     struct notes *notes);

// For the end of each file. `modules` are those that its samples need. A JVM that the user started
// or named is first asked for a new map. Where Node or Java has none, a note names the flags.
void runtimes_keep_perf_maps(const struct sampling_options *sampling, const struct target *target,
                             const module_vec *modules, struct header *header, struct notes *notes);
