#include "count/derived_metrics.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"

// A generic event as one number, whichever kind of core it is counted on.
#define KIND(type, config) ((uint64_t)(type) << 32 | (uint32_t)(config))
#define HARDWARE(name) KIND(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name)
#define LOADS(cache) KIND(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache)
#define MISSES(cache, unit)                                                                        \
    { LOADS(cache) | PERF_COUNT_HW_CACHE_RESULT_MISS << 16, LOADS(cache), unit, true }

static const struct ratio {
    uint64_t part, whole;
    const char *unit;
    bool percent;
} ratios[] = {
    {HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), "insn per cycle", false},
    {HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), "of all branches", true},
    {HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), "of all cache refs", true},
    {HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), "frontend cycles idle", true},
    {HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), "backend cycles idle", true},
    MISSES(L1D, "of all L1-dcache accesses"),
    MISSES(L1I, "of all L1-icache accesses"),
    MISSES(LL, "of all LL-cache accesses"),
    MISSES(DTLB, "of all dTLB cache accesses"),
    MISSES(ITLB, "of all iTLB cache accesses")};

static uint64_t kind_of(const struct count *count) {
    return KIND(count->spec->event.attr.type, count->spec->event.attr.config);
}

static bool same_text(const char *a, const char *b) {
    return strcmp(a ? a : "", b ? b : "") == 0;
}

// NULL unless the CPU is hybrid.
static const char *kind_of_core(const struct count *count) {
    return count->spec->cpus.count ? count->spec->pmu : NULL;
}

static bool count_the_same_code(const struct count *a, const struct count *b) {
    const struct perf_event_attr *left = &a->spec->event.attr, *right = &b->spec->event.attr;
    return left->config >> 32 == right->config >> 32 &&
           same_text(kind_of_core(a), kind_of_core(b)) &&
           left->exclude_user == right->exclude_user &&
           left->exclude_kernel == right->exclude_kernel &&
           left->exclude_host == right->exclude_host && left->exclude_idle == right->exclude_idle &&
           left->inherit == right->inherit && same_text(a->cgroup, b->cgroup);
}

// The count of another event at the same aggregate, or 0. One of the same group is best, since it
// was counted at the same times.
static double beside(const struct totals *totals, const struct count *count, uint64_t kind) {
    double value = 0;
    for (struct count_key key = {0, count->key.aggregate}; key.event < totals->events;
         key.event++) {
        const struct count *other = map_find(&totals->rows, &key);
        if (!other || other->state != COUNT_COUNTED || kind_of(other) != kind ||
            !count_the_same_code(count, other))
            continue;
        if (value == 0 || other->spec->event.group_leader == count->spec->event.group_leader)
            value = other->value.mean;
    }
    return value;
}

static bool is_topdown(const struct count *count, const char *name) {
    const char *found = strstr(count->spec->event.name, "topdown-");
    return found && str_starts(found + strlen("topdown-"), name);
}

// In slots, or NaN if that event was not counted beside this one.
static double topdown_slots(const struct totals *totals, const struct count *count,
                            const char *name) {
    MAP_EACH (struct count, other, &totals->rows)
        if (other->key.aggregate == count->key.aggregate && other->state == COUNT_COUNTED &&
            other->spec->event.group_leader == count->spec->event.group_leader &&
            is_topdown(other, name))
            return other->value.mean * other->spec->scale;
    return NAN;
}

// Level 1 of the top-down method divides the pipeline's slots into four parts. Newer CPUs count
// each part; for older ones they follow from five counts, and each is shown beside one of those.
static struct derived_metric topdown_of(const struct totals *totals, const struct count *count) {
    static const struct {
        const char *unit, *part, *beside;
    } parts[] = {{"retiring", "retiring", "slots-retired"},
                 {"bad speculation", "bad-spec", "slots-issued"},
                 {"frontend bound", "fe-bound", "fetch-bubbles"},
                 {"backend bound", "be-bound", "total-slots"}};
    double slots[COUNT_OF(parts)], all = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        all += slots[i] = topdown_slots(totals, count, parts[i].part);
    if (isnan(all)) {
        all = topdown_slots(totals, count, "total-slots");
        slots[0] = topdown_slots(totals, count, "slots-retired");
        slots[1] = topdown_slots(totals, count, "slots-issued") - slots[0] +
                   topdown_slots(totals, count, "recovery-bubbles");
        slots[2] = topdown_slots(totals, count, "fetch-bubbles");
        slots[3] = all - slots[0] - slots[1] - slots[2];
    }
    for (size_t i = 0; i < COUNT_OF(parts) && all > 0 && !isnan(slots[3]); i++)
        if (is_topdown(count, parts[i].part) || is_topdown(count, parts[i].beside))
            return (struct derived_metric){parts[i].unit, fmax(100 * slots[i] / all, 0), 2, true};
    return (struct derived_metric){0};
}

static const char *const rate_units[] = {"/sec", "K/sec", "M/sec", "G/sec"};

// Events for each second of CPU time, or of elapsed time for those of a whole package.
static struct derived_metric rate_of(const struct totals *totals, const struct count *count) {
    uint64_t time = totals->unscaled ? count->running_ns : count->possible_ns;
    double ns =
        count->spec->uncore ? totals->elapsed.mean : (double)time / (double)totals->elapsed.count;
    if (kind_of(count) == HARDWARE(CPU_CYCLES))
        return (struct derived_metric){"GHz", count->value.mean / ns, 3, false};
    double rate = count->value.mean * count->spec->scale * NS_PER_SECOND / ns;
    size_t unit = 0;
    for (; rate >= 1000 && unit + 1 < COUNT_OF(rate_units); unit++)
        rate /= 1000;
    return (struct derived_metric){rate_units[unit], rate, 3, false};
}

struct derived_metric derived_metric_of(const struct totals *totals, const struct count *count) {
    if (count->state != COUNT_COUNTED || event_is_dummy(&count->spec->event) ||
        totals->elapsed.mean <= 0)
        return (struct derived_metric){0};
    if (event_is_clock(&count->spec->event))
        return (struct derived_metric){"CPUs utilized", count->value.mean / totals->elapsed.mean, 3,
                                       false};
    struct derived_metric topdown =
        is_topdown(count, "") ? topdown_of(totals, count) : (struct derived_metric){0};
    if (topdown.unit)
        return topdown;
    for (const struct ratio *ratio = ratios; ratio < ratios + COUNT_OF(ratios); ratio++) {
        double whole = ratio->part == kind_of(count) ? beside(totals, count, ratio->whole) : 0;
        if (whole > 0)
            return (struct derived_metric){ratio->unit,
                                           count->value.mean / whole * (ratio->percent ? 100 : 1),
                                           2, ratio->percent};
    }
    return rate_of(totals, count);
}

struct derived_metric second_derived_metric_of(const struct totals *totals,
                                               const struct count *count) {
    if (kind_of(count) != HARDWARE(INSTRUCTIONS) || count->value.mean <= 0)
        return (struct derived_metric){0};
    double front = beside(totals, count, HARDWARE(STALLED_CYCLES_FRONTEND));
    double back = beside(totals, count, HARDWARE(STALLED_CYCLES_BACKEND));
    double stalls = front > back ? front : back;
    return (struct derived_metric){stalls > 0 ? "stalled cycles per insn" : NULL,
                                   stalls / count->value.mean, 2, false};
}

struct derived_metric derived_metric_without_prefix(struct derived_metric metric) {
    for (size_t unit = 1; unit < COUNT_OF(rate_units); unit++)
        if (metric.unit == rate_units[unit])
            return (struct derived_metric){rate_units[0], metric.value * pow(1000, (double)unit), 3,
                                           false};
    return metric;
}
