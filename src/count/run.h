// One run of stat: opens the counters, starts the command, and waits for the end.
#pragma once

#include "count/file/stat_writer.h"
#include "count/totals.h"
#include "target/control.h"
#include "target/workload.h"

enum {
    DELAY_UNTIL_TOLD = -1
};

struct stat_run {
    struct event_list *events; // after counting_configure
    struct target *target;
    struct aggregation *aggregation;
    struct notes *notes;
    struct counters_options opening;
    char *const *command; // or NULL
    enum workload_output command_output;
    struct control *control;    // or NULL
    struct stat_writer *writer; // or NULL
    int64_t delay_ms;
    uint64_t timeout_ms, interval_ms, interval_count; // 0 for none
    struct error *(*show_interval)(void *context, const struct totals *totals, uint64_t at_ns);
    void *context;

    // What came of the last run.
    int exit_status;
    int fatal_signal; // of the command, unless we or the user's Ctrl-C stopped it
    bool interrupted; // no other run should follow
};

// Adds the run to `totals`. It leaves SIGINT, SIGTERM and SIGCHLD blocked, so that one that comes
// between two runs is seen by the next.
MUST_USE struct error *stat_run_once(struct stat_run *stat_run, struct totals *totals);
