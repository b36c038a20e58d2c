// What a recording says about itself: its events and its features.
#pragma once

#include "base/build_id.h"
#include "base/containers/hash.h"
#include "base/containers/vec.h"
#include "perfdata/format.h"
#include "perfdata/sample_run.h"

enum {
    HEADER_MOST_EVENTS = 16384,
    HEADER_MOST_IDS = 1 << 22,
    HEADER_MOST_BUILD_IDS = 1 << 20,
    HEADER_MOST_BUILD_ID_BYTES = 256 << 20
};

struct event {
    struct perf_event_attr attr; // in the host's byte order
    char *name;                  // never NULL in a header that was read
    u64_vec ids;
    uint32_t index;        // in header.events
    uint32_t group_leader; // its own index if it leads or is in no group
    uint32_t group_size;   // of a leader, itself included; else 1
    char *group_name;      // of a leader, or NULL
    bool defers_callchain;
    bool cpu_wide;            // opened on CPUs, not on tasks
    uint32_t cpu_count;       // how many, or 0 if unknown
    bool has_branch_counters; // it, or another event of its group, asked for them
    struct head_layout head_layout;
    // Distances in bytes back from the end of a record that is no sample; 0 if the field is absent.
    uint8_t trailer_time_at, trailer_id_at;
};

// Its periods are nanoseconds of CPU time.
bool event_is_clock(const struct event *event);
// Only carries side-band records.
bool event_is_dummy(const struct event *event);
// See OFF_CPU_MARK. A dummy event with the mark gives waits without stacks.
bool event_marks_off_cpu(const struct event *event);
// See WAKEUP_MARK.
bool event_marks_wakeups(const struct event *event);
// assay unwound its stacks, so a chain without STACK_END_ADDRESS is complete. The attr tells by
// naming a size of stack copy although its samples have none.
bool event_is_unwound(const struct event *event);

struct build_id_entry {
    char *path;
    struct build_id id;
    int32_t pid;
    uint8_t cpumode;
};

struct blob {
    uint8_t *bytes;
    size_t size;
};

struct time_conversion {
    bool known;
    uint64_t shift, mult, zero;
};

// Where the descriptor with this id was opened: one entry of ID_INDEX.
struct id_place {
    uint64_t id, ring;
    int32_t cpu, tid; // -1 for any
};

struct id_owner {
    uint64_t id;
    struct event *event;
};

typedef VEC(char *) owned_string_vec;
void owned_strings_free(owned_string_vec *strings);

struct cpu_place {
    int32_t core, socket, die;
};

struct topology {
    owned_string_vec packages, cores, dies; // lists of CPUs, such as "0-3"
    VEC(struct cpu_place) cpus;             // one for each available CPU, or none
};

struct numa_node {
    uint32_t id;
    uint64_t total_kb, free_kb;
    char *cpus;
};

struct pmu_mapping {
    uint32_t type;
    char *name;
};

struct pmu_capability {
    char *pmu, *name, *value;
};

struct hybrid_pmu {
    char *name, *cpus;
};

// A feature as it was found in a recording. The writer copies those that have a payload here.
struct stored_feature {
    uint32_t bit;
    uint64_t size;
    struct blob payload; // kept only of features that have no member in struct header
};

// All zeroes is an empty header. It owns whatever it points at, all from malloc.
// A pipe delivers these facts as records, so it goes on growing while it is read.
struct header {
    VEC(struct event *) events; // an event never moves, and its attr never changes
    VEC(struct id_place) id_places;
    VEC(struct build_id_entry) build_ids;
    char *hostname, *os_release, *version, *arch, *cpu_description, *cpuid; // NULL if absent
    owned_string_vec command_line;
    uint32_t cpus_available, cpus_online; // 0 if absent
    uint32_t cpus_recorded;               // by CPU-wide events, or 0 if unknown
    uint64_t memory_kb;
    uint64_t wall_clock_ns, sample_clock_ns;      // one instant on both clocks, or 0
    uint32_t clock_id;                            // of the samples, if that instant is given
    uint64_t clock_resolution_ns;                 // 0 if absent
    uint64_t first_sample_time, last_sample_time; // as stated, or 0; the writer finds its own
    struct time_conversion cycles_to_time;
    struct blob tracing_data;
    struct topology topology;
    VEC(struct numa_node) numa_nodes;
    VEC(struct pmu_mapping) pmus;
    VEC(struct pmu_capability) pmu_capabilities; // those of one PMU side by side
    VEC(struct hybrid_pmu) hybrid_pmus;
    uint32_t elf_machine;                          // 0 if absent; see header_machine
    uint32_t compression_level, compression_ratio; // as stated, or 0
    VEC(struct stored_feature) features;
    bool big_endian; // matters only for RAW data and copied stacks, which are never swapped

    // This folder's own.
    size_t build_id_bytes;
    VEC(struct id_owner) owners;
    struct hash_index owner_index;
    owned_string_vec former_names;
};

void header_deinit(struct header *header);

// The name is copied; NULL gives perf's name for the attr.
struct event *header_add_event(struct header *header, const struct perf_event_attr *attr,
                               const char *name);
// An id that has an owner already keeps it.
void header_add_id(struct header *header, struct event *event, uint64_t id);
// The former name stays valid, for whoever holds it.
void header_rename_event(struct header *header, struct event *event, const char *name);
// Makes a group of consecutive events. The name may be NULL. False if there are no such events.
bool header_set_group(struct header *header, uint32_t leader, uint32_t size, const char *name);
// Copies all but the events and their ids, for a recording that is rewritten with other attrs.
void header_copy_features(struct header *copy, const struct header *header);

// The ELF machine of the recording, such as EM_X86_64; the host's if the file does not say.
uint16_t header_machine(const struct header *header);
// NULL if no event owns the id. While a pipe is being read, only its thread may ask.
const struct event *header_event_of_id(const struct header *header, uint64_t id);
// NULL if the recording did not have it.
const struct stored_feature *header_feature(const struct header *header, uint32_t bit);
