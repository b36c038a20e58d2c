// Writes a recording in the file or the pipe format. A failed write is remembered, ends all
// further writing, leaves the file readable, and is returned by writer_flush and writer_finish.
#pragma once

#include "base/output.h"
#include "perfdata/record.h"

struct writer_options {
    bool pipe;           // the pipe format; implied for "-", for memory, and where one cannot seek
    int compression;     // a zstd level from 1 to 22, or 0 for none
    bool groups_samples; // for records that come in the order of time; see grouping.h
};

struct writer;

// Each writes what `header` holds so far: attrs, names, features, and ID_INDEX from id_places. The
// header must outlive the writer, and may go on growing: writer_finish looks at it again.
// The descriptor is not owned. `name` is for errors.
MUST_USE struct error *writer_open_fd(int fd, const char *name, struct writer_options options,
                                      const struct header *header, struct writer **writer);
// Appends whole records to `memory`, which the caller may empty after any writer_flush.
MUST_USE struct error *writer_open_memory(struct output *memory, struct writer_options options,
                                          const struct header *header, struct writer **writer);
// Without writer_finish, the file is left as if the writer had been killed.
void writer_destroy(struct writer *writer);
DEFINE_AUTO(writer);

// One whole record, or several in a row.
void writer_add(struct writer *writer, const void *records, size_t size);
// A record of a recording that is being copied. Those that only restate the header are left out,
// because the writer makes its own.
void writer_copy(struct writer *writer, const struct record *record);
// FINISHED_INIT: the records that describe what was already running are complete.
void writer_end_init(struct writer *writer);
// Call it after each pass over all rings. It adds FINISHED_ROUND if that would release anything.
void writer_end_round(struct writer *writer);

// Afterwards, killing the process loses nothing that was added.
MUST_USE struct error *writer_flush(struct writer *writer);
// Flushes, and writes the features and the build ids.
MUST_USE struct error *writer_finish(struct writer *writer);

bool writer_failed(const struct writer *writer);
// Exact. After a failed write, those that the file holds.
uint64_t writer_samples(const struct writer *writer);
// Bytes written so far, and what they would be without compression.
uint64_t writer_size(const struct writer *writer);
uint64_t writer_plain_size(const struct writer *writer);
