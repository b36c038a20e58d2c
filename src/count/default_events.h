// The events that stat counts by default, and why some events show no count.
#pragma once

#include "count/totals.h"

MUST_USE struct error *stat_events_add_basic(struct event_list *list, const struct target *target);
// Those of -d, -dd and -ddd.
MUST_USE struct error *stat_events_add_detail(struct event_list *list, const struct kernel *kernel,
                                              unsigned level);
void stat_events_explain(const struct totals *totals, struct notes *notes);
