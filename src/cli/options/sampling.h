// The options that record and top share.
#pragma once

#include "cli/options/capture.h"
#include "record/capture.h"

// -F -c -g --call-graph -m: sets a struct sampling_options.
extern const struct option_spec sampling_option_specs[];

// With -e and the choice of a target, for a member that is a struct capture_options.
#define CAPTURE_OPTION_GROUPS(type, member)                                                        \
    {"Events", event_option_specs,                                                                 \
     offsetof(type, member) + offsetof(struct capture_options, sampling.events)},                  \
        {"Sampling", sampling_option_specs,                                                        \
         offsetof(type, member) + offsetof(struct capture_options, sampling)},                     \
    {                                                                                              \
        "Target", target_option_specs,                                                             \
            offsetof(type, member) + offsetof(struct capture_options, target)                      \
    }

// A number with B, K, M or G after it, as bytes. False without such a unit.
bool parse_size(const char *text, uint64_t *bytes);
// The value of -m, into a uint64_t of bytes.
MUST_USE struct error *ring_size_parse(void *member, const char *text);
