// Fills a profile on the workers, where it needs nothing of a sample but its key and its weights.
// The result is the same as if each sample had gone through profile_add.
#pragma once

#include "profile/counts.h"
#include "profile/profile.h"

// For one recording. Set `profile`, and leave the rest zero.
struct worker_counting {
    struct profile *profile;
    struct entry_counts *counts;
    u32_vec event_of_index; // a copy, as the matcher's may grow meanwhile
    size_t event_count;
    struct weights *left_out; // by the filter of threads: for each worker, for each event
};

void worker_counting_deinit(struct worker_counting *counting);

// For the stream's options. All zeroes if the profile needs its samples in order.
struct sample_counter worker_counting_counter(struct worker_counting *counting,
                                              const struct header *header);
// Once the recording's events are matched, and before the stream is read.
void worker_counting_begin(struct worker_counting *counting);
// At the stream's end: adds the entries to the profile.
void worker_counting_end(struct worker_counting *counting);
