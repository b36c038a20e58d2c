#include "stream/weighing.h"

void weighing_add_events(struct sequencer *sequencer) {
    while (sequencer->events.count < sequencer->header->events.count) {
        const struct event *event = sequencer->header->events.items[sequencer->events.count];
        struct event_state *state = NEW(struct event_state);
        state->totals.event = event;
        state->totals.is_wait = event_marks_off_cpu(event);
        state->is_clock = event_is_clock(event);
        state->marks_wakeups = event_marks_wakeups(event);
        if (state->totals.is_wait && !sequencer->off_cpu)
            sequencer->off_cpu = event;
        vec_push(&sequencer->events, state);
    }
}

static inline void emit(struct sequencer *sequencer, struct thread *thread,
                        const struct pending *sample) {
    weights_add(&state_of(sequencer, sample->item.event)->totals.weights, &sample->item.weights);
    if (sequencer->options.only_totals)
        return;
    if (sample->item.record.event->defers_callchain)
        deferred_chains_add(&account_of(thread)->deferred, sample, sequencer->batch);
    else
        batch_add(sequencer->batch, sample);
}

// Waits.

static void end_wait(struct sequencer *sequencer, struct thread *thread, uint64_t time) {
    struct off_cpu *off_cpu = &account_of(thread)->off_cpu;
    const struct pending *wait = off_cpu_end(off_cpu, time);
    if (wait) {
        tally_add_time(&sequencer->tally, time);
        emit(sequencer, thread, wait);
    }
    off_cpu_clear(off_cpu);
}

static void begin_wait(struct sequencer *sequencer, struct thread *thread, uint64_t time,
                       int32_t cpu, enum wait_kind kind) {
    struct stream_item who = {0};
    place_item(sequencer, &who, &(struct record){.event = sequencer->off_cpu, .time = time}, thread,
               cpu);
    tally_add_time(&sequencer->tally, time);
    off_cpu_begin(&account_of(thread)->off_cpu, &who, kind);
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
        off_cpu_clear(&account_of(thread)->off_cpu);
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

static void weigh_and_emit(struct sequencer *sequencer, struct thread *thread,
                           struct pending *sample, uint64_t period, struct interval interval) {
    struct stream_item *item = &sample->item;
    uint64_t scaled = interval_scale(interval, period);
    bool is_clock = state_of(sequencer, item->event)->is_clock;
    item->weights = (struct weights){
        1, period, scaled, is_clock ? scaled : estimate_time(sequencer, thread, item, interval)};
    emit(sequencer, thread, sample);
}

// A sample that holds no counters of its own.
static inline void add_plain_sample(struct sequencer *sequencer, struct thread *thread,
                                    struct pending *sample, uint64_t period) {
    struct stream_item *item = &sample->item;
    struct event_state *state = state_of(sequencer, item->event);
    if (state->readings.needs_next)
        readings_look_ahead(&state->readings, &sequencer->input, &item->record);
    uint64_t scaled = interval_scale(state->readings.scale, period), time_ns = scaled;
    if (!state->is_clock && sequencer->options.without_time) {
        time_ns = 0;
    } else if (!state->is_clock) {
        time_ns = estimate_time(sequencer, thread, item, (struct interval){0});
        // Without switch records, the gap while the event had no counter was taken for a sleep.
        if (!account_of(thread)->gaps.switched)
            time_ns = interval_scale(state->readings.scale, time_ns);
    }
    item->weights = (struct weights){1, period, scaled, time_ns};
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
static void add_sampled_counters(struct sequencer *sequencer, struct thread *thread,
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

bool weighing_add_sample(struct sequencer *sequencer, struct ordered *next) {
    const struct record *record = &next->record;
    const struct sample_head *head = &next->head;
    if (!next->has_head && !sample_parse_head(record, &next->head)) {
        *(record->event ? &sequencer->damaged : &sequencer->ownerless) += 1;
        return false;
    }
    struct thread *thread = machine_thread(sequencer->machine, head->pid, head->tid);
    struct pending *sample = &sequencer->sample;
    place_item(sequencer, &sample->item, record, thread, head->cpu);
    sample->item.ip = head->ip;
    const struct event_state *state = state_of(sequencer, record->event);
    if (state->marks_wakeups) {
        sample->item.weights = (struct weights){1, 1, 1, 0};
        if (sequencer->options.wakeups)
            emit(sequencer, thread, sample);
    } else if (state->totals.is_wait) {
        off_cpu_set_stack(&account_of(thread)->off_cpu, sample);
    } else {
        if (thread->account && off_cpu_missed_end(&account_of(thread)->off_cpu, record->time))
            end_wait(sequencer, thread, record->time);
        if (record->event->attr.sample_type & PERF_SAMPLE_READ)
            add_sampled_counters(sequencer, thread, sample);
        else
            add_plain_sample(sequencer, thread, sample, head->period);
    }
    return true;
}

// Other records.

static void add_counter_reading(struct sequencer *sequencer, const struct record *record) {
    struct counter_reading reading;
    if (!record_counter_reading(record, &reading))
        return;
    struct event_state *state = state_of(sequencer, record->event);
    struct event_totals *totals = &state->totals;
    uint64_t growth;
    struct interval interval = readings_add(&state->readings, &reading, &growth);
    totals->has_counted = true;
    totals->counted += interval_scale(interval, growth);
    totals->counted_unscaled += growth;
    // Samples that hold counters are scaled by those, and so are the members of their group.
    const struct event *leader = sequencer->header->events.items[record->event->group_leader];
    if ((record->event->attr.sample_type | leader->attr.sample_type) & PERF_SAMPLE_READ)
        return;
    totals->running_ns += interval.running;
    totals->enabled_ns += interval.enabled;
    totals->multiplexed |= interval.enabled > interval.running;
}

void weighing_add_other(struct sequencer *sequencer, const struct record *record) {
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
        deferred_chains_release(&account_of(thread)->deferred, record, sequencer->batch);
        break;
    }
    case PERF_RECORD_READ:
        add_counter_reading(sequencer, record);
        break;
    case RECORD_HEADER_ATTR:
        weighing_add_events(sequencer);
        break;
    default:
        break;
    }
}

void weighing_end_thread(void *context, struct thread *thread) {
    struct sequencer *sequencer = context;
    if (!thread->account)
        return;
    end_wait(sequencer, thread, sequencer->last_time);
    deferred_chains_release(&account_of(thread)->deferred, NULL, sequencer->batch);
}

void weighing_retire_thread(void *context, struct thread *thread) {
    struct sequencer *sequencer = context;
    struct account *account = thread->account;
    if (!account)
        return;
    if (sequencer->batch)
        deferred_chains_release(&account->deferred, NULL, sequencer->batch);
    deferred_chains_deinit(&account->deferred);
    off_cpu_clear(&account->off_cpu);
    thread_counters_deinit(&account->counters);
    thread_gaps_deinit(&account->gaps);
    free(account);
}
