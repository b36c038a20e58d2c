// How stat aggregates counters into lines: all together, or per CPU, thread, core, cluster, cache,
// die, socket or NUMA node.
#pragma once

#include "base/containers/map.h"
#include "events/open/counters.h"

enum aggregation_mode {
    AGGREGATE_ALL,
    AGGREGATE_CPU,
    AGGREGATE_THREAD,
    AGGREGATE_CORE,
    AGGREGATE_CLUSTER,
    AGGREGATE_CACHE,
    AGGREGATE_DIE,
    AGGREGATE_SOCKET,
    AGGREGATE_NODE
};

struct aggregation {
    enum aggregation_mode mode;
    unsigned cache_level;     // for AGGREGATE_CACHE; 0 is the last level
    struct string_pool names; // as perf has them: "CPU0", "make-123", "S0-D0-C1"
    struct map numbers;       // from a CPU or a thread to its name
};

void aggregation_init(struct aggregation *aggregation, enum aggregation_mode mode);
void aggregation_deinit(struct aggregation *aggregation);

// Call it right after opening: a thread's name is gone once it has ended.
void aggregation_add_counters(struct aggregation *aggregation, const struct target *target,
                              const struct counters *counters);
// For a counter in a file, whose header describes the machine. Clusters and caches are not in it,
// and come from `kernel`. `comm` is the name of the counter's thread.
void aggregation_add_recorded(struct aggregation *aggregation, const struct counter *counter,
                              const char *comm, const struct header *header,
                              const struct kernel *kernel);
// The number of the name under which a counter that was added is summed.
uint32_t aggregation_find(const struct aggregation *aggregation, const struct counter *counter);

// Each aggregate is a set of CPUs.
static inline bool aggregation_groups_cpus(enum aggregation_mode mode) {
    return mode >= AGGREGATE_CORE;
}
