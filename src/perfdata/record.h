// One record, where it lies in the input, and the bodies of the kernel's side-band records.
#pragma once

#include "base/build_id.h"
#include "base/cursor.h"
#include "perfdata/chunk.h"
#include "perfdata/header.h"

// The bodies of HEADER_ATTR, HEADER_FEATURE and HEADER_BUILD_ID stay in the file's byte order.
struct record {
    const uint8_t *bytes;      // from the record's header on, in the host's byte order; unaligned
    struct chunk *chunk;       // holds `bytes`
    const struct event *event; // NULL for synthetic types, and for an id that no event owns
    uint64_t time;             // 0 if it has none
    uint64_t offset;           // in the file; of the enclosing record if compressed
    uint32_t type;
    uint16_t misc, size;
};

// The same record in a small chunk of its own, which the caller must release.
struct record record_copy(const struct record *record);
// perf's name without PERF_RECORD_, or NULL for an unknown type.
const char *record_type_name(uint32_t type);

// AUXTRACE and HEADER_TRACING_DATA are followed, in `bytes` too, by this much beyond their size.
uint64_t record_payload_size(const struct record *record);

// All that follows the record's header, the trailer included.
static inline struct cursor record_body(const struct record *record) {
    const uint8_t *start = record->bytes + RECORD_HEADER_SIZE;
    return (struct cursor){.start = start, .at = start, .end = record->bytes + record->size};
}

static inline uint8_t record_cpumode(const struct record *record) {
    return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

// Without trailers only samples have times, and sorting would part them from their mappings.
static inline bool record_can_be_sorted(const struct record *record) {
    return record->time && record->event->attr.sample_id_all;
}

// Who and where, from the end of a record that is no sample. Absent fields are -1; ids, 0.
struct record_trailer {
    int32_t pid, tid, cpu;
    uint64_t id, stream_id;
};

struct mmap_record { // MMAP and MMAP2
    int32_t pid, tid;
    uint64_t start, length, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    struct build_id build_id;
    uint32_t prot, flags;
    bool executable;
    const char *path;
};

struct comm_record {
    int32_t pid, tid;
    bool exec;
    const char *name;
};

struct task_record { // FORK and EXIT
    int32_t pid, ppid, tid, ptid;
    uint64_t time;
};

struct switch_record { // SWITCH and SWITCH_CPU_WIDE
    bool out, preempted;
    int32_t other_pid, other_tid; // -1 unless CPU-wide
};

struct ksymbol_record {
    uint64_t address;
    uint32_t length;
    uint16_t kind;
    bool removed;
    const char *name;
};

struct deferred_record {
    uint64_t cookie, count;
    const uint8_t *addresses; // u64 each
};

struct throttle_record { // THROTTLE and UNTHROTTLE
    uint64_t time, id, stream_id;
};

// An event's counters at one moment, added up over all CPUs, threads and children, and counted from
// the start of the file. It is stored as a READ record, so the event's read_format needs both
// times.
struct counter_reading {
    uint64_t value;
    uint64_t possible_ns; // for how long the event would have run, were it never multiplexed
    uint64_t running_ns;
};

static inline bool record_is_switch(const struct record *record) {
    return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

// Each is false if the record is too short for its body. Pointers point into the record.
bool record_trailer(const struct record *record, struct record_trailer *trailer);
bool record_mmap(const struct record *record, struct mmap_record *mmap);
bool record_comm(const struct record *record, struct comm_record *comm);
bool record_task(const struct record *record, struct task_record *task);
bool record_switch(const struct record *record, struct switch_record *change);
bool record_ksymbol(const struct record *record, struct ksymbol_record *symbol);
bool record_deferred(const struct record *record, struct deferred_record *deferred);
bool record_throttle(const struct record *record, struct throttle_record *throttle);
// Also false for any record without MISC_COUNTER_READING.
bool record_counter_reading(const struct record *record, struct counter_reading *reading);
// Of LOST and LOST_SAMPLES.
bool record_lost(const struct record *record, uint64_t *count);

// How many bytes the trailer of this attr's records has.
size_t record_trailer_size(const struct perf_event_attr *attr);
