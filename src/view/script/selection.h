// The ways to choose samples that only `script` has: between two events, and by address.
#pragma once

#include "profile/names.h"
#include "stream/stream.h"

// As typed, or NULL.
struct selection_options {
    const char *on_event, *off_event;
    bool shows_on_off;
    // Functions and hexadecimal addresses. A list of functions alone is left to the filter.
    const char *symbols;
    uint64_t address_range; // how many bytes each address stands for
};

// Whether a list for --symbols holds an address.
bool symbols_have_address(const char *list);

struct selection {
    const struct selection_options *options;
    const struct event *on, *off;
    bool is_off;
    char *text;
    string_vec symbols;
};

// Accepts all zeroes.
void selection_deinit(struct selection *selection);
MUST_USE struct error *selection_init(struct selection *selection,
                                      const struct selection_options *options,
                                      const struct header *header);
// Takes each sample in turn.
bool selection_keeps(struct selection *selection, const struct stream_item *sample,
                     struct names *names);
