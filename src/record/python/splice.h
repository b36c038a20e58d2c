// Puts the tracer's Python stacks into a recording of perf events, keeping its totals true.
//
// A perf sample has no Python frames, and by the time that it is read they have changed. So while
// the tracer samples a thread, perf's samples of that thread give way to the tracer's:
//
// - Of a clock event they are dropped. The tracer's are fewer, and weighed by CPU time themselves.
// - Of cycles, or with a fixed period or counter values, only perf knows the weights. Each sample
//   stays, and takes the whole stack of the thread's latest stop.
// - A wait keeps its exact times and its kernel frames. If the tracer saw the thread asleep in it,
//   it takes that user stack. The waits that are the tracer's own stops are dropped.
//
// Other events keep their native stacks. For the reader's thread.
#pragma once

#include "record/source/ptrace/journal.h"

// Its samples are spread evenly over the time that a thread runs, and have stacks to be unwound.
bool event_takes_python_stacks(const struct event *event);

struct splice;

// The headers are the recording's and the tracer's, and must outlive it.
struct splice *splice_create(const struct header *recording, const struct header *tracer);
void splice_destroy(struct splice *splice);

// Both replace the block. The first is for one of the journal, after it was transcribed.
void splice_take(struct splice *splice, struct block *block);
void splice_apply(struct splice *splice, struct block *block);
// Whether the tracer has ever sampled a thread.
bool splice_has_begun(const struct splice *splice);
