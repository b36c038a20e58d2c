// Workers that go ahead of the reader through a mapped file. Each maps one chunk, takes its page
// faults and finds its runs of samples, so that the reading thread looks only at the first sample
// of each.
//
// Only the record before says where a record starts, so a scout guesses where the first one of its
// chunk is. A wrong guess costs time and nothing else: a run is a function of the bytes from its
// start on, and the reader uses a scout's only if it arrives at that very byte by itself.
#pragma once

#include "perfdata/read/sweeper.h"

struct scouted_range {
    int fd; // not owned
    uint64_t start, limit;
    size_t step; // a multiple of the page size
    struct head_layout layout;
    bool lists_runs; // else scouts only take the page faults
};

struct scouts;

// `ahead` is how many chunks they may be ahead by. The sweeper must outlive their chunks.
struct scouts *scouts_create(struct workers *workers, struct sweeper *sweeper,
                             struct scouted_range range, size_t ahead);
void scouts_destroy(struct scouts *scouts);

// A new reference to a chunk that has `size` bytes from this offset of the file on, or NULL.
// `from` and `to` are where that offset, and the end of the last whole record, lie in the chunk.
// Offsets must not fall from call to call.
struct chunk *scouts_take(struct scouts *scouts, uint64_t offset, uint64_t size, size_t *from,
                          size_t *to);
