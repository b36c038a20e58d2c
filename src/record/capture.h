// Samples a target, and delivers the recording as a live source. A thread of its own does nothing
// but empty the kernel's rings, so a slow reader costs memory before it costs samples.
//
//     TRY(capture_create(&options, notes, &capture));
//     TRY(capture_start(capture));
//     TRY(reader_open_live(capture_source(capture), notes, &reader));
#pragma once

#include "perfdata/read/reader.h"
#include "record/sampling.h"
#include "target/workload.h"

struct capture_options {
    struct sampling_options sampling;
    struct target_options target;
    char *const *command; // ends with NULL; or NULL
    enum workload_output command_output;
    string_vec command_line;    // our own, for the header; may be empty
    uint64_t realtime_priority; // of the thread that empties the rings, or 0
};

struct capture;

// Opens the events; the command is held back. The options must outlive the capture, and the caller
// still releases options->sampling.events with event_list_deinit.
MUST_USE struct error *capture_create(struct capture_options *options, struct notes *notes,
                                      struct capture **capture);
// Stops, and ends a command that still runs with SIGTERM. Destroy the reader first.
void capture_destroy(struct capture *capture);
DEFINE_AUTO(capture);

// Starts sampling, and the command.
MUST_USE struct error *capture_start(struct capture *capture);
// For one reader, after capture_start. It answers READ_IDLE whenever it has caught up, and READ_END
// once the command or the target has ended, or after capture_stop.
struct live_source capture_source(struct capture *capture);
const struct header *capture_header(const struct capture *capture);
// Its samples carry stack copies that are meant to be unwound at once.
bool capture_unwinds(const struct capture *capture);
// Now, as a sample would give it; 0 under the kernel's own clock, which cannot be read from here.
uint64_t capture_time(const struct capture *capture);

// Any thread may call these two. `event` is a name, or NULL for all.
MUST_USE struct error *capture_enable(struct capture *capture, const char *event, bool enable);
// What was sampled so far is still delivered.
void capture_stop(struct capture *capture);

// What was given up because the reader fell behind. The records say so too.
struct capture_pressure {
    uint64_t stacks, samples;
    bool rings_filled; // if not, whatever the kernel lost was not for want of room
};

// These are for after READ_END.
struct capture_pressure capture_pressure(const struct capture *capture);
// All zeroes without a command.
struct workload *capture_workload(struct capture *capture);
