// Decides which events of two profiles are compared with each other, and by what measure.
#pragma once

#include "analysis/diff/diff.h"

typedef VEC(struct diff *) diff_vec;

#define AUTO_DIFFS CLEANUP(diffs_deinit)
void diffs_deinit(diff_vec *diffs);

struct pairing {
    struct diff_options options; // all but the events
    bool chose_measure;          // else it is time for clocks and waits, and count for the rest
    const char *event;           // only this one, or NULL
};

// Appends a diff for each event that both profiles have, or else one of their first events. A
// recording without samples is an error, so that it cannot pass as a great improvement.
MUST_USE struct error *diffs_add_pairs(diff_vec *diffs, const struct pairing *pairing,
                                       struct notes *notes);
