// The part of `assay export` that `assay view` uses.
#pragma once

#include "analysis/annotation/source_file.h"
#include "cli/options/analysis.h"

struct export_options {
    struct analysis analysis; // for the caller to release
    const char *format, *output, *event, *weight, *bucket;
    bool wall, split_cores, source;
    struct source_search source_search;
};

// --prefix and --prefix-strip. They set members of a struct source_search.
extern const struct option_spec source_search_options[];

MUST_USE struct error *run_export(struct export_options *options);
