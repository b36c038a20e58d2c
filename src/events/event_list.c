#include "events/event_list.h"

#include "base/text.h"

struct event_spec *event_list_add(struct event_list *list, const char *name, uint32_t type,
                                  uint64_t config) {
    struct event_spec *spec = NEW(struct event_spec);
    uint32_t index = (uint32_t)list->specs.count;
    spec->event = (struct event){.attr = {.type = type, .config = config},
                                 .name = str_copy(name),
                                 .index = index,
                                 .group_leader = index,
                                 .group_size = 1};
    spec->scale = 1;
    spec->position = list->positions;
    vec_push(&list->specs, spec);
    return spec;
}

void event_list_truncate(struct event_list *list, size_t count) {
    while (list->specs.count > count) {
        struct event_spec *spec = list->specs.items[--list->specs.count];
        free(spec->event.name);
        free(spec->event.group_name);
        vec_free(&spec->event.ids);
        free(spec->pmu);
        vec_free(&spec->cpus);
        free(spec->filter);
        free(spec->unit);
        free(spec->call_graph);
        free(spec->tracepoint);
        free(spec->probe.path);
        vec_free(&spec->probe.offsets);
        free(spec);
    }
}

void event_list_deinit(struct event_list *list) {
    event_list_truncate(list, 0);
    vec_free(&list->specs);
    *list = (struct event_list){0};
}

struct error *event_list_filter(struct event_list *list, const char *filter) {
    bool applied = false;
    for (size_t i = list->last_parsed; i < list->specs.count; i++) {
        struct event_spec *spec = list->specs.items[i];
        if (spec->event.attr.type != PERF_TYPE_TRACEPOINT)
            continue;
        AUTO_FREE char *earlier = spec->filter;
        spec->filter = earlier ? str_format("(%s) && (%s)", earlier, filter) : str_copy(filter);
        applied = true;
    }
    return applied ? NULL : error_new("it must follow an -e that names a tracepoint");
}

bool event_spec_is_hardware(const struct event_spec *spec) {
    uint32_t type = spec->event.attr.type;
    return spec->core || type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE ||
           type == PERF_TYPE_RAW;
}

bool event_spec_is_cycles(const struct event_spec *spec) {
    const struct perf_event_attr *attr = &spec->event.attr;
    return attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;
}

bool event_spec_sees_nothing(const struct event_spec *spec) {
    const struct perf_event_attr *attr = &spec->event.attr;
    return spec->user_only && attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
            attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
            attr->config == PERF_COUNT_SW_CGROUP_SWITCHES);
}
