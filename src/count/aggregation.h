// How stat aggregates counters into lines: all together, or per CPU, thread, core, die, socket or
// NUMA node.
#pragma once

#include "base/containers/map.h"
#include "events/open/counters.h"

enum aggregation_mode {
    AGGREGATE_ALL,
    AGGREGATE_CPU,
    AGGREGATE_THREAD,
    AGGREGATE_CORE,
    AGGREGATE_DIE,
    AGGREGATE_SOCKET,
    AGGREGATE_NODE
};

struct aggregation {
    enum aggregation_mode mode;
    struct string_pool names; // as perf has them: "CPU0", "make-123", "S0-D0-C1"
    struct map numbers;       // from a CPU or a thread to its name
};

void aggregation_init(struct aggregation *aggregation, enum aggregation_mode mode);
void aggregation_deinit(struct aggregation *aggregation);
// Call it right after opening: a thread's name is gone once it has ended.
void aggregation_add_counters(struct aggregation *aggregation, const struct target *target,
                              const struct counters *counters);
// The number of the name under which a counter is added up.
uint32_t aggregation_find(const struct aggregation *aggregation, const struct counter *counter);

// Each aggregate is a set of CPUs.
static inline bool aggregation_groups_cpus(enum aggregation_mode mode) {
    return mode >= AGGREGATE_CORE;
}
