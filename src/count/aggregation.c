#include "count/aggregation.h"

#include "base/text.h"

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%d"

struct numbered {
    int32_t key;
    uint32_t number;
};

void places_init(struct places *places, enum place_kind kind) {
    *places = (struct places){.kind = kind, .numbers = MAP_OF(struct numbered, key)};
}

void places_deinit(struct places *places) {
    string_pool_deinit(&places->names);
    map_deinit(&places->numbers);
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

static char *name_of(const struct kernel *kernel, enum place_kind kind, int key) {
    if (kind == PLACE_ALL || key < 0)
        return str_copy("");
    if (kind == PLACE_THREAD) {
        AUTO_FREE char *comm = kernel_text(kernel, "/proc/%d/comm", key);
        return str_format("%s-%d", comm ? comm : "unknown", key);
    }
    if (kind == PLACE_CPU)
        return str_format("CPU%d", key);
    if (kind == PLACE_NODE)
        return str_format("N%u", node_of(kernel, key));
    unsigned socket = topology(kernel, key, "physical_package"), die = topology(kernel, key, "die");
    if (kind == PLACE_CORE)
        return str_format("S%u-D%u-C%u", socket, die, topology(kernel, key, "core"));
    return kind == PLACE_DIE ? str_format("S%u-D%u", socket, die) : str_format("S%u", socket);
}

static int32_t key_of(enum place_kind kind, const struct counter *counter) {
    return kind == PLACE_ALL ? 0 : kind == PLACE_THREAD ? counter->tid : counter->cpu;
}

static void learn(struct places *places, const struct kernel *kernel, int32_t key) {
    bool added;
    struct numbered *place = map_upsert(&places->numbers, &key, &added);
    if (!added)
        return;
    AUTO_FREE char *name = name_of(kernel, places->kind, key);
    place->number = string_pool_number(&places->names, name);
}

void places_learn(struct places *places, const struct target *target,
                  const struct counters *counters) {
    // These exist even if the machine has none of the events.
    if (places->kind == PLACE_ALL) {
        learn(places, target->kernel, 0);
    } else if (places->kind == PLACE_THREAD) {
        VEC_EACH (thread, &counters->threads)
            learn(places, target->kernel, thread->tid);
    } else {
        VEC_EACH (cpu, &target->cpus)
            learn(places, target->kernel, (int32_t)*cpu);
    }
    VEC_EACH (counter, &counters->all)
        learn(places, target->kernel, key_of(places->kind, counter));
}

uint32_t places_find(const struct places *places, const struct counter *counter) {
    int32_t key = key_of(places->kind, counter);
    return ((const struct numbered *)map_find(&places->numbers, &key))->number;
}
