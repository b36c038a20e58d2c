// Samples a target, and delivers the recording as it is made. A capture is what record and top
// share: it opens a source of samples, adds what /proc says of existing tasks, and runs the
// command.
//
//     TRY(capture_create(&options, notes, &capture));
//     TRY(capture_start(capture));
//     TRY(reader_open_live(capture_source(capture), notes, &reader));
#pragma once

#include "perfdata/read/reader.h"
#include "record/source/source.h"

struct capture_options {
    struct sampling_options sampling;
    struct target_options target;
    char *const *command; // ends with NULL; or NULL
    enum workload_output command_output;
    string_vec command_line; // our own, for the header; may be empty
    bool keeps_arguments;    // of each process; see capture_store_arguments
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
struct perf_map_keeper *capture_perf_maps(const struct capture *capture);
// Puts the command lines that have been seen so far into a header that is about to be written.
void capture_store_arguments(struct capture *capture, struct header *header);
// For module_search.held.
struct held_files *capture_held_files(const struct capture *capture);
// Its samples carry stack copies that are meant to be unwound at once.
bool capture_unwinds(const struct capture *capture);
// Now, as a sample would give it; 0 under the kernel's own clock, which cannot be read from here.
uint64_t capture_time(const struct capture *capture);

// Any thread may call these two. `event` is a name, or NULL for all.
MUST_USE struct error *capture_enable(struct capture *capture, const char *event, bool enable);
// What was sampled so far is still delivered.
void capture_stop(struct capture *capture);

// These are for after READ_END.
struct source_losses capture_losses(const struct capture *capture);
// All zeroes without a command.
struct workload *capture_workload(struct capture *capture);
