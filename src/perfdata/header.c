#include "perfdata/header.h"

#include <elf.h>

#include "base/text.h"
#include "perfdata/attr.h"

bool event_is_clock(const struct event *event) {
    return event->attr.type == PERF_TYPE_SOFTWARE &&
           (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
            event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

bool event_is_dummy(const struct event *event) {
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

bool event_marks_wakeups(const struct event *event) {
    return event->attr.type == PERF_TYPE_TRACEPOINT && event->attr.config1 == WAKEUP_MARK;
}

bool event_marks_off_cpu(const struct event *event) {
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config1 == OFF_CPU_MARK;
}

bool event_is_unwound(const struct event *event) {
    return event->attr.sample_stack_user && (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) &&
           !(event->attr.sample_type & PERF_SAMPLE_STACK_USER);
}

void owned_strings_free(owned_string_vec *strings) {
    VEC_EACH (string, strings)
        free(*string);
    vec_free(strings);
}

static void free_machine_description(struct header *header) {
    char *texts[] = {header->hostname, header->os_release,      header->version,
                     header->arch,     header->cpu_description, header->cpuid};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    owned_strings_free(&header->topology.packages);
    owned_strings_free(&header->topology.cores);
    owned_strings_free(&header->topology.dies);
    vec_free(&header->topology.cpus);
    VEC_EACH (node, &header->numa_nodes)
        free(node->cpus);
    vec_free(&header->numa_nodes);
    VEC_EACH (pmu, &header->pmus)
        free(pmu->name);
    vec_free(&header->pmus);
    VEC_EACH (capability, &header->pmu_capabilities) {
        free(capability->pmu);
        free(capability->name);
        free(capability->value);
    }
    vec_free(&header->pmu_capabilities);
    VEC_EACH (pmu, &header->hybrid_pmus) {
        free(pmu->name);
        free(pmu->cpus);
    }
    vec_free(&header->hybrid_pmus);
}

void header_deinit(struct header *header) {
    VEC_EACH (event, &header->events) {
        free((*event)->name);
        free((*event)->group_name);
        vec_free(&(*event)->ids);
        free(*event);
    }
    vec_free(&header->events);
    vec_free(&header->id_places);
    VEC_EACH (entry, &header->build_ids)
        free(entry->path);
    vec_free(&header->build_ids);
    VEC_EACH (feature, &header->features)
        free(feature->payload.bytes);
    vec_free(&header->features);
    free_machine_description(header);
    owned_strings_free(&header->command_line);
    free(header->tracing_data.bytes);
    vec_free(&header->owners);
    hash_index_deinit(&header->owner_index);
    owned_strings_free(&header->former_names);
    *header = (struct header){0};
}

// Where `field` lies if 8 bytes and the fields of `between` come first.
static uint8_t distance_of(uint64_t fields, uint64_t field, uint64_t between) {
    return fields & field ? (uint8_t)(8 + 8 * __builtin_popcountll(fields & between)) : 0;
}

static void find_distances(struct event *event) {
    uint64_t fields = event->attr.sample_type;
    uint64_t after_id = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    bool identified = fields & PERF_SAMPLE_IDENTIFIER;
    event->head_layout = head_layout_of(event);
    if (!event->attr.sample_id_all)
        return;
    event->trailer_time_at = distance_of(fields, PERF_SAMPLE_TIME, after_id | PERF_SAMPLE_ID);
    event->trailer_id_at = identified ? 8 : distance_of(fields, PERF_SAMPLE_ID, after_id);
}

struct event *header_add_event(struct header *header, const struct perf_event_attr *attr,
                               const char *name) {
    struct event *event = NEW(struct event);
    event->attr = *attr;
    event->name = name ? str_copy(name) : attr_name(attr);
    event->index = event->group_leader = (uint32_t)header->events.count;
    event->group_size = 1;
    event->defers_callchain = attr_flags(attr) >> ATTR_BIT_DEFER_CALLCHAIN & 1;
    event->has_branch_counters = attr->branch_sample_type & BRANCH_SAMPLE_COUNTERS;
    find_distances(event);
    vec_push(&header->events, event);
    return event;
}

const struct event *header_event_of_id(const struct header *header, uint64_t id) {
    struct hash_probe probe = hash_probe(hash_u64(id));
    while (hash_index_next(&header->owner_index, &probe))
        if (header->owners.items[probe.position].id == id)
            return header->owners.items[probe.position].event;
    return NULL;
}

void header_add_id(struct header *header, struct event *event, uint64_t id) {
    if (header_event_of_id(header, id))
        return;
    hash_index_add(&header->owner_index, hash_u64(id), header->owners.count);
    vec_push(&header->owners, (struct id_owner){id, event});
    vec_push(&event->ids, id);
}

void header_rename_event(struct header *header, struct event *event, const char *name) {
    if (str_equal(event->name, name))
        return;
    vec_push(&header->former_names, event->name);
    event->name = str_copy(name);
}

bool header_set_group(struct header *header, uint32_t leader, uint32_t size, const char *name) {
    if (!size || (uint64_t)leader + size > header->events.count)
        return false;
    struct event **members = header->events.items + leader;
    bool branch_counters = false;
    for (uint32_t i = 0; i < size; i++)
        branch_counters |= members[i]->has_branch_counters;
    for (uint32_t i = 0; i < size; i++) {
        members[i]->group_leader = leader;
        members[i]->group_size = i ? 1 : size;
        if (members[i]->has_branch_counters != branch_counters)
            members[i]->has_branch_counters = branch_counters;
    }
    if (members[0]->group_name)
        vec_push(&header->former_names, members[0]->group_name);
    members[0]->group_name = name ? str_copy(name) : NULL;
    return true;
}

static char *copy_text(const char *text) {
    return text ? str_copy(text) : NULL;
}

static struct blob copy_blob(struct blob blob) {
    return (struct blob){blob.bytes ? mem_copy(blob.bytes, blob.size) : NULL, blob.size};
}

static void copy_strings(owned_string_vec *copy, const owned_string_vec *strings) {
    VEC_EACH (string, strings)
        vec_push(copy, str_copy(*string));
}

static void copy_machine_description(struct header *copy, const struct header *header) {
    copy->hostname = copy_text(header->hostname);
    copy->os_release = copy_text(header->os_release);
    copy->version = copy_text(header->version);
    copy->arch = copy_text(header->arch);
    copy->cpu_description = copy_text(header->cpu_description);
    copy->cpuid = copy_text(header->cpuid);
    copy->cpus_available = header->cpus_available;
    copy->cpus_online = header->cpus_online;
    copy->memory_kb = header->memory_kb;
    copy->elf_machine = header->elf_machine;
    copy_strings(&copy->topology.packages, &header->topology.packages);
    copy_strings(&copy->topology.cores, &header->topology.cores);
    copy_strings(&copy->topology.dies, &header->topology.dies);
    VEC_EACH (place, &header->topology.cpus)
        vec_push(&copy->topology.cpus, *place);
    VEC_EACH (node, &header->numa_nodes)
        vec_push(&copy->numa_nodes,
                 (struct numa_node){node->id, node->total_kb, node->free_kb, str_copy(node->cpus)});
    VEC_EACH (pmu, &header->pmus)
        vec_push(&copy->pmus, (struct pmu_mapping){pmu->type, str_copy(pmu->name)});
    VEC_EACH (each, &header->pmu_capabilities)
        vec_push(&copy->pmu_capabilities,
                 (struct pmu_capability){str_copy(each->pmu), str_copy(each->name),
                                         str_copy(each->value)});
    VEC_EACH (pmu, &header->hybrid_pmus)
        vec_push(&copy->hybrid_pmus, (struct hybrid_pmu){str_copy(pmu->name), str_copy(pmu->cpus)});
}

void header_copy_features(struct header *copy, const struct header *header) {
    copy_machine_description(copy, header);
    copy_strings(&copy->command_line, &header->command_line);
    VEC_EACH (place, &header->id_places)
        vec_push(&copy->id_places, *place);
    VEC_EACH (entry, &header->build_ids)
        vec_push(&copy->build_ids, (struct build_id_entry){str_copy(entry->path), entry->id,
                                                           entry->pid, entry->cpumode});
    VEC_EACH (feature, &header->features)
        vec_push(&copy->features,
                 (struct stored_feature){feature->bit, feature->size, copy_blob(feature->payload)});
    copy->cpus_recorded = header->cpus_recorded;
    copy->wall_clock_ns = header->wall_clock_ns;
    copy->sample_clock_ns = header->sample_clock_ns;
    copy->clock_id = header->clock_id;
    copy->clock_resolution_ns = header->clock_resolution_ns;
    copy->cycles_to_time = header->cycles_to_time;
    copy->tracing_data = copy_blob(header->tracing_data);
}

uint16_t header_machine(const struct header *header) {
    static const struct {
        const char *prefix;
        uint16_t machine;
    } machines[] = {
        {"x86_64", EM_X86_64}, {"amd64", EM_X86_64}, {"aarch64", EM_AARCH64}, {"arm64", EM_AARCH64},
        {"arm", EM_ARM},       {"i386", EM_386},     {"i486", EM_386},        {"i586", EM_386},
        {"i686", EM_386},      {"x86", EM_386},      {"ppc64", EM_PPC64},     {"ppc", EM_PPC},
        {"s390", EM_S390},     {"riscv", EM_RISCV},  {"mips", EM_MIPS},       {"sparc", EM_SPARCV9},
    };
    if (header->elf_machine)
        return (uint16_t)header->elf_machine;
    if (!header->arch)
#ifdef __aarch64__
        return EM_AARCH64;
#else
        return EM_X86_64;
#endif
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (str_starts(header->arch, machines[i].prefix))
            return machines[i].machine;
    return EM_NONE;
}

const struct stored_feature *header_feature(const struct header *header, uint32_t bit) {
    VEC_EACH (feature, &header->features)
        if (feature->bit == bit)
            return feature;
    return NULL;
}
