// The files of one recording: a single one, or the rotated files of --switch-output and
// --overwrite. At most one is open at a time.
//
//     open -> claim -> write ... -> close -> open -> ...
#pragma once

#include "perfdata/tally.h"
#include "perfdata/write/writer.h"
#include "record/binaries.h"
#include "record/capture.h"

struct file_series_options {
    const char *path; // "-" is standard output
    int compression;
    uint64_t most_files; // of those with a timestamp, the latest so many are kept; 0 for all
    void (*file_done)(const char *path); // told of each file with a timestamp
};

struct file_series_totals {
    uint64_t samples, bytes, plain_bytes; // of the closed files
    struct tally tally;                   // of all that was written
    const char *last_file;                // NULL unless it is a regular file
};

struct file_series;

// All these must outlive it. Each file gets the header as it is when that file is closed.
struct file_series *file_series_create(const struct file_series_options *options,
                                       struct capture *capture, struct header *header,
                                       struct binaries *binaries);
// A file that is still open is left as if we had been killed.
void file_series_destroy(struct file_series *series);

// Nothing is visible yet.
MUST_USE struct error *file_series_open(struct file_series *series);
// Gives the open file the series' path. What had that path becomes PATH.old.
MUST_USE struct error *file_series_claim(struct file_series *series);
// Completes the file and saves its binaries. With `stamped`, its name ends in the time from now on.
MUST_USE struct error *file_series_close(struct file_series *series, bool stamped);

void file_series_write(struct file_series *series, const struct record *record);
// Records of our own making. The output is emptied.
void file_series_write_all(struct file_series *series, struct output *records);

// Of the open file; NULL if there is none.
struct writer *file_series_writer(const struct file_series *series);
// Standard output, a FIFO or a device, which cannot be rotated.
bool file_series_is_in_place(const struct file_series *series);
const struct file_series_totals *file_series_totals(const struct file_series *series);
