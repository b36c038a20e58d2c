// Writes the counts of `stat record` as a perf.data file or pipe.
#pragma once

#include "count/totals.h"

struct stat_writer_options {
    int fd; // not owned
    const char *name;
    bool pipe;
    string_vec command_line;
    uint64_t interval_ms;
};

struct stat_writer;

// The options must outlive it.
struct stat_writer *stat_writer_create(const struct stat_writer_options *options);
void stat_writer_destroy(struct stat_writer *writer);

// Once the counters are open. `totals` gives the target and the way of counting.
MUST_USE struct error *stat_writer_begin(struct stat_writer *writer,
                                         const struct counters *counters,
                                         const struct totals *totals);
// At the end of each interval, or else once. `progress` and `usage` count from the start.
MUST_USE struct error *stat_writer_add_round(struct stat_writer *writer,
                                             const reading_vec *progress,
                                             const struct run_usage *usage);
MUST_USE struct error *stat_writer_finish(struct stat_writer *writer);
