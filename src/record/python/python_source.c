#include "record/python/python_source.h"

#include "base/text.h"
#include "record/python/splice.h"
#include "record/source/ptrace/ptrace_source.h"
#include "record/source/ptrace/tracer.h"
#include "record/source/ptrace/transcribe.h"

// A command may be a script that execs Python a moment later. perf would tell of that too, but
// only with its next round.
#define COMMAND_PATIENCE (2 * NS_PER_SECOND)
// Most children of Python exec at once. One that was seized just then would lose its set-user-id.
#define CHILD_DELAY (10 * NS_PER_MS)

struct python_source {
    struct sample_source base;
    struct sample_source *inner;
    struct source_setup setup;
    struct header tracer_header;
    struct tracer *tracer;
    struct transcriber *transcriber;
    struct splice *splice;
    struct map pythons; // the pids of processes that may have an interpreter
    bool has_told;
};

struct known_pid {
    int32_t pid;
};

static struct python_source *python_source_of(struct sample_source *source) {
    return (struct python_source *)source;
}

static u32_vec running_pythons(const struct target *target) {
    AUTO_VEC thread_vec threads = {0};
    u32_vec pids = {0};
    if (target->kind == TARGET_PROCESSES || target->kind == TARGET_THREADS)
        target_threads(target, &threads);
    VEC_EACH (thread, &threads)
        if ((thread == threads.items || thread[-1].pid != thread->pid) &&
            process_suggests_python(thread->pid))
            vec_push(&pids, (uint32_t)thread->pid);
    return pids;
}

bool target_is_python(const struct source_setup *setup) {
    AUTO_VEC u32_vec pids = running_pythons(setup->target);
    const char *command = setup->target->kind == TARGET_COMMAND ? setup->workload->name : NULL;
    return pids.count || (command && (path_suggests_python(command) || str_ends(command, ".py")));
}

static void offer(struct python_source *own, int32_t pid, uint64_t delay, uint64_t patience) {
    map_upsert(&own->pythons, &pid, NULL);
    tracer_offer(own->tracer, pid, delay, patience);
}

static struct error *start(struct sample_source *source) {
    struct python_source *own = python_source_of(source);
    const struct target *target = own->setup.target;
    TRY(tracer_start(own->tracer));
    TRY(own->inner->methods->start(own->inner));
    AUTO_VEC u32_vec pids = running_pythons(target);
    VEC_EACH (pid, &pids)
        offer(own, (int32_t)*pid, 0, 0);
    if (target->kind == TARGET_COMMAND)
        tracer_offer(own->tracer, own->setup.workload->pid, 0, COMMAND_PATIENCE);
    return NULL;
}

static struct error *enable(struct sample_source *source, const struct event *event, bool on) {
    struct python_source *own = python_source_of(source);
    TRY(own->inner->methods->enable(own->inner, event, on));
    tracer_enable(own->tracer, !event || (!event->index && event_takes_python_stacks(event)),
                  !event || event_marks_off_cpu(event), on);
    return NULL;
}

static void stop(struct sample_source *source) {
    struct python_source *own = python_source_of(source);
    tracer_stop(own->tracer);
    own->inner->methods->stop(own->inner);
}

static void finish(struct sample_source *source) {
    struct python_source *own = python_source_of(source);
    own->inner->methods->finish(own->inner);
    tracer_stop(own->tracer);
    struct source_losses losses = tracer_finish(own->tracer);
    source->losses = own->inner->losses;
    source->losses.stacks += losses.stacks;
    source->losses.samples += losses.samples;
    // The end of a round releases the waits that are held back.
    backlog_put_round(own->setup.backlog, &(struct output){0}, 0);
}

static void destroy(struct sample_source *source) {
    struct python_source *own = python_source_of(source);
    splice_destroy(own->splice);
    transcriber_destroy(own->transcriber);
    tracer_destroy(own->tracer);
    header_deinit(&own->tracer_header);
    map_deinit(&own->pythons);
    own->inner->methods->destroy(own->inner);
    free(own);
}

// A process becomes Python by mapping it, or by being forked from one that has.
static void offer_new_pythons(struct python_source *own, const struct block *block) {
    const struct event *first = own->base.header->events.items[0];
    for (size_t at = 0; at < block->side_band_size;) {
        struct record record = record_at(block->bytes + at, first);
        struct mmap_record mapping;
        struct task_record task;
        at += record.size;
        if (record.type == PERF_RECORD_MMAP2 && record_mmap(&record, &mapping) &&
            mapping.executable && path_suggests_python(mapping.path))
            offer(own, mapping.pid, 0, 0);
        if ((record.type != PERF_RECORD_FORK && record.type != PERF_RECORD_EXIT) ||
            !record_task(&record, &task) || task.pid != task.tid)
            continue;
        if (record.type == PERF_RECORD_FORK && map_find(&own->pythons, &task.ppid))
            offer(own, task.pid, CHILD_DELAY, 0);
        else if (record.type == PERF_RECORD_EXIT && map_find(&own->pythons, &task.pid))
            map_remove(&own->pythons, &task.pid);
    }
}

static void filter(struct sample_source *source, struct block *block) {
    struct python_source *own = python_source_of(source);
    if (!block_is_journal(block)) {
        offer_new_pythons(own, block);
        if (own->inner->methods->filter)
            own->inner->methods->filter(own->inner, block);
        splice_apply(own->splice, block);
        return;
    }
    transcribe(own->transcriber, block);
    splice_take(own->splice, block);
    if (own->has_told || !splice_has_begun(own->splice))
        return;
    own->has_told = true;
    notes_add(
        own->setup.notes,
        "stopping Python threads with ptrace, up to %llu times a second, to read their Python "
        "frames; their samples have no kernel frames (--no-runtime-flags turns this off)",
        (unsigned long long)own->tracer_header.events.items[0]->attr.sample_freq);
}

static bool can_have_python_frames(const struct source_setup *setup,
                                   const struct sample_source *inner) {
    enum target_kind kind = setup->target->kind;
    if (setup->sampling->no_runtime_flags || kind == TARGET_CPUS || kind == TARGET_USER ||
        !inner->unwinds || !source_time(inner))
        return false;
    VEC_EACH (event, &inner->header->events)
        if (event_takes_python_stacks(*event))
            return true;
    return false;
}

struct sample_source *python_source_wrap(const struct source_setup *setup,
                                         struct sample_source *inner) {
    static const struct source_methods methods = {.start = start,
                                                  .enable = enable,
                                                  .stop = stop,
                                                  .finish = finish,
                                                  .destroy = destroy,
                                                  .filter = filter};
    if (!can_have_python_frames(setup, inner))
        return inner;
    struct python_source *own = NEW(struct python_source);
    own->base = *inner;
    own->base.methods = &methods;
    own->inner = inner;
    own->setup = *setup;
    own->pythons = MAP_OF(struct known_pid, pid);

    // A period need not be in nanoseconds, so only a frequency applies to the tracer.
    const struct sampling_options *given = setup->sampling;
    struct sampling_options sampling = {.frequency = given->frequency,
                                        .call_graph.mode = CALL_GRAPH_AUTO,
                                        .fields = PERF_SAMPLE_CPU,
                                        .off_cpu = given->off_cpu,
                                        .chose_clock = given->chose_clock,
                                        .clock = given->clock};
    struct header *header = &own->tracer_header;
    uint64_t interval = tracer_interval(&sampling, NULL);
    ptrace_add_events(header, &sampling, interval);
    struct tracer_options options = {.watcher = {.interval_ns = interval,
                                                 .stack_bytes = PTRACE_LARGEST_STACK,
                                                 .reads_python = true,
                                                 .adapts_rate = !given->frequency},
                                     .sampled = header->events.items[0],
                                     .waits = given->off_cpu ? header->events.items[1] : NULL,
                                     .visits = true};
    own->tracer = tracer_create(setup, &options);
    own->transcriber = transcriber_create(header, setup->held);
    own->splice = splice_create(inner->header, header);
    return &own->base;
}
