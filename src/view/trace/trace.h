// What `assay trace` prints: a line for each system call, or their totals.
#pragma once

#include "analysis/syscalls/signatures.h"
#include "analysis/syscalls/tracker.h"

struct syscall_printer {
    struct signatures *signatures;
    struct output *out;
    bool absolute_times;
    uint64_t origin; // what times are counted from; set by the first call
};

// A `tell` of struct syscall_options, whose context is a struct syscall_printer.
void syscall_print(void *context, const struct syscall *call);

// `lost` is the number of entries and returns that were not seen.
void syscall_totals_print(const syscall_totals_vec *totals, uint64_t lost, struct output *out);
void syscall_totals_print_json(const syscall_totals_vec *totals, uint64_t lost, struct output *out);
