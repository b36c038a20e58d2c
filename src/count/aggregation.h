// What stat adds its counts up by: everything, or each CPU, thread, core, die, socket or node.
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
    enum aggregation_mode kind;
    struct string_pool names; // as perf has them: "CPU0", "make-123", "S0-D0-C1"
    struct map numbers;       // from a CPU or a thread to its name
};

void aggregation_init(struct aggregation *aggregation, enum aggregation_mode kind);
void aggregation_deinit(struct aggregation *aggregation);
// Call it right after opening: a thread's name is gone once it has ended.
void aggregation_learn(struct aggregation *aggregation, const struct target *target,
                       const struct counters *counters);
// The number of the name under which a learnt counter is added up.
uint32_t aggregation_find(const struct aggregation *aggregation, const struct counter *counter);

// Each aggregate is a set of CPUs.
static inline bool aggregation_gathers_cpus(enum aggregation_mode kind) {
    return kind >= AGGREGATE_CORE;
}
