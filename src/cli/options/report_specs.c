// The option tables of `assay report`.
#include "cli/options/report.h"

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct report_arguments, member, value, help)

static struct error *hide_call_graph(void *style, const char *value) {
    (void)value;
    *(const char **)style = "none";
    return NULL;
}

const struct option_spec report_row_options[] = {
    SPEC('s', "sort", TEXT, sort, "KEYS",
         "group samples into rows by these keys; +KEY adds to the default (comm,dso,sym)"),
    SPEC('H', "hierarchy", FLAG, hierarchy, NULL, "print a tree with one level for each sort key"),
    SPEC('e', "event", TEXT, events, "EVENT,...", "show only these events"),
    SPEC(0, "group", TOGGLE, group, NULL,
         "show all events side by side in one table (default: those of a recorded group)"),
    SPEC(0, "group-sort-idx", NUMBER, group_sort_index, "N",
         "order a group's rows by its Nth event, counting from 0"),
    SPEC(0, "skip-empty", FLAG, skip_empty, NULL, "leave out events that have no samples"),
    SPEC(0, "split-cores", FLAG, split_cores, NULL,
         "on a hybrid CPU, show each kind of core as an event of its own"),
    SPEC(0, "wall", FLAG, wall, NULL, "add up CPU time and off-CPU time (needs record --off-cpu)"),
    SPEC(0, "latency", FLAG, latency, NULL,
         "divide each sample by the number of threads running, so that serial code comes first "
         "(needs record --latency)"),
    SPEC(0, "mem-mode", FLAG, memory, NULL,
         "weigh memory accesses by their latency, and sort by memory level and data address"),
    SPEC('b', "branch-stack", TOGGLE, branch_stack, NULL,
         "count recorded branches instead of samples (default: if recorded with -b)"),
    SPEC(0, "time-quantum", TEXT, time_quantum, "TIME",
         "the step of --sort time, in s, ms, us or ns (default: 100ms)"),
    SPEC(0, "percent-limit", REAL, percent_limit, "PERCENT",
         "hide rows and call-graph branches below this share"),
    SPEC(0, "percentage", TEXT, percentage, "MODE",
         "absolute: shares are of all samples (default); relative: of those that the filters keep"),
    SPEC(0, "parallelism", TEXT, observer.parallelism, "LIST",
         "only samples taken while this many threads were running, such as 1 or 2-4"),
    SPEC(0, "socket-filter", TEXT, observer.sockets, "LIST", "only samples on these CPU sockets"),
    SPEC(0, "switch-on", TEXT, observer.switch_on, "EVENT", "count samples only after this event"),
    SPEC(0, "switch-off", TEXT, observer.switch_off, "EVENT", "stop counting at this event"),
    SPEC(0, "show-on-off-events", FLAG, observer.show_switch_events, NULL,
         "also count the events of --switch-on and --switch-off"),
    {0},
};

const struct option_spec report_column_options[] = {
    SPEC('F', "fields", TEXT, fields, "LIST",
         "the columns, in order: overhead, overhead_children, overhead_sys, overhead_us, latency, "
         "latency_children, sample, period, scaled, and sort keys"),
    SPEC('n', "show-nr-samples", FLAG, show_samples, NULL, "add the number of samples"),
    SPEC(0, "show-total-period", FLAG, show_period, NULL, "add the sum of the samples' periods"),
    SPEC(0, "show-time-info", FLAG, show_time, NULL, "add seconds beside each share"),
    SPEC(0, "show-cpu-utilization", FLAG, show_modes, NULL,
         "add each row's share in kernel mode and in user mode"),
    SPEC(0, "metric", LIST, metrics, "NAME=FORMULA",
         "add a column computed from events, such as ipc=instructions/cycles"),
    SPEC(0, "raw-trace", FLAG, raw_trace, NULL,
         "show the fields of tracepoints as they are stored, and not by their print format"),
    SPEC(0, "full-source-path", FLAG, full_source_paths, NULL,
         "show whole paths of source files (default: as much as tells them apart)"),
    SPEC(0, "ns", FLAG, nanoseconds, NULL, "show the time key to the nanosecond"),
    SPEC('w', "column-widths", TEXT, widths, "WIDTH,...",
         "fix the columns' widths; 0 is automatic"),
    SPEC('t', "field-separator", TEXT, separator, "TEXT",
         "separate columns with this text, without padding"),
    {0},
};

const struct option_spec report_stack_options[] = {
    SPEC(0, "children", TOGGLE, children, NULL,
         "add the Children column: a function with all that it calls (default: if there are "
         "stacks)"),
    SPEC('g', "call-graph", OPTIONAL, call_graph, "STYLE",
         "how to print call graphs: graph, fractal, flat, folded or none; a threshold in percent; "
         "caller or callee (default: graph,0.5,caller)"),
    OPTION_CALLING(0, "no-call-graph", hide_call_graph, struct report_arguments, call_graph, NULL,
                   NULL),
    SPEC(0, "configured-call-graph", TEXT, configured_call_graph, "LIST", NULL), // see cli/config.c
    SPEC('G', "inverted", FLAG, inverted, NULL, "print call graphs from the caller down"),
    SPEC('p', "parent", TEXT, parent, "PATTERN",
         "add the key parent: the innermost function of the stack that matches this regular "
         "expression"),
    SPEC('x', "exclude-other", FLAG, exclude_other, NULL, "only samples that have such a parent"),
    {0},
};

const struct option_spec report_output_options[] = {
    SPEC(0, "stdio", FLAG, stdio, NULL, "print the table, even on a terminal"),
    SPEC(0, "tui", FLAG, tui, NULL, "open the interactive browser (default on a terminal)"),
    SPEC(0, "json", FLAG, json, NULL, "print JSON"),
    SPEC(0, "stdio-color", OPTIONAL, colour, "WHEN", "colour the table: always, never or auto"),
    SPEC('q', "quiet", FLAG, quiet, NULL, "print only the rows, without headings"),
    SPEC(0, "header", FLAG, header, NULL, "first print where and how the recording was made"),
    SPEC(0, "header-only", FLAG, header_only, NULL, "print only that header"),
    SPEC('I', "show-info", FLAG, show_info, NULL, "add the CPU and NUMA topology to the header"),
    SPEC('T', "threads", FLAG, observer.tracks_tasks, NULL,
         "after the table, print each thread's event counts (needs record -s)"),
    SPEC(0, "pretty", TEXT, pretty, "STYLE",
         "for -T: normal has a column for each event, and raw a line"),
    SPEC(0, "stats", FLAG, stats, NULL, "count the records instead, as 'assay data stat' does"),
    SPEC(0, "tasks", FLAG, tasks, NULL, "print the tree of processes and threads instead"),
    SPEC(0, "mmaps", FLAG, mmaps, NULL, "the same, with each process's memory mappings"),
    SPEC('D', "dump-raw-trace", FLAG, dump, NULL, "print every record instead"),
    SPEC(0, "disable-order", FLAG, unsorted, NULL, "with -D, in the file's order, not by time"),
    {0},
};

#undef SPEC
#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct analysis_options, member, value, help)

const struct option_spec report_filter_options[] = {
    SPEC(0, "symbol-filter", TEXT, filter.symbol_part, "TEXT",
         "only functions whose names contain this text"),
    SPEC('U', "hide-unresolved", FLAG, filter.hide_unresolved, NULL,
         "only samples whose address has a symbol"),
    SPEC(0, "ignore-callees", TEXT, filter.ignore_callees, "PATTERN",
         "count all that a matching function calls as its own"),
    SPEC('v', "verbose", FLAG, verbose, NULL,
         "show binaries' paths and functions' addresses, and every warning about missing symbols"),
    {0},
};
