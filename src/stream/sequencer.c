#include "stream/sequencer.h"

#include <inttypes.h>

#include "stream/weighing.h"

enum {
    RUN_BYTES_WEIGHT = 2 // runs are mostly small samples, of which a batch should have fewer bytes
};

// Other records.

static void add_other_item(struct sequencer *sequencer, const struct record *record) {
    struct record_trailer who = subject_of(record);
    struct pending other = {
        .item = {.kind = ITEM_RECORD, .record = *record, .pid = -1, .tid = -1, .cpu = who.cpu}};
    if (who.tid != -1)
        place_item(sequencer, &other.item, record,
                   machine_thread(sequencer->machine, who.pid, who.tid), who.cpu);
    batch_add(sequencer->batch, &other);
}

static void notice_jitdump(struct sequencer *sequencer) {
    const module_vec *modules = machine_modules(sequencer->machine);
    sequencer->has_jitdump |= sequencer->options.stacks != STACKS_NONE && modules->count &&
                              (*vec_last(modules))->identity.kind == MODULE_JIT_DUMP;
}

static void add_other(struct sequencer *sequencer, const struct record *record) {
    sequencer->damaged += !machine_apply(sequencer->machine, record);
    if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
        notice_jitdump(sequencer);
    else
        weighing_add_other(sequencer, record);
}

static void add_record(struct sequencer *sequencer, struct ordered *next) {
    const struct record *record = &next->record;
    tally_add(&sequencer->tally, record);
    sequencer->last_time = max_u64(sequencer->last_time, record->time);
    if (record->type == PERF_RECORD_SAMPLE && weighing_add_sample(sequencer, next))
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

static enum fill_result add_records(struct sequencer *sequencer) {
    struct ordered next;
    for (size_t count = 0; !batch_is_full(sequencer->batch, count); count++) {
        enum read_result result = lookahead_next(&sequencer->input, &next);
        if (result == READ_END) {
            machine_each_thread(sequencer->machine, weighing_end_thread, sequencer);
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
                                               .retire = weighing_retire_thread,
                                               .context = sequencer});
    counter_deltas_init(&sequencer->counters);
    gaps_init(&sequencer->gaps);
    weighing_add_events(sequencer);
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
