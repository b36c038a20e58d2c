#include "analysis/syscalls/tracker.h"

#include <inttypes.h>

#include "base/text.h"

// One system call number, in programs of one width.
struct numbered_call {
    struct call_number {
        int32_t number, compat;
    } key;
    uint32_t name; // its number in `names`, and its index in `totals`
    bool chosen;
};

struct caller {
    int32_t tid;
    struct numbered_call kind;
    struct syscall call; // under way if it is `entered`
    const struct trace_format *details_format;
    struct output details;
};

struct syscall_tracker {
    struct syscall_options options;
    struct trace_formats *formats;
    const struct trace_format *enter, *exit;
    const struct trace_field *enter_number, *arguments, *exit_number, *result;
    bool has_names; // the recording is of this architecture
    struct map numbers, callers;
    struct string_pool names;
    syscall_totals_vec totals;
};

struct error *syscall_tracker_create(const struct header *header,
                                     const struct syscall_options *options,
                                     struct syscall_tracker **result) {
    AUTO(syscall_tracker) *tracker = NEW(struct syscall_tracker);
    tracker->options = *options;
    tracker->numbers = MAP_OF(struct numbered_call, key);
    tracker->callers = MAP_OF(struct caller, tid);
    tracker->has_names = header_machine(header) == header_machine(&(struct header){0});
    TRY(trace_formats_require(header, &tracker->formats));
    VEC_EACH (event, &header->events) {
        const struct trace_format *format = trace_format_of(tracker->formats, *event);
        if (format && str_equal(format->name, "sys_enter"))
            tracker->enter = format;
        if (format && str_equal(format->name, "sys_exit"))
            tracker->exit = format;
    }
    if (!tracker->enter || !tracker->exit)
        return error_new("the recording holds no system calls; record with -e 'raw_syscalls:*'");
    tracker->enter_number = trace_field_named(tracker->enter, "id");
    tracker->arguments = trace_field_named(tracker->enter, "args");
    tracker->exit_number = trace_field_named(tracker->exit, "id");
    tracker->result = trace_field_named(tracker->exit, "ret");
    *result = TAKE(tracker);
    return NULL;
}

void syscall_tracker_destroy(struct syscall_tracker *tracker) {
    if (!tracker)
        return;
    MAP_EACH (struct caller, caller, &tracker->callers)
        output_deinit(&caller->details);
    map_deinit(&tracker->callers);
    map_deinit(&tracker->numbers);
    string_pool_deinit(&tracker->names);
    vec_free(&tracker->totals);
    trace_formats_destroy(tracker->formats);
    free(tracker);
}

static struct numbered_call kind_of(struct syscall_tracker *tracker, int64_t number,
                                    const struct trace_sample *sample) {
    struct call_number key = {(int32_t)number, sample->user_abi == PERF_SAMPLE_REGS_ABI_32 &&
                                                   tracker->formats->long_size == sizeof(uint64_t)};
    bool added;
    struct numbered_call *kind = map_upsert(&tracker->numbers, &key, &added);
    if (added) {
        const char *known = tracker->has_names ? syscall_name(key.number, key.compat) : NULL;
        AUTO_FREE char *name = known ? str_copy(known) : str_format("syscall_%d", key.number);
        kind->name = string_pool_number(&tracker->names, name);
        kind->chosen = syscall_choice_has(tracker->options.choice, name);
        vec_resize(&tracker->totals, tracker->names.strings.count);
        tracker->totals.items[kind->name].name = tracker->names.strings.items[kind->name];
    }
    return *kind;
}

static void end_call(struct syscall_tracker *tracker, struct caller *caller) {
    struct syscall *call = &caller->call;
    const struct syscall_options *options = &tracker->options;
    struct syscall_totals *totals = &tracker->totals.items[caller->kind.name];
    if (caller->kind.chosen && call->duration >= options->shortest_ns &&
        (!options->only_failures || syscall_failed(call))) {
        totals->calls += call->returned;
        totals->errors += syscall_failed(call);
        totals->total_ns += call->duration;
        totals->max_ns = max_u64(totals->max_ns, call->duration);
        call->name = totals->name;
        call->details =
            (struct trace_sample){.format = caller->details_format,
                                  .data = cursor_over(caller->details.data, caller->details.size)};
        call->details.data.swap = tracker->formats->swap;
        if (options->tell)
            options->tell(options->context, call);
    }
    call->entered = false;
    caller->details_format = NULL;
}

static void begin_call(struct caller *caller, struct numbered_call kind,
                       const struct stream_item *item) {
    caller->kind = kind;
    caller->call =
        (struct syscall){.comm = item->comm, .tid = item->tid, .start = item->record.time};
}

static void add_entry(struct syscall_tracker *tracker, struct caller *caller,
                      const struct stream_item *item, const struct trace_sample *sample) {
    if (caller->call.entered)
        end_call(tracker, caller);
    begin_call(caller, kind_of(tracker, trace_signed(sample, tracker->enter_number), sample), item);
    caller->call.entered = true;
    for (size_t i = 0; tracker->options.tell && i < SYSCALL_ARGUMENTS; i++)
        caller->call.arguments[i] = trace_element(sample, tracker->arguments, i);
}

static bool starts_a_task(const char *name) {
    return str_starts(name, "clone") || str_ends(name, "fork");
}

static void add_return(struct syscall_tracker *tracker, struct caller *caller,
                       const struct stream_item *item, const struct trace_sample *sample) {
    struct syscall *call = &caller->call;
    int64_t number = trace_signed(sample, tracker->exit_number);
    int64_t result = trace_signed(sample, tracker->result);
    // rt_sigreturn returns as number -1, and execve under the new program's number.
    bool paired =
        call->entered && (number == caller->kind.key.number || number < 0 ||
                          str_starts(tracker->totals.items[caller->kind.name].name, "execve"));
    if (paired) {
        call->duration = item->record.time - min_u64(call->start, item->record.time);
    } else {
        if (call->entered)
            end_call(tracker, caller);
        if (number < 0)
            return;
        begin_call(caller, kind_of(tracker, number, sample), item);
        if (!result && starts_a_task(tracker->totals.items[caller->kind.name].name))
            return;
    }
    call->returned = true;
    call->result = result;
    end_call(tracker, caller);
}

static void end_all_calls(struct syscall_tracker *tracker) {
    MAP_EACH (struct caller, caller, &tracker->callers)
        if (caller->call.entered)
            end_call(tracker, caller);
}

static void add_record(struct syscall_tracker *tracker, const struct record *record) {
    struct task_record task;
    uint64_t lost;
    // After a loss, the next return of a thread may be that of a later call.
    if (record->type == PERF_RECORD_LOST && record_lost(record, &lost) && lost)
        end_all_calls(tracker);
    struct caller *caller = record->type == PERF_RECORD_EXIT && record_task(record, &task)
                                ? map_find(&tracker->callers, &task.tid)
                                : NULL;
    if (!caller)
        return;
    if (caller->call.entered)
        end_call(tracker, caller);
    output_deinit(&caller->details);
    map_remove(&tracker->callers, &task.tid);
}

void syscall_tracker_add(struct syscall_tracker *tracker, const struct stream_item *item) {
    struct trace_sample sample;
    if (item->kind == ITEM_RECORD)
        add_record(tracker, &item->record);
    if (item->kind != ITEM_SAMPLE || (item->pid && item->pid == tracker->options.ignored_pid) ||
        !trace_sample_init(&sample, trace_format_of(tracker->formats, item->event), &item->record))
        return;
    struct caller *caller = map_upsert(&tracker->callers, &item->tid, NULL);
    if (sample.format == tracker->enter) {
        add_entry(tracker, caller, item, &sample);
    } else if (sample.format == tracker->exit) {
        add_return(tracker, caller, item, &sample);
    } else if (str_starts(sample.format->name, "sys_enter_")) { // just before or after the entry
        caller->details_format = sample.format;
        caller->details.size = 0;
        output_bytes(&caller->details, sample.data.at, cursor_left(&sample.data));
    }
}

static int compare_totals(const void *left, const void *right) {
    const struct syscall_totals *a = left, *b = right;
    return a->total_ns != b->total_ns ? compare_u64(b->total_ns, a->total_ns)
                                      : strcmp(a->name, b->name);
}

syscall_totals_vec syscall_tracker_finish(struct syscall_tracker *tracker) {
    end_all_calls(tracker);
    syscall_totals_vec made = {0};
    VEC_EACH (totals, &tracker->totals)
        if (totals->calls)
            vec_push(&made, *totals);
    vec_sort(&made, compare_totals);
    return made;
}
