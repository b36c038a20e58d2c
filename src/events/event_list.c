#include "events/event_list.h"

#include "base/text.h"
#include "events/syntax/modifiers.h"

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

// Whether there are counters shows only on opening, which adds the note.
struct error *event_list_add_default(struct event_list *list, const struct kernel *kernel,
                                     struct notes *notes) {
    (void)notes;
    TRY(event_list_parse(list, kernel, "cycles"));
    for (size_t i = list->last_parsed; i < list->specs.count; i++) {
        struct event_spec *spec = list->specs.items[i];
        spec->or_cpu_clock = spec->most_precise = true;
        spec->event.attr.precise_ip = 3;
    }
    return NULL;
}

void event_spec_name_modifiers(struct event_spec *spec, const char *modifiers) {
    if (!*modifiers)
        return;
    AUTO_FREE char *name = spec->event.name;
    const char *slash = strrchr(name, '/'), *colon = strrchr(name, ':');
    bool joins = (slash && modifiers_valid(slash + 1)) || (colon && modifiers_valid(colon + 1));
    spec->event.name = str_format("%s%s%s", name, joins ? "" : ":", modifiers);
}

bool event_spec_is_hardware(const struct event_spec *spec) {
    uint32_t type = spec->event.attr.type;
    return spec->core || type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE ||
           type == PERF_TYPE_RAW;
}

bool event_spec_sees_nothing(const struct event_spec *spec) {
    const struct perf_event_attr *attr = &spec->event.attr;
    return spec->user_only && attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
            attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
            attr->config == PERF_COUNT_SW_CGROUP_SWITCHES);
}
