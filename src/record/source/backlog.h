// The queue between the threads that produce records and the one that reads them.
//
// Records need not be put in time order. They are grouped into rounds, as in a perf.data file, and
// the reader sorts them on one promise: no record is older than any from two rounds before. So one
// producer ends a round after each pass over all that it watches, at least ten times a second, and
// any other producer puts its records without delay.
#pragma once

#include "base/output.h"
#include "perfdata/read/reader.h"

// Bytes in the backlog from which on a source should give up stack copies, and whole samples.
enum {
    BACKLOG_WITHOUT_STACKS = 128 << 20,
    BACKLOG_WITHOUT_SAMPLES = 192 << 20
};

struct block {
    uint8_t *bytes; // from malloc
    size_t size;
    size_t side_band_size; // in this much of its start, mappings may still lack their build ids
};

struct backlog;

struct backlog *backlog_create(void);
void backlog_destroy(struct backlog *backlog);

// Takes over the records, which may be none, and leaves the output empty.
void backlog_put(struct backlog *backlog, struct output *records, size_t side_band_size);
// The same, and ends the round with FINISHED_ROUND, unless it and the one before were empty.
void backlog_put_round(struct backlog *backlog, struct output *records, size_t side_band_size);
// From now on, running empty means the end.
void backlog_close(struct backlog *backlog);
size_t backlog_bytes(struct backlog *backlog);

// Answers READ_IDLE when it runs empty, after a short wait in vain, and ten times a second anyway.
enum read_result backlog_take(struct backlog *backlog, struct block *block);
