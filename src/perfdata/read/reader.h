// Reads the records of a recording in any container, in the order in which they are stored.
#pragma once

#include "base/error.h"
#include "base/notes.h"
#include "perfdata/read/layout.h"
#include "perfdata/record.h"

struct reader;
struct workers;

enum read_result {
    READ_RECORD,
    READ_IDLE, // live input has nothing more just now
    READ_END
};

// A recording that is being made, as bytes of the pipe format.
struct live_source {
    // Hands over a block from malloc that holds whole records; the first also starts with the
    // pipe header. It may wait briefly before it answers READ_IDLE.
    enum read_result (*next)(void *context, uint8_t **block, size_t *size);
    void *context;
};

// A file, a directory, or "-" for standard input. All that precedes the first kernel record is in
// the header when these return. Warnings, such as that the file was cut, go to `notes`.
MUST_USE struct error *reader_open(const char *path, struct notes *notes, struct reader **reader);
MUST_USE struct error *reader_open_live(struct live_source source, struct notes *notes,
                                        struct reader **reader);
void reader_destroy(struct reader *reader);
DEFINE_AUTO(reader);

const struct header *reader_header(const struct reader *reader);

// Lets workers go ahead of the reader, where the input is large and mapped; see scouts.h. NULL
// calls them back, which must be done before the pool is destroyed.
void reader_use_workers(struct reader *reader, struct workers *workers);
// Before that, this has the workers list the runs of samples too; see chunk_found_run.
void reader_want_runs(struct reader *reader);

// Gives every record, with what compressed records hold in their place. The record is valid until
// the next call, or while its chunk is retained. Damage ends the input early, with a note.
enum read_result reader_next(struct reader *reader, struct record *record);
// Passes over records that directly follow the last one in its chunk, while they can be sorted and
// their times do not fall. It may stop sooner. Returns their size, and advances `time`.
size_t reader_skip_in_order(struct reader *reader, uint64_t *time);
// How many bytes directly follow the last record in its chunk, as they are to be read; maybe 0.
size_t reader_at_hand(const struct reader *reader);
// Passes over that many of them, which must be whole records of the kernel's.
void reader_skip(struct reader *reader, size_t size, uint64_t last_time);
// What a directory has in place of rounds; see turns.h.
uint64_t reader_settled_time(const struct reader *reader);
// For a warning about this input; the text follows its name.
void reader_note(const struct reader *reader, const char *text);
// After READ_END: whether the input was cut or damaged.
bool reader_truncated(const struct reader *reader);
// After READ_END: a failure to read, or input past a limit.
MUST_USE struct error *reader_take_error(struct reader *reader);
// Gives back the pages of mapped chunks that are done with, and of `idle`, which may be NULL.
void reader_sweep(struct reader *reader, struct chunk *idle);
// Where the bytes of the input lie. Its sums are complete after READ_END.
const struct layout *reader_layout(const struct reader *reader);
// Of all its files, in bytes; 0 if that is not known.
uint64_t reader_size(const struct reader *reader);
// From 0 to 1, or negative if the size is not known.
double reader_progress(const struct reader *reader);
