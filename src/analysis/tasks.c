#include "analysis/tasks.h"

struct latest_task {
    int32_t tid;
    uint32_t position;
};

struct tasks tasks_empty(bool keeps_mappings) {
    return (struct tasks){.latest = MAP_OF(struct latest_task, tid),
                          .keeps_mappings = keeps_mappings};
}

void tasks_deinit(struct tasks *tasks) {
    VEC_EACH (task, &tasks->all) {
        vec_free(&task->mappings);
        vec_free(&task->counts);
    }
    vec_free(&tasks->all);
    map_deinit(&tasks->latest);
    string_pool_deinit(&tasks->texts);
}

static uint32_t add_task(struct tasks *tasks, int32_t pid, int32_t tid) {
    struct latest_task *latest = map_upsert(&tasks->latest, &tid, NULL);
    latest->position = (uint32_t)tasks->all.count;
    vec_push(&tasks->all,
             (struct task_facts){.pid = pid, .tid = tid, .ppid = -1, .parent = NO_TASK});
    return latest->position;
}

static uint32_t position_of(struct tasks *tasks, int32_t pid, int32_t tid) {
    const struct latest_task *latest = map_find(&tasks->latest, &tid);
    return latest ? latest->position : add_task(tasks, pid, tid);
}

static struct task_facts *task_of(struct tasks *tasks, int32_t pid, int32_t tid) {
    uint32_t position = position_of(tasks, pid, tid);
    return &tasks->all.items[position];
}

// A parent always comes before its child, so the tasks form a forest whatever the input says.
static void apply_fork(struct tasks *tasks, const struct task_record *fork) {
    uint32_t parent = position_of(tasks, fork->ppid, fork->ptid);
    uint32_t child = add_task(tasks, fork->pid, fork->tid);
    struct task_facts *task = &tasks->all.items[child];
    task->ppid = fork->ptid;
    task->parent = parent;
    task->start = fork->time;
    task->comm = tasks->all.items[parent].comm;
}

static void apply_comm(struct tasks *tasks, const struct comm_record *comm) {
    struct task_facts *task = task_of(tasks, comm->pid, comm->tid);
    task->comm = string_pool_intern(&tasks->texts, comm->name);
    if (comm->exec)
        task->mappings.count = 0;
}

// The kernel writes one record for each CPU's counter. The first value is the event's own, also
// where the read format is that of a group.
static void apply_read(struct tasks *tasks, const struct record *record) {
    struct counter_reading whole;
    if (!record->event || record_counter_reading(record, &whole))
        return;
    struct cursor body = record_body(record);
    int32_t pid = (int32_t)cursor_u32(&body), tid = (int32_t)cursor_u32(&body);
    uint64_t format = record->event->attr.read_format;
    if (format & PERF_FORMAT_GROUP)
        cursor_skip(&body, sizeof(uint64_t) * (1U + !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
                                               !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING)));
    uint64_t value = cursor_u64(&body);
    if (body.failed)
        return;
    struct task_facts *task = task_of(tasks, pid, tid);
    VEC_EACH (count, &task->counts) {
        if (count->event == record->event) {
            count->value += value;
            return;
        }
    }
    vec_push(&task->counts, (struct task_count){record->event, value});
}

void tasks_apply(struct tasks *tasks, const struct stream_item *item) {
    const struct record *record = &item->record;
    struct task_record change;
    struct comm_record comm;
    struct mmap_record mmap;
    if (item->kind != ITEM_RECORD)
        return;
    if (record->type == PERF_RECORD_FORK && record_task(record, &change)) {
        apply_fork(tasks, &change);
    } else if (record->type == PERF_RECORD_EXIT && record_task(record, &change)) {
        task_of(tasks, change.pid, change.tid)->end = change.time;
    } else if (record->type == PERF_RECORD_COMM && record_comm(record, &comm)) {
        apply_comm(tasks, &comm);
    } else if (record->type == PERF_RECORD_READ) {
        apply_read(tasks, record);
    } else if ((record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
               tasks->keeps_mappings && record_mmap(record, &mmap) && mmap.pid >= 0) {
        struct task_facts *task = task_of(tasks, mmap.pid, mmap.pid);
        mmap.path = string_pool_intern(&tasks->texts, mmap.path);
        vec_push(&task->mappings, mmap);
    }
}
