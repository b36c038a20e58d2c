// The options that annotate shares with the browser of report and top.
#pragma once

#include "cli/options/options.h"
#include "view/annotate/listing.h"

struct code_options {
    struct annotate_options annotate;
    struct listing_options listing;
};

// -M, --source, --prefix and the like: sets a struct code_options.
extern const struct option_spec code_option_specs[];
