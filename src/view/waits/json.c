#include "view/json.h"
#include "view/waits/waits.h"

static void put_function(struct json *json, const struct function *function) {
    json_string(json, "sym", function ? function->name : "[unknown]");
}

// Root first, without the marker that is the leaf of a wait.
static void put_stack(struct json *json, struct call_chain chain) {
    json_array(json, "stack");
    for (uint32_t i = chain.depth; i--;)
        if (i || call_chain_at(chain, i)->kind != FUNCTION_MARKER)
            json_string(json, NULL, call_chain_at(chain, i)->name);
    json_end_array(json);
}

static void put_arguments(struct json *json, const struct command_line *arguments) {
    AUTO_VEC string_vec words = arguments ? command_line_split(arguments) : (string_vec){0};
    if (arguments)
        json_strings(json, "args", (char *const *)words.items, words.count);
    else
        json_null(json, "args");
}

static void put_row(struct json *json, const struct wait_row *row) {
    json_object(json, NULL);
    json_string(json, "kind", wait_reason_name(row->reason));
    json_string(json, "comm", row->comm);
    put_function(json, row->function);
    json_u64(json, "count", row->count);
    json_u64(json, "total_ns", row->total);
    json_u64(json, "median_ns", row->median);
    json_u64(json, "p99_ns", row->p99);
    json_u64(json, "max_ns", row->longest);
    json_array(json, "callers");
    for (uint32_t i = 0; i < row->callers.depth; i++)
        json_string(json, NULL, call_chain_at(row->callers, i)->name);
    json_end_array(json);
    json_end_object(json);
}

static void put_waker(struct json *json, const struct history *history, const struct wait *wait) {
    const struct wakeup *wakeup = wait_wakeup(history, wait);
    if (wakeup && !wakeup->by_exit)
        json_u64(json, "queued_ns", wait_queued_time(wait, wakeup));
    else
        json_null(json, "queued_ns");
    if (!wakeup) {
        json_null(json, "waker");
        return;
    }
    json_object(json, "waker");
    json_i64(json, "pid", wakeup->in_interrupt ? 0 : wakeup->pid);
    json_i64(json, "tid", wakeup->in_interrupt ? 0 : wakeup->tid);
    json_string(json, "comm", wakeup_name(wakeup));
    json_bool(json, "by_exit", wakeup->by_exit);
    put_stack(json, wakeup_chain(history, wakeup));
    json_end_object(json);
}

static void put_single_wait(struct json *json, const struct history *history,
                            struct single_wait single) {
    const struct wait *wait = single.wait;
    json_object(json, NULL);
    json_string(json, "kind", wait_reason_name(wait_reason_of(history, wait)));
    json_u64(json, "start_ns", wait->start - single.thread->origin);
    json_u64(json, "length_ns", wait->length);
    json_u64(json, "timestamp_ns", wait->start);
    json_i64(json, "pid", single.thread->pid);
    json_i64(json, "tid", single.thread->tid);
    json_string(json, "comm", wait->comm);
    put_arguments(json, history_arguments(history, single.thread, wait->start));
    put_function(json, history_function(history, wait->stack));
    put_stack(json, history_chain(history, wait->stack));
    put_waker(json, history, wait);
    json_end_object(json);
}

static void put_step(struct json *json, const struct history *history,
                     const struct path_step *step) {
    json_object(json, NULL);
    json_u64(json, "start_ns", step->start - step->thread->origin);
    json_u64(json, "length_ns", step->length);
    json_i64(json, "pid", step->thread->pid);
    json_i64(json, "tid", step->thread->tid);
    json_string(json, "comm", step->program->comm);
    put_arguments(json, step->arguments);
    json_string(json, "state", step_state_name(step->state));
    if (step->state == STEP_WAITING)
        json_string(json, "kind",
                    wait_reason_name(history_stack(history, step->stack)->site.reason));
    put_function(
        json, step->state == STEP_RUNNING
                  ? busiest_function(history, step->thread, step->start, step->start + step->length)
                  : history_function(history, step->stack));
    json_end_object(json);
}

void waits_print_json(const struct waits_view *view, struct output *out) {
    struct json json = {.out = out};
    json_object(&json, NULL);
    json_u64(&json, "duration_ns", view->history->duration);
    json_u64(&json, "lost", view->history->lost);
    json_array(&json, "rows");
    VEC_EACH (row, &view->rows)
        put_row(&json, row);
    json_end_array(&json);
    json_array(&json, "longest");
    VEC_EACH (single, &view->longest)
        put_single_wait(&json, view->history, *single);
    json_end_array(&json);
    json_array(&json, "critical_path");
    VEC_EACH (step, &view->path)
        put_step(&json, view->history, step);
    json_end_array(&json);
    json_end_object(&json);
    json_finish(&json);
}
