// Cuts a recording into files that each open alone: --switch-output, and the flight recorder of
// --overwrite.
//
//     records -> [flight buffer] -> live tasks, counter levels -> the open file
//
// Every record passes the second stage exactly once, in time order, so that stage always knows what
// a file that began here would have to restate. The flight recorder is a delay in front of it: what
// grows too old passes through and is dropped, and at a cut the rest passes through into a file. No
// sample is in two files.
#pragma once

#include "record/file_series.h"

struct rotation_options {
    uint64_t file_bytes, file_ns; // after which a new file begins; 0 for no limit
    bool stamps_last;             // the file that is written at the end gets a timestamp too
    bool overwrites;
    uint64_t keep_bytes, keep_ns; // with `overwrites`; keep_ns may be 0
};

struct rotation;

// The series has its first file open. All three must outlive the rotation.
struct rotation *rotation_create(const struct rotation_options *options, struct file_series *series,
                                 const struct header *header);
void rotation_destroy(struct rotation *rotation);

// Asks for a cut at an instant by CLOCK_MONOTONIC, which `sample_now` relates to the records'
// clock: it is now by that one, or 0 if it cannot be read. Does nothing while a cut is pending.
void rotation_request_cut(struct rotation *rotation, uint64_t instant, uint64_t sample_now);
// Asks for a cut just after the latest record. Those that follow each other closely are merged.
void rotation_trigger_cut(struct rotation *rotation);
bool rotation_cut_is_pending(const struct rotation *rotation);

MUST_USE struct error *rotation_add(struct rotation *rotation, const struct record *record);
// No record is waiting just now.
MUST_USE struct error *rotation_idle(struct rotation *rotation);
// Closes the last file.
MUST_USE struct error *rotation_finish(struct rotation *rotation, struct notes *notes);

// The time of the oldest record that may yet be written; 0 without a flight recorder.
uint64_t rotation_unwritten_from(const struct rotation *rotation);
