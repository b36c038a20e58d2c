#include "record/rotate/flight_buffer.h"

#include "perfdata/read/decode.h"

enum {
    CHUNK_SIZE = 256 << 10
};

_Static_assert(CHUNK_SIZE > UINT16_MAX, "any record fits into a chunk");

// Never empty.
struct flight_chunk {
    struct flight_chunk *next;
    size_t used;
    uint8_t bytes[CHUNK_SIZE];
};

static void drop_chunk(struct flight_buffer *buffer) {
    AUTO_FREE struct flight_chunk *chunk = buffer->first;
    buffer->first = chunk->next;
    buffer->read_at = 0;
    if (!buffer->first)
        buffer->last = NULL;
}

void flight_buffer_deinit(struct flight_buffer *buffer) {
    while (buffer->first)
        drop_chunk(buffer);
    buffer->bytes = 0;
}

void flight_buffer_push(struct flight_buffer *buffer, const struct record *record) {
    if (!buffer->last || buffer->last->used + record->size > CHUNK_SIZE) {
        struct flight_chunk *chunk = mem_resize(NULL, 1, sizeof *chunk);
        chunk->next = NULL;
        chunk->used = 0;
        *(buffer->last ? &buffer->last->next : &buffer->first) = chunk;
        buffer->last = chunk;
    }
    memcpy(buffer->last->bytes + buffer->last->used, record->bytes, record->size);
    buffer->last->used += record->size;
    buffer->bytes += record->size;
}

bool flight_buffer_peek(const struct flight_buffer *buffer, const struct header *header,
                        struct record *record) {
    *record = (struct record){0};
    if (buffer->first)
        decode_record(header, buffer->first->bytes + buffer->read_at, record);
    return buffer->first;
}

void flight_buffer_drop(struct flight_buffer *buffer, const struct record *record) {
    buffer->bytes -= record->size;
    buffer->read_at += record->size;
    if (buffer->read_at == buffer->first->used)
        drop_chunk(buffer);
}
