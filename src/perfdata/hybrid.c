#include "perfdata/hybrid.h"

#include "base/text.h"

// Older recordings do not list their core PMUs, and perf lists only Intel's.
static bool is_core_pmu(const struct header *header, const struct event *event, const char *pmu) {
    VEC_EACH (hybrid, &header->hybrid_pmus)
        if (str_equal(hybrid->name, pmu))
            return true;
    uint32_t type = event->attr.type;
    bool names_its_pmu =
        (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE) && event->attr.config >> 32;
    return names_its_pmu || str_starts(pmu, "cpu_") || str_starts(pmu, "armv") ||
           str_starts(pmu, "apple_");
}

// NULL unless the name is PMU/EVENT/MODIFIERS with the PMU of a kind of core.
static char *name_without_pmu(const struct header *header, const struct event *event) {
    const char *first = strchr(event->name, '/'), *last = strrchr(event->name, '/');
    if (first == last)
        return NULL;
    AUTO_FREE char *pmu = str_copy_n(event->name, (size_t)(first - event->name));
    if (!is_core_pmu(header, event, pmu))
        return NULL;
    const char *modifiers = last + 1 + (last[1] == ':');
    return str_format("%.*s%s%s", (int)(last - first - 1), first + 1, *modifiers ? ":" : "",
                      modifiers);
}

char *event_name_across_cores(const struct header *header, const struct event *event) {
    AUTO_FREE char *name = name_without_pmu(header, event);
    size_t pmu_length = strcspn(event->name, "/") + 1;
    for (size_t i = 0; name && i < header->events.count; i++) {
        const struct event *other = header->events.items[i];
        if (strncmp(other->name, event->name, pmu_length) == 0)
            continue;
        AUTO_FREE char *other_name = name_without_pmu(header, other);
        if (other_name && str_equal(other_name, name))
            return TAKE(name);
    }
    return NULL;
}
