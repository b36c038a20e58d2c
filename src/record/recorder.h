// Writes a capture to a file, or to a series of them:
//
//     source -> backlog -> reader -> copy stream -> rewrite -> [rotation] -> file series
//
// The source has a thread of its own, and the controller another. The copy stream puts the records
// in time order and unwinds their stacks, with workers on a large machine. All else happens on the
// caller's thread.
#pragma once

#include "record/controller.h"
#include "record/rotate/rotation.h"
#include "stream/unsampled.h"

struct recorder_options {
    struct capture_options capture;
    struct controller_options controller;
    struct file_series_options files;
    struct binaries_options binaries;
    struct rotation_options rotation; // with controller.takes_cut_signal, or for `stamps_last`
    uint64_t most_bytes;              // of all files together, or 0
    bool unbuffered;
    void (*show_notes)(struct notes *notes); // called often while recording; may be NULL
};

// What it points at lives as long as the recorder.
struct recorder_outcome {
    const struct header *header;
    const struct file_series_totals *written;
    const struct event_totals *events; // by the header's events, for the whole run
    const struct tally *tally;         // of the whole run, which is more than is written at times
    struct source_losses losses;
    const uint64_t *stack_ends; // by enum stack_end
    bool reached_most_bytes;
};

struct recorder;

// Starts the recording and the command. If that fails, no file was touched. The options must
// outlive the recorder, and the caller must be the only thread.
MUST_USE struct error *recorder_start(struct recorder_options *options, struct notes *notes,
                                      struct recorder **recorder);
// Records until the end. After a failure, `outcome` says what was written unless it is all zeroes.
MUST_USE struct error *recorder_run(struct recorder *recorder, struct recorder_outcome *outcome);
void recorder_destroy(struct recorder *recorder);
DEFINE_AUTO(recorder);

// After recorder_run. A command that still runs is ended.
struct command_end recorder_end_command(struct recorder *recorder);
