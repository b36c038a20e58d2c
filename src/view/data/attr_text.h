// An event's attr by the names of its fields, as `perf evlist -v` has it.
#pragma once

#include "perfdata/header.h"
#include "view/json.h"

// "type: 1 (PERF_TYPE_SOFTWARE), size: 128, ...", with `equals` after each name. Fields that are
// zero are left out.
void attr_print(const struct perf_event_attr *attr, const char *equals, struct output *out);
// An array with each event's name, group, ids and attr.
void events_print_json(const struct header *header, const char *key, struct json *json);
// "NAME{cycles,instructions}"
void group_print(const struct header *header, const struct event *leader, struct output *out);
