// What a stream is asked for, and what it delivers.
#pragma once

#include "base/output.h"
#include "perfdata/read/order.h"
#include "perfdata/sample.h"
#include "process/catalog.h"
#include "process/space.h"
#include "stream/stacks.h"

enum stream_stacks {
    STACKS_FULL,
    STACKS_LEAF, // the sampled address alone
    STACKS_NONE  // weights only; no binary is ever opened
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

enum {
    MOST_SAMPLES_AT_ONCE = 64 // that a sample_counter is given
};

// One of several samples that are alike in all else.
struct stack_sample {
    const struct stack *stack;
    struct weights weights;
    struct rank rank; // where stream_next would have delivered it
    uint64_t ip;
    uint16_t misc, size; // of its record
    uint8_t stack_end;   // an enum stack_end, or STACK_END_COUNT if that is not known
    bool is_first;       // it is the item itself
};

struct stream_item;

// Lets the workers count samples, in any order, in place of stream_next delivering them.
struct sample_counter {
    // Called on any worker, for samples of the item's thread, CPU and event. It may change them.
    void (*count)(void *context, size_t worker, const struct stream_item *item,
                  struct stack_sample *samples, size_t count);
    void *context;
    uint32_t events; // only the samples of so many of the header's first events
};

// Lets the workers turn samples into text, which stream_next then delivers in their place. Stacks
// are then not interned, and last only as long as their items.
struct sample_printer {
    // Called on any worker. False, with nothing printed, if the sample is to be delivered after
    // all. Any sample may also be delivered without this call.
    bool (*print)(void *context, size_t worker, const struct stream_item *item,
                  struct output *text);
    void *context;
};

struct stream_options {
    enum stream_stacks stacks;
    uint32_t most_frames; // 0 for no limit
    bool other_records;   // also deliver what is no sample
    bool no_switches;     // but not context switches
    bool wakeups;         // also deliver the samples of an event that marks wakeups
    bool addresses;       // give each frame's address at run time
    bool prepare_names;   // names will be wanted: load symbols early, where workers are idle
    bool by_function;     // an address may be replaced by any other of its function
    // Leave time_ns at 0 for events that are no clocks. Estimating it needs each thread's samples
    // in order.
    bool without_time;
    bool only_totals; // deliver no samples; for STACKS_NONE
    struct sample_counter counter;
    struct sample_printer printer;
    // For prepare_names, in place of the stream's own: it may go on after the stream has ended.
    struct preparation *preparation;
    // Called now and then with the share of the input that was read, if that is known.
    void (*progress)(void *context, double share);
    void *progress_context;
    const char *archive; // as in struct input
};

enum item_kind {
    ITEM_SAMPLE,
    ITEM_RECORD,
    ITEM_TEXT, // stands for samples that were printed; see stream_print_text
    ITEM_IDLE  // live input has nothing more just now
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
    const struct stack *stack; // NULL with STACKS_NONE
    enum stack_end stack_end;  // counts only if `end_known`: a frame-pointer chain does not tell
    bool end_known;
    // Off-CPU time: the thread did not run for weights.time_ns, from record.time on.
    bool is_wait;
    // One for each location of the stack, if the options ask for addresses.
    const uint64_t *addresses;
    uint32_t address_count;
    struct space *user_space, *kernel_space; // as they were at that moment
};

// What the stream has seen of one event so far, before any filter.
struct event_totals {
    const struct event *event;
    const char *name;       // "offcpu-time" for waits, else the event's
    struct weights weights; // with a sample_counter, only that learns all estimates of time_ns
    bool is_wait;
    bool multiplexed;
    uint64_t enabled_ns, running_ns; // what the scaling rests on; 0 if the recording does not say
    bool has_counted;                // the recording holds readings of the event's counters
    uint64_t counted;                // their final value, scaled if the event was multiplexed
    uint64_t counted_unscaled;
    bool time_estimated; // time_ns comes from gaps between samples
    bool time_capped;    // and nothing told those from sleep, so long ones were cut
};
