// Builds records, in the host's byte order, at the end of an output in memory.
#pragma once

#include "base/output.h"
#include "perfdata/sample.h"

// What a kernel record that is no sample ends in. A record that describes what was there before
// the recording began sets only `attr`, to that of the first event, and `cpumode`.
struct stamp {
    const struct perf_event_attr *attr; // says which fields the trailer has; NULL for no trailer
    uint8_t cpumode;
    uint64_t time;
    struct record_trailer trailer;
};

// A text that would not fit into a record is cut.
void encode_mmap(struct output *out, const struct stamp *stamp, const struct mmap_record *mmap);
// With the build id if there is one, or else with the device and the inode.
void encode_mmap2(struct output *out, const struct stamp *stamp, const struct mmap_record *mmap);
void encode_comm(struct output *out, const struct stamp *stamp, const struct comm_record *comm);
// A `synthesized` fork does not copy the parent's mappings.
void encode_fork(struct output *out, const struct stamp *stamp, const struct task_record *task,
                 bool synthesized);
void encode_exit(struct output *out, const struct stamp *stamp, const struct task_record *task);
// SWITCH_CPU_WIDE if `cpu_wide`, else SWITCH.
void encode_switch(struct output *out, const struct stamp *stamp,
                   const struct switch_record *change, bool cpu_wide);
void encode_ksymbol(struct output *out, const struct stamp *stamp,
                    const struct ksymbol_record *symbol);
// Of mappings, names, forks and exits.
void encode_lost_side_band(struct output *out, const struct stamp *stamp, uint64_t count);
void encode_lost_samples(struct output *out, const struct stamp *stamp, uint64_t count);
// The stamp has the event's attr and one of its ids.
void encode_counter_reading(struct output *out, const struct stamp *stamp,
                            const struct counter_reading *reading);

// The fields that `attr` selects. False, with nothing added, if they do not fit into a record.
bool encode_sample(struct output *out, const struct perf_event_attr *attr, uint16_t misc,
                   const struct sample *sample);

// For any other record: begin, put its fields, and end with what encode_begin returned.
size_t encode_begin(struct output *out, uint32_t type, uint16_t misc);
// Pads to 8 bytes and adds the trailer; `stamp` may be NULL. False as encode_sample is.
bool encode_end(struct output *out, size_t start, const struct stamp *stamp);

// With its NUL, and cut to what a record can hold.
void put_text(struct output *out, const char *text);

static inline void put_u16(struct output *out, uint16_t value) {
    output_bytes(out, &value, sizeof value);
}

static inline void put_u32(struct output *out, uint32_t value) {
    output_bytes(out, &value, sizeof value);
}

static inline void put_i32(struct output *out, int32_t value) {
    output_bytes(out, &value, sizeof value);
}

static inline void put_u64(struct output *out, uint64_t value) {
    output_bytes(out, &value, sizeof value);
}
