// The events that stat counts by default, and why some events show no count.
#pragma once

#include "count/totals.h"

MUST_USE struct error *stat_events_add_basic(struct event_list *list, const struct target *target);
// Those of -d, -dd and -ddd.
MUST_USE struct error *stat_events_add_detail(struct event_list *list, const struct kernel *kernel,
                                              unsigned level);
// Those of --topdown: for each kind of core, a group of the level-1 events that it lists in sysfs.
// `per_core` tells whether the threads of a core are counted together.
MUST_USE struct error *stat_events_add_topdown(struct event_list *list, const struct kernel *kernel,
                                               bool per_core);
void stat_events_explain(const struct totals *totals, struct notes *notes);
