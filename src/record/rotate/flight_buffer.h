// The records that --overwrite keeps in memory: a queue of whole records, in time order.
#pragma once

#include "perfdata/record.h"

// Start from all zeroes.
struct flight_buffer {
    struct flight_chunk *first, *last;
    size_t read_at; // in the first chunk
    uint64_t bytes;
};

void flight_buffer_deinit(struct flight_buffer *buffer);

void flight_buffer_push(struct flight_buffer *buffer, const struct record *record);
// The oldest record, decoded by this header. It lasts until it is dropped. False if there is none.
bool flight_buffer_peek(const struct flight_buffer *buffer, const struct header *header,
                        struct record *record);
// Drops the record that was just peeked at.
void flight_buffer_drop(struct flight_buffer *buffer, const struct record *record);
