#include "analysis/task_tree.h"

static bool observe(void *context, struct stream *stream, const struct stream_item *item,
                    struct weights *weights,
                    uint32_t *label) { // NOLINT(readability-non-const-parameter)
    (void)stream, (void)weights, (void)label;
    struct task_table *table = context;
    while (table->by_recording.count < table->profile->recordings.count)
        vec_push(&table->by_recording, tasks_empty(false));
    tasks_apply(vec_last(&table->by_recording), item);
    return true;
}

void task_table_watch(struct task_table *table, struct profile *profile) {
    *table = (struct task_table){.profile = profile, .tasks = MAP_OF(struct task_life, id)};
    profile_observe(profile, (struct profile_observer){observe, table});
}

static void add_recording(struct task_table *table, int32_t recording) {
    const struct tasks *tasks = &table->by_recording.items[recording];
    VEC_EACH (task, &tasks->all) {
        bool added;
        struct task_life *life =
            map_upsert(&table->tasks, &(struct task_id){recording, task->pid, task->tid}, &added);
        life->comm = task->comm;
        life->end = task->end;
        if (added && task->parent != NO_TASK) {
            life->parent_pid = tasks->all.items[task->parent].pid;
            life->start = task->start;
        }
    }
    struct cursor lines = command_lines_of(table->profile->recordings.items[recording].header);
    for (struct command_line line; command_line_next(&lines, &line);) {
        struct task_life *life =
            map_upsert(&table->tasks, &(struct task_id){recording, line.pid, line.pid}, NULL);
        if (line.time >= life->arguments.time)
            life->arguments = line;
    }
}

void task_table_finish(struct task_table *table) {
    for (size_t recording = 0; recording < table->by_recording.count; recording++)
        add_recording(table, (int32_t)recording);
}

void task_table_deinit(struct task_table *table) {
    VEC_EACH (tasks, &table->by_recording)
        tasks_deinit(tasks);
    vec_free(&table->by_recording);
    map_deinit(&table->tasks);
}

const struct task_life *task_table_find(const struct task_table *table, struct task_id id) {
    return map_find(&table->tasks, &id);
}
