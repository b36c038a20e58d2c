// The kernel's sources of events, as sysfs describes them.
#pragma once

#include "events/event_list.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

// All zeroes has read nothing yet.
struct pmus {
    struct string_pool names;
    string_vec cores; // those that belong to CPUs: several on a hybrid CPU, none without counters
    bool loaded;
};

#define AUTO_PMUS CLEANUP(pmus_deinit)

// Does nothing the second time.
void pmus_load(struct pmus *pmus, const struct kernel *kernel);
void pmus_deinit(struct pmus *pmus);
bool machine_has_counters(const struct kernel *kernel);

// "imc" and "uncore_imc" both name uncore_imc_0 and uncore_imc_1. Globs work too.
bool pmu_matches(const char *pmu, const char *typed);
// Makes the event one of this PMU's: its type and CPUs. A generic event keeps its type, and
// names the PMU in the upper half of its config if there is more than one that it could mean.
MUST_USE struct error *pmu_adopt(const struct kernel *kernel, const struct pmus *pmus,
                                 const char *pmu, bool generic, struct event_spec *spec);

// The names of the events that the PMU lists.
void pmu_aliases(const struct kernel *kernel, const char *pmu, struct string_pool *names);
// The terms that such a name stands for, or NULL.
char *pmu_alias_terms(const struct kernel *kernel, const char *pmu, const char *alias);
void pmu_alias_unit(const struct kernel *kernel, const char *alias, struct event_spec *spec);

// Puts `value` into the bits that a format such as "config:0-7,32-35" gives.
MUST_USE struct error *pmu_format_store(const char *format, uint64_t value,
                                        struct perf_event_attr *attr);
