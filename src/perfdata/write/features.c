#include "perfdata/features.h"
#include "base/text.h"
#include "perfdata/attr.h"
#include "perfdata/write/encode.h"

enum {
    ZSTD_COMPRESSION = 1,
    CLOCK_DATA_VERSION = 1
};

static void put_count(struct output *out, size_t count) {
    put_u32(out, (uint32_t)count);
}

static void put_string(struct output *out, const char *text) {
    size_t length = strlen(text), padded = round_up(length + 1, 4);
    put_count(out, padded);
    output_bytes(out, text, length);
    output_repeat(out, 0, padded - length);
}

static void put_strings(struct output *out, const owned_string_vec *texts) {
    put_count(out, texts->count);
    VEC_EACH (text, texts)
        put_string(out, *text);
}

void feature_write_attr(struct output *out, const struct perf_event_attr *attr) {
    _Static_assert(sizeof *attr >= ATTR_WRITTEN_SIZE, "the kernel's headers are too old");
    struct perf_event_attr written = *attr;
    written.size = ATTR_WRITTEN_SIZE;
    output_bytes(out, &written, ATTR_WRITTEN_SIZE);
}

void feature_write_build_id(struct output *out, uint32_t type, const struct build_id_entry *entry) {
    size_t start = encode_begin(out, type, entry->cpumode | MISC_BUILD_ID_SIZE);
    put_i32(out, entry->pid);
    output_bytes(out, entry->id.bytes, BUILD_ID_MAX);
    put_u32(out, entry->id.size);
    put_text(out, entry->path);
    encode_end(out, start, NULL);
}

static void put_events(struct output *out, const struct header *header) {
    put_count(out, header->events.count);
    put_u32(out, ATTR_WRITTEN_SIZE);
    VEC_EACH (each, &header->events) {
        const struct event *event = *each;
        feature_write_attr(out, &event->attr);
        put_count(out, event->ids.count);
        put_string(out, event->name);
        output_bytes(out, event->ids.items, event->ids.count * sizeof *event->ids.items);
    }
}

static void put_groups(struct output *out, const struct header *header) {
    size_t count = 0;
    VEC_EACH (event, &header->events)
        count += (*event)->group_size > 1;
    if (count)
        put_count(out, count);
    VEC_EACH (each, &header->events) {
        const struct event *event = *each;
        if (event->group_size <= 1)
            continue;
        put_string(out, event->group_name ? event->group_name : "{anon_group}");
        put_u32(out, event->index);
        put_u32(out, event->group_size);
    }
}

static void put_topology(struct output *out, const struct topology *topology) {
    put_strings(out, &topology->packages);
    put_strings(out, &topology->cores);
    VEC_EACH (place, &topology->cpus) {
        put_i32(out, place->core);
        put_i32(out, place->socket);
    }
    if (!topology->cpus.count || !topology->dies.count)
        return;
    put_strings(out, &topology->dies);
    VEC_EACH (place, &topology->cpus)
        put_i32(out, place->die);
}

// The PMU named "cpu" has a feature of its own, and the others share one.
static void put_capabilities(struct output *out, const struct header *header, bool of_cpu) {
    const struct pmu_capability *all = header->pmu_capabilities.items;
    size_t count = header->pmu_capabilities.count, pmus = 0;
    AUTO_OUTPUT struct output lists = {0};
    for (size_t first = 0, end = 0; first < count && !(of_cpu && pmus); first = end) {
        while (end < count && str_equal(all[end].pmu, all[first].pmu))
            end++;
        if (str_equal(all[first].pmu, "cpu") != of_cpu)
            continue;
        put_count(&lists, end - first);
        for (size_t i = first; i < end; i++) {
            put_string(&lists, all[i].name);
            put_string(&lists, all[i].value);
        }
        if (!of_cpu)
            put_string(&lists, all[first].pmu);
        pmus++;
    }
    if (pmus && !of_cpu)
        put_count(out, pmus);
    output_bytes(out, lists.data, lists.size);
}

// These three add nothing for a feature that is not theirs, or that the header lacks.
static void put_machine_feature(struct output *out, uint32_t bit, const struct header *header) {
    if (bit == FEATURE_NRCPUS && (header->cpus_available || header->cpus_online)) {
        put_u32(out, header->cpus_available);
        put_u32(out, header->cpus_online);
    } else if (bit == FEATURE_TOTAL_MEM && header->memory_kb) {
        put_u64(out, header->memory_kb);
    } else if (bit == FEATURE_CPU_TOPOLOGY && header->topology.packages.count) {
        put_topology(out, &header->topology);
    } else if (bit == FEATURE_NUMA_TOPOLOGY && header->numa_nodes.count) {
        put_count(out, header->numa_nodes.count);
        VEC_EACH (node, &header->numa_nodes) {
            put_u32(out, node->id);
            put_u64(out, node->total_kb);
            put_u64(out, node->free_kb);
            put_string(out, node->cpus);
        }
    } else if (bit == FEATURE_PMU_MAPPINGS && header->pmus.count) {
        put_count(out, header->pmus.count);
        VEC_EACH (pmu, &header->pmus) {
            put_u32(out, pmu->type);
            put_string(out, pmu->name);
        }
    } else if (bit == FEATURE_HYBRID_TOPOLOGY && header->hybrid_pmus.count) {
        put_count(out, header->hybrid_pmus.count);
        VEC_EACH (pmu, &header->hybrid_pmus) {
            put_string(out, pmu->name);
            put_string(out, pmu->cpus);
        }
    } else if (bit == FEATURE_CPU_PMU_CAPS || bit == FEATURE_PMU_CAPS) {
        put_capabilities(out, header, bit == FEATURE_CPU_PMU_CAPS);
    } else if (bit == FEATURE_E_MACHINE && header->elf_machine) {
        put_u32(out, header->elf_machine);
        put_u32(out, 0);
    }
}

static void put_recording_feature(struct output *out, uint32_t bit, const struct header *header) {
    if (bit == FEATURE_TRACING_DATA) {
        output_bytes(out, header->tracing_data.bytes, header->tracing_data.size);
    } else if (bit == FEATURE_BUILD_ID) {
        VEC_EACH (entry, &header->build_ids)
            feature_write_build_id(out, 0, entry);
    } else if (bit == FEATURE_CMDLINE && header->command_line.count) {
        put_strings(out, &header->command_line);
    } else if (bit == FEATURE_EVENT_DESC && header->events.count) {
        put_events(out, header);
    } else if (bit == FEATURE_GROUP_DESC) {
        put_groups(out, header);
    } else if (bit == FEATURE_CLOCKID && header->clock_resolution_ns) {
        put_u64(out, header->clock_resolution_ns);
    } else if (bit == FEATURE_CLOCK_DATA && header->wall_clock_ns) {
        put_u32(out, CLOCK_DATA_VERSION);
        put_u32(out, header->clock_id);
        put_u64(out, header->wall_clock_ns);
        put_u64(out, header->sample_clock_ns);
    }
}

static void put_writer_feature(struct output *out, uint32_t bit,
                               const struct written_facts *facts) {
    if (bit == FEATURE_SAMPLE_TIME && facts->last_sample_time) {
        put_u64(out, facts->first_sample_time);
        put_u64(out, facts->last_sample_time);
    } else if (bit == FEATURE_COMPRESSED && facts->compression_level) {
        put_u32(out, 0); // the version
        put_u32(out, ZSTD_COMPRESSION);
        put_u32(out, facts->compression_level);
        put_u32(out, facts->compression_ratio);
        put_u32(out, facts->inflate_buffer_size);
    }
}

static bool samples_branches(const struct header *header) {
    VEC_EACH (event, &header->events)
        if ((*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
            return true;
    return false;
}

bool feature_write(struct output *out, uint32_t bit, const struct header *header,
                   const struct written_facts *facts) {
    if (bit == FEATURE_BRANCH_STACK)
        return samples_branches(header);
    const struct stored_feature *stored = header_feature(header, bit);
    if (stored && stored->payload.bytes) {
        output_bytes(out, stored->payload.bytes, stored->payload.size);
        return true;
    }
    size_t start = out->size;
    char *const *text = feature_text(header, bit);
    if (text && *text)
        put_string(out, *text);
    put_machine_feature(out, bit, header);
    put_recording_feature(out, bit, header);
    put_writer_feature(out, bit, facts);
    return out->size > start;
}
