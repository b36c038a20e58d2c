// Starts, pauses and stops a capture as signals, the clock and --control say. It has a thread of
// its own, so that an answer never waits for a stack to be unwound or a disk to take a write.
#pragma once

#include "record/capture.h"

// Times are nanoseconds from the start.
struct controller_options {
    const char *control; // as for control_open, or NULL
    u64_vec toggles;     // in order: sampling is enabled at the first, disabled at the next, ...
    uint64_t duration;   // or 0
    bool takes_cut_signal;
    // Told, on that thread, of each change and of each command that failed.
    void (*tell)(const char *text);
};

struct controller;

// The options must outlive it.
MUST_USE struct error *controller_create(const struct controller_options *options,
                                         struct controller **controller);
// Destroy it before the capture.
void controller_destroy(struct controller *controller);
DEFINE_AUTO(controller);

// From now on SIGINT, SIGTERM, SIGHUP and perhaps SIGUSR2 are kept for the controller. The caller
// must be the only thread.
MUST_USE struct error *controller_take_signals(struct controller *controller);
MUST_USE struct error *controller_start(struct controller *controller, struct capture *capture);

// When SIGUSR2 came, by CLOCK_MONOTONIC; 0 if none has since the last call.
uint64_t controller_take_cut(struct controller *controller);

struct command_end {
    int status;       // as a shell gives it; 0 if there was none, or if a limit of ours ended it
    bool interrupted; // Ctrl-C ended both it and the recording
};

// Once the capture has been read to its end. A command that still runs is ended.
struct command_end controller_end_command(struct controller *controller);
