// The options that stat, record and top share.
#pragma once

#include "cli/options/options.h"
#include "events/event_list.h"
#include "target/target.h"

// -p -t -a -C -u -G: sets a struct target_options.
extern const struct option_spec target_option_specs[];
// -e and --filter: adds to a struct event_list, which the command must deinit.
extern const struct option_spec event_option_specs[];
