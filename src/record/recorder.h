// Writes a capture to a file, or to a series of them:
//
//     rings -> backlog -> reader -> stream, which unwinds and holds binaries -> rewrite -> writer
#pragma once

#include "record/controller.h"
#include "unwind/unwind.h"

struct recorder_options {
    struct capture_options capture;
    struct controller_options controller;
    const char *path;
    int compression;
    uint64_t most_bytes; // of all pieces together, or 0
    bool no_cache;
    bool all_binaries; // save those that were not hit too
    bool unbuffered;

    // With `stamped`, each finished file is renamed to end in the time. The rest may be 0.
    bool stamped;
    uint64_t piece_bytes, piece_ns, most_pieces;
    void (*piece_done)(const char *path);
};

struct recorder_outcome {
    uint64_t samples, bytes, plain_bytes; // written, in all pieces
    uint64_t lost;                        // for any reason
    struct source_losses pressure;
    uint64_t throttles, throttled_ns;
    uint64_t stack_ends[STACK_END_COUNT];
    bool reached_most_bytes;
    const char *last_file; // NULL unless it is a regular file; lives as long as the recorder
};

struct recorder;

// Starts the recording and the command. If that fails, no file was touched. The options must
// outlive the recorder, and the caller must be the only thread.
MUST_USE struct error *recorder_start(struct recorder_options *options, struct notes *notes,
                                      struct recorder **recorder);
// Records until the end. After a failure too, `outcome` says what was written.
MUST_USE struct error *recorder_run(struct recorder *recorder, struct recorder_outcome *outcome);
void recorder_destroy(struct recorder *recorder);
DEFINE_AUTO(recorder);

struct command_end {
    int status;       // as a shell gives it; 0 if there was none, or if a limit of ours ended it
    bool interrupted; // Ctrl-C ended both it and the recording
};

// After recorder_run. A command that still runs is ended.
struct command_end recorder_end_command(struct recorder *recorder);
