// Holds samples back, to write each thread's side by side. In the order of time, threads alternate,
// and a reader finds no runs (see sample_run.h). Readers sort each round, which gives that very
// order again, as nothing ever changes places with a record of its own time.
#pragma once

#include "base/containers/sort.h"
#include "base/output.h"
#include "perfdata/record.h"

// All zeroes holds nothing.
struct grouping {
    struct output bytes;
    VEC(struct keyed) samples; // where each starts
    uint64_t latest;
};

void grouping_deinit(struct grouping *grouping);

struct record_sink {
    void (*write)(void *context, const uint8_t *bytes, size_t size);
    void *context;
};

// Writes what must come before the record. True if it then holds the record itself.
bool grouping_hold(struct grouping *grouping, const struct record *record, struct record_sink sink);
void grouping_flush(struct grouping *grouping, struct record_sink sink);
