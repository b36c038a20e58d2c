// Samples that can be handled as one: they lie side by side, are of one event and one thread, and
// their times do not fall. A CPU's ring buffer holds such a run for each time slice of a thread.
#pragma once

#include "perfdata/record.h"

struct sample_run {
    uint32_t count, size; // of all its records; a count of 0 means that they are not known
    uint64_t period;      // the sum
    uint64_t last_time;
};

// The run that starts with this sample, ends at `end` at the latest, and holds no later time than
// `until`. It has at least the first record. Every sample of a longer run has a whole head.
struct sample_run sample_run_from(const struct record *first, const uint8_t *end, uint64_t until);
