// The records that have left the rings and wait for the reader, which is on another thread.
#pragma once

#include "perfdata/read/reader.h"

struct block {
    uint8_t *bytes; // from malloc
    size_t size;
    size_t side_band_size; // this much of its start came from the tracker
};

struct backlog;

struct backlog *backlog_create(void);
void backlog_destroy(struct backlog *backlog);

void backlog_put(struct backlog *backlog, struct block block);
// Nothing more will be put.
void backlog_close(struct backlog *backlog);
size_t backlog_bytes(struct backlog *backlog);

// Answers READ_IDLE when it runs empty, after a short wait in vain, and ten times a second anyway.
enum read_result backlog_take(struct backlog *backlog, struct block *block);
