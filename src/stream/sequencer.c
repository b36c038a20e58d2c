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

struct serial {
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
    struct counters counters;
    struct gaps gaps;
    uint64_t last_time;
    uint64_t damaged, ownerless;
};

static void add_new_events(struct serial *serial) {
    while (serial->events.count < serial->header->events.count) {
        const struct event *event = serial->header->events.items[serial->events.count];
        struct event_state *state = NEW(struct event_state);
        state->totals.event = event;
        state->totals.is_wait = event_marks_off_cpu(event);
        state->is_clock = event_is_clock(event);
        if (state->totals.is_wait && !serial->off_cpu && !serial->options.verbatim)
            serial->off_cpu = event;
        vec_push(&serial->events, state);
    }
}

static struct event_state *state_of(struct serial *serial, const struct event *event) {
    if (event->index >= serial->events.count)
        add_new_events(serial);
    return serial->events.items[event->index];
}

static struct account *account_of(struct thread *thread) {
    if (!thread->account)
        thread->account = NEW(struct account);
    return thread->account;
}

static inline void place_item(struct serial *serial, struct stream_item *item,
                              const struct record *record, const struct thread *thread,
                              int32_t cpu) {
    item->record = *record;
    item->comm = thread->comm;
    item->pid = thread->pid;
    item->tid = thread->tid;
    item->cpu = cpu;
    item->event = record->event;
    item->user_space = machine_user_space(serial->machine, thread, record->time);
    item->kernel_space = machine_kernel_space(serial->machine);
}

static inline void emit(struct serial *serial, struct thread *thread,
                        const struct pending *sample) {
    weights_add(&state_of(serial, sample->item.event)->totals.weights, &sample->item.weights);
    if (sample->item.record.event->defers_callchain && !serial->options.verbatim)
        holding_add_sample(&account_of(thread)->holding, sample, serial->batch);
    else
        batch_add(serial->batch, sample);
}

// Waits.

static void end_wait(struct serial *serial, struct thread *thread, uint64_t time) {
    struct holding *holding = &account_of(thread)->holding;
    if (holding->waiting) {
        uint64_t length = time - min_u64(holding->wait.item.record.time, time);
        holding->wait.item.weights = (struct weights){1, length, length, length};
        emit(serial, thread, &holding->wait);
    }
    holding_drop_wait(holding);
}

// Where the kernel gave no sample at the switch, one is made, so that every wait has its record.
static void set_wait_without_stack(struct serial *serial, struct thread *thread, uint64_t time,
                                   int32_t cpu) {
    const struct event *event = serial->off_cpu;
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
    place_item(serial, &wait.item, &record, thread, cpu);
    holding_set_wait(&account_of(thread)->holding, &wait);
}

static void begin_wait(struct serial *serial, struct thread *thread, uint64_t time, int32_t cpu,
                       enum wait_kind kind) {
    struct holding *holding = &account_of(thread)->holding;
    if (holding->waiting || !holding_has_wait(holding))
        set_wait_without_stack(serial, thread, time, cpu);
    holding->waiting = holding_has_wait(holding);
    holding->wait.item.record.time = time;
    holding->wait.wait_kind = (uint8_t)kind;
}

// A sample ends a wait whose own end was lost, unless it was taken on the way off the CPU.
static void notice_running(struct serial *serial, struct thread *thread, uint64_t time) {
    const struct holding *holding = &account_of(thread)->holding;
    if (holding->waiting && time > holding->wait.item.record.time + LONGEST_SWITCH_NS)
        end_wait(serial, thread, time);
}

static void add_switch(struct serial *serial, const struct record *record) {
    struct switch_record change;
    struct record_trailer who;
    // The idle task is one tid on many CPUs.
    if (!record_switch(record, &change) || !record_trailer(record, &who) || who.tid <= 0 ||
        !record->time)
        return;
    struct thread *thread = machine_thread(serial->machine, who.pid, who.tid);
    gaps_switch(&account_of(thread)->gaps, record->time, change.out);
    if (!serial->off_cpu || thread->exited)
        return;
    if (change.out)
        begin_wait(serial, thread, record->time, who.cpu,
                   change.preempted ? WAIT_PREEMPTED : WAIT_BLOCKED);
    else
        end_wait(serial, thread, record->time);
}

// A new thread waits for a CPU, and one that exits is done waiting.
static void add_birth_or_death(struct serial *serial, const struct record *record) {
    struct task_record task;
    serial->counters.exits += record->type == PERF_RECORD_EXIT;
    if (!serial->off_cpu || !record_task(record, &task))
        return;
    struct thread *thread = machine_thread(serial->machine, task.pid, task.tid);
    if (record->type == PERF_RECORD_EXIT)
        holding_drop_wait(&account_of(thread)->holding);
    else if (thread->born_here)
        begin_wait(serial, thread, record->time, -1, WAIT_PREEMPTED);
}

// Samples.

static uint64_t estimate_time(struct serial *serial, struct thread *thread,
                              const struct stream_item *item, struct interval interval) {
    struct event_totals *totals = &state_of(serial, item->event)->totals;
    totals->time_estimated = true;
    if (interval.running && !interval.cpu_wide)
        return interval.enabled;
    struct thread_gaps *own = &account_of(thread)->gaps;
    if (!interval.running || own->switched)
        return gaps_next(&serial->gaps, own, item->event, item->record.time, item->cpu,
                         &totals->time_capped);
    // A counter of a CPU also runs while that CPU is idle.
    totals->time_capped = true;
    return interval_scale(interval, gaps_cap(&serial->gaps, item->event, interval.running));
}

static inline void weigh_and_emit(struct serial *serial, struct thread *thread,
                                  struct pending *sample, uint64_t period,
                                  struct interval interval) {
    struct stream_item *item = &sample->item;
    uint64_t scaled = interval_scale(interval, period);
    bool is_clock = state_of(serial, item->event)->is_clock;
    item->weights = (struct weights){
        1, period, scaled, is_clock ? scaled : estimate_time(serial, thread, item, interval)};
    emit(serial, thread, sample);
}

// By its id, or else by its place in the group.
static const struct event *owner_of_value(const struct header *header, const struct event *sampled,
                                          const struct sample_read *read, uint64_t index) {
    const struct event *owner = header_event_of_id(header, sample_read_value(read, index).id);
    uint64_t place = read->count == 1 ? sampled->index : sampled->group_leader + index;
    return owner ? owner : place < header->events.count ? header->events.items[place] : NULL;
}

// One sample for each counter that has moved.
static void add_readings(struct serial *serial, struct thread *thread, struct pending *pending) {
    const struct record *record = &pending->item.record;
    struct sample sample;
    if (!sample_parse(record, &sample)) {
        serial->damaged++;
        return;
    }
    struct reading reading = {record, &sample, &account_of(thread)->counters, !thread->born_here};
    struct interval interval = counters_interval(&serial->counters, &reading);
    for (uint64_t i = 0; i < sample.read.count; i++) {
        uint64_t period = counters_advance(&serial->counters, &reading, i);
        const struct event *event = owner_of_value(serial->header, record->event, &sample.read, i);
        if (!event) {
            serial->ownerless++;
            continue;
        }
        struct event_totals *totals = &state_of(serial, event)->totals;
        totals->running_ns += interval.running;
        totals->enabled_ns += interval.enabled;
        totals->multiplexed |= interval.enabled > interval.running;
        pending->item.event = event;
        if (period)
            weigh_and_emit(serial, thread, pending, period, interval);
    }
}

static bool add_sample(struct serial *serial, const struct record *record) {
    struct sample_head head;
    if (!sample_parse_head(record, &head)) {
        *(record->event ? &serial->damaged : &serial->ownerless) += 1;
        return false;
    }
    struct thread *thread = machine_thread(serial->machine, head.pid, head.tid);
    struct pending *sample = &serial->sample;
    place_item(serial, &sample->item, record, thread, head.cpu);
    sample->item.ip = head.ip;
    if (serial->options.verbatim) {
        sample->item.weights = (struct weights){1, head.period, head.period, 0};
        emit(serial, thread, sample);
    } else if (state_of(serial, record->event)->totals.is_wait) {
        holding_set_wait(&account_of(thread)->holding, sample);
    } else {
        if (thread->account)
            notice_running(serial, thread, record->time);
        if (record->event->attr.sample_type & PERF_SAMPLE_READ)
            add_readings(serial, thread, sample);
        else
            weigh_and_emit(serial, thread, sample, head.period, (struct interval){0});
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

static void add_other_item(struct serial *serial, const struct record *record) {
    struct record_trailer who = subject_of(record);
    struct pending other = {
        .item = {.kind = ITEM_RECORD, .record = *record, .pid = -1, .tid = -1, .cpu = who.cpu}};
    if (who.tid != -1)
        place_item(serial, &other.item, record, machine_thread(serial->machine, who.pid, who.tid),
                   who.cpu);
    batch_add(serial->batch, &other);
}

static void add_other(struct serial *serial, const struct record *record) {
    serial->damaged += !machine_apply(serial->machine, record);
    switch (record->type) {
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        add_switch(serial, record);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        add_birth_or_death(serial, record);
        break;
    case RECORD_CALLCHAIN_DEFERRED: {
        struct record_trailer who = subject_of(record);
        struct thread *thread = machine_thread(serial->machine, who.pid, who.tid);
        holding_release(&account_of(thread)->holding, record, serial->batch);
        break;
    }
    case RECORD_HEADER_ATTR:
        add_new_events(serial);
        break;
    default:
        break;
    }
}

void serial_add(struct serial *serial, const struct record *record, struct batch *batch) {
    serial->batch = batch;
    tally_add(&serial->tally, record);
    serial->last_time = max_u64(serial->last_time, record->time);
    bool is_sample = record->type == PERF_RECORD_SAMPLE && add_sample(serial, record);
    if (!is_sample) {
        add_other(serial, record);
        if (serial->options.other_records || serial->options.verbatim)
            add_other_item(serial, record);
    }
    serial->batch = NULL;
}

static void end_thread(void *context, struct thread *thread) {
    struct serial *serial = context;
    if (!thread->account)
        return;
    end_wait(serial, thread, serial->last_time);
    holding_release(&account_of(thread)->holding, NULL, serial->batch);
}

void serial_end(struct serial *serial, struct batch *batch) {
    serial->batch = batch;
    machine_each_thread(serial->machine, end_thread, serial);
    serial->batch = NULL;
}

static void retire_thread(void *context, struct thread *thread) {
    struct serial *serial = context;
    struct account *account = thread->account;
    if (!account)
        return;
    if (serial->batch)
        holding_release(&account->holding, NULL, serial->batch);
    holding_deinit(&account->holding);
    thread_counters_deinit(&account->counters);
    thread_gaps_deinit(&account->gaps);
    free(account);
}

struct serial *serial_create(struct session *session, const struct header *header,
                             const struct stream_options *options) {
    struct serial *serial = NEW(struct serial);
    serial->notes = session->notes;
    serial->header = header;
    serial->options = *options;
    serial->machine = machine_create(
        &(struct machine_setup){.modules = session->modules,
                                .comms = session->comms,
                                .notes = session->notes,
                                .header = header,
                                .archive = options->archive,
                                .live = session->live,
                                .plays_jit = options->stacks != STACKS_NONE && !options->verbatim,
                                .retire = retire_thread,
                                .context = serial});
    counters_init(&serial->counters);
    gaps_init(&serial->gaps);
    add_new_events(serial);
    return serial;
}

void serial_destroy(struct serial *serial) {
    machine_destroy(serial->machine);
    counters_deinit(&serial->counters);
    gaps_deinit(&serial->gaps);
    tally_deinit(&serial->tally);
    VEC_EACH (state, &serial->events)
        free(*state);
    vec_free(&serial->events);
    free(serial);
}

struct error *serial_check_limits(const struct serial *serial) {
    return machine_check_limits(serial->machine);
}

const struct tally *serial_tally(const struct serial *serial) {
    return &serial->tally;
}

struct event_totals *serial_totals(struct serial *serial, const struct event *event) {
    struct event_totals *totals = &state_of(serial, event)->totals;
    totals->name = totals->is_wait ? "offcpu-time" : event->name;
    return totals;
}

const module_vec *serial_modules(const struct serial *serial) {
    return machine_modules(serial->machine);
}

void serial_note_skipped(const struct serial *serial, uint64_t damaged_chains) {
    if (serial->ownerless)
        notes_add(serial->notes,
                  "%" PRIu64 " samples belong to no event of the recording, and were skipped",
                  serial->ownerless);
    if (serial->damaged)
        notes_add(serial->notes,
                  "%" PRIu64 " records are too short for their fields, and were skipped",
                  serial->damaged);
    if (damaged_chains)
        notes_add(serial->notes,
                  "%" PRIu64
                  " samples are too short for their stacks, and were counted without them",
                  damaged_chains);
}

static void find_held_samples(void *found, struct thread *thread) {
    const struct account *account = thread->account;
    if (account && (account->holding.deferred.count || holding_has_wait(&account->holding)))
        *(bool *)found = true;
}

bool serial_forget(struct serial *serial, struct map *used) {
    bool holds = false;
    machine_each_thread(serial->machine, find_held_samples, &holds);
    if (!holds)
        machine_forget(serial->machine,
                       serial->last_time - min_u64(serial->last_time, LONGEST_EXIT_NS), used);
    return !holds;
}
