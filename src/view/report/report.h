// A whole report: a table for each event or group, as text or as JSON.
#pragma once

#include "view/report/table.h"

struct report_options {
    struct sort_keys keys;
    bool children;
    enum report_grouping {
        GROUPS_AS_RECORDED,
        GROUPS_NONE,
        GROUPS_ALL_IN_ONE
    } grouping;
    u32_vec events;      // as -e chose them; if empty, all
    uint32_t sort_event; // of a group
    bool by_mode;        // a column shows the share in kernel or user mode
    bool relative;       // shares are of what the filters keep
    metric_vec metrics;
    struct table_options table;
};

// The rows of the table that begins with this event.
struct rows_options report_rows_options(const struct profile *profile,
                                        const struct report_options *options, uint32_t event);

// Whether the report has a table for this event.
bool report_shows_event(const struct profile *profile, const struct report_options *options,
                        uint32_t event);

void report_print(const struct profile *profile, const struct report_options *options,
                  struct output *out);
void report_print_json(const struct profile *profile, const struct report_options *options,
                       struct output *out);

// Why the report has no rows, or NULL if it has some.
const char *report_why_empty(const struct profile *profile);
