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
