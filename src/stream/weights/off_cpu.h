// Turns a thread's context switches into waits: its off-CPU time.
//
// `record --off-cpu` samples a thread's stack as it leaves the CPU, and the switch records that
// follow say when it left and when it came back. A wait is that sample, with the time between the
// two as its weight. Every wait has a sample record: where the kernel gave none, one is made.
// A thread has at most one wait open, and its waits never overlap.
#pragma once

#include "stream/batch.h"

// One thread's. All zeroes at first.
struct off_cpu {
    struct pending sample; // its record has no chunk if there is none
    bool waiting;          // the thread left the CPU at the time of that record
};

// Also forgets a wait that is open, as at the thread's exit.
void off_cpu_clear(struct off_cpu *thread);

static inline bool off_cpu_holds_sample(const struct off_cpu *thread) {
    return thread->sample.item.record.chunk;
}

// The stack with which the thread is about to leave the CPU.
void off_cpu_set_stack(struct off_cpu *thread, const struct pending *sample);
// The thread has left the CPU. `who` has the off-CPU event, the time, the thread and its spaces.
void off_cpu_begin(struct off_cpu *thread, const struct stream_item *who, enum wait_kind kind);
// The wait that ends at this time, or NULL if none is open. It is valid until off_cpu_clear.
const struct pending *off_cpu_end(struct off_cpu *thread, uint64_t time);
// Whether a sample at this time shows that the switch back onto the CPU was lost.
bool off_cpu_missed_end(const struct off_cpu *thread, uint64_t time);
