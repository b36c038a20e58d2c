// Finds a record's event and time. It is inline because reading and ordering do little else.
#pragma once

#include "base/cursor.h"
#include "perfdata/record.h"

// The word at one of struct event's distances, or 0 if there is none.
static inline uint64_t decode_word(const uint8_t *bytes, size_t size, bool is_sample,
                                   size_t from_start, size_t from_end) {
    size_t distance = is_sample ? from_start : from_end;
    if (!distance || distance + 8 > size)
        return 0;
    return load_u64(bytes + (is_sample ? distance : size - distance));
}

// All events keep their id at the same place, so the first one says where.
static inline const struct event *decode_event(const struct header *header, const uint8_t *bytes,
                                               uint32_t type, size_t size, bool swap) {
    if (type >= RECORD_FIRST_SYNTHETIC || !header->events.count)
        return NULL;
    const struct event *first = header->events.items[0];
    if (header->events.count == 1)
        return first;
    uint64_t id = decode_word(bytes, size, type == PERF_RECORD_SAMPLE, first->head_layout.id,
                              first->trailer_id_at);
    return id ? header_event_of_id(header, swap ? __builtin_bswap64(id) : id) : first;
}

// Sets all but the chunk and the offset. The whole record must be there.
static inline void decode_record(const struct header *header, const uint8_t *bytes,
                                 struct record *record) {
    uint32_t type = load_u32(bytes);
    uint16_t size = load_u16(bytes + 6);
    const struct event *event = decode_event(header, bytes, type, size, false);
    uint64_t time = event ? decode_word(bytes, size, type == PERF_RECORD_SAMPLE,
                                        event->head_layout.time, event->trailer_time_at)
                          : 0;
    record->bytes = bytes;
    record->event = event;
    record->time = time == UINT64_MAX ? 0 : time;
    record->type = type;
    record->misc = load_u16(bytes + 4);
    record->size = size;
}

// The record that starts so far after another, in a chunk of the file itself.
static inline struct record decode_later(const struct header *header, struct record record,
                                         size_t distance) {
    decode_record(header, record.bytes + distance, &record);
    record.offset += distance;
    return record;
}
