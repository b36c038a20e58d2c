// Fills a history from a stream.
#include "analysis/waits/history.h"

#include "analysis/waits/exits.h"
#include "base/clock.h"
#include "base/text.h"
#include "perfdata/polled.h"
#include "perfdata/tracepoint/format.h"

// A thread can be woken while it is still on its way off the CPU.
#define EARLIEST_WAKEUP_NS (200 * NS_PER_US)

enum { // bits of common_flags
    TRACE_FLAG_HARDIRQ = 0x08,
    TRACE_FLAG_SOFTIRQ = 0x10
};

struct thread_number {
    int32_t tid;
    uint32_t index;
};

// A tid as tracepoints give it, and as the recording's PID namespace does.
struct tid_pair {
    int32_t global, local;
};

struct wakeup_event {
    const struct trace_format *format; // NULL if the event is another
    const struct trace_field *woken, *waker, *flags;
};

struct history_reader {
    struct history *history;
    const struct header *header;
    struct stream *stream;
    struct trace_formats *formats;
    VEC(struct wakeup_event) wakeup_events; // by event
    struct map threads, tids;
    bool in_namespace;
    size_t first_thread, first_wakeup; // of this recording
    uint64_t origin;
};

static void history_reader_deinit(struct history_reader *reader) {
    stream_destroy(reader->stream);
    trace_formats_destroy(reader->formats);
    vec_free(&reader->wakeup_events);
    map_deinit(&reader->threads);
    map_deinit(&reader->tids);
}

static struct history_thread *thread_at(const struct history_reader *reader, uint32_t index) {
    return &reader->history->threads.items[index];
}

static uint32_t find_thread(const struct history_reader *reader, int32_t tid, uint64_t time) {
    const struct thread_number *newest = map_find(&reader->threads, &tid);
    uint32_t index = newest ? newest->index : HISTORY_NONE;
    while (index != HISTORY_NONE && thread_at(reader, index)->start > time)
        index = thread_at(reader, index)->earlier;
    return index;
}

static uint32_t add_thread(struct history_reader *reader, int32_t pid, int32_t tid,
                           const char *comm) {
    uint32_t index = (uint32_t)reader->history->threads.count;
    uint32_t leader = pid == tid ? HISTORY_NONE : find_thread(reader, pid, UINT64_MAX);
    struct history_thread thread = {.pid = pid,
                                    .tid = tid,
                                    .parent = HISTORY_NONE,
                                    .leader = leader == HISTORY_NONE ? index : leader,
                                    .earlier = find_thread(reader, tid, UINT64_MAX)};
    vec_push(&thread.programs, (struct program){.comm = comm ? comm : ""});
    vec_push(&reader->history->threads, thread);
    ((struct thread_number *)map_upsert(&reader->threads, &tid, NULL))->index = index;
    return index;
}

static uint32_t thread_of(struct history_reader *reader, int32_t pid, int32_t tid,
                          const char *comm) {
    const struct thread_number *known = map_find(&reader->threads, &tid);
    return known ? known->index : add_thread(reader, pid, tid, comm);
}

static uint32_t stack_index(struct history *history, const struct stack *stack) {
    return map_position(&history->stacks, map_upsert(&history->stacks, &stack, NULL));
}

// Whether the moment is within the filter's time.
static bool note_time(struct history_reader *reader, uint64_t time, int32_t cpu) {
    struct history *history = reader->history;
    reader->origin = min_u64(reader->origin, time);
    if (history->options.filter && !filter_keeps_moment(history->options.filter, time, cpu))
        return false;
    history->start = min_u64(history->start, time);
    history->end = max_u64(history->end, time);
    return true;
}

static void note_running(struct history_reader *reader, struct history_thread *thread,
                         uint64_t time, int32_t cpu) {
    thread->last_ran = max_u64(thread->last_ran, note_time(reader, time, cpu) ? time : 1);
}

static void add_wait(struct history_reader *reader, const struct stream_item *item) {
    struct history *history = reader->history;
    struct history_thread *thread =
        thread_at(reader, thread_of(reader, item->pid, item->tid, item->comm));
    struct filter *filter = history->options.filter;
    struct time_range whole = wait_range(item), part = whole;
    struct wait wait = {.start = whole.start,
                        .length = item->weights.time_ns,
                        .comm = item->comm,
                        .stack = stack_index(history, item->stack),
                        .wakeup = HISTORY_NONE,
                        .kept = !filter || filter_keeps(filter, item, history->names)};
    note_running(reader, thread, whole.start, item->cpu);
    while (!filter || filter_clip(filter, &part)) {
        wait.counted += part.end - part.start;
        history->start = min_u64(history->start, part.start);
        history->end = max_u64(history->end, part.end);
        if (part.end >= whole.end || part.end <= part.start)
            break;
        part = (struct time_range){part.end, whole.end};
    }
    vec_push(&thread->waits, wait);
}

static const struct wakeup_event *wakeup_event_of(struct history_reader *reader,
                                                  const struct event *event) {
    while (reader->wakeup_events.count <= event->index) {
        const struct trace_format *format = trace_format_of(
            reader->formats, reader->header->events.items[reader->wakeup_events.count]);
        if (format && !str_equal(format->name, "sched_waking"))
            format = NULL;
        vec_push(&reader->wakeup_events,
                 (struct wakeup_event){format, trace_field_named(format, "pid"),
                                       trace_field_named(format, "common_pid"),
                                       trace_field_named(format, "common_flags")});
    }
    return &reader->wakeup_events.items[event->index];
}

static void add_wakeup(struct history_reader *reader, const struct stream_item *item,
                       const struct wakeup_event *event) {
    struct history *history = reader->history;
    struct trace_sample sample;
    if (!trace_sample_init(&sample, event->format, &item->record))
        return;
    int32_t global = (int32_t)trace_signed(&sample, event->waker);
    if (item->tid > 0 && item->tid != global) {
        ((struct tid_pair *)map_upsert(&reader->tids, &global, NULL))->local = item->tid;
        reader->in_namespace = true;
    }
    uint64_t flags = trace_unsigned(&sample, event->flags);
    struct wakeup wakeup = {.time = item->record.time,
                            .comm = item->comm,
                            .pid = item->pid,
                            .tid = item->tid,
                            .waker_tid = global,
                            .stack = stack_index(history, item->stack),
                            .woken_tid = (int32_t)trace_signed(&sample, event->woken),
                            .in_softirq = flags & TRACE_FLAG_SOFTIRQ,
                            .in_interrupt = flags & TRACE_FLAG_HARDIRQ || !global};
    vec_push(&history->wakeups, wakeup);
}

static void add_sample(struct history_reader *reader, const struct stream_item *item) {
    const struct wakeup_event *wakeups = wakeup_event_of(reader, item->event);
    if (wakeups->format) {
        add_wakeup(reader, item, wakeups);
    } else if (item->tid > 0 && item->is_wait) {
        add_wait(reader, item);
    } else if (item->tid > 0 && item->event->index == 0) {
        struct history_thread *thread =
            thread_at(reader, thread_of(reader, item->pid, item->tid, item->comm));
        note_running(reader, thread, item->record.time, item->cpu);
        if (reader->history->options.cpu_samples)
            vec_push(
                &thread->samples,
                (struct cpu_sample){item->record.time, stack_index(reader->history, item->stack)});
    }
}

static void add_fork(struct history_reader *reader, const struct stream_item *item,
                     const struct task_record *task) {
    uint64_t time = item->record.time;
    uint32_t parent = thread_of(reader, task->ppid, task->ptid, item->comm);
    note_running(reader, thread_at(reader, parent), time, item->cpu);
    struct history_thread *child =
        thread_at(reader, add_thread(reader, task->pid, task->tid, item->comm));
    child->parent = parent;
    child->start = time;
    note_running(reader, child, time, item->cpu);
}

static void add_name(struct history_reader *reader, const struct stream_item *item,
                     const struct comm_record *comm) {
    const char *name = string_pool_intern(reader->history->workspace->comms, comm->name);
    struct history_thread *thread =
        thread_at(reader, thread_of(reader, comm->pid, comm->tid, name));
    struct program program = {.start = item->record.time, .comm = name, .executed = comm->exec};
    if (program.start)
        note_running(reader, thread, program.start, item->cpu);
    if (program.start > vec_last(&thread->programs)->start)
        vec_push(&thread->programs, program);
    else
        vec_last(&thread->programs)->comm = name;
    if (comm->exec)
        thread->end = 0; // if another thread of the process called exec, it has taken over this tid
}

static void add_record(struct history_reader *reader, const struct stream_item *item) {
    const struct record *record = &item->record;
    struct task_record task;
    struct comm_record comm;
    if (record->type == PERF_RECORD_COMM && record_comm(record, &comm)) {
        add_name(reader, item, &comm);
    } else if (record->type == PERF_RECORD_FORK && record->time && record_task(record, &task)) {
        add_fork(reader, item, &task);
    } else if (record->type == PERF_RECORD_EXIT && record->time && record_task(record, &task)) {
        struct history_thread *thread =
            thread_at(reader, thread_of(reader, task.pid, task.tid, item->comm));
        thread->end = record->time;
        note_running(reader, thread, record->time, item->cpu);
    }
}

// After reading.

static void name_stacks(struct history *history) {
    MAP_EACH (struct history_stack, stack, &history->stacks)
        names_want_stack(history->names, stack->stack);
    names_resolve(history->names);
    MAP_EACH (struct history_stack, stack, &history->stacks) {
        if (stack->functions)
            continue;
        u32_vec ids = {0};
        names_append_functions(history->names, stack->stack, &ids);
        stack->functions = ids.items;
        stack->depth = (uint32_t)ids.count;
        stack->site = wait_site_of((struct call_chain){history->names, ids.items, stack->depth});
    }
}

static int compare_times(const void *a, const void *b) {
    return compare_u64(load_u64(a), load_u64(b));
}

// They are in order already, unless their user frames were deferred or the file is damaged.
static void sort_by_time(void *items, size_t count, size_t size) {
    for (size_t i = 1; i < count; i++)
        if (compare_times((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, compare_times);
            return;
        }
}

static uint32_t find_by_global_tid(const struct history_reader *reader, int32_t tid,
                                   uint64_t time) {
    const struct tid_pair *pair = map_find(&reader->tids, &tid);
    if (!pair && reader->in_namespace)
        return HISTORY_NONE;
    return find_thread(reader, pair ? pair->local : tid, time);
}

static void identify_waker(const struct history_reader *reader, struct wakeup *wakeup) {
    wakeup->in_interrupt |=
        wakeup->in_softirq && !wakeup_is_by_sender(history_chain(reader->history, wakeup->stack));
    wakeup->thread = HISTORY_NONE;
    uint32_t index = find_by_global_tid(reader, wakeup->waker_tid, wakeup->time);
    if (wakeup->in_interrupt || index == HISTORY_NONE || !thread_at(reader, index)->last_ran)
        return;
    // The sample of a thread that is exiting has no ids, and so no name.
    const struct history_thread *waker = thread_at(reader, index);
    wakeup->thread = index;
    wakeup->pid = waker->pid;
    wakeup->tid = waker->tid;
    wakeup->comm = history_program(waker, wakeup->time)->comm;
}

// A wakeup ends the blocked wait that is under way, or one that is just about to begin.
static struct wait *wait_ended_by(const struct history *history, struct history_thread *thread,
                                  const struct wakeup *wakeup) {
    size_t next = COUNT_BEFORE(&thread->waits, wakeup->time);
    struct wait *waits = thread->waits.items, *wait = NULL;
    if (next && wakeup->time - waits[next - 1].start <= waits[next - 1].length)
        wait = &waits[next - 1];
    else if (next < thread->waits.count && waits[next].start - wakeup->time < EARLIEST_WAKEUP_NS)
        wait = &waits[next];
    return wait && wait_reason_of(history, wait) != REASON_CPU_QUEUE ? wait : NULL;
}

// A wakeup is often recorded twice, and one of the two may lack the waker's user frames.
static bool replaces(const struct history *history, const struct wakeup *later,
                     const struct wait *wait) {
    const struct wakeup *earlier = wait_wakeup(history, wait);
    if (!earlier || (earlier->time < wait->start && later->time >= wait->start &&
                     (earlier->waker_tid != later->waker_tid ||
                      later->time - earlier->time > EARLIEST_WAKEUP_NS)))
        return true;
    return earlier->waker_tid == later->waker_tid &&
           history_stack(history, later->stack)->depth >
               history_stack(history, earlier->stack)->depth;
}

static void match_wakeups(struct history_reader *reader) {
    struct history *history = reader->history;
    for (size_t i = reader->first_wakeup; i < history->wakeups.count; i++) {
        struct wakeup *wakeup = &history->wakeups.items[i];
        uint32_t woken = find_by_global_tid(reader, wakeup->woken_tid, wakeup->time);
        struct wait *wait =
            woken == HISTORY_NONE ? NULL : wait_ended_by(history, thread_at(reader, woken), wakeup);
        if (!wait || !replaces(history, wakeup, wait))
            continue;
        wait->wakeup = (uint32_t)i;
        identify_waker(reader, wakeup);
    }
    if (reader->in_namespace)
        notes_add(
            history->workspace->notes,
            "this was recorded in a PID namespace, where tracepoints use other thread ids, so "
            "wakers are known only for threads that woke another themselves");
}

// A new process, or a new name, keeps the arguments that there were.
static void assign_arguments(struct history_reader *reader) {
    struct history *history = reader->history;
    struct cursor lines = command_lines_of(reader->header);
    for (struct command_line line; command_line_next(&lines, &line);) {
        uint32_t index = find_thread(reader, line.pid, line.time);
        if (index != HISTORY_NONE)
            ((struct program *)history_program(thread_at(reader, index), line.time))->arguments =
                line;
        history->has_arguments = true;
    }
    for (size_t i = reader->first_thread; i < history->threads.count; i++) {
        struct history_thread *thread = &history->threads.items[i];
        const struct command_line *kept =
            thread->parent == HISTORY_NONE
                ? NULL
                : history_arguments(history, thread_at(reader, thread->parent), thread->start);
        VEC_EACH (program, &thread->programs) {
            if (!program->arguments.size && !program->executed && kept)
                program->arguments = *kept;
            kept = &program->arguments;
        }
    }
}

// A command's recording ends with the command, whatever it left running.
static void find_last_thread(struct history_reader *reader) {
    struct history *history = reader->history;
    const struct filter *filter = history->options.filter;
    bool of_command = reader->header->events.items[0]->attr.enable_on_exec;
    uint64_t latest = 0;
    history->last_thread = HISTORY_NONE;
    for (size_t i = reader->first_thread; i < history->threads.count; i++) {
        const struct history_thread *thread = &history->threads.items[i];
        if (thread->last_ran <= latest ||
            (filter && !filter_keeps_thread(filter, vec_last(&thread->programs)->comm, thread->pid,
                                            thread->tid)))
            continue;
        latest = thread->last_ran;
        history->last_thread = (uint32_t)i;
        if (of_command && i == reader->first_thread && thread->end == latest)
            break;
    }
    if (latest && thread_at(reader, history->last_thread)->end == latest)
        history->end = latest;
}

static void finish(struct history_reader *reader) {
    struct history *history = reader->history;
    name_stacks(history);
    for (size_t i = reader->first_thread; i < history->threads.count; i++) {
        struct history_thread *thread = &history->threads.items[i];
        thread->origin = reader->origin;
        sort_by_time(thread->waits.items, thread->waits.count, sizeof *thread->waits.items);
        sort_by_time(thread->samples.items, thread->samples.count, sizeof *thread->samples.items);
    }
    match_wakeups(reader);
    infer_wakeups_from_exits(history, reader->first_thread);
    assign_arguments(reader);
    find_last_thread(reader);
    history->start = min_u64(history->start, history->end);
    history->duration += history->end - history->start;
    history->lost += tally_lost(stream_tally(reader->stream));
}

static struct error *check_events(struct history_reader *reader, const char *name) {
    struct history *history = reader->history;
    bool has_waits = false;
    error_discard(trace_formats_create(reader->header->tracing_data, &reader->formats));
    VEC_EACH (event, &reader->header->events) {
        history->has_wakeups |= wakeup_event_of(reader, *event)->format != NULL;
        if (!event_marks_off_cpu(*event))
            continue;
        has_waits = true;
        history->polled |= event_is_polled(*event);
        history->has_stacks |= !event_is_dummy(*event);
    }
    return has_waits ? NULL
                     : error_new("%s holds no waits; record with 'assay record --off-cpu'", name);
}

struct error *history_read(struct history *history, struct input *input) {
    CLEANUP(history_reader_deinit)
    struct history_reader reader = {.history = history,
                                    .header = reader_header(input->reader),
                                    .threads = MAP_OF(struct thread_number, tid),
                                    .tids = MAP_OF(struct tid_pair, global),
                                    .first_thread = history->threads.count,
                                    .first_wakeup = history->wakeups.count,
                                    .origin = UINT64_MAX};
    TRY(check_events(&reader, input->name));
    if (history->options.filter)
        TRY(filter_begin_recording(history->options.filter, input->path));
    struct stream_options wanted = {.stacks = STACKS_FULL,
                                    .most_frames = history->options.most_frames,
                                    .other_records = true,
                                    .no_switches = true,
                                    .without_time = true,
                                    .wakeups = true,
                                    .prepare_names = true,
                                    .archive = input->archive};
    reader.stream = stream_create(history->workspace, input->reader, &wanted);
    history->start = UINT64_MAX;
    history->end = 0;
    for (const struct stream_item *item; (item = stream_next(reader.stream));) {
        if (item->kind == ITEM_SAMPLE && item->record.time)
            add_sample(&reader, item);
        else if (item->kind == ITEM_RECORD)
            add_record(&reader, item);
    }
    TRY(stream_finish(reader.stream));
    finish(&reader);
    return NULL;
}
