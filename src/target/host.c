#include "target/host.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"

#define CPUS "/sys/devices/system/cpu"
#define NODES "/sys/devices/system/node"
#define PMUS "/sys/bus/event_source/devices"

// The value of the first line "KEY : VALUE", for the caller to free, or NULL.
static char *value_of(const char *text, const char *key) {
    for (const char *at = text; at && (at = strstr(at, key)); at++) {
        const char *colon = at + strlen(key) + strspn(at + strlen(key), " \t");
        if (*colon == ':' && (at == text || at[-1] == '\n' || at[-1] == ' ')) {
            const char *value = colon + 1 + strspn(colon + 1, " \t");
            return str_copy_n(value, strcspn(value, "\n"));
        }
    }
    return NULL;
}

static uint64_t number_of(const char *text, const char *key) {
    AUTO_FREE char *value = value_of(text, key);
    return value ? strtoull(value, NULL, 10) : 0;
}

static void describe_processor(const struct kernel *kernel, struct header *header) {
    AUTO_FREE char *info = kernel_text(kernel, "/proc/cpuinfo");
    AUTO_FREE char *vendor = value_of(info, "vendor_id");
    header->cpu_description = value_of(info, "model name");
    if (vendor)
        header->cpuid = str_format("%s,%d,%d,%d", vendor, (int)number_of(info, "cpu family"),
                                   (int)number_of(info, "model"), (int)number_of(info, "stepping"));
    else
        header->cpuid = kernel_text(kernel, CPUS "/cpu0/regs/identification/midr_el1");
}

static void add_siblings(owned_string_vec *lists, const struct kernel *kernel, uint32_t cpu,
                         const char *file) {
    AUTO_FREE char *list = kernel_text(kernel, CPUS "/cpu%u/topology/%s", cpu, file);
    if (!list)
        return;
    VEC_EACH (known, lists)
        if (str_equal(*known, list))
            return;
    vec_push(lists, TAKE(list));
}

static int32_t topology_id(const struct kernel *kernel, uint32_t cpu, const char *file) {
    return (int32_t)kernel_number(kernel, -1, CPUS "/cpu%u/topology/%s", cpu, file);
}

static void describe_topology(const struct kernel *kernel, struct header *header) {
    struct topology *topology = &header->topology;
    for (uint32_t cpu = 0; cpu < header->cpus_available; cpu++) {
        add_siblings(&topology->packages, kernel, cpu, "core_siblings_list");
        add_siblings(&topology->dies, kernel, cpu, "die_cpus_list");
        add_siblings(&topology->cores, kernel, cpu, "thread_siblings_list");
        vec_push(&topology->cpus,
                 (struct cpu_place){.core = topology_id(kernel, cpu, "core_id"),
                                    .socket = topology_id(kernel, cpu, "physical_package_id"),
                                    .die = topology_id(kernel, cpu, "die_id")});
    }
}

static void describe_memory(const struct kernel *kernel, struct header *header) {
    AUTO_FREE char *whole = kernel_text(kernel, "/proc/meminfo");
    header->memory_kb = number_of(whole, "MemTotal");
    AUTO_NAMES struct string_pool entries = {0};
    kernel_list(kernel, &entries, NODES);
    VEC_EACH (entry, &entries.strings) {
        uint64_t id;
        if (!str_starts(*entry, "node") || !parse_u64(*entry + strlen("node"), &id))
            continue;
        AUTO_FREE char *info = kernel_text(kernel, NODES "/%s/meminfo", *entry);
        char *cpus = kernel_text(kernel, NODES "/%s/cpulist", *entry);
        vec_push(&header->numa_nodes, (struct numa_node){.id = (uint32_t)id,
                                                         .total_kb = number_of(info, "MemTotal"),
                                                         .free_kb = number_of(info, "MemFree"),
                                                         .cpus = cpus ? cpus : str_copy("")});
    }
}

static void describe_capabilities(const struct kernel *kernel, const char *pmu,
                                  struct header *header) {
    AUTO_NAMES struct string_pool names = {0};
    kernel_list(kernel, &names, PMUS "/%s/caps", pmu);
    VEC_EACH (name, &names.strings) {
        char *value = kernel_text(kernel, PMUS "/%s/caps/%s", pmu, *name);
        if (value)
            vec_push(&header->pmu_capabilities,
                     (struct pmu_capability){str_copy(pmu), str_copy(*name), value});
    }
}

static void describe_pmus(const struct kernel *kernel, struct header *header) {
    AUTO_NAMES struct string_pool names = {0};
    kernel_list(kernel, &names, PMUS);
    VEC_EACH (name, &names.strings) {
        int64_t type = kernel_number(kernel, -1, PMUS "/%s/type", *name);
        if (type < 0)
            continue;
        vec_push(&header->pmus, (struct pmu_mapping){(uint32_t)type, str_copy(*name)});
        describe_capabilities(kernel, *name, header);
        char *cpus = str_starts(*name, "cpu_") ? kernel_text(kernel, PMUS "/%s/cpus", *name) : NULL;
        if (cpus)
            vec_push(&header->hybrid_pmus, (struct hybrid_pmu){str_copy(*name), cpus});
    }
}

void host_describe(const struct kernel *kernel, struct header *header) {
    struct utsname system;
    uname(&system);
    header->hostname = str_copy(system.nodename);
    header->os_release = str_copy(system.release);
    header->arch = str_copy(system.machine);
    header->version = str_copy("assay " ASSAY_VERSION);
    header->cpus_available = (uint32_t)sysconf(_SC_NPROCESSORS_CONF);
    header->cpus_online = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
    describe_processor(kernel, header);
    describe_topology(kernel, header);
    describe_memory(kernel, header);
    describe_pmus(kernel, header);
}
