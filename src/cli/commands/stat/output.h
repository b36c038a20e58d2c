// Where stat's counts and warnings go: standard error, a file or a descriptor.
#pragma once

#include "cli/options/stat.h"

// All zeroes is not open.
struct stat_output {
    const struct stat_options *options;
    struct notes *notes;
    char *subject; // completes "Performance counter stats for"; set by the caller, freed here
    struct output out;
    bool owns_fd, began;
    uint64_t intervals;
};

MUST_USE struct error *stat_output_open(struct stat_output *output,
                                        const struct stat_options *options);
void stat_output_deinit(struct stat_output *output);

// A program reads the counts from standard error, and expects nothing else there.
bool stat_output_is_parsed(const struct stat_output *output);
void stat_output_notes(struct stat_output *output);
MUST_USE struct error *stat_output_interval(struct stat_output *output, const struct totals *totals,
                                            uint64_t at_ns);
MUST_USE struct error *stat_output_totals(struct stat_output *output, const struct totals *totals);
