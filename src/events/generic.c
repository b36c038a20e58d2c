#include "events/generic.h"

#include <strings.h>

#include "base/text.h"

#define HARDWARE(name, alias, config, description)                                                 \
    { name, alias, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config, description, TOOL_NONE }
#define SOFTWARE(name, alias, config, description)                                                 \
    { name, alias, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config, description, TOOL_NONE }
#define TOOL(name, tool, description)                                                              \
    { name, NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, description, TOOL_##tool }

static const struct generic_event events[] = {
    HARDWARE("cycles", "cpu-cycles", CPU_CYCLES, "clock cycles while the CPU is not halted"),
    HARDWARE("instructions", NULL, INSTRUCTIONS, "instructions completed"),
    HARDWARE("cache-references", NULL, CACHE_REFERENCES, "accesses, mostly to the last cache"),
    HARDWARE("cache-misses", NULL, CACHE_MISSES, "misses, mostly in the last cache"),
    HARDWARE("branches", "branch-instructions", BRANCH_INSTRUCTIONS, "branches completed"),
    HARDWARE("branch-misses", NULL, BRANCH_MISSES, "branches that were mispredicted"),
    HARDWARE("bus-cycles", NULL, BUS_CYCLES, "cycles of the bus clock"),
    HARDWARE("stalled-cycles-frontend", "idle-cycles-frontend", STALLED_CYCLES_FRONTEND,
             "cycles in which no instruction was issued"),
    HARDWARE("stalled-cycles-backend", "idle-cycles-backend", STALLED_CYCLES_BACKEND,
             "cycles in which no instruction was completed"),
    HARDWARE("ref-cycles", NULL, REF_CPU_CYCLES, "cycles at a fixed frequency"),
    SOFTWARE("cpu-clock", NULL, CPU_CLOCK, "time on a CPU, by that CPU's timer"),
    SOFTWARE("task-clock", NULL, TASK_CLOCK, "time on a CPU, by the task's clock"),
    SOFTWARE("page-faults", "faults", PAGE_FAULTS, "page faults"),
    SOFTWARE("minor-faults", NULL, PAGE_FAULTS_MIN, "page faults that needed no I/O"),
    SOFTWARE("major-faults", NULL, PAGE_FAULTS_MAJ, "page faults that needed I/O"),
    SOFTWARE("context-switches", "cs", CONTEXT_SWITCHES, "times that a task left a CPU"),
    SOFTWARE("cpu-migrations", "migrations", CPU_MIGRATIONS, "moves to another CPU"),
    SOFTWARE("cgroup-switches", NULL, CGROUP_SWITCHES, "switches to a task of another cgroup"),
    SOFTWARE("alignment-faults", NULL, ALIGNMENT_FAULTS, "unaligned accesses that trapped"),
    SOFTWARE("emulation-faults", NULL, EMULATION_FAULTS, "instructions that the kernel emulated"),
    SOFTWARE("bpf-output", NULL, BPF_OUTPUT, "data from BPF programs"),
    SOFTWARE("dummy", NULL, DUMMY, "counts nothing"),
    TOOL("duration_time", ELAPSED, "elapsed time"),
    TOOL("user_time", USER, "the command's time in user mode"),
    TOOL("system_time", SYSTEM, "the command's time in the kernel"),
    TOOL("peak_rss", PEAK_MEMORY, "the peak resident memory of the command's largest process"),
};

enum {
    SPELLINGS = 7,
    LOADS = 1 << PERF_COUNT_HW_CACHE_OP_READ,
    STORES = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
    PREFETCHES = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH
};

// Each is in the order of the kernel's numbers, with the usual spelling first.
static const char *const caches[PERF_COUNT_HW_CACHE_MAX][SPELLINGS] = {
    {"L1-dcache", "l1-d", "l1d", "L1-data"},
    {"L1-icache", "l1-i", "l1i", "L1-instruction"},
    {"LLC", "L2"},
    {"dTLB", "d-tlb", "Data-TLB"},
    {"iTLB", "i-tlb", "Instruction-TLB"},
    {"branch", "bpu", "btb", "bpc"},
    {"node"}};
static const char *const operations[PERF_COUNT_HW_CACHE_OP_MAX][SPELLINGS] = {
    {"load", "loads", "read"},
    {"store", "stores", "write"},
    {"prefetch", "prefetches", "speculative-read", "speculative-load"}};
static const char *const results[PERF_COUNT_HW_CACHE_RESULT_MAX][SPELLINGS] = {
    {"refs", "reference", "ops", "access"}, {"misses", "miss"}};
static const unsigned operations_of_cache[PERF_COUNT_HW_CACHE_MAX] = {LOADS | STORES | PREFETCHES,
                                                                      LOADS | PREFETCHES,
                                                                      LOADS | STORES | PREFETCHES,
                                                                      LOADS | STORES | PREFETCHES,
                                                                      LOADS,
                                                                      LOADS,
                                                                      LOADS | STORES | PREFETCHES};

// Steps over one of the words and the dash after it.
static bool take_word(const char **text, const char *const words[][SPELLINGS], unsigned count,
                      unsigned *which) {
    for (unsigned i = 0; i < count; i++) {
        for (const char *const *word = words[i]; *word; word++) {
            size_t length = strlen(*word);
            if (strncasecmp(*text, *word, length) != 0)
                continue;
            const char *after = *text + length;
            if (*after && (*after != '-' || !after[1]))
                continue;
            *text = after + (*after == '-');
            *which = i;
            return true;
        }
    }
    return false;
}

static struct generic_event cache_event(const char *name, unsigned cache, unsigned operation,
                                        unsigned result) {
    return (struct generic_event){
        .name = name, .type = PERF_TYPE_HW_CACHE, .config = cache | operation << 8 | result << 16};
}

static bool find_cache_event(const char *name, struct generic_event *found) {
    unsigned cache, operation = 0, result = 0;
    const char *rest = name;
    if (!take_word(&rest, caches, COUNT_OF(caches), &cache))
        return false;
    take_word(&rest, operations, COUNT_OF(operations), &operation);
    take_word(&rest, results, COUNT_OF(results), &result);
    *found = cache_event(name, cache, operation, result);
    return !*rest && operations_of_cache[cache] >> operation & 1;
}

bool generic_event_find(const char *name, struct generic_event *found) {
    for (const struct generic_event *event = events; event < events + COUNT_OF(events); event++) {
        if (str_equal(name, event->name) || (event->alias && str_equal(name, event->alias))) {
            *found = *event;
            return true;
        }
    }
    return find_cache_event(name, found);
}

void generic_events_each(void (*visit)(void *context, const struct generic_event *event),
                         void *context) {
    for (size_t i = 0; i < COUNT_OF(events); i++)
        visit(context, &events[i]);
    for (unsigned cache = 0; cache < COUNT_OF(caches); cache++) {
        for (unsigned kind = 0; kind < 2 * COUNT_OF(operations); kind++) {
            unsigned operation = kind / 2, misses = kind % 2;
            if (!(operations_of_cache[cache] >> operation & 1))
                continue;
            AUTO_FREE char *name =
                str_format("%s-%s%s", caches[cache][0], operations[operation][!misses],
                           misses ? "-misses" : "");
            struct generic_event event = cache_event(name, cache, operation, misses);
            visit(context, &event);
        }
    }
}
