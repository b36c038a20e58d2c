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

// Where there are no dies, the id is missing or -1.
static unsigned known_id(int64_t id) {
    return id < 0 ? 0 : (unsigned)id;
}

static unsigned topology(const struct kernel *kernel, int cpu, const char *level) {
    return known_id(kernel_number(kernel, 0, CPU_FOLDER "/topology/%s_id", cpu, level));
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

// Where a CPU is in the machine.
struct cpu_site {
    unsigned socket, die, core, node;
};

static struct cpu_site site_in_sysfs(const struct kernel *kernel, int cpu) {
    return (struct cpu_site){topology(kernel, cpu, "physical_package"),
                             topology(kernel, cpu, "die"), topology(kernel, cpu, "core"),
                             node_of(kernel, cpu)};
}

static struct cpu_site site_in_header(const struct header *header, int cpu) {
    struct cpu_site site = {0};
    if ((size_t)cpu < header->topology.cpus.count) {
        struct cpu_place place = header->topology.cpus.items[cpu];
        site =
            (struct cpu_site){known_id(place.socket), known_id(place.die), known_id(place.core), 0};
    }
    VEC_EACH (node, &header->numa_nodes) {
        AUTO_VEC u32_vec cpus = {0};
        if (!error_discard(cpus_parse(node->cpus, &cpus)) && cpus_contain(&cpus, (uint32_t)cpu))
            site.node = node->id;
    }
    return site;
}

// As in perf, a cache is known by the first CPU that shares it. A CPU without one stands alone.
static char *cache_name(const struct kernel *kernel, int cpu, unsigned wanted,
                        struct cpu_site site) {
    int64_t level = 0, first = cpu;
    for (int index = 0; !wanted || level < wanted; index++) {
        int64_t next = kernel_number(kernel, -1, CPU_FOLDER "/cache/index%d/level", cpu, index);
        if (next < 0)
            break;
        level = next;
        first = kernel_number(kernel, cpu, CPU_FOLDER "/cache/index%d/shared_cpu_list", cpu, index);
    }
    return str_format("S%u-D%u-L%d-ID%d", site.socket, site.die, (int)level, (int)first);
}

static char *name_of_cpu(const struct aggregation *aggregation, const struct kernel *kernel,
                         int cpu, struct cpu_site site) {
    switch (aggregation->mode) {
    case AGGREGATE_CORE:
        return str_format("S%u-D%u-C%u", site.socket, site.die, site.core);
    case AGGREGATE_CLUSTER:
        return str_format("S%u-D%u-CLS%u", site.socket, site.die, topology(kernel, cpu, "cluster"));
    case AGGREGATE_CACHE:
        return cache_name(kernel, cpu, aggregation->cache_level, site);
    case AGGREGATE_DIE:
        return str_format("S%u-D%u", site.socket, site.die);
    case AGGREGATE_SOCKET:
        return str_format("S%u", site.socket);
    case AGGREGATE_NODE:
        return str_format("N%u", site.node);
    default:
        return str_format("CPU%d", cpu);
    }
}

static int32_t key_of(enum aggregation_mode mode, const struct counter *counter) {
    return mode == AGGREGATE_ALL ? -1 : mode == AGGREGATE_THREAD ? counter->tid : counter->cpu;
}

// Without a header, the counter is of the running machine.
static void add_counter(struct aggregation *aggregation, const struct counter *counter,
                        const char *comm, const struct header *header,
                        const struct kernel *kernel) {
    int32_t key = key_of(aggregation->mode, counter);
    bool added;
    struct numbered *aggregate = map_upsert(&aggregation->numbers, &key, &added);
    if (!added)
        return;
    AUTO_FREE char *name = NULL;
    if (key < 0) {
        name = str_copy("");
    } else if (aggregation->mode == AGGREGATE_THREAD) {
        AUTO_FREE char *own = header ? str_copy(comm) : kernel_text(kernel, "/proc/%d/comm", key);
        name = str_format("%s-%d", own ? own : "unknown", key);
    } else {
        name = name_of_cpu(aggregation, kernel, key,
                           header ? site_in_header(header, key) : site_in_sysfs(kernel, key));
    }
    aggregate->number = string_pool_number(&aggregation->names, name);
}

void aggregation_add_recorded(struct aggregation *aggregation, const struct counter *counter,
                              const char *comm, const struct header *header,
                              const struct kernel *kernel) {
    add_counter(aggregation, counter, comm, header, kernel);
}

void aggregation_add_counters(struct aggregation *aggregation, const struct target *target,
                              const struct counters *counters) {
    // These have lines even if the machine has none of the events.
    if (aggregation->mode == AGGREGATE_THREAD) {
        VEC_EACH (thread, &counters->threads)
            add_counter(aggregation, &(struct counter){.tid = thread->tid}, NULL, NULL,
                        target->kernel);
    } else {
        VEC_EACH (cpu, &target->cpus)
            add_counter(aggregation, &(struct counter){.cpu = (int32_t)*cpu}, NULL, NULL,
                        target->kernel);
    }
    VEC_EACH (counter, &counters->all)
        add_counter(aggregation, counter, NULL, NULL, target->kernel);
}

uint32_t aggregation_find(const struct aggregation *aggregation, const struct counter *counter) {
    int32_t key = key_of(aggregation->mode, counter);
    return ((const struct numbered *)map_find(&aggregation->numbers, &key))->number;
}
