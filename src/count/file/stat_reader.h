// Reads the counts that `stat record` wrote, assay's or perf's.
#pragma once

#include "count/totals.h"
#include "perfdata/read/reader.h"

struct stat_replay {
    struct aggregation *aggregation; // AGGREGATE_ALL takes the mode that the file was recorded with
    bool unscaled;
    // Told of each interval, or else once of the whole run, for which `at_ns` is 0.
    struct error *(*show)(void *context, const struct totals *totals, uint64_t at_ns);
    void *context;
};

MUST_USE struct error *stat_replay(const struct stat_replay *replay, struct reader *reader);
