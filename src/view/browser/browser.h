// The report browser: a profile on the terminal, with call trees, a flame graph and annotation.
#pragma once

#include "analysis/calltree.h"
#include "analysis/observer.h"
#include "profile/live.h"
#include "view/annotate/listing.h"

struct browser_options {
    struct rows_options rows; // the first view; a `keep` only makes shares relative
    enum tree_direction direction;
    enum weighting weighting;
    double percent_limit; // lighter rows are left out
    bool show_time, show_samples;
    struct annotate_options annotate;
    struct listing_options listing;
    const struct function *annotated; // if set, its code is shown in place of the table
    struct live *live;                // if set, it feeds the profile while the browser runs
};

// Standard input and output are a terminal that can move its cursor, as far as TERM tells.
bool browser_is_possible(void);

// Shows a finished profile, made with BY_PID and BY_TID, until the user quits. Standard input and
// output must be a terminal. The workspace's notes are taken and shown.
MUST_USE struct error *browser_run(const struct profile *profile,
                                   const struct browser_options *options);
