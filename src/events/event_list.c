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

static bool is_on_pmu(const struct event_spec *spec, const char *pmu) {
    return str_starts(spec->pmu, pmu) ||
           (str_starts(spec->pmu, "cpu_") && str_equal(spec->pmu + strlen("cpu_"), pmu));
}

struct error *event_list_keep_pmu(struct event_list *list, const char *pmu) {
    size_t kept = 0, size;
    bool found = false;
    for (size_t first = 0; first < list->specs.count; first += size) {
        struct event_spec **group = &list->specs.items[first];
        size = group[0]->event.group_size;
        bool keeps = true;
        for (size_t i = 0; i < size; i++) {
            found |= group[i]->pmu && is_on_pmu(group[i], pmu);
            keeps &= !group[i]->pmu || !group[i]->cpus.count || is_on_pmu(group[i], pmu);
        }
        for (size_t i = 0; keeps && i < size; i++, kept++) {
            struct event_spec *spec = group[i];
            group[i] = list->specs.items[kept];
            list->specs.items[kept] = spec;
            spec->event.index = (uint32_t)kept;
            spec->event.group_leader = (uint32_t)(kept - i);
        }
    }
    event_list_truncate(list, kept);
    return found ? NULL
                 : error_new("none of the events is on a PMU named '%s'; see 'assay list'", pmu);
}

static char *copy_or_null(const char *text) {
    return text ? str_copy(text) : NULL;
}

void event_list_repeat(struct event_list *list, size_t count, uint32_t positions) {
    uint32_t offset = (uint32_t)list->specs.count;
    for (size_t i = 0; i < count; i++) {
        const struct event_spec *original = list->specs.items[i];
        struct event_spec *spec = mem_copy(original, sizeof *spec);
        char **texts[] = {
            &spec->event.name, &spec->event.group_name, &spec->pmu,        &spec->filter,
            &spec->unit,       &spec->call_graph,       &spec->tracepoint, &spec->probe.path};
        for (size_t text = 0; text < COUNT_OF(texts); text++)
            *texts[text] = copy_or_null(*texts[text]);
        spec->event.ids = spec->probe.offsets = (u64_vec){0};
        spec->cpus = (u32_vec){0};
        VEC_EACH (cpu, &original->cpus)
            vec_push(&spec->cpus, *cpu);
        VEC_EACH (place, &original->probe.offsets)
            vec_push(&spec->probe.offsets, *place);
        spec->event.index += offset;
        spec->event.group_leader += offset;
        spec->position += list->positions;
        vec_push(&list->specs, spec);
    }
    list->positions += positions;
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
