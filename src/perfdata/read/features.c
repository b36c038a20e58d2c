#include "perfdata/features.h"

#include "base/text.h"

#define NAMED(name) [FEATURE_##name] = #name

static const char *const names[] = {
    NAMED(TRACING_DATA),  NAMED(BUILD_ID),        NAMED(HOSTNAME),
    NAMED(OSRELEASE),     NAMED(VERSION),         NAMED(ARCH),
    NAMED(NRCPUS),        NAMED(CPUDESC),         NAMED(CPUID),
    NAMED(TOTAL_MEM),     NAMED(CMDLINE),         NAMED(EVENT_DESC),
    NAMED(CPU_TOPOLOGY),  NAMED(NUMA_TOPOLOGY),   NAMED(BRANCH_STACK),
    NAMED(PMU_MAPPINGS),  NAMED(GROUP_DESC),      NAMED(AUXTRACE),
    NAMED(STAT),          NAMED(CACHE),           NAMED(SAMPLE_TIME),
    NAMED(MEM_TOPOLOGY),  NAMED(CLOCKID),         NAMED(DIR_FORMAT),
    NAMED(BPF_PROG_INFO), NAMED(BPF_BTF),         NAMED(COMPRESSED),
    NAMED(CPU_PMU_CAPS),  NAMED(CLOCK_DATA),      NAMED(HYBRID_TOPOLOGY),
    NAMED(PMU_CAPS),      NAMED(CPU_DOMAIN_INFO), NAMED(E_MACHINE),
    NAMED(CLN_SIZE),      NAMED(ARGUMENTS),       NAMED(PERF_MAPS),
};

const char *feature_name(uint32_t bit) {
    return bit < COUNT_OF(names) ? names[bit] : NULL;
}

static char *rest_as_text(struct cursor cursor) {
    return str_copy_n((const char *)cursor.at, cursor_left(&cursor));
}

static char *read_text(struct cursor *cursor) {
    return rest_as_text(cursor_slice(cursor, cursor_u32(cursor)));
}

// The length of a list, or 0 if the bytes that are left cannot hold it.
static uint32_t read_count(struct cursor *cursor, size_t least_item_size) {
    uint32_t count = cursor_u32(cursor);
    if (count <= FEATURE_MOST_ITEMS && count <= cursor_left(cursor) / least_item_size)
        return count;
    cursor_fail(cursor);
    return 0;
}

static void read_texts(struct cursor *cursor, owned_string_vec *texts) {
    for (uint32_t left = read_count(cursor, 4); left && !cursor->failed; left--)
        vec_push(texts, read_text(cursor));
}

static struct blob rest_as_blob(const struct cursor *cursor) {
    return (struct blob){mem_copy(cursor->at, cursor_left(cursor)), cursor_left(cursor)};
}

bool feature_read_build_id(struct header *header, uint16_t misc, struct cursor body) {
    int32_t pid = cursor_i32(&body);
    const uint8_t *id = cursor_bytes(&body, BUILD_ID_MAX + 4);
    header->build_id_bytes += cursor_left(&body);
    if (!id || header->build_ids.count >= HEADER_MOST_BUILD_IDS ||
        header->build_id_bytes > HEADER_MOST_BUILD_ID_BYTES)
        return false;
    vec_push(
        &header->build_ids,
        (struct build_id_entry){
            .path = rest_as_text(body),
            .id = build_id_from(id, misc & MISC_BUILD_ID_SIZE ? id[BUILD_ID_MAX] : BUILD_ID_MAX),
            .pid = pid,
            .cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK,
        });
    return true;
}

static void read_build_ids(struct header *header, struct cursor *cursor) {
    static const uint8_t stray_zeroes[36]; // early releases of perf 6.12 put these after each entry
    while (cursor_left(cursor)) {
        if (cursor_left(cursor) >= sizeof stray_zeroes &&
            memcmp(cursor->at, stray_zeroes, sizeof stray_zeroes) == 0) {
            cursor_skip(cursor, sizeof stray_zeroes);
            continue;
        }
        cursor_skip(cursor, 4);
        uint16_t misc = cursor_u16(cursor), size = cursor_u16(cursor);
        if (!feature_read_build_id(header, misc,
                                   cursor_slice(cursor, (uint64_t)size - RECORD_HEADER_SIZE)))
            cursor_fail(cursor);
    }
}

static void read_event_names(struct header *header, struct cursor *cursor) {
    uint32_t count = read_count(cursor, 8), attr_size = cursor_u32(cursor);
    for (uint32_t i = 0; i < count && i < header->events.count; i++) {
        cursor_skip(cursor, attr_size);
        uint32_t id_count = cursor_u32(cursor);
        AUTO_FREE char *name = read_text(cursor);
        cursor_array(cursor, id_count, 8);
        if (*name)
            header_rename_event(header, header->events.items[i], name);
    }
}

static void read_groups(struct header *header, struct cursor *cursor) {
    uint32_t first_free = 0; // groups follow one another
    for (uint32_t left = read_count(cursor, 12); left && !cursor->failed; left--) {
        AUTO_FREE char *name = read_text(cursor);
        uint32_t leader = cursor_u32(cursor), size = cursor_u32(cursor);
        if (leader < first_free ||
            !header_set_group(header, leader, size, str_equal(name, "{anon_group}") ? NULL : name))
            cursor_fail(cursor);
        first_free = leader + size;
    }
}

// Each later version of perf added something at the end.
static void read_topology(struct header *header, struct cursor *cursor) {
    struct topology *topology = &header->topology;
    read_texts(cursor, &topology->packages);
    read_texts(cursor, &topology->cores);
    uint32_t cpus = header->cpus_available;
    if (!cpus || cpus > cursor_left(cursor) / 8)
        return;
    vec_resize(&topology->cpus, cpus);
    VEC_EACH (place, &topology->cpus) {
        place->core = cursor_i32(cursor);
        place->socket = cursor_i32(cursor);
    }
    if (cursor_left(cursor) < 4 + 4 * (size_t)cpus)
        return;
    read_texts(cursor, &topology->dies);
    VEC_EACH (place, &topology->cpus)
        place->die = cursor_i32(cursor);
}

static void read_numa_nodes(struct header *header, struct cursor *cursor) {
    for (uint32_t left = read_count(cursor, 24); left && !cursor->failed; left--) {
        struct numa_node node = {.id = cursor_u32(cursor)};
        node.total_kb = cursor_u64(cursor);
        node.free_kb = cursor_u64(cursor);
        node.cpus = read_text(cursor);
        vec_push(&header->numa_nodes, node);
    }
}

static void read_pmus(struct header *header, struct cursor *cursor) {
    for (uint32_t left = read_count(cursor, 8); left && !cursor->failed; left--) {
        uint32_t type = cursor_u32(cursor);
        vec_push(&header->pmus, (struct pmu_mapping){type, read_text(cursor)});
    }
}

static void read_hybrid_pmus(struct header *header, struct cursor *cursor) {
    for (uint32_t left = read_count(cursor, 8); left && !cursor->failed; left--) {
        char *name = read_text(cursor);
        vec_push(&header->hybrid_pmus, (struct hybrid_pmu){name, read_text(cursor)});
    }
}

// Without `pmu`, its name follows the list.
static void read_capabilities(struct header *header, struct cursor *cursor, const char *pmu) {
    enum {
        LONGEST_PMU_NAME = 255
    };
    size_t first = header->pmu_capabilities.count;
    for (uint32_t left = read_count(cursor, 8); left && !cursor->failed; left--) {
        char *name = read_text(cursor);
        vec_push(&header->pmu_capabilities, (struct pmu_capability){NULL, name, read_text(cursor)});
    }
    AUTO_FREE char *owner = pmu ? str_copy(pmu) : read_text(cursor);
    for (size_t i = first; i < header->pmu_capabilities.count; i++)
        header->pmu_capabilities.items[i].pmu = str_copy_n(owner, LONGEST_PMU_NAME);
    if (header->pmu_capabilities.count > FEATURE_MOST_ITEMS)
        cursor_fail(cursor);
}

// False for a feature that is not just numbers.
static bool read_numbers(struct header *header, uint32_t bit, struct cursor *cursor) {
    switch (bit) {
    case FEATURE_NRCPUS:
        header->cpus_available = cursor_u32(cursor);
        header->cpus_online = cursor_u32(cursor);
        return true;
    case FEATURE_TOTAL_MEM:
        header->memory_kb = cursor_u64(cursor);
        return true;
    case FEATURE_SAMPLE_TIME:
        header->first_sample_time = cursor_u64(cursor);
        header->last_sample_time = cursor_u64(cursor);
        return true;
    case FEATURE_CLOCKID:
        header->clock_resolution_ns = cursor_u64(cursor);
        return true;
    case FEATURE_CLOCK_DATA:
        cursor_skip(cursor, 4);
        header->clock_id = cursor_u32(cursor);
        header->wall_clock_ns = cursor_u64(cursor);
        header->sample_clock_ns = cursor_u64(cursor);
        return true;
    case FEATURE_COMPRESSED:
        cursor_skip(cursor, 8);
        header->compression_level = cursor_u32(cursor);
        header->compression_ratio = cursor_u32(cursor);
        return true;
    case FEATURE_E_MACHINE:
        header->elf_machine = cursor_u32(cursor);
        return true;
    default:
        return false;
    }
}

// False for a feature that is no list.
static bool read_list(struct header *header, uint32_t bit, struct cursor *cursor) {
    switch (bit) {
    case FEATURE_BUILD_ID:
        read_build_ids(header, cursor);
        return true;
    case FEATURE_CMDLINE:
        read_texts(cursor, &header->command_line);
        return true;
    case FEATURE_EVENT_DESC:
        read_event_names(header, cursor);
        return true;
    case FEATURE_GROUP_DESC:
        read_groups(header, cursor);
        return true;
    case FEATURE_CPU_TOPOLOGY:
        read_topology(header, cursor);
        return true;
    case FEATURE_NUMA_TOPOLOGY:
        read_numa_nodes(header, cursor);
        return true;
    case FEATURE_PMU_MAPPINGS:
        read_pmus(header, cursor);
        return true;
    case FEATURE_HYBRID_TOPOLOGY:
        read_hybrid_pmus(header, cursor);
        return true;
    case FEATURE_CPU_PMU_CAPS:
        read_capabilities(header, cursor, "cpu");
        return true;
    case FEATURE_PMU_CAPS:
        for (uint32_t left = read_count(cursor, 8); left && !cursor->failed; left--)
            read_capabilities(header, cursor, NULL);
        return true;
    default:
        return false;
    }
}

char *const *feature_text(const struct header *header, uint32_t bit) {
    switch (bit) {
    case FEATURE_HOSTNAME:
        return &header->hostname;
    case FEATURE_OSRELEASE:
        return &header->os_release;
    case FEATURE_VERSION:
        return &header->version;
    case FEATURE_ARCH:
        return &header->arch;
    case FEATURE_CPUDESC:
        return &header->cpu_description;
    case FEATURE_CPUID:
        return &header->cpuid;
    default:
        return NULL;
    }
}

// These describe one file, and would be wrong in a copy of it.
static bool describes_container(uint32_t bit) {
    return bit == FEATURE_AUXTRACE || bit == FEATURE_DIR_FORMAT;
}

bool feature_read(struct header *header, uint32_t bit, struct cursor payload) {
    if (header_feature(header, bit))
        return true;
    struct stored_feature stored = {.bit = bit, .size = cursor_left(&payload)};
    char **text = (char **)feature_text(header, bit);
    // perf leaves the payload empty where it could not find the answer.
    if (!stored.size && bit != FEATURE_STAT) {
        vec_push(&header->features, stored);
        return true;
    }
    if (text)
        *text = read_text(&payload);
    else if (bit == FEATURE_TRACING_DATA)
        header->tracing_data = rest_as_blob(&payload);
    else if (!read_numbers(header, bit, &payload) && !read_list(header, bit, &payload) &&
             !payload.swap && !describes_container(bit))
        stored.payload = rest_as_blob(&payload);
    vec_push(&header->features, stored);
    return !payload.failed;
}
