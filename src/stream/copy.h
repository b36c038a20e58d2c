// A recording's records in time order, each exactly once, for whoever writes them elsewhere: the
// recorder, and `data convert`. On the way, workers unwind the copied stacks and note which
// binaries the samples lead through. Nothing is weighed, named or kept.
#pragma once

#include "perfdata/read/reader.h"
#include "perfdata/tally.h"
#include "process/catalog.h"
#include "stream/item.h"
#include "stream/workspace.h"

struct copy_options {
    enum stream_stacks stacks; // how much of each sample to follow; only STACKS_FULL unwinds
    const char *archive;       // as in struct input
};

struct copied_record {
    struct record record;
    // With STACKS_FULL, a sample's perf callchain, with its copied stack unwound.
    const uint64_t *chain;
    uint32_t chain_length;
    enum stack_end stack_end; // counts only if `end_known`: a frame-pointer chain does not tell
    bool end_known;
};

struct copy_stream;

struct copy_stream *copy_stream_create(struct workspace *workspace, struct reader *reader,
                                       const struct copy_options *options);
void copy_stream_destroy(struct copy_stream *stream);
DEFINE_AUTO(copy_stream);

// The record is valid until the next call.
enum read_result copy_stream_next(struct copy_stream *stream, struct copied_record *copied);
// After READ_END. Notes the samples that were damaged, and returns the reader's failure if any.
MUST_USE struct error *copy_stream_finish(struct copy_stream *stream);

// These three run ahead of the records until the end is reached.
const struct tally *copy_stream_tally(const struct copy_stream *stream);
// The event's samples, the sum of their periods, and its counters' last value: for unsampled_of.
const struct event_totals *copy_stream_totals(struct copy_stream *stream,
                                              const struct event *event);
// Every module that was mapped so far, in the order of first appearance.
const module_vec *copy_stream_modules(const struct copy_stream *stream);
// Those of them that a sample, a frame or a branch fell in; the caller frees the array.
module_vec copy_stream_hit_modules(struct copy_stream *stream);
// Forgets exited tasks and the list of hits, and adds the modules that are still mapped to the
// MODULE_SET; the caller may then free the others. False, with nothing done, unless the last answer
// was READ_IDLE.
bool copy_stream_forget(struct copy_stream *stream, struct map *kept);
