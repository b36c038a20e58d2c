// A recording as the text of `perf script`, written while it is read.
#pragma once

#include "base/output.h"
#include "files/input.h"
#include "profile/filter.h"
#include "view/script/fields.h"
#include "view/script/selection.h"

// The records, other than samples, that can be shown.
struct shown_records {
    bool mmap, task, switches, lost, round, namespaces, cgroup, bpf, text_poke;
};

struct script_options {
    struct field_choice fields;
    struct shown_records shown;
    bool hide_stacks, no_inline, full_source_paths;
    struct selection_options selection;
    const char *last_frames; // functions at which a stack is cut off, with commas; or NULL
    const char *kernel_path; // to show in place of [kernel.kallsyms], or NULL
    bool narrow;             // thread names have 8 columns, and CPUs no brackets
    bool per_event_files;    // samples go to INPUT.EVENT.dump
    bool checks_order;       // print only how many samples are out of order
    bool speaks_as_perf;     // errors that other programs parse are in perf's words
    bool nanoseconds, since_start, since_previous;
    bool filters_stacks;  // the filter looks at whole stacks, even where they are not printed
    uint32_t most_frames; // 0 for no limit
};

// Reads the whole input, or stops at a failed write, which it leaves for output_flush to report.
MUST_USE struct error *script_print(struct workspace *workspace, struct input *input,
                                    struct filter *filter, const struct script_options *options,
                                    struct output *out);
