// Gets the perf maps that name JIT code, and keeps them in the recording.
#pragma once

#include "binary/module.h"
#include "record/sampling.h"

struct perf_map_keeper;

// All three must outlive it.
struct perf_map_keeper *perf_map_keeper_create(const struct sampling_options *sampling,
                                               const struct target *target, struct notes *notes);
void perf_map_keeper_destroy(struct perf_map_keeper *keeper);

// For -p and -t: asks each JVM for its map now, in case it exits before the recording ends.
void perf_map_keeper_attach(struct perf_map_keeper *keeper);
// For each module that the present file needs, once its process has ended or the file does. A JVM
// that the user started or named, and that still runs, is first asked for a new map.
void perf_map_keeper_add(struct perf_map_keeper *keeper, struct module *module);
// At the end of each file. Where Node or Java had no map, a note names the flags.
void perf_map_keeper_store(struct perf_map_keeper *keeper, struct header *header);
