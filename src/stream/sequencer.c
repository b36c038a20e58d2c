#include "stream/sequencer.h"

#include <inttypes.h>

#include "base/clock.h"
#include "perfdata/write/encode.h"
#include "process/machine.h"
#include "stream/weights/counter_deltas.h"
#include "stream/weights/gaps.h"
#include "stream/weights/holding.h"

#define LONGEST_SWITCH_NS (50 * NS_PER_US)
#define LONGEST_EXIT_NS NS_PER_SECOND // a task is sampled for a moment after its EXIT

// What the pass remembers of a thread. Samples of a plain clock need none.
struct account {
    struct thread_counters counters;
    struct thread_gaps gaps;
    struct holding holding;
};

struct event_state {
    struct event_totals totals;
    bool is_clock;
};

struct sequencer {
    struct notes *notes;
    const struct header *header;
    struct stream_options options;
    struct machine *machine;
    struct batch *batch; // that is being filled; NULL between calls
    // The one at hand: clearing a new one each time would take a tenth of the pass.
    struct pending sample;
    struct tally tally;
    VEC(struct event_state *) events;
    const struct event *off_cpu; // the event that waits count for, or NULL
    struct counter_deltas counters;
    struct gaps gaps;
    uint64_t last_time;
    uint64_t damaged, ownerless;
};

static void add_new_events(struct sequencer *sequencer) {
    while (sequencer->events.count < sequencer->header->events.count) {
        const struct event *event = sequencer->header->events.items[sequencer->events.count];
        struct event_state *state = NEW(struct event_state);
        state->totals.event = event;
        state->totals.is_wait = event_marks_off_cpu(event);
        state->is_clock = event_is_clock(event);
        if (state->totals.is_wait && !sequencer->off_cpu && !sequencer->options.verbatim)
            sequencer->off_cpu = event;
        vec_push(&sequencer->events, state);
    }
}

static struct event_state *state_of(struct sequencer *sequencer, const struct event *event) {
    if (event->index >= sequencer->events.count)
        add_new_events(sequencer);
    return sequencer->events.items[event->index];
}

static struct account *account_of(struct thread *thread) {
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

static inline void emit(struct sequencer *sequencer, struct thread *thread,
                        const struct pending *sample) {
    weights_add(&state_of(sequencer, sample->item.event)->totals.weights, &sample->item.weights);
    if (sample->item.record.event->defers_callchain && !sequencer->options.verbatim)
        holding_add_sample(&account_of(thread)->holding, sample, sequencer->batch);
    else
        batch_add(sequencer->batch, sample);
}

// Waits.

static void end_wait(struct sequencer *sequencer, struct thread *thread, uint64_t time) {
    struct holding *holding = &account_of(thread)->holding;
    if (holding->waiting) {
        uint64_t length = time - min_u64(holding->wait.item.record.time, time);
        holding->wait.item.weights = (struct weights){1, length, length, length};
        emit(sequencer, thread, &holding->wait);
    }
    holding_drop_wait(holding);
}

// Where the kernel gave no sample at the switch, one is made, so that every wait has its record.
static void set_wait_without_stack(struct sequencer *sequencer, struct thread *thread,
                                   uint64_t time, int32_t cpu) {
    const struct event *event = sequencer->off_cpu;
    struct sample sample = {
        .head = {.time = time, .pid = thread->pid, .tid = thread->tid, .cpu = cpu}};
    AUTO_OUTPUT struct output bytes = {0};
    if (!encode_sample(&bytes, &event->attr, PERF_RECORD_MISC_USER, &sample))
        return;
    struct record record = {.bytes = (const uint8_t *)bytes.data,
                            .event = event,
                            .time = time,
                            .type = PERF_RECORD_SAMPLE,
                            .misc = PERF_RECORD_MISC_USER,
                            .size = (uint16_t)bytes.size};
    struct pending wait = {.has_no_stack = true};
    place_item(sequencer, &wait.item, &record, thread, cpu);
    holding_set_wait(&account_of(thread)->holding, &wait);
}

static void begin_wait(struct sequencer *sequencer, struct thread *thread, uint64_t time,
                       int32_t cpu, enum wait_kind kind) {
    struct holding *holding = &account_of(thread)->holding;
    if (holding->waiting || !holding_has_wait(holding))
        set_wait_without_stack(sequencer, thread, time, cpu);
    holding->waiting = holding_has_wait(holding);
    holding->wait.item.record.time = time;
    holding->wait.wait_kind = (uint8_t)kind;
}

// A sample ends a wait whose own end was lost, unless it was taken on the way off the CPU.
static void notice_running(struct sequencer *sequencer, struct thread *thread, uint64_t time) {
    const struct holding *holding = &account_of(thread)->holding;
    if (holding->waiting && time > holding->wait.item.record.time + LONGEST_SWITCH_NS)
        end_wait(sequencer, thread, time);
}

static void add_switch(struct sequencer *sequencer, const struct record *record) {
    struct switch_record change;
    struct record_trailer who;
    // The idle task is one tid on many CPUs.
    if (!record_switch(record, &change) || !record_trailer(record, &who) || who.tid <= 0 ||
        !record->time)
        return;
    struct thread *thread = machine_thread(sequencer->machine, who.pid, who.tid);
    gaps_switch(&account_of(thread)->gaps, record->time, change.out);
    if (!sequencer->off_cpu || thread->exited)
        return;
    if (change.out)
        begin_wait(sequencer, thread, record->time, who.cpu,
                   change.preempted ? WAIT_PREEMPTED : WAIT_BLOCKED);
    else
        end_wait(sequencer, thread, record->time);
}

// A new thread waits for a CPU, and one that exits is done waiting.
static void add_birth_or_death(struct sequencer *sequencer, const struct record *record) {
    struct task_record task;
    sequencer->counters.exits += record->type == PERF_RECORD_EXIT;
    if (!sequencer->off_cpu || !record_task(record, &task))
        return;
    struct thread *thread = machine_thread(sequencer->machine, task.pid, task.tid);
    if (record->type == PERF_RECORD_EXIT)
        holding_drop_wait(&account_of(thread)->holding);
    else if (thread->born_here)
        begin_wait(sequencer, thread, record->time, -1, WAIT_PREEMPTED);
}

// Samples.

static uint64_t estimate_time(struct sequencer *sequencer, struct thread *thread,
                              const struct stream_item *item, struct interval interval) {
    struct event_totals *totals = &state_of(sequencer, item->event)->totals;
    totals->time_estimated = true;
    if (interval.running && !interval.cpu_wide)
        return interval.enabled;
    struct thread_gaps *own = &account_of(thread)->gaps;
    if (!interval.running || own->switched)
        return gaps_next(&sequencer->gaps, own, item->event, item->record.time, item->cpu,
                         &totals->time_capped);
    // A counter of a CPU also runs while that CPU is idle.
    totals->time_capped = true;
    return interval_scale(interval, gaps_cap(&sequencer->gaps, item->event, interval.running));
}

static inline void weigh_and_emit(struct sequencer *sequencer, struct thread *thread,
                                  struct pending *sample, uint64_t period,
                                  struct interval interval) {
    struct stream_item *item = &sample->item;
    uint64_t scaled = interval_scale(interval, period);
    bool is_clock = state_of(sequencer, item->event)->is_clock;
    item->weights = (struct weights){
        1, period, scaled, is_clock ? scaled : estimate_time(sequencer, thread, item, interval)};
    emit(sequencer, thread, sample);
}

// By its id, or else by its place in the group.
static const struct event *owner_of_value(const struct header *header, const struct event *sampled,
                                          const struct sample_read *read, uint64_t index) {
    const struct event *owner = header_event_of_id(header, sample_read_value(read, index).id);
    uint64_t place = read->count == 1 ? sampled->index : sampled->group_leader + index;
    return owner ? owner : place < header->events.count ? header->events.items[place] : NULL;
}

// One sample for each counter that has moved.
static void add_readings(struct sequencer *sequencer, struct thread *thread,
                         struct pending *pending) {
    const struct record *record = &pending->item.record;
    struct sample sample;
    if (!sample_parse(record, &sample)) {
        sequencer->damaged++;
        return;
    }
    struct sampled_counters reading = {record, &sample, &account_of(thread)->counters,
                                       !thread->born_here};
    struct interval interval = counter_deltas_interval(&sequencer->counters, &reading);
    for (uint64_t i = 0; i < sample.read.count; i++) {
        uint64_t period = counter_deltas_advance(&sequencer->counters, &reading, i);
        const struct event *event =
            owner_of_value(sequencer->header, record->event, &sample.read, i);
        if (!event) {
            sequencer->ownerless++;
            continue;
        }
        struct event_totals *totals = &state_of(sequencer, event)->totals;
        totals->running_ns += interval.running;
        totals->enabled_ns += interval.enabled;
        totals->multiplexed |= interval.enabled > interval.running;
        pending->item.event = event;
        if (period)
            weigh_and_emit(sequencer, thread, pending, period, interval);
    }
}

static bool add_sample(struct sequencer *sequencer, const struct record *record) {
    struct sample_head head;
    if (!sample_parse_head(record, &head)) {
        *(record->event ? &sequencer->damaged : &sequencer->ownerless) += 1;
        return false;
    }
    struct thread *thread = machine_thread(sequencer->machine, head.pid, head.tid);
    struct pending *sample = &sequencer->sample;
    place_item(sequencer, &sample->item, record, thread, head.cpu);
    sample->item.ip = head.ip;
    if (sequencer->options.verbatim) {
        sample->item.weights = (struct weights){1, head.period, head.period, 0};
        emit(sequencer, thread, sample);
    } else if (state_of(sequencer, record->event)->totals.is_wait) {
        holding_set_wait(&account_of(thread)->holding, sample);
    } else {
        if (thread->account)
            notice_running(sequencer, thread, record->time);
        if (record->event->attr.sample_type & PERF_SAMPLE_READ)
            add_readings(sequencer, thread, sample);
        else
            weigh_and_emit(sequencer, thread, sample, head.period, (struct interval){0});
    }
    return true;
}

// Other records.

// Whom a record is about: the trailer of a FORK describes the parent, and synthesized ones nobody.
static struct record_trailer subject_of(const struct record *record) {
    struct record_trailer who;
    if (record->type == PERF_RECORD_SAMPLE || record->type >= RECORD_FIRST_SYNTHETIC ||
        !record_trailer(record, &who))
        who = (struct record_trailer){.pid = -1, .tid = -1, .cpu = -1};
    return who;
}

static void add_other_item(struct sequencer *sequencer, const struct record *record) {
    struct record_trailer who = subject_of(record);
    struct pending other = {
        .item = {.kind = ITEM_RECORD, .record = *record, .pid = -1, .tid = -1, .cpu = who.cpu}};
    if (who.tid != -1)
        place_item(sequencer, &other.item, record,
                   machine_thread(sequencer->machine, who.pid, who.tid), who.cpu);
    batch_add(sequencer->batch, &other);
}

static void add_other(struct sequencer *sequencer, const struct record *record) {
    sequencer->damaged += !machine_apply(sequencer->machine, record);
    switch (record->type) {
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        add_switch(sequencer, record);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        add_birth_or_death(sequencer, record);
        break;
    case RECORD_CALLCHAIN_DEFERRED: {
        struct record_trailer who = subject_of(record);
        struct thread *thread = machine_thread(sequencer->machine, who.pid, who.tid);
        holding_release(&account_of(thread)->holding, record, sequencer->batch);
        break;
    }
    case RECORD_HEADER_ATTR:
        add_new_events(sequencer);
        break;
    default:
        break;
    }
}

void sequencer_add(struct sequencer *sequencer, const struct record *record, struct batch *batch) {
    sequencer->batch = batch;
    tally_add(&sequencer->tally, record);
    sequencer->last_time = max_u64(sequencer->last_time, record->time);
    bool is_sample = record->type == PERF_RECORD_SAMPLE && add_sample(sequencer, record);
    if (!is_sample) {
        add_other(sequencer, record);
        if (sequencer->options.other_records || sequencer->options.verbatim)
            add_other_item(sequencer, record);
    }
    sequencer->batch = NULL;
}

static void end_thread(void *context, struct thread *thread) {
    struct sequencer *sequencer = context;
    if (!thread->account)
        return;
    end_wait(sequencer, thread, sequencer->last_time);
    holding_release(&account_of(thread)->holding, NULL, sequencer->batch);
}

void sequencer_end(struct sequencer *sequencer, struct batch *batch) {
    sequencer->batch = batch;
    machine_each_thread(sequencer->machine, end_thread, sequencer);
    sequencer->batch = NULL;
}

static void retire_thread(void *context, struct thread *thread) {
    struct sequencer *sequencer = context;
    struct account *account = thread->account;
    if (!account)
        return;
    if (sequencer->batch)
        holding_release(&account->holding, NULL, sequencer->batch);
    holding_deinit(&account->holding);
    thread_counters_deinit(&account->counters);
    thread_gaps_deinit(&account->gaps);
    free(account);
}

struct sequencer *sequencer_create(struct workspace *workspace, const struct header *header,
                                   const struct stream_options *options) {
    struct sequencer *sequencer = NEW(struct sequencer);
    sequencer->notes = workspace->notes;
    sequencer->header = header;
    sequencer->options = *options;
    sequencer->machine = machine_create(
        &(struct machine_setup){.modules = workspace->modules,
                                .comms = workspace->comms,
                                .notes = workspace->notes,
                                .header = header,
                                .archive = options->archive,
                                .live = workspace->live,
                                .plays_jit = options->stacks != STACKS_NONE && !options->verbatim,
                                .retire = retire_thread,
                                .context = sequencer});
    counter_deltas_init(&sequencer->counters);
    gaps_init(&sequencer->gaps);
    add_new_events(sequencer);
    return sequencer;
}

void sequencer_destroy(struct sequencer *sequencer) {
    machine_destroy(sequencer->machine);
    counter_deltas_deinit(&sequencer->counters);
    gaps_deinit(&sequencer->gaps);
    tally_deinit(&sequencer->tally);
    VEC_EACH (state, &sequencer->events)
        free(*state);
    vec_free(&sequencer->events);
    free(sequencer);
}

struct error *sequencer_check_limits(const struct sequencer *sequencer) {
    return machine_check_limits(sequencer->machine);
}

const struct tally *sequencer_tally(const struct sequencer *sequencer) {
    return &sequencer->tally;
}

struct event_totals *sequencer_totals(struct sequencer *sequencer, const struct event *event) {
    struct event_totals *totals = &state_of(sequencer, event)->totals;
    totals->name = totals->is_wait ? "offcpu-time" : event->name;
    return totals;
}

const module_vec *sequencer_modules(const struct sequencer *sequencer) {
    return machine_modules(sequencer->machine);
}

void sequencer_note_skipped(const struct sequencer *sequencer, uint64_t damaged_chains) {
    if (sequencer->ownerless)
        notes_add(sequencer->notes,
                  "%" PRIu64 " samples belong to no event of the recording, and were skipped",
                  sequencer->ownerless);
    if (sequencer->damaged)
        notes_add(sequencer->notes,
                  "%" PRIu64 " records are too short for their fields, and were skipped",
                  sequencer->damaged);
    if (damaged_chains)
        notes_add(sequencer->notes,
                  "%" PRIu64
                  " samples are too short for their stacks, and were counted without them",
                  damaged_chains);
}

static void find_held_samples(void *found, struct thread *thread) {
    const struct account *account = thread->account;
    if (account && (account->holding.deferred.count || holding_has_wait(&account->holding)))
        *(bool *)found = true;
}

bool sequencer_forget(struct sequencer *sequencer, struct map *used) {
    bool holds = false;
    machine_each_thread(sequencer->machine, find_held_samples, &holds);
    if (!holds)
        machine_forget(sequencer->machine,
                       sequencer->last_time - min_u64(sequencer->last_time, LONGEST_EXIT_NS), used);
    return !holds;
}
