#include "count/aggregation.h"

#include "base/text.h"

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%d"

struct numbered {
    int32_t key;
    uint32_t number;
};

void aggregation_init(struct aggregation *aggregation, enum aggregation_mode mode) {
    *aggregation = (struct aggregation){.mode = mode, .numbers = MAP_OF(struct numbered, key)};
}

void aggregation_deinit(struct aggregation *aggregation) {
    string_pool_deinit(&aggregation->names);
    map_deinit(&aggregation->numbers);
}

// Where there are no dies, the file is missing or holds -1.
static unsigned topology(const struct kernel *kernel, int cpu, const char *level) {
    int64_t id = kernel_number(kernel, 0, CPU_FOLDER "/topology/%s_id", cpu, level);
    return id < 0 ? 0 : (unsigned)id;
}

static unsigned node_of(const struct kernel *kernel, int cpu) {
    AUTO_NAMES struct string_pool entries = {0};
    kernel_list(kernel, &entries, CPU_FOLDER, cpu);
    uint64_t node;
    VEC_EACH (entry, &entries.strings)
        if (str_starts(*entry, "node") && parse_u64(*entry + strlen("node"), &node))
            return (unsigned)node;
    return 0;
}

static char *name_of(const struct kernel *kernel, enum aggregation_mode mode, int key) {
    if (mode == AGGREGATE_ALL || key < 0)
        return str_copy("");
    if (mode == AGGREGATE_THREAD) {
        AUTO_FREE char *comm = kernel_text(kernel, "/proc/%d/comm", key);
        return str_format("%s-%d", comm ? comm : "unknown", key);
    }
    if (mode == AGGREGATE_CPU)
        return str_format("CPU%d", key);
    if (mode == AGGREGATE_NODE)
        return str_format("N%u", node_of(kernel, key));
    unsigned socket = topology(kernel, key, "physical_package"), die = topology(kernel, key, "die");
    if (mode == AGGREGATE_CORE)
        return str_format("S%u-D%u-C%u", socket, die, topology(kernel, key, "core"));
    return mode == AGGREGATE_DIE ? str_format("S%u-D%u", socket, die) : str_format("S%u", socket);
}

static int32_t key_of(enum aggregation_mode mode, const struct counter *counter) {
    return mode == AGGREGATE_ALL ? 0 : mode == AGGREGATE_THREAD ? counter->tid : counter->cpu;
}

static void add_key(struct aggregation *aggregation, const struct kernel *kernel, int32_t key) {
    bool added;
    struct numbered *aggregate = map_upsert(&aggregation->numbers, &key, &added);
    if (!added)
        return;
    AUTO_FREE char *name = name_of(kernel, aggregation->mode, key);
    aggregate->number = string_pool_number(&aggregation->names, name);
}

void aggregation_add_counters(struct aggregation *aggregation, const struct target *target,
                              const struct counters *counters) {
    // These exist even if the machine has none of the events.
    if (aggregation->mode == AGGREGATE_ALL) {
        add_key(aggregation, target->kernel, 0);
    } else if (aggregation->mode == AGGREGATE_THREAD) {
        VEC_EACH (thread, &counters->threads)
            add_key(aggregation, target->kernel, thread->tid);
    } else {
        VEC_EACH (cpu, &target->cpus)
            add_key(aggregation, target->kernel, (int32_t)*cpu);
    }
    VEC_EACH (counter, &counters->all)
        add_key(aggregation, target->kernel, key_of(aggregation->mode, counter));
}

uint32_t aggregation_find(const struct aggregation *aggregation, const struct counter *counter) {
    int32_t key = key_of(aggregation->mode, counter);
    return ((const struct numbered *)map_find(&aggregation->numbers, &key))->number;
}
