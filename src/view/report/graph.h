// The call graph under a row of the report.
#pragma once

#include "analysis/calltree.h"
#include "base/output.h"

struct graph_options {
    enum graph_style {
        GRAPH_NONE,
        GRAPH_ABSOLUTE, // a tree, with shares of the whole event
        GRAPH_FRACTAL,  // a tree, with shares of each branch's parent
        GRAPH_FLAT,     // each stack by itself, a frame on each line
        GRAPH_FOLDED    // each stack on one line
    } style;
    enum graph_value {
        GRAPH_PERCENT,
        GRAPH_PERIOD,
        GRAPH_SAMPLES
    } value;
    enum tree_direction direction;
    bool direction_given;
    double threshold;      // in percent; lighter branches are left out
    uint64_t most_entries; // branches or stacks under one row; 0 for no limit
    bool show_time;
};

// Applies perf's "graph,0.5,caller" and the like, in any order, to the options.
MUST_USE struct error *graph_options_parse(struct graph_options *options, const char *text);

// False if nothing of its graph would pass the threshold.
bool report_graph_shows(const struct rows *rows, const struct row *row,
                        const struct graph_options *options);
// Any thread may print to an output of its own.
void report_graph_print(const struct rows *rows, const struct row *row,
                        const struct graph_options *options, struct output *out);
