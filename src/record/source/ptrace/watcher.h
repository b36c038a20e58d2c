// Makes samples and waits of the threads that the tracer watches.
//
// A thread is first looked at through /proc. One that sleeps is left asleep: for --off-cpu, its
// stack is read from where /proc says that it rests. Only one that is runnable is asked to stop,
// and then its registers, its stack and its Python frames are all read while it stands still.
#pragma once

#include "record/source/ptrace/remote.h"
#include "record/source/ptrace/tracee.h"
#include "record/source/source.h"

struct watcher_options {
    uint64_t interval_ns; // between two looks at a thread, on average
    uint64_t stack_bytes; // the most to copy; 0 for no stacks
    bool reads_python;
    bool records_queueing; // with waits: also the time that a runnable thread waits for a CPU
    bool adapts_rate;      // a thread whose stack is large is sampled less often
};

// Set the first four members, and call watcher_init.
struct watcher {
    struct watcher_options options;
    struct journal journal;
    struct notes *notes;
    struct held_files *held; // or NULL

    bool takes_samples, takes_waits;
    uint64_t earliest_time; // that a record may still have, on the events' clock
    struct tracees tracees;
    struct map python_binaries;
    struct source_losses losses;

    // The snapshot at hand.
    struct snapshot snapshot;
    VEC(uint8_t) stack;
    u64_vec chain;
    placed_frame_vec script_frames;
    struct remote_cache cache;
};

void watcher_init(struct watcher *watcher);
void watcher_deinit(struct watcher *watcher);

// Samples the thread from now on, and leaves out the CPU time that it has used so far.
void watcher_begin(struct tracee *tracee);
// Gives the CPU time that no sample stands for yet to the thread's last sample, and ends its wait.
void watcher_settle(struct watcher *watcher, struct tracee *tracee);
// Reads the process's mappings, and finds its interpreter.
void watcher_read_map(struct watcher *watcher, struct tracee *tracee);
void watcher_set_name(struct watcher *watcher, struct tracee *tracee, const char *name,
                      bool by_exec);

enum look_result {
    LOOK_NOTHING_TO_DO,
    LOOK_STOP_IT,
    LOOK_GONE
};

enum look_result watcher_look(struct watcher *watcher, struct tracee *tracee);

// A sample is taken in two steps, to keep the stop short. The first is for a stopped thread, and
// is false if this stop is no fair sample. The second follows once the thread runs again.
bool watcher_read_sample(struct watcher *watcher, struct tracee *tracee, const struct stop *stop);
void watcher_write_sample(struct watcher *watcher, struct tracee *tracee);
// For a thread that has stopped on its way out: the time that its exit takes is settled here.
void watcher_note_exit(struct watcher *watcher, struct tracee *tracee, const struct stop *stop);
