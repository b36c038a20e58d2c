#include "record/rotate/live_tasks.h"

#include "perfdata/read/decode.h"
#include "perfdata/write/encode.h"
#include "process/machine.h"

enum {
    FEWEST_WORTH_COMPACTING = 4096, // records
    MMAP_PID_AT = 8,
    MMAP_TID_AT = 12
};

// The record that made the mappings with this version.
struct origin {
    uint32_t version;
    size_t at; // in model.origin_records
};

// A machine never forgets a path or a name, so from time to time it is replaced by a new one that
// is told only of what is alive.
struct model {
    struct modules *modules;
    struct string_pool comms;
    struct machine *machine;
    struct map origins;
    struct output origin_records;
    size_t records_played;
};

// The records with which a thread left the CPU.
struct departure {
    int32_t tid;
    struct output sample, change; // either may be empty
};

struct live_tasks {
    const struct header *header;
    struct model *model;
    size_t records_when_compacted;
    struct map departures;
    struct output cgroups; // their records
};

static struct model *model_create(const struct header *header) {
    struct model *model = NEW(struct model);
    model->modules = modules_create(&(struct module_search){0}, NULL);
    model->origins = MAP_OF(struct origin, version);
    model->machine = machine_create(&(struct machine_setup){
        .modules = model->modules, .comms = &model->comms, .header = header, .as_recorded = true});
    return model;
}

static void model_destroy(struct model *model) {
    machine_destroy(model->machine);
    modules_destroy(model->modules);
    string_pool_deinit(&model->comms);
    map_deinit(&model->origins);
    output_deinit(&model->origin_records);
    free(model);
}

static void model_play(struct model *model, const struct record *record) {
    uint32_t version = machine_version(model->machine) + 1;
    machine_apply(model->machine, record);
    model->records_played++;
    if (record->type == PERF_RECORD_COMM || machine_version(model->machine) < version)
        return;
    ((struct origin *)map_upsert(&model->origins, &version, NULL))->at = model->origin_records.size;
    output_bytes(&model->origin_records, record->bytes, record->size);
}

struct live_tasks *live_tasks_create(const struct header *header) {
    struct live_tasks *tasks = NEW(struct live_tasks);
    *tasks = (struct live_tasks){.header = header,
                                 .model = model_create(header),
                                 .departures = MAP_OF(struct departure, tid)};
    return tasks;
}

static void forget_departure(struct live_tasks *tasks, int32_t tid) {
    struct departure *departure = map_find(&tasks->departures, &tid);
    if (!departure)
        return;
    output_deinit(&departure->sample);
    output_deinit(&departure->change);
    map_remove(&tasks->departures, &tid);
}

void live_tasks_destroy(struct live_tasks *tasks) {
    if (!tasks)
        return;
    while (tasks->departures.count)
        forget_departure(tasks, *(int32_t *)map_at(&tasks->departures, 0));
    map_deinit(&tasks->departures);
    output_deinit(&tasks->cgroups);
    model_destroy(tasks->model);
    free(tasks);
}

// Appends a copy of a record with another time, and returns it.
static uint8_t *append_at(const struct live_tasks *tasks, const void *bytes, uint64_t time,
                          struct output *out) {
    struct record record = {0};
    decode_record(tasks->header, bytes, &record);
    uint8_t *copy = memcpy(output_extend(out, record.size), bytes, record.size);
    const struct event *event = record.event ? record.event : tasks->header->events.items[0];
    size_t at = record.type == PERF_RECORD_SAMPLE ? event->head_layout.time
                                                  : (size_t)record.size - event->trailer_time_at;
    memcpy(copy + at, &time, sizeof time);
    return copy;
}

struct restating {
    const struct live_tasks *tasks;
    struct map processes_done; // of pointers
    struct output names, mappings;
};

static int compare_versions(const void *a, const void *b) {
    return compare_u64(*(const uint32_t *)a, *(const uint32_t *)b);
}

// In their first order, so that the later of two that overlap still wins. A process may have
// inherited them, so they are put down to `owner` unless that is NULL.
static void restate_space(struct restating *restating, const struct space *space,
                          const struct thread *owner) {
    const struct model *model = restating->tasks->model;
    AUTO_VEC u32_vec versions = {0};
    space_list_versions(space, &versions);
    vec_sort(&versions, compare_versions);
    for (size_t i = 0; i < versions.count; i++) {
        const struct origin *origin = map_find(&model->origins, &versions.items[i]);
        if (!origin || (i && versions.items[i] == versions.items[i - 1]))
            continue;
        uint8_t *copy = append_at(restating->tasks, model->origin_records.data + origin->at, 0,
                                  &restating->mappings);
        if (owner) {
            memcpy(copy + MMAP_PID_AT, &owner->pid, sizeof owner->pid);
            memcpy(copy + MMAP_TID_AT, &owner->tid, sizeof owner->tid);
        }
    }
}

static void restate_thread(void *context, struct thread *thread) {
    struct restating *restating = context;
    if (thread->exited)
        return;
    struct stamp stamp = {.attr = &restating->tasks->header->events.items[0]->attr,
                          .cpumode = PERF_RECORD_MISC_USER};
    struct comm_record name = {.pid = thread->pid, .tid = thread->tid, .name = thread->comm};
    if (thread_has_name(thread))
        encode_comm(&restating->names, &stamp, &name);
    bool is_first;
    map_upsert(&restating->processes_done, &thread->process, &is_first);
    if (is_first)
        restate_space(restating, thread->process->space, thread);
}

void live_tasks_restate(struct live_tasks *tasks, struct output *out) {
    struct restating restating = {
        .tasks = tasks,
        .processes_done = {.item_size = sizeof(void *), .key_size = sizeof(void *)}};
    restate_space(&restating, machine_kernel_space(tasks->model->machine), NULL);
    machine_each_thread(tasks->model->machine, restate_thread, &restating);
    size_t start = out->size;
    const struct output *parts[] = {&tasks->cgroups, &restating.names, &restating.mappings};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i]->size)
            output_bytes(out, parts[i]->data, parts[i]->size);
    map_deinit(&restating.processes_done);
    output_deinit(&restating.names);
    output_deinit(&restating.mappings);

    model_destroy(tasks->model);
    tasks->model = model_create(tasks->header);
    struct record record = {0};
    for (size_t at = start; at < out->size; at += record.size) {
        decode_record(tasks->header, (const uint8_t *)out->data + at, &record);
        model_play(tasks->model, &record);
    }
    tasks->records_when_compacted = tasks->model->records_played;
}

static void add_task_record(struct live_tasks *tasks, const struct record *record) {
    struct task_record task;
    if (record->type == PERF_RECORD_EXIT && record_task(record, &task))
        forget_departure(tasks, task.tid);
    model_play(tasks->model, record);
    if (tasks->model->records_played >
        2 * tasks->records_when_compacted + FEWEST_WORTH_COMPACTING) {
        AUTO_OUTPUT struct output unused = {0};
        live_tasks_restate(tasks, &unused);
    }
}

static void keep_copy(struct output *copy, const struct record *record) {
    copy->size = 0;
    output_bytes(copy, record->bytes, record->size);
}

static void add_switch(struct live_tasks *tasks, const struct record *record) {
    struct record_trailer who;
    struct switch_record change;
    if (!record_trailer(record, &who) || !record_switch(record, &change) || who.tid <= 0)
        return;
    // A thread leaves the CPU once more after its EXIT, and never returns.
    if (!change.out || !machine_has_live_thread(tasks->model->machine, who.tid)) {
        forget_departure(tasks, who.tid);
        return;
    }
    struct departure *departure = map_upsert(&tasks->departures, &who.tid, NULL);
    keep_copy(&departure->change, record);
}

static void add_wait_sample(struct live_tasks *tasks, const struct record *record) {
    struct sample_head head;
    if (!sample_parse_head(record, &head) ||
        !machine_has_live_thread(tasks->model->machine, head.tid))
        return;
    struct departure *departure = map_upsert(&tasks->departures, &head.tid, NULL);
    keep_copy(&departure->sample, record);
}

void live_tasks_add(struct live_tasks *tasks, const struct record *record) {
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        if (record->event && event_marks_off_cpu(record->event))
            add_wait_sample(tasks, record);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        add_switch(tasks, record);
        break;
    case PERF_RECORD_CGROUP:
        append_at(tasks, record->bytes, 0, &tasks->cgroups);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
    case PERF_RECORD_KSYMBOL:
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        add_task_record(tasks, record);
        break;
    default:
        break;
    }
}

void live_tasks_end_waits(struct live_tasks *tasks, uint64_t time, struct output *out) {
    MAP_EACH (struct departure, departure, &tasks->departures) {
        if (!departure->change.size)
            continue;
        uint8_t *misc = append_at(tasks, departure->change.data, time, out) +
                        offsetof(struct perf_event_header, misc);
        uint16_t back_in = load_u16(misc) & PERF_RECORD_MISC_CPUMODE_MASK;
        memcpy(misc, &back_in, sizeof back_in);
    }
}

void live_tasks_resume_waits(struct live_tasks *tasks, uint64_t time, struct output *out) {
    MAP_EACH (struct departure, departure, &tasks->departures) {
        if (departure->sample.size)
            append_at(tasks, departure->sample.data, time, out);
        if (departure->change.size)
            append_at(tasks, departure->change.data, time, out);
    }
}
