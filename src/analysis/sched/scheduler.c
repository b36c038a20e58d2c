#include "analysis/sched/scheduler.h"

#include "base/text.h"
#include "perfdata/tracepoint/format.h"

enum {
    COMM_SIZE = 64
};

struct task_fields {
    const struct trace_field *tid, *comm;
};

struct schedule_reader;
struct sched_tracepoint;
typedef void handler(struct schedule_reader *reader, const struct sched_tracepoint *tracepoint,
                     const struct trace_sample *sample, struct sched_event *event);

struct sched_tracepoint {
    const struct trace_format *format;
    handler *handle; // NULL for an event that says nothing here
    struct task_fields task, next;
    const struct trace_field *current, *state, *priority, *runtime, *from_cpu, *to_cpu;
};

struct task_slot {
    int32_t tid;
    struct sched_task *task;
};

struct schedule_reader {
    struct schedule *schedule;
    const struct schedule_options *options;
    struct workspace *workspace;
    struct trace_formats *formats;
    VEC(struct sched_tracepoint) tracepoints; // by event
    struct map tasks;
    struct sched_task idle;
};

static struct sched_task *task_of_tid(struct schedule_reader *reader, int32_t tid,
                                      const char *comm) {
    if (!tid)
        return &reader->idle;
    struct task_slot *slot = map_upsert(&reader->tasks, &tid, NULL);
    if (!slot->task) {
        slot->task = NEW(struct sched_task);
        *slot->task = (struct sched_task){.tid = tid, .pid = -1, .comm = comm ? comm : ""};
        vec_push(&reader->schedule->tasks, slot->task);
    }
    return slot->task;
}

static struct sched_task *task_in(struct schedule_reader *reader, const struct trace_sample *sample,
                                  struct task_fields fields) {
    struct sched_task *task = task_of_tid(reader, (int32_t)trace_signed(sample, fields.tid), NULL);
    struct trace_string name = trace_string(sample, fields.comm);
    name.length = min_u64(name.length, COMM_SIZE);
    if (task->tid &&
        (strncmp(task->comm, name.text, name.length) != 0 || task->comm[name.length])) {
        struct string_pool *comms = reader->workspace->comms;
        uint32_t number = string_pool_number_n(comms, name.text, name.length);
        task->comm = comms->strings.items[number];
    }
    return task;
}

static bool keeps(const struct schedule_reader *reader, const struct sched_event *event,
                  const struct sched_task *task) {
    const struct filter *filter = reader->options->filter;
    return filter_keeps_moment(filter, event->item->record.time, event->item->cpu) &&
           filter_keeps_thread(filter, task->comm, task->pid, task->tid);
}

static void tell(const struct schedule_reader *reader, const struct sched_event *event) {
    if (reader->options->tell)
        reader->options->tell(reader->options->context, event);
}

static uint64_t since(uint64_t start, uint64_t time) {
    return start ? time - min_u64(start, time) : 0;
}

// Since Linux 4.14, these are the bits of prev_state; a preempted task has a higher one.
static char state_letter(uint64_t state) {
    static const char letters[] = "SDTtXZPI";
    return (char)(state & UINT8_MAX ? letters[__builtin_ctzll(state)] : 'R');
}

static void switch_out(struct schedule_reader *reader, struct sched_task *task,
                       const struct sched_event *event) {
    uint64_t time = event->item->record.time;
    if (keeps(reader, event, task)) {
        reader->schedule->switches++;
        task->runs++;
        task->run_ns += event->run_ns;
        task->longest_run_ns = max_u64(task->longest_run_ns, event->run_ns);
        tell(reader, event);
    }
    task->left_at = time;
    task->ready_at = event->state == 'R' ? time : 0;
    task->running_since = task->last_wait_ns = task->last_delay_ns = 0;
    if (event->state == 'X' || event->state == 'Z')
        map_remove(&reader->tasks, &task->tid);
}

static void switch_in(struct schedule_reader *reader, struct sched_task *task,
                      const struct sched_event *event) {
    uint64_t time = event->item->record.time;
    // The wakeup may have come while the task was still on its way off the CPU.
    uint64_t ready = task->ready_at || !task->woken_while_running ? task->ready_at : task->left_at;
    task->last_wait_ns = since(task->left_at, time);
    task->last_delay_ns = since(ready, time);
    if (keeps(reader, event, task)) {
        task->switches_in++;
        task->delays += ready != 0;
        task->delay_ns += task->last_delay_ns;
        if (task->last_delay_ns > task->longest_delay_ns) {
            task->longest_delay_ns = task->last_delay_ns;
            task->longest_delay_start = ready;
        }
    }
    task->running_since = time;
    task->ready_at = 0;
    task->woken_while_running = false;
}

static void handle_switch(struct schedule_reader *reader, const struct sched_tracepoint *tracepoint,
                          const struct trace_sample *sample, struct sched_event *event) {
    const struct stream_item *item = event->item;
    struct sched_task *task = task_in(reader, sample, tracepoint->task);
    struct sched_task *next = task_in(reader, sample, tracepoint->next);
    struct sched_cpu *cpu = map_upsert(&reader->schedule->cpus, &item->cpu, NULL);
    uint64_t time = item->record.time;
    if (item->tid == task->tid)
        task->pid = item->pid;
    event->kind = SCHED_SWITCH;
    event->task = task;
    event->other = next;
    event->run_ns = since(task->tid ? task->running_since : cpu->last_switch, time);
    event->state = state_letter(trace_unsigned(sample, tracepoint->state));
    event->priority = (int32_t)trace_signed(sample, tracepoint->priority);
    if (filter_keeps_moment(reader->options->filter, time, item->cpu)) {
        cpu->idle_ns += task->tid ? 0 : event->run_ns;
        cpu->span_ns += since(cpu->last_switch, time);
    }
    cpu->last_switch = time;
    switch_out(reader, task, event);
    if (next->tid)
        switch_in(reader, next, event);
}

static void tell_of_other(struct schedule_reader *reader, const struct sched_tracepoint *tracepoint,
                          const struct trace_sample *sample, struct sched_event *event) {
    if (!reader->options->tell)
        return;
    event->task =
        task_of_tid(reader, (int32_t)trace_signed(sample, tracepoint->current), event->item->comm);
    if (keeps(reader, event, event->task) || keeps(reader, event, event->other))
        tell(reader, event);
}

static void handle_wakeup(struct schedule_reader *reader, const struct sched_tracepoint *tracepoint,
                          const struct trace_sample *sample, struct sched_event *event) {
    struct sched_task *woken = task_in(reader, sample, tracepoint->task);
    if (woken->running_since)
        woken->woken_while_running = true;
    else if (!woken->ready_at)
        woken->ready_at = event->item->record.time;
    event->kind = SCHED_WAKEUP;
    event->other = woken;
    tell_of_other(reader, tracepoint, sample, event);
}

static void handle_migration(struct schedule_reader *reader,
                             const struct sched_tracepoint *tracepoint,
                             const struct trace_sample *sample, struct sched_event *event) {
    struct sched_task *moved = task_in(reader, sample, tracepoint->task);
    moved->migrations += keeps(reader, event, moved);
    event->kind = SCHED_MIGRATION;
    event->other = moved;
    event->from_cpu = (int32_t)trace_signed(sample, tracepoint->from_cpu);
    event->to_cpu = (int32_t)trace_signed(sample, tracepoint->to_cpu);
    tell_of_other(reader, tracepoint, sample, event);
}

static void handle_charge(struct schedule_reader *reader, const struct sched_tracepoint *tracepoint,
                          const struct trace_sample *sample, struct sched_event *event) {
    struct sched_task *task = task_in(reader, sample, tracepoint->task);
    if (event->item->tid == task->tid)
        task->pid = event->item->pid;
    if (keeps(reader, event, task))
        task->charged_ns += trace_unsigned(sample, tracepoint->runtime);
}

static struct sched_tracepoint describe(const struct trace_format *format) {
    static const struct {
        const char *name;
        handler *handle;
    } known[] = {{"sched_switch", handle_switch},       {"sched_waking", handle_wakeup},
                 {"sched_wakeup", handle_wakeup},       {"sched_wakeup_new", handle_wakeup},
                 {"sched_stat_runtime", handle_charge}, {"sched_migrate_task", handle_migration}};
    struct sched_tracepoint tracepoint = {
        .format = format,
        .task = {trace_field_named(format, "pid"), trace_field_named(format, "comm")},
        .next = {trace_field_named(format, "next_pid"), trace_field_named(format, "next_comm")},
        .current = trace_field_named(format, "common_pid"),
        .state = trace_field_named(format, "prev_state"),
        .priority = trace_field_named(format, "prev_prio"),
        .runtime = trace_field_named(format, "runtime"),
        .from_cpu = trace_field_named(format, "orig_cpu"),
        .to_cpu = trace_field_named(format, "dest_cpu")};
    for (size_t i = 0; format && i < COUNT_OF(known); i++)
        if (str_equal(format->name, known[i].name))
            tracepoint.handle = known[i].handle;
    if (tracepoint.handle == handle_switch)
        tracepoint.task = (struct task_fields){trace_field_named(format, "prev_pid"),
                                               trace_field_named(format, "prev_comm")};
    return tracepoint;
}

static struct error *find_tracepoints(struct schedule_reader *reader, const struct input *input) {
    const struct header *header = reader_header(input->reader);
    const struct event *switches = NULL;
    bool has_wakeups = false;
    TRY(trace_formats_require(header, &reader->formats));
    VEC_EACH (event, &header->events) {
        vec_push(&reader->tracepoints, describe(trace_format_of(reader->formats, *event)));
        handler *handle = vec_last(&reader->tracepoints)->handle;
        switches = handle == handle_switch ? *event : switches;
        has_wakeups |= handle == handle_wakeup;
        reader->schedule->has_charges |= handle == handle_charge;
    }
    if (!switches)
        return error_new("%s holds no sched:sched_switch; record with 'assay sched record'",
                         input->name);
    if (!has_wakeups || switches->attr.enable_on_exec)
        notes_add(reader->workspace->notes,
                  "delays are missing, as the recording lacks %s; record with 'assay sched record'",
                  has_wakeups ? "the switches of other tasks" : "wakeups");
    return NULL;
}

static void schedule_reader_deinit(struct schedule_reader *reader) {
    trace_formats_destroy(reader->formats);
    vec_free(&reader->tracepoints);
    map_deinit(&reader->tasks);
}

struct error *schedule_read(struct schedule *schedule, struct workspace *workspace,
                            struct input *input, const struct schedule_options *options) {
    CLEANUP(schedule_reader_deinit)
    struct schedule_reader reader = {.schedule = schedule,
                                     .options = options,
                                     .workspace = workspace,
                                     .tasks = MAP_OF(struct task_slot, tid),
                                     .idle.comm = "swapper"};
    schedule->cpus = MAP_OF(struct sched_cpu, cpu);
    TRY(find_tracepoints(&reader, input));
    TRY(filter_begin_recording(options->filter, input->path));
    struct stream_options wanted = {.stacks = options->stacks ? STACKS_FULL : STACKS_NONE,
                                    .wakeups = true,
                                    .without_time = true,
                                    .archive = input->archive};
    AUTO(stream) *stream = stream_create(workspace, input->reader, &wanted);
    for (const struct stream_item *item; (item = stream_next(stream));) {
        if (item->kind != ITEM_SAMPLE || item->event->index >= reader.tracepoints.count)
            continue;
        const struct sched_tracepoint *tracepoint = &reader.tracepoints.items[item->event->index];
        struct trace_sample sample;
        if (tracepoint->handle && trace_sample_init(&sample, tracepoint->format, &item->record))
            tracepoint->handle(&reader, tracepoint, &sample, &(struct sched_event){.item = item});
    }
    return stream_finish(stream);
}

void schedule_deinit(struct schedule *schedule) {
    VEC_EACH (task, &schedule->tasks)
        free(*task);
    vec_free(&schedule->tasks);
    map_deinit(&schedule->cpus);
}
