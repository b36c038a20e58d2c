#include "count/default_events.h"

#include "events/open/refusal.h"
#include "events/pmu.h"
#include "events/syntax/parser.h"

static struct error *add_if_offered(struct event_list *list, const struct kernel *kernel,
                                    const char *name) {
    AUTO_PMUS struct pmus pmus = {0};
    pmus_load(&pmus, kernel);
    VEC_EACH (core, &pmus.cores) {
        AUTO_FREE char *terms = pmu_alias_terms(kernel, *core, name);
        if (terms)
            return event_list_parse(list, kernel, name);
    }
    return NULL;
}

struct error *stat_events_add_basic(struct event_list *list, const struct target *target) {
    const struct kernel *kernel = target->kernel;
    TRY(event_list_parse(list, kernel, target->kind == TARGET_CPUS ? "cpu-clock" : "task-clock"));
    TRY(event_list_parse(list, kernel, "context-switches,cpu-migrations,page-faults,cycles"));
    TRY(add_if_offered(list, kernel, "stalled-cycles-frontend"));
    TRY(add_if_offered(list, kernel, "stalled-cycles-backend"));
    return event_list_parse(list, kernel, "instructions,branches,branch-misses");
}

struct error *stat_events_add_detail(struct event_list *list, const struct kernel *kernel,
                                     unsigned level) {
    static const char *const levels[] = {
        "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
        ("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
         "iTLB-load-misses"),
        "L1-dcache-prefetches,L1-dcache-prefetch-misses"};
    for (size_t i = 0; i < level && i < COUNT_OF(levels); i++)
        TRY(event_list_parse(list, kernel, levels[i]));
    return NULL;
}

// Ice Lake and later have the first set, Atom cores the second, and older cores the third.
static const char *const topdown_sets[][5] = {
    {"slots", "topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound"},
    {"topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound"},
    {"topdown-total-slots", "topdown-slots-retired", "topdown-slots-issued",
     "topdown-fetch-bubbles", "topdown-recovery-bubbles"}};

// NULL unless the PMU has them all. `whole_core` is set if one also counts the sibling thread.
static char *topdown_group(const struct kernel *kernel, const char *pmu, const char *const *names,
                           bool *whole_core) {
    AUTO_OUTPUT struct output group = {0};
    for (size_t i = 0; i < COUNT_OF(topdown_sets[0]) && names[i]; i++) {
        AUTO_FREE char *terms = pmu_alias_terms(kernel, pmu, names[i]);
        if (!terms)
            return NULL;
        *whole_core |= strstr(terms, "any=1") != NULL;
        output_printf(&group, "%c%s/%s/", i ? ',' : '{', pmu, names[i]);
    }
    output_char(&group, '}');
    return output_take(&group);
}

struct error *stat_events_add_topdown(struct event_list *list, const struct kernel *kernel,
                                      bool per_core) {
    AUTO_PMUS struct pmus pmus = {0};
    pmus_load(&pmus, kernel);
    if (!pmus.cores.count)
        return error_wrap(refusal_of_hardware(kernel), "--topdown");
    size_t before = list->specs.count;
    VEC_EACH (core, &pmus.cores) {
        AUTO_FREE char *group = NULL;
        bool whole_core = false;
        for (size_t set = 0; set < COUNT_OF(topdown_sets) && !group; set++)
            group = topdown_group(kernel, *core, topdown_sets[set], &whole_core);
        if (group && whole_core && !per_core)
            return error_new("--topdown: this CPU counts slots for both threads of a core "
                             "together; add -a --per-core");
        if (group)
            TRY(event_list_parse(list, kernel, group));
    }
    return list->specs.count > before
               ? NULL
               : error_new("--topdown: the kernel lists no top-down events for this CPU");
}

void stat_events_explain(const struct totals *totals, struct notes *notes) {
    const struct kernel *kernel = totals->target->kernel;
    bool lacks_hardware = false, missed_turn = false;
    MAP_EACH (struct count, row, &totals->rows) {
        lacks_hardware |= row->state == COUNT_NOT_SUPPORTED && !row->spec->from_rusage &&
                          event_spec_is_hardware(row->spec);
        missed_turn |= row->state == COUNT_NOT_COUNTED && row->possible_ns;
    }
    if (lacks_hardware && !machine_has_counters(kernel)) {
        struct error *why = refusal_of_hardware(kernel);
        notes_add(notes, "<not supported>: %s", why->message);
        error_free(why);
    }
    if (missed_turn)
        notes_add(notes, "<not counted>: no counter was free; count fewer events or for longer%s",
                  kernel_setting(kernel, "nmi_watchdog", 0)
                      ? ", or free one with: sudo sysctl kernel.nmi_watchdog=0"
                      : "");
}
