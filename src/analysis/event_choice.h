// Finds events by the names that users type.
#pragma once

#include "profile/profile.h"

// "cycles" also stands for "cycles:u", "cycles/period=9/" and "cpu_atom/cycles/".
bool event_name_matches(const char *name, const char *typed);

// Appends the events that a list with commas names, in the list's order. A name that is exactly
// an event's chooses only that.
MUST_USE struct error *profile_choose_events(const struct profile *profile, const char *list,
                                             u32_vec *chosen);
