#include "record/source/perf/scheduler_events.h"

#include "events/syntax/parser.h"

struct event_spec *add_tracepoint_if_allowed(struct event_list *events, const struct kernel *kernel,
                                             const char *name) {
    size_t count = events->specs.count;
    if (error_discard(event_list_parse(events, kernel, name)))
        return NULL;
    struct event_spec *spec = *vec_last(&events->specs);
    spec->event.attr.sample_period = 1;
    spec->own_period = spec->chose_privilege = true;

    // Reading tracefs and sampling a tracepoint's fields are two permissions.
    struct perf_event_attr trial = {.type = PERF_TYPE_TRACEPOINT,
                                    .size = PERF_ATTR_SIZE_VER0,
                                    .config = spec->event.attr.config,
                                    .sample_period = 1,
                                    .sample_type = PERF_SAMPLE_RAW,
                                    .disabled = 1};
    int fd = kernel->open_event(kernel->context, &trial, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0) {
        event_list_truncate(events, count);
        return NULL;
    }
    kernel->close(kernel->context, fd);
    return spec;
}

void add_wakeup_event(struct event_list *events, const struct kernel *kernel) {
    struct event_spec *spec = add_tracepoint_if_allowed(events, kernel, "sched:sched_waking");
    if (spec)
        spec->event.attr.config1 = WAKEUP_MARK;
}
