// What stat adds its counts up by: everything, or each CPU, thread, core, die, socket or node.
#pragma once

#include "base/containers/map.h"
#include "events/open/counters.h"

enum place_kind {
    PLACE_ALL,
    PLACE_CPU,
    PLACE_THREAD,
    PLACE_CORE,
    PLACE_DIE,
    PLACE_SOCKET,
    PLACE_NODE
};

struct places {
    enum place_kind kind;
    struct string_pool names; // as perf has them: "CPU0", "make-123", "S0-D0-C1"
    struct map numbers;       // from a CPU or a thread to its name
};

void places_init(struct places *places, enum place_kind kind);
void places_deinit(struct places *places);
// Call it right after opening: a thread's name is gone once it has ended.
void places_learn(struct places *places, const struct target *target,
                  const struct counters *counters);
// The number of the name under which a learnt counter is added up.
uint32_t places_find(const struct places *places, const struct counter *counter);

// Each place is a set of CPUs.
static inline bool place_kind_gathers_cpus(enum place_kind kind) {
    return kind >= PLACE_CORE;
}
