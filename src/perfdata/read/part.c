#include "perfdata/read/part.h"

#include <inttypes.h>

#include "base/file.h"
#include "perfdata/read/swap.h"

enum {
    INFLATED_CHUNK_SIZE = 256 << 10
};

void part_deinit(struct part *part) {
    window_deinit(&part->stored);
    window_deinit(&part->inflated);
    ZSTD_freeDStream(part->zstd);
    close_fd_at(&part->fd);
    error_free(part->error);
    free(part->name);
}

static enum read_result end(struct part *part, enum part_ending ending, uint64_t offset) {
    if (part->ending == PART_OPEN) {
        part->ending = ending;
        part->ending_offset = offset;
    }
    return READ_END;
}

static enum read_result fail(struct part *part, struct error *error) {
    part->error = error;
    return end(part, PART_FAILED, 0);
}

// READ_END, with the part still open, once the newest compressed record has nothing more to give.
static enum read_result inflate(struct part *part, uint64_t size) {
    struct window *window = &part->inflated;
    while (window_left(window) < size) {
        if (part->drained)
            return READ_END;
        ZSTD_outBuffer out = {.size = window_make_room(window)};
        out.dst = window->end;
        size_t status = ZSTD_decompressStream(part->zstd, &out, &part->compressed);
        if (ZSTD_isError(status))
            return end(part, PART_DAMAGED, part->compressed_offset);
        window_add(window, out.pos);
        part->drained = part->compressed.pos == part->compressed.size && out.pos < out.size;
        if (window->end_offset - part->inflated_before > PART_MOST_INFLATED)
            return fail(part,
                        error_new("cannot read %s: the compressed record at offset %" PRIu64
                                  " holds more than the limit of %d MiB",
                                  part->name, part->compressed_offset, PART_MOST_INFLATED >> 20));
    }
    return READ_RECORD;
}

static enum read_result need(struct part *part, uint64_t size) {
    if (part->inflating)
        return inflate(part, size);
    struct window *window = &part->stored;
    enum read_result result = window_need(window, size);
    if (result != READ_END)
        return result;
    if (window->errnum)
        return fail(part, error_system(window->errnum, "cannot read %s", part->name));
    if (window_left(window) || window->end_offset < window->limit)
        return end(part, PART_CUT, window_offset(window));
    if (window_left(&part->inflated))
        return end(part, PART_CUT, part->compressed_offset);
    return end(part, PART_COMPLETE, 0);
}

static bool is_compressed(uint32_t type) {
    return type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
}

// A later version may add types, but with small numbers and in whole words.
static bool is_plausible(const struct part *part, uint32_t type, uint16_t size) {
    if (size < RECORD_HEADER_SIZE || (part->inflating && is_compressed(type)))
        return false;
    return type <= UINT16_MAX || size % 8 == 0;
}

static struct cursor peek(const struct window *window, size_t size, bool swap) {
    struct cursor cursor = cursor_over(window->at, size);
    cursor.swap = swap;
    return cursor;
}

static enum read_result next_framed(struct part *part, const struct header *header,
                                    struct record *record) {
    struct window *window = part_window(part);
    enum read_result result = need(part, RECORD_HEADER_SIZE);
    if (result != READ_RECORD)
        return result;
    struct cursor start = peek(window, RECORD_HEADER_SIZE, header->big_endian);
    uint32_t type = cursor_u32(&start);
    cursor_skip(&start, 2);
    uint16_t size = cursor_u16(&start);
    uint64_t offset = part->inflating ? part->compressed_offset : window_offset(window);
    if (!is_plausible(part, type, size))
        return end(part, PART_DAMAGED, offset);
    result = need(part, size);
    if (result != READ_RECORD)
        return result;

    struct cursor body = peek(window, size, header->big_endian);
    cursor_skip(&body, RECORD_HEADER_SIZE);
    uint64_t payload = type == RECORD_AUXTRACE              ? cursor_u64(&body)
                       : type == RECORD_HEADER_TRACING_DATA ? cursor_u32(&body)
                                                            : 0;
    if (payload > (part->inflating ? 0 : PART_MOST_PAYLOAD))
        return end(part, PART_DAMAGED, offset);
    result = need(part, size + payload);
    if (result != READ_RECORD)
        return result;
    if (header->big_endian)
        swap_record(header, window->at);
    part_take(part, window, header, record);
    window->at += payload;
    return READ_RECORD;
}

// The stored window rests until all that this record holds has been taken.
static void start_inflating(struct part *part, const struct record *record) {
    struct cursor body = record_body(record);
    if (record->type == RECORD_COMPRESSED2)
        body = cursor_slice(&body, cursor_u64(&body));
    if (body.failed) {
        end(part, PART_DAMAGED, record->offset);
        return;
    }
    if (!part->zstd) {
        part->zstd = ZSTD_createDStream();
        if (!part->zstd)
            out_of_memory();
        part->inflated = (struct window){.kind = WINDOW_INFLATED, .step = INFLATED_CHUNK_SIZE};
    }
    part->compressed = (ZSTD_inBuffer){.src = body.at, .size = cursor_left(&body)};
    part->compressed_offset = record->offset;
    part->inflated_before = part->inflated.end_offset;
    part->compressed_records++;
    part->compressed_bytes += record->size;
    part->inflating = true;
    part->drained = !part->compressed.size;
}

enum read_result part_next(struct part *part, const struct header *header, struct record *record) {
    while (part->ending == PART_OPEN) {
        enum read_result result = next_framed(part, header, record);
        if (result == READ_END)
            part->inflating = false;
        else if (result == READ_RECORD && is_compressed(record->type))
            start_inflating(part, record);
        else
            return result;
    }
    return READ_END;
}
