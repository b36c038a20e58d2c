#include "perfdata/attr.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>

#include "base/output.h"
#include "perfdata/read/swap.h"

uint64_t attr_flags(const struct perf_event_attr *attr) {
    return load_u64((const uint8_t *)attr + offsetof(struct perf_event_attr, read_format) + 8);
}

struct perf_event_attr attr_read(struct cursor stored) {
    struct perf_event_attr attr = {0};
    memcpy(&attr, stored.at, min_u64(cursor_left(&stored), sizeof attr));
    if (stored.swap)
        swap_attr(&attr);
    return attr;
}

struct perf_event_attr attr_read_sized(struct cursor *cursor) {
    struct cursor ahead = *cursor;
    cursor_skip(&ahead, offsetof(struct perf_event_attr, size));
    return attr_read(cursor_slice(cursor, max_u64(cursor_u32(&ahead), PERF_ATTR_SIZE_VER0)));
}

static const char *const hardware_names[] = {
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
};

static const char *const software_names[] = {
    "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
    "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
    "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches",
};

static char *cache_name(uint64_t config) {
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const outcomes[][2] = {
        {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
    uint64_t cache = config & 0xff, operation = config >> 8 & 0xff, result = config >> 16;
    if (cache >= COUNT_OF(caches) || operation >= COUNT_OF(outcomes) || result > 1)
        return str_copy("unknown-cache");
    return str_format("%s-%s", caches[cache], outcomes[operation][result]);
}

char *attr_base_name(const struct perf_event_attr *attr) {
    uint64_t config = attr->config;
    uint32_t generic = (uint32_t)config; // on a hybrid CPU the upper half names the PMU
    switch (attr->type) {
    case PERF_TYPE_HARDWARE:
        return str_copy(generic < COUNT_OF(hardware_names) ? hardware_names[generic]
                                                           : "unknown-hardware");
    case PERF_TYPE_SOFTWARE:
        return str_copy(config < COUNT_OF(software_names) ? software_names[config]
                                                          : "unknown-software");
    case PERF_TYPE_HW_CACHE:
        return cache_name(generic);
    case PERF_TYPE_TRACEPOINT:
        return str_format("tracepoint-%" PRIu64, config);
    case PERF_TYPE_RAW:
        return str_format("raw 0x%" PRIx64, config);
    case PERF_TYPE_BREAKPOINT:
        return str_format("mem:0x%" PRIx64 ":%s%s%s", (uint64_t)attr->bp_addr,
                          attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
                          attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
                          attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
    default:
        return str_format("pmu-%u/config=0x%" PRIx64 "/", attr->type, config);
    }
}

char *attr_name(const struct perf_event_attr *attr) {
    AUTO_OUTPUT struct output modifiers = {0};
    if (attr->exclude_kernel || attr->exclude_user || attr->exclude_hv)
        output_printf(&modifiers, "%s%s%s", attr->exclude_kernel ? "" : "k",
                      attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
    output_repeat(&modifiers, 'p', attr->precise_ip);
    if (attr->exclude_host)
        output_char(&modifiers, 'G');
    AUTO_FREE char *base = attr_base_name(attr);
    return modifiers.size ? str_format("%s:%s", base, output_string(&modifiers)) : TAKE(base);
}
