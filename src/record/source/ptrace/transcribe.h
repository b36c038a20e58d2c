// Turns the blocks of the tracer's journal into perf.data records: unwinds each snapshot, puts its
// script frames in their places, and encodes it as a sample. For the reader's thread.
#pragma once

#include "binary/find/held.h"
#include "record/source/ptrace/journal.h"

struct transcriber;

// The header has the events of the journal. Both arguments must outlive it.
struct transcriber *transcriber_create(const struct header *header, struct held_files *held);
void transcriber_destroy(struct transcriber *transcriber);

// Replaces a block of the journal. Its notices stay, as records of the type JOURNAL_NOTICE.
void transcribe(struct transcriber *transcriber, struct block *block);

// The record that starts at these bytes, which are our own or the kernel's. Its time is not set.
struct record record_at(const uint8_t *bytes, const struct event *event);
// Gives the block these records in place of its own, and leaves the output empty.
void block_replace(struct block *block, struct output *records);
