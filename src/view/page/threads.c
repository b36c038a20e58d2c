#include "view/page/threads.h"

#include "view/waits/words.h"

// In steps of the timeline. A picture cannot show a shorter stay on the path.
#define SHORTEST_STAY 0.25

static double steps_since_origin(const struct profile *profile, int32_t recording, uint64_t time) {
    uint64_t origin = page_origin(profile, (uint32_t)recording);
    return time > origin ? (double)(time - origin) / (double)profile->timeline->step_ns : 0;
}

// One stay for each time that the path passes through a thread.
static void put_critical_path(struct page_model *model, const struct export_request *request,
                              struct json *json) {
    const path_step_vec *path = &request->critical_path;
    double from = 0;
    json_array(json, "criticalPath");
    VEC_EACH (step, path) {
        bool is_last = step == vec_last(path);
        if (step == path->items)
            from = steps_since_origin(request->profile, 0, step->start);
        double to = steps_since_origin(request->profile, 0, step->start + step->length);
        if (!is_last && (step[1].thread == step->thread || to - from < SHORTEST_STAY))
            continue;
        struct task_id id = {0, step->thread->pid, step->thread->tid};
        json_object(json, NULL);
        json_u64(json, "thread", page_model_thread(model, id, NULL));
        json_double(json, "from", from, 3);
        json_double(json, "to", to, 3);
        json_end_object(json);
        from = to;
    }
    json_end_array(json);
}

// A thread hangs under its process, and a process under the one that forked it.
static bool find_parent(const struct task_table *tasks, struct task_id id, struct task_id *parent) {
    const struct task_life *life = task_table_find(tasks, id);
    *parent = id;
    if (id.pid == id.tid && life && life->parent_pid)
        parent->pid = life->parent_pid;
    parent->tid = parent->pid;
    const struct task_life *above = task_table_find(tasks, *parent);
    return parent->pid > 0 && parent->tid != id.tid && above && above->comm;
}

static void put_thread(struct page_model *model, const struct export_request *request,
                       struct page_thread thread, struct json *json) {
    static const struct task_life unknown;
    const struct task_life *life = task_table_find(request->tasks, thread.id);
    life = life ? life : &unknown;
    AUTO_FREE char *arguments = life->arguments.size ? command_line_text(&life->arguments) : NULL;
    struct task_id parent;
    int32_t recording = thread.id.recording;
    json_object(json, NULL);
    json_string(json, "name", life->comm ? life->comm : thread.comm ? thread.comm : "");
    json_string(json, "command", arguments);
    json_i64(json, "pid", thread.id.pid);
    json_i64(json, "tid", thread.id.tid);
    json_i64(json, "recording", recording);
    json_i64(json, "parent",
             find_parent(request->tasks, thread.id, &parent)
                 ? (int64_t)page_model_thread(model, parent, NULL)
                 : -1);
    json_double(json, "from", steps_since_origin(request->profile, recording, life->start), 3);
    json_double(json, "to",
                life->end ? steps_since_origin(request->profile, recording, life->end)
                          : (double)model->steps,
                3);
    json_end_object(json);
}

void page_put_threads(struct page_model *model, const struct export_request *request,
                      struct json *json) {
    put_critical_path(model, request, json);
    json_array(json, "threads");
    for (size_t i = 0; i < model->threads.count; i++) // which grows, as parents are found
        put_thread(model, request, *(struct page_thread *)map_at(&model->threads, i), json);
    json_end_array(json);
}
