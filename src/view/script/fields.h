// Which fields `script` prints for each event: perf's defaults, and the syntax of -F.
#pragma once

#include "base/error.h"
#include "perfdata/header.h"

enum script_field {
    FIELD_COMM = 1 << 0,
    FIELD_PID = 1 << 1,
    FIELD_TID = 1 << 2,
    FIELD_CPU = 1 << 3,
    FIELD_MISC = 1 << 4,
    FIELD_TIME_OF_DAY = 1 << 5,
    FIELD_TIME = 1 << 6,
    FIELD_PERIOD = 1 << 7,
    FIELD_EVENT = 1 << 8,
    FIELD_TRACE = 1 << 9,
    FIELD_ADDRESS = 1 << 10,
    FIELD_DATA_SOURCE = 1 << 11,
    FIELD_WEIGHT = 1 << 12,
    FIELD_INSTRUCTION_LATENCY = 1 << 13,
    FIELD_RETIRE_LATENCY = 1 << 14,
    FIELD_CGROUP = 1 << 15,
    FIELD_IP = 1 << 16,
    FIELD_SYMBOL = 1 << 17,
    FIELD_SYMBOL_OFFSET = 1 << 18,
    FIELD_MODULE = 1 << 19,
    FIELD_MODULE_OFFSET = 1 << 20,
    FIELD_SOURCE_LINE = 1 << 21,
    FIELD_INTERRUPT_REGISTERS = 1 << 22,
    FIELD_USER_REGISTERS = 1 << 23,
    FIELD_BRANCHES = 1 << 24,
    FIELD_BRANCH_SYMBOLS = 1 << 25,
    FIELD_BRANCH_OFFSETS = 1 << 26,
    FIELD_PHYSICAL_ADDRESS = 1 << 27,
    FIELD_DATA_PAGE_SIZE = 1 << 28,
    FIELD_CODE_PAGE_SIZE = 1 << 29
};

// All zeroes gives the defaults.
struct field_choice {
    struct field_change {
        unsigned added, removed;
        bool replaces_defaults;
    } by_type[PERF_TYPE_MAX + 1]; // the last is for every other PMU
};

// Applies one value of -F: "comm,ip", "+pid,-tid" or "trace:time,event".
MUST_USE struct error *field_choice_parse(struct field_choice *choice, const char *text);
// The fields that were asked for by name.
unsigned field_choice_named(const struct field_choice *choice);
// Refuses a field that was asked for but that no event recorded.
MUST_USE struct error *field_choice_check(const struct field_choice *choice,
                                          const struct header *header, bool as_perf);
// Leaves out what the event did not record.
unsigned fields_of_event(const struct field_choice *choice, const struct event *event,
                         bool shows_stack);
