#include "count/usage.h"

#include "base/clock.h"

static uint64_t ns_of(struct timeval time) {
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

void run_usage_add_rusage(struct run_usage *usage, const struct rusage *rusage) {
    usage->has_rusage = true;
    usage->user_ns = ns_of(rusage->ru_utime);
    usage->system_ns = ns_of(rusage->ru_stime);
    usage->peak_bytes = (uint64_t)rusage->ru_maxrss * 1024;
    usage->minor_faults = (uint64_t)rusage->ru_minflt;
    usage->major_faults = (uint64_t)rusage->ru_majflt;
    usage->switches = (uint64_t)(rusage->ru_nvcsw + rusage->ru_nivcsw);
}

static bool software_count(const struct run_usage *usage, uint64_t config, uint64_t *count) {
    switch (config) {
    case PERF_COUNT_SW_CPU_CLOCK:
    case PERF_COUNT_SW_TASK_CLOCK:
        *count = usage->user_ns + usage->system_ns;
        return true;
    case PERF_COUNT_SW_PAGE_FAULTS:
        *count = usage->minor_faults + usage->major_faults;
        return true;
    case PERF_COUNT_SW_PAGE_FAULTS_MIN:
        *count = usage->minor_faults;
        return true;
    case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
        *count = usage->major_faults;
        return true;
    case PERF_COUNT_SW_CONTEXT_SWITCHES:
        *count = usage->switches;
        return true;
    default:
        return false;
    }
}

bool usage_covers(const struct event_spec *spec) {
    const struct perf_event_attr *attr = &spec->event.attr;
    return spec->tool || (spec->from_rusage && attr->type == PERF_TYPE_SOFTWARE && attr->inherit &&
                          !attr->exclude_user && !attr->exclude_kernel &&
                          software_count(&(struct run_usage){0}, attr->config, &(uint64_t){0}));
}

bool usage_count(const struct run_usage *usage, const struct event_spec *spec, uint64_t *count) {
    const uint64_t of_tools[] = {[TOOL_ELAPSED] = usage->elapsed_ns,
                                 [TOOL_USER] = usage->user_ns,
                                 [TOOL_SYSTEM] = usage->system_ns,
                                 [TOOL_PEAK_MEMORY] = usage->peak_bytes};
    *count = of_tools[spec->tool];
    if (!spec->tool)
        software_count(usage, spec->event.attr.config, count);
    return usage->has_rusage || spec->tool == TOOL_ELAPSED;
}

uint64_t usage_time(const struct run_usage *usage, const struct event_spec *spec) {
    uint64_t time = usage->user_ns + usage->system_ns;
    if (spec->tool && spec->tool != TOOL_PEAK_MEMORY)
        usage_count(usage, spec, &time);
    return time;
}
