// The options that only record has.
#pragma once

#include "cli/options/options.h"
#include "record/recorder.h"

struct record_options {
    struct recorder_options recorder;
    const char *compression, *switch_output, *keep, *user_registers, *interrupt_registers;
    bool ids_in_mappings, time_bounds,
        running_time; // always so; perf's options for them are accepted
    bool quiet, dry_run;
    unsigned verbose;
};

#define AUTO_RECORD_OPTIONS CLEANUP(record_options_deinit)

extern const struct option_group record_option_groups[];

// After parsing: completes `recorder` from the other members, and checks that all fits together.
MUST_USE struct error *record_options_settle(struct record_options *options);
void record_options_deinit(struct record_options *options);
