// The thread that traces. At random intervals it looks at each watched thread, stops those that are
// runnable for a sample, and passes on every signal and stop that ptrace routes through it.
//
// A traced thread is never left stopped, and never loses a signal, however we end. It is seized, so
// a stop is no signal, and ends when the tracer does. And its stops are only peeked at (WNOWAIT),
// so the kernel still knows the signal to deliver. The tracer detaches by exiting, which wakes
// nobody. It never reaps the command.
#pragma once

#include "record/source/ptrace/watcher.h"

struct tracer_options {
    struct watcher_options watcher;
    const struct event *sampled, *waits; // of the journal
    // It only visits Python threads (visit.h), and leaves rounds and the end to another source.
    bool visits;
};

// The time between samples that the options ask for, or else the default.
uint64_t tracer_interval(const struct sampling_options *sampling, struct notes *notes);

struct tracer;

struct tracer *tracer_create(const struct source_setup *setup,
                             const struct tracer_options *options);
// After tracer_finish. Accepts NULL.
void tracer_destroy(struct tracer *tracer);

// These are as in struct source_methods. The thread that starts it keeps SIGCHLD blocked.
MUST_USE struct error *tracer_start(struct tracer *tracer);
void tracer_enable(struct tracer *tracer, bool samples, bool waits, bool enable);
void tracer_stop(struct tracer *tracer);
struct source_losses tracer_finish(struct tracer *tracer);

// As visits_offer, from any thread.
void tracer_offer(struct tracer *tracer, pid_t pid, uint64_t delay_ns, uint64_t patience_ns);
