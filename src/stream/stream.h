// A recording as an ordered stream of resolved samples and other records. Every command reads
// this: the profile, `script`, the recorder's unwinding and the public API.
#pragma once

#include "perfdata/read/reader.h"
#include "perfdata/sample.h"
#include "perfdata/tally.h"
#include "process/catalog.h"
#include "stream/workspace.h"

enum stream_stacks {
    STACKS_FULL,
    STACKS_LEAF, // the sampled address alone
    STACKS_NONE  // weights only; no binary is ever opened
};

struct stream_options {
    enum stream_stacks stacks;
    uint32_t most_frames; // 0 for no limit
    bool other_records;   // also deliver what is no sample
    bool addresses;       // give each frame's address at run time
    bool prepare_names;   // names will be wanted: load symbols early, where workers are idle
    bool by_function;     // a sampled address may be replaced by any other of its function
    // For copying a recording: one item for each record, in place of one for each counter, wait
    // and completed chain. Gives addresses, stack_end and other records, and interns nothing.
    bool verbatim;
    const char *archive; // as in struct input
};

struct weights {
    uint64_t samples, period;
    uint64_t scaled;  // the period, had the event been counted all the time
    uint64_t time_ns; // CPU time, or the length of a wait
};

static inline void weights_add(struct weights *sum, const struct weights *more) {
    sum->samples += more->samples;
    sum->period += more->period;
    sum->scaled += more->scaled;
    sum->time_ns += more->time_ns;
}

static inline void weights_subtract(struct weights *sum, const struct weights *part) {
    sum->samples -= part->samples;
    sum->period -= part->period;
    sum->scaled -= part->scaled;
    sum->time_ns -= part->time_ns;
}

enum item_kind {
    ITEM_SAMPLE,
    ITEM_RECORD,
    ITEM_IDLE // live input has nothing more just now
};

struct stream_item {
    enum item_kind kind;
    struct record record; // sample_parse gives a sample's other fields
    const char *comm;     // from workspace.comms; NULL if the record names no thread
    int32_t pid, tid, cpu;

    // The rest is for samples.
    const struct event *event; // differs from record.event for the members of a group that is read
    struct weights weights;
    uint64_t ip;
    const struct stack *stack; // NULL with STACKS_NONE or `verbatim`
    enum stack_end stack_end;  // counts only if `end_known`: a frame-pointer chain does not tell
    bool end_known;
    // One for each location of the stack. With `verbatim`, a perf callchain: markers, kernel and
    // user frames, and STACK_END_ADDRESS if it is unfinished.
    const uint64_t *addresses;
    uint32_t address_count;
    struct space *user_space, *kernel_space; // as they were at that moment
};

// What the stream has seen of one event so far, before any filter.
struct event_totals {
    const struct event *event;
    const char *name; // "offcpu-time" for waits, else the event's
    struct weights weights;
    bool is_wait;
    bool multiplexed;
    uint64_t enabled_ns, running_ns; // what the scaling rests on; 0 if the samples do not say
    bool time_estimated;             // time_ns comes from gaps between samples
    bool time_capped;                // and nothing told those from sleep, so long ones were cut
    uint64_t stack_ends[STACK_END_COUNT];
};

struct stream;

struct stream *stream_create(struct workspace *workspace, struct reader *reader,
                             const struct stream_options *options);
void stream_destroy(struct stream *stream);
DEFINE_AUTO(stream);

// NULL at the end; then call stream_finish. The item is valid until the next call.
const struct stream_item *stream_next(struct stream *stream);
// Adds notes on what was lost or left undecoded, and returns the reader's failure if it had one.
MUST_USE struct error *stream_finish(struct stream *stream);

// The location of any other address of a sample, such as a branch's end or a data address.
uint32_t stream_locate(struct stream *stream, const struct stream_item *item, uint64_t address);

// These run ahead of the items until the end is reached.
const struct tally *stream_tally(const struct stream *stream);
const struct event_totals *stream_totals(struct stream *stream, const struct event *event);

// Every module that was mapped so far, in the order of first appearance.
const module_vec *stream_modules(const struct stream *stream);
// Those of them that a sample, a frame or a branch fell in, in the same order; the caller frees
// the array. Call it after the end. It is empty with STACKS_NONE.
module_vec stream_hit_modules(struct stream *stream);
// Frees the modules that no running process maps, but for those in the MODULE_SET. Call it right
// after ITEM_IDLE. stream_hit_modules then starts afresh.
void stream_release_modules(struct stream *stream, struct map *kept);
