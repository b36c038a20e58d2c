// On a hybrid CPU each kind of core has a PMU of its own, so one event such as `cycles` is recorded
// as several: cpu_core/cycles/ and cpu_atom/cycles/.
#pragma once

#include "perfdata/header.h"

// The name without its PMU, such as "cycles:u" for "cpu_core/cycles/u", if the recording has the
// same event on another kind of core. Else NULL. The caller frees it.
char *event_name_across_cores(const struct header *header, const struct event *event);
