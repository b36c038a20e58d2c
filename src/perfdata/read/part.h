// The records of one file or stream, cut apart, decompressed and in the host's byte order.
#pragma once

#include <zstd.h>

#include "perfdata/read/decode.h"
#include "perfdata/read/window.h"

enum {
    PART_MOST_INFLATED = 256 << 20, // from one compressed record
    PART_MOST_PAYLOAD = 1 << 30     // after one record that is not compressed
};

enum part_ending {
    PART_OPEN,
    PART_COMPLETE,
    PART_CUT,
    PART_DAMAGED,
    PART_FAILED
};

struct part {
    struct window stored, inflated;
    bool inflating; // records come from `inflated` just now
    char *name;
    int fd; // to close, or -1

    ZSTD_DStream *zstd;
    ZSTD_inBuffer compressed;   // what is left of the newest compressed record
    bool drained;               // zstd holds back nothing of it
    uint64_t compressed_offset; // where it is stored
    uint64_t inflated_before;   // how much came out of all earlier ones
    uint64_t compressed_records, compressed_bytes;

    enum part_ending ending;
    uint64_t ending_offset;
    struct error *error; // with PART_FAILED
};

void part_deinit(struct part *part);
// Gives any record. After READ_END, `ending` says why.
enum read_result part_next(struct part *part, const struct header *header, struct record *record);

// Takes the record at the start of the window, which must hold all of it.
static inline void part_take(struct part *part, struct window *window, const struct header *header,
                             struct record *record) {
    decode_record(header, window->at, record);
    record->chunk = window->chunk;
    record->offset = part->inflating ? part->compressed_offset : window_offset(window);
    window->at += record->size;
}

static inline struct window *part_window(struct part *part) {
    return part->inflating ? &part->inflated : &part->stored;
}

// Whether these bytes start with a whole record of the kernel's, in the host's byte order.
static inline bool part_has_kernel_record(const uint8_t *at, size_t left) {
    if (left < RECORD_HEADER_SIZE)
        return false;
    size_t size = load_u16(at + 6);
    prefetch_later_records(at, size);
    return size >= RECORD_HEADER_SIZE && size <= left && load_u32(at) < RECORD_FIRST_SYNTHETIC;
}

// The common case of part_next: a kernel record that is at hand and needs no swapping.
static inline bool part_next_quickly(struct part *part, const struct header *header,
                                     struct record *record) {
    struct window *window = part_window(part);
    if (!part_has_kernel_record(window->at, window_left(window)))
        return false;
    part_take(part, window, header, record);
    return true;
}
