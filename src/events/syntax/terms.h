// What stands between an event's slashes, as in cpu/event=0x3c,period=1000/.
#pragma once

#include "events/pmu.h"

// Applies the terms in turn. Those of the event's PMU count too, if it has one. A name= term goes
// to `*name`, for the caller to free.
MUST_USE struct error *terms_apply(const struct kernel *kernel, const struct pmus *pmus,
                                   const char *text, struct event_spec *spec, char **name);

// The length of the text up to the first of `stops` that is not in single quotes.
size_t unquoted_span(const char *text, const char *stops);
// rNNN or r0xNNN.
bool parse_raw_code(const char *text, uint64_t *code);
