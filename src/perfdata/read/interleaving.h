// Lists the runs that a scout finds, and joins those of each thread where threads take turns.
//
// The reading thread takes a step for each run. The threads of a busy server seldom keep a CPU for
// more than a sample or two, so it would take one for nearly each sample. But the same threads come
// back again and again. So within a series of short runs whose times rise, with no other record
// among them, all runs of a thread become one scattered run.
#pragma once

#include "base/containers/map.h"
#include "perfdata/chunk.h"
#include "perfdata/record.h"

// Set `chunk`, and leave the rest zero.
struct interleaving {
    struct chunk *chunk;
    // The series at hand.
    VEC(struct found_run) runs;
    size_t samples;
    struct map threads;
    u32_vec thread_of_run;
};

// Runs must come in the order in which they lie in the chunk.
void interleaving_add(struct interleaving *interleaving, size_t start, struct sample_run run);
// Afterwards the chunk has them all.
void interleaving_finish(struct interleaving *interleaving);

// For the reader, which has come to the first sample of the scattered runs from `found` on: the
// bytes that they fill together. 0 if some are not of the layout that the scout took them for, or
// are of a CPU's own counter, whose samples are to keep their order.
size_t interleaved_size(const struct header *header, const struct record *first,
                        const struct found_run *found, bool keeps_cpu_order);
