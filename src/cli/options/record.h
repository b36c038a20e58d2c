// The options that only record has.
#pragma once

#include "cli/options/options.h"
#include "record/recorder.h"

// Each adds a field to the samples.
struct field_options {
    bool address, data_source, time, period, cpu, identifier, weight, physical_address;
    bool data_page_size, code_page_size, transaction, cgroup;
};

struct record_options {
    struct recorder_options recorder;
    const char *compression, *switch_output, *keep, *user_registers, *interrupt_registers;
    struct field_options fields;
    bool any_branches;
    bool quiet, dry_run;
    unsigned verbose;
};

#define AUTO_RECORD_OPTIONS CLEANUP(record_options_deinit)

extern const struct option_group record_option_groups[];

// After parsing: completes `recorder` from the other members, and checks that all fits together.
MUST_USE struct error *record_options_settle(struct record_options *options);
void record_options_deinit(struct record_options *options);
