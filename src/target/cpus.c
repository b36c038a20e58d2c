#include "target/cpus.h"

#include "base/text.h"

static int compare_cpus(const void *a, const void *b) {
    return compare_u64(*(const uint32_t *)a, *(const uint32_t *)b);
}

static bool mark_range(char *range, bool *chosen, uint64_t *end) {
    char *dash = strchr(range, '-');
    if (dash)
        *dash = '\0';
    uint64_t first, last;
    if (!parse_u64(range, &first) || !parse_u64(dash ? dash + 1 : range, &last) || first > last ||
        last >= CPU_LIMIT)
        return false;
    memset(chosen + first, true, last - first + 1);
    *end = max_u64(*end, last + 1);
    return true;
}

struct error *cpus_parse(const char *text, u32_vec *cpus) {
    AUTO_FREE bool *chosen = NEW_ARRAY(bool, CPU_LIMIT);
    AUTO_FREE char *copy = str_copy(text);
    AUTO_VEC string_vec ranges = str_split(copy, ", ");
    uint64_t end = 0;
    bool valid = ranges.count > 0;
    VEC_EACH (range, &ranges)
        valid = valid && mark_range((char *)*range, chosen, &end);
    if (!valid)
        return error_new("'%s' is not a list of CPUs, such as 0-3,8", text);
    VEC_EACH (known, cpus)
        chosen[*known] = false;
    for (uint32_t cpu = 0; cpu < end; cpu++)
        if (chosen[cpu])
            vec_push(cpus, cpu);
    vec_sort(cpus, compare_cpus);
    return NULL;
}

// For a root folder without /sys: /proc/stat has a line "cpuN ..." for each online CPU.
static char *online_in_proc(const struct kernel *kernel) {
    AUTO_FREE char *times = kernel_text(kernel, "/proc/stat");
    struct output list = {0};
    for (const char *at = times; at && (at = strstr(at, "\ncpu"));) {
        at += strlen("\ncpu");
        output_printf(&list, "%.*s,", (int)strspn(at, "0123456789"), at);
    }
    return list.size ? output_take(&list) : NULL;
}

struct error *cpus_online(const struct kernel *kernel, u32_vec *cpus) {
    static const char path[] = "/sys/devices/system/cpu/online";
    AUTO_FREE char *text = kernel_text(kernel, "%s", path);
    if (!text)
        text = online_in_proc(kernel);
    if (!text)
        return error_new("cannot read %s or /proc/stat; run: sudo mount -t proc proc /proc", path);
    return cpus_parse(text, cpus);
}

bool cpus_contain(const u32_vec *cpus, uint32_t cpu) {
    return cpus->count && bsearch(&cpu, cpus->items, cpus->count, sizeof cpu, compare_cpus);
}
