// The half of the sequencer that gives samples their weights, by the modules of weights/, and puts
// them into the batch. Private to the two.
#pragma once

#include "perfdata/tally.h"
#include "process/machine.h"
#include "stream/weights/counter_deltas.h"
#include "stream/weights/deferred_chains.h"
#include "stream/weights/multiplexing.h"
#include "stream/weights/off_cpu.h"

// What is remembered of a thread. Samples of a plain clock need none.
struct account {
    struct thread_counters counters;
    struct thread_gaps gaps;
    struct deferred_chains deferred;
    struct off_cpu off_cpu;
};

struct event_state {
    struct event_totals totals;
    struct event_readings readings;
    bool is_clock, marks_wakeups;
};

struct sequencer {
    struct notes *notes;
    const struct header *header;
    struct stream_options options;
    struct lookahead input;
    struct machine *machine;
    struct batch *batch; // that is being filled; NULL between calls
    // The one at hand: clearing a new one each time would take a tenth of the pass.
    struct pending sample;
    struct tally tally;
    VEC(struct event_state *) events;
    const struct event *off_cpu; // the event that waits count for, or NULL
    struct counter_deltas counters;
    struct gaps gaps;
    bool has_jitdump;
    uint64_t last_time;
    uint64_t damaged, ownerless;
};

// For those that the header has gained.
void weighing_add_events(struct sequencer *sequencer);
// False if it cannot be read.
bool weighing_add_sample(struct sequencer *sequencer, struct ordered *next);
// A record that is no sample, once the machine has seen it.
void weighing_add_other(struct sequencer *sequencer, const struct record *record);
// `context` is the sequencer. The first is for the end of the input, the second for machine_setup.
void weighing_end_thread(void *context, struct thread *thread);
void weighing_retire_thread(void *context, struct thread *thread);

static inline struct event_state *state_of(struct sequencer *sequencer, const struct event *event) {
    if (event->index >= sequencer->events.count)
        weighing_add_events(sequencer);
    return sequencer->events.items[event->index];
}

static inline struct account *account_of(struct thread *thread) {
    if (!thread->account)
        thread->account = NEW(struct account);
    return thread->account;
}

static inline void place_item(struct sequencer *sequencer, struct stream_item *item,
                              const struct record *record, const struct thread *thread,
                              int32_t cpu) {
    item->record = *record;
    item->comm = thread->comm;
    item->pid = thread->pid;
    item->tid = thread->tid;
    item->cpu = cpu;
    item->event = record->event;
    item->user_space = machine_user_space(sequencer->machine, thread, record->time);
    item->kernel_space = machine_kernel_space(sequencer->machine);
}

// Whom a record is about: the trailer of a FORK describes the parent, and synthesized ones nobody.
static inline struct record_trailer subject_of(const struct record *record) {
    struct record_trailer who;
    if (record->type == PERF_RECORD_SAMPLE || record->type >= RECORD_FIRST_SYNTHETIC ||
        !record_trailer(record, &who))
        who = (struct record_trailer){.pid = -1, .tid = -1, .cpu = -1};
    return who;
}
