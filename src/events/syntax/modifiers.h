// The letters after an event's colon, as in cycles:upp.
#pragma once

#include "events/event_list.h"

bool modifiers_valid(const char *text);
// `text` has the event's own modifiers and those of its group.
MUST_USE struct error *modifiers_apply(struct event_spec *spec, const char *text);
// Appends modifiers to the event's name: "cycles:u", "cpu/event=1/u".
void event_spec_name_modifiers(struct event_spec *spec, const char *modifiers);
