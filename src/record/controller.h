// Starts, pauses and stops a capture as signals, the clock and --control say. It has a thread of
// its own, so that an answer never waits for a stack to be unwound or a disk to take a write.
#pragma once

#include "record/capture.h"

// Times are nanoseconds from the start.
struct conductor_options {
    const char *control; // as for control_open, or NULL
    u64_vec toggles;     // in order: sampling is enabled at the first, disabled at the next, ...
    uint64_t duration;   // or 0
    bool takes_cut_signal;
    // Told, on that thread, of each change and of each command that failed.
    void (*tell)(const char *text);
};

struct conductor;

// The options must outlive it.
MUST_USE struct error *conductor_create(const struct conductor_options *options,
                                        struct conductor **conductor);
// Destroy it before the capture.
void conductor_destroy(struct conductor *conductor);
DEFINE_AUTO(conductor);

// From now on SIGINT, SIGTERM, SIGHUP and perhaps SIGUSR2 are kept for the conductor. The caller
// must be the only thread.
MUST_USE struct error *conductor_take_signals(struct conductor *conductor);
MUST_USE struct error *conductor_start(struct conductor *conductor, struct capture *capture);

// When SIGUSR2 came, by CLOCK_MONOTONIC; 0 if none has since the last call.
uint64_t conductor_take_cut(struct conductor *conductor);
// The signal that stopped the capture, or 0.
int conductor_stop_signal(const struct conductor *conductor);
