#include "stream/sequencer.h"

#include <inttypes.h>

#include "process/machine.h"
#include "stream/weights/counter_deltas.h"
#include "stream/weights/deferred_chains.h"
#include "stream/weights/multiplexing.h"
#include "stream/weights/off_cpu.h"

enum {
    RUN_BYTES_WEIGHT = 2 // runs are mostly small samples, of which a batch should have fewer bytes
};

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

static void add_new_events(struct sequencer *sequencer) {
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

static bool add_sample(struct sequencer *sequencer, struct ordered *next) {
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

static void notice_jitdump(struct sequencer *sequencer) {
    const module_vec *modules = machine_modules(sequencer->machine);
    sequencer->has_jitdump |= sequencer->options.stacks != STACKS_NONE && modules->count &&
                              (*vec_last(modules))->identity.kind == MODULE_JIT_DUMP;
}

static void add_other(struct sequencer *sequencer, const struct record *record) {
    sequencer->damaged += !machine_apply(sequencer->machine, record);
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        notice_jitdump(sequencer);
        break;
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
        add_new_events(sequencer);
        break;
    default:
        break;
    }
}

static void add_record(struct sequencer *sequencer, struct ordered *next) {
    const struct record *record = &next->record;
    tally_add(&sequencer->tally, record);
    sequencer->last_time = max_u64(sequencer->last_time, record->time);
    if (record->type == PERF_RECORD_SAMPLE && add_sample(sequencer, next))
        return;
    add_other(sequencer, record);
    if (sequencer->options.other_records &&
        !(record_is_switch(record) && sequencer->options.no_switches))
        add_other_item(sequencer, record);
}

// Runs.

static bool estimates_in_runs(const struct stream_options *options, const struct event *event) {
    return options->counter.count && !options->without_time && !event_is_clock(event) &&
           !event_is_dummy(event) && gaps_are_independent(event);
}

// Only samples that depend on no other thread's may be taken in runs. A jitdump changes address
// spaces between records, and a wait may be ended by any sample.
static bool allows_runs(void *context, const struct event *event) {
    struct sequencer *sequencer = context;
    const struct stream_options *options = &sequencer->options;
    const struct event_state *state = state_of(sequencer, event);
    return (options->only_totals || event->index < options->counter.events) &&
           (state->is_clock || options->without_time || estimates_in_runs(options, event)) &&
           !state->marks_wakeups && !(event->attr.sample_type & PERF_SAMPLE_READ) &&
           !event->defers_callchain && !sequencer->off_cpu && !sequencer->has_jitdump;
}

// Its first sample has been added.
static struct item_run add_rest_of_run(struct sequencer *sequencer, const struct ordered *run) {
    struct event_state *state = state_of(sequencer, run->record.event);
    uint64_t scaled = run_scaled_period(run, state->readings.scale);
    struct weights rest = {run->run.count, run->run.period, scaled, state->is_clock ? scaled : 0};
    weights_subtract(&rest, &sequencer->sample.item.weights);
    weights_add(&state->totals.weights, &rest);
    sequencer->tally.records[PERF_RECORD_SAMPLE] += rest.samples;
    tally_add_time(&sequencer->tally, run->run.last_time);
    sequencer->last_time = max_u64(sequencer->last_time, run->run.last_time);
    size_t bytes = run->run.steps ? (size_t)run->run.count * run->record.size : run->run.size;
    sequencer->batch->bytes += RUN_BYTES_WEIGHT * bytes;
    struct item_run rest_of_run = {run->rank, state->readings.scale, .size = run->run.size,
                                   .steps = run->run.steps};
    if (estimates_in_runs(&sequencer->options, run->record.event)) {
        struct thread *thread = machine_thread(sequencer->machine, run->head.pid, run->head.tid);
        rest_of_run.gaps = gaps_skip_run(&sequencer->gaps, &account_of(thread)->gaps,
                                         run->record.event, run->head.cpu, run->run.last_time);
    }
    return rest_of_run;
}

// For all items that the last record gave.
static inline void rank_items(struct sequencer *sequencer, struct item_run run) {
    struct batch *batch = sequencer->batch;
    for (; sequencer->options.counter.count && batch->runs.count < batch->items.count;
         run.rank.part++) {
        if (batch->runs.count + BATCH_WRITE_AHEAD < batch->runs.capacity)
            prefetch(&batch->runs.items[batch->runs.count + BATCH_WRITE_AHEAD]);
        vec_push(&batch->runs, run);
    }
}

static void end_thread(void *context, struct thread *thread) {
    struct sequencer *sequencer = context;
    if (!thread->account)
        return;
    end_wait(sequencer, thread, sequencer->last_time);
    deferred_chains_release(&account_of(thread)->deferred, NULL, sequencer->batch);
}

static enum fill_result add_records(struct sequencer *sequencer) {
    struct ordered next;
    for (size_t count = 0; !batch_is_full(sequencer->batch, count); count++) {
        enum read_result result = lookahead_next(&sequencer->input, &next);
        if (result == READ_END) {
            machine_each_thread(sequencer->machine, end_thread, sequencer);
            rank_items(sequencer, (struct item_run){.rank = next.rank});
        }
        if (result != READ_RECORD)
            return result == READ_END ? FILL_ENDED : FILL_IDLE;
        add_record(sequencer, &next);
        rank_items(sequencer, next.run.count > 1 ? add_rest_of_run(sequencer, &next)
                                                 : (struct item_run){.rank = next.rank});
        if (next.record.type == RECORD_FINISHED_ROUND && sequencer->input.live)
            return FILL_ROUND_OVER;
    }
    return FILL_MORE;
}

enum fill_result sequencer_fill(struct sequencer *sequencer, struct batch *batch) {
    sequencer->batch = batch;
    enum fill_result result = add_records(sequencer);
    sequencer->batch = NULL;
    return result;
}

static void retire_thread(void *context, struct thread *thread) {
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

struct sequencer *sequencer_create(struct workspace *workspace, struct reader *reader,
                                   const struct stream_options *options) {
    const struct header *header = reader_header(reader);
    struct sequencer *sequencer = NEW(struct sequencer);
    bool takes_runs = options->only_totals || options->counter.count;
    struct run_policy policy = {takes_runs ? allows_runs : NULL, .context = sequencer};
    VEC_EACH (event, &header->events)
        policy.keeps_thread_order |= estimates_in_runs(options, *event);
    sequencer->input = (struct lookahead){.order = order_create_with_runs(reader, policy),
                                          .live = workspace->live};
    sequencer->notes = workspace->notes;
    sequencer->header = header;
    sequencer->options = *options;
    sequencer->machine =
        machine_create(&(struct machine_setup){.modules = workspace->modules,
                                               .comms = workspace->comms,
                                               .notes = workspace->notes,
                                               .header = header,
                                               .archive = options->archive,
                                               .live = workspace->live,
                                               .plays_jit = options->stacks != STACKS_NONE,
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
    lookahead_deinit(&sequencer->input);
    order_destroy(sequencer->input.order);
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
    if (account && (account->deferred.held.count || off_cpu_holds_sample(&account->off_cpu)))
        *(bool *)found = true;
}

bool sequencer_forget(struct sequencer *sequencer, struct map *used, struct map *mapped) {
    bool holds = false;
    machine_each_thread(sequencer->machine, find_held_samples, &holds);
    if (holds)
        return false;
    machine_forget(sequencer->machine,
                   sequencer->last_time - min_u64(sequencer->last_time, LONGEST_EXIT_NS), used);
    machine_add_mapped(sequencer->machine, mapped);
    return true;
}
