#include "perfdata/write/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "base/text.h"
#include "perfdata/read/decode.h"
#include "perfdata/write/encode.h"
#include "perfdata/write/framing.h"
#include "perfdata/write/grouping.h"

enum {
    RECORDS_SIZE_OFFSET = 48, // in the file's header
    FLUSH_SIZE = 256 << 10,
    // So much fits into one record even if it does not shrink, and perf needs each to give bytes.
    BATCH_SIZE = 60000,
    INFLATE_BUFFER_SIZE = 528384 // what perf sets aside for each compressed record
};

// The pending bytes up to `end` are whole records, which hold this many samples in all.
struct boundary {
    size_t end;
    uint64_t samples;
};

struct writer {
    char *name;
    int fd;
    bool pipe;
    struct output *memory; // in place of the descriptor, or NULL
    struct framing framing;
    struct error *error;
    bool failed;

    struct output pending;
    VEC(struct boundary) boundaries;
    uint64_t written, written_samples;
    uint64_t samples; // stored
    bool groups_samples;
    struct grouping grouping;

    ZSTD_CCtx *zstd; // NULL without compression
    struct output batch;
    uint64_t inflated_bytes, compressed_bytes;
    bool round_has_records, previous_round_had_records;
};

static void fail(struct writer *writer, struct error *error) {
    writer->failed |= error != NULL;
    writer->error = error_first(writer->error, error);
}

static void mark_boundary(struct writer *writer) {
    vec_push(&writer->boundaries, (struct boundary){writer->pending.size, writer->samples});
}

// Keeps the whole records among the `done` bytes that a failed write got out.
static void keep_whole_records(struct writer *writer, size_t done) {
    struct boundary kept = {0, writer->written_samples};
    VEC_EACH (boundary, &writer->boundaries)
        if (boundary->end <= done)
            kept = *boundary;
    writer->written_samples = kept.samples;
    // A reader drops a cut record, so it does no harm where it cannot be removed.
    bool removed = !writer->pipe && ftruncate(writer->fd, (off_t)(writer->written + kept.end)) == 0;
    writer->written += removed ? kept.end : done;
}

static void write_pending(struct writer *writer) {
    struct output *pending = &writer->pending;
    size_t done = 0;
    if (writer->memory && !writer->failed) {
        output_bytes(writer->memory, pending->data, pending->size);
        done = pending->size;
    }
    while (done < pending->size && !writer->failed) {
        ssize_t count = write(writer->fd, pending->data + done, pending->size - done);
        if (count >= 0) {
            done += (size_t)count;
        } else if (errno != EINTR) {
            fail(writer, error_system(errno, "cannot write to %s", writer->name));
            keep_whole_records(writer, done);
        }
    }
    if (!writer->failed) {
        writer->written += done;
        if (writer->boundaries.count)
            writer->written_samples = vec_last(&writer->boundaries)->samples;
    }
    pending->size = writer->boundaries.count = 0;
}

// With the size of its records, perf too can read a file that is never finished.
static void write_records(struct writer *writer) {
    uint64_t before = writer->written;
    write_pending(writer);
    if (writer->pipe || writer->written <= max_u64(before, writer->framing.records_offset))
        return;
    uint64_t size = writer->written - writer->framing.records_offset;
    if (pwrite(writer->fd, &size, sizeof size, RECORDS_SIZE_OFFSET) != sizeof size)
        fail(writer, error_system(errno, "cannot write to %s", writer->name));
}

// All compressed records are one stream, which is flushed and never ended.
static void compress_piece(struct writer *writer, const void *bytes, size_t size) {
    struct output *pending = &writer->pending;
    size_t start = encode_begin(pending, RECORD_COMPRESSED, 0);
    ZSTD_inBuffer in = {bytes, size, 0};
    ZSTD_outBuffer out = {.size = RECORD_MOST_SIZE - RECORD_HEADER_SIZE};
    out.dst = output_extend(pending, out.size);
    size_t unflushed = ZSTD_compressStream2(writer->zstd, &out, &in, ZSTD_e_flush);
    if (unflushed)
        fail(writer,
             error_new("cannot compress %s: %s", writer->name, ZSTD_getErrorName(unflushed)));
    uint16_t record_size = (uint16_t)(RECORD_HEADER_SIZE + out.pos);
    memcpy(pending->data + start + offsetof(struct perf_event_header, size), &record_size,
           sizeof record_size);
    pending->size = start + record_size;
    writer->inflated_bytes += size;
    writer->compressed_bytes += record_size;
}

static void end_batch(struct writer *writer) {
    struct output *batch = &writer->batch;
    if (!batch->size)
        return;
    for (size_t at = 0; at < batch->size; at += BATCH_SIZE)
        compress_piece(writer, batch->data + at, min_u64(batch->size - at, BATCH_SIZE));
    batch->size = 0;
    mark_boundary(writer);
}

static void count_sample(struct writer *writer, const uint8_t *bytes) {
    struct written_facts *facts = &writer->framing.facts;
    struct record record;
    decode_record(writer->framing.header, bytes, &record);
    writer->samples++;
    if (record.time && (!facts->first_sample_time || record.time < facts->first_sample_time))
        facts->first_sample_time = record.time;
    facts->last_sample_time = max_u64(facts->last_sample_time, record.time);
}

// `size` includes any payload. Only the kernel's records are compressed, as in perf.
static void store_record(void *context, const uint8_t *bytes, size_t size) {
    struct writer *writer = context;
    uint32_t type = load_u32(bytes);
    bool compressed = writer->zstd && type < RECORD_FIRST_SYNTHETIC;
    if (!compressed || writer->batch.size + size > BATCH_SIZE)
        end_batch(writer);
    output_bytes(compressed ? &writer->batch : &writer->pending, bytes, size);
    if (type == PERF_RECORD_SAMPLE)
        count_sample(writer, bytes);
    if (!compressed)
        mark_boundary(writer);
    if (writer->pending.size >= FLUSH_SIZE)
        write_records(writer);
}

static void add_record(struct writer *writer, const uint8_t *bytes, size_t size) {
    writer->round_has_records |= load_u32(bytes) < RECORD_FIRST_SYNTHETIC;
    if (writer->groups_samples) {
        struct record record = {0};
        decode_record(writer->framing.header, bytes, &record);
        if (grouping_hold(&writer->grouping, &record, (struct record_sink){store_record, writer}))
            return;
    }
    store_record(writer, bytes, size);
}

static void catch_up(struct writer *writer) {
    if (writer->failed || !framing_is_behind(&writer->framing, writer->pipe))
        return;
    end_batch(writer);
    fail(writer, framing_catch_up(&writer->framing, writer->pipe, &writer->pending));
    mark_boundary(writer);
}

void writer_add(struct writer *writer, const void *records, size_t size) {
    catch_up(writer);
    for (struct cursor all = cursor_over(records, size); cursor_left(&all) && !writer->failed;) {
        size_t length = cursor_left(&all) < RECORD_HEADER_SIZE ? 0 : load_u16(all.at + 6);
        const uint8_t *bytes = cursor_bytes(&all, length);
        if (bytes && length >= RECORD_HEADER_SIZE)
            add_record(writer, bytes, length);
        else
            fail(writer, error_new("cannot write to %s: a record is malformed", writer->name));
    }
}

static bool restates_header(const struct record *record) {
    struct cursor body = record_body(record);
    switch (record->type) {
    case RECORD_HEADER_ATTR:
    case RECORD_HEADER_EVENT_TYPE:
    case RECORD_HEADER_TRACING_DATA:
    case RECORD_HEADER_BUILD_ID:
    case RECORD_HEADER_FEATURE:
    case RECORD_ID_INDEX:
        return true;
    case RECORD_EVENT_UPDATE:
        return cursor_u64(&body) == EVENT_UPDATE_NAME;
    default:
        return false;
    }
}

void writer_copy(struct writer *writer, const struct record *record) {
    catch_up(writer);
    if (writer->failed || restates_header(record))
        return;
    uint64_t payload = record_payload_size(record);
    if (record->size % 8 == 0 || record->type < RECORD_FIRST_SYNTHETIC || payload) {
        add_record(writer, record->bytes, record->size + payload);
        return;
    }
    // Old versions of perf left some of their own records unpadded, and new ones refuse that.
    AUTO_OUTPUT struct output padded = {0};
    output_bytes(&padded, record->bytes, record->size);
    if (encode_end(&padded, 0, NULL))
        add_record(writer, (const uint8_t *)padded.data, padded.size);
}

static void add_marker(struct writer *writer, uint32_t type) {
    struct perf_event_header marker = {.type = type, .size = sizeof marker};
    writer_add(writer, &marker, sizeof marker);
}

void writer_end_init(struct writer *writer) {
    add_marker(writer, RECORD_FINISHED_INIT);
}

// A marker releases the records of the round before it.
void writer_end_round(struct writer *writer) {
    if (writer->round_has_records || writer->previous_round_had_records)
        add_marker(writer, RECORD_FINISHED_ROUND);
    writer->previous_round_had_records = writer->round_has_records;
    writer->round_has_records = false;
}

// Every caller gets an error of its own.
static struct error *failure(const struct writer *writer) {
    if (!writer->error)
        return NULL;
    struct error *copy = error_new("%s", writer->error->message);
    copy->errnum = writer->error->errnum;
    return copy;
}

struct error *writer_flush(struct writer *writer) {
    catch_up(writer);
    grouping_flush(&writer->grouping, (struct record_sink){store_record, writer});
    end_batch(writer);
    write_records(writer);
    return failure(writer);
}

// The header is replaced last, so until then the file reads as one whose recorder was killed.
static struct error *finish_file(struct writer *writer) {
    struct framing *framing = &writer->framing;
    // To perf, a file without records is a killed one.
    if (writer->written == framing->records_offset) {
        add_marker(writer, RECORD_FINISHED_ROUND);
        TRY(writer_flush(writer));
    }
    if (writer->compressed_bytes)
        framing->facts.compression_ratio =
            (uint32_t)((writer->inflated_bytes + writer->compressed_bytes / 2) /
                       writer->compressed_bytes);
    AUTO_OUTPUT struct output header = {0};
    framing_end_file(framing, writer->written, &writer->pending, &header);
    write_pending(writer);
    if (!writer->failed && pwrite(writer->fd, header.data, header.size, 0) != (ssize_t)header.size)
        fail(writer, error_system(errno, "cannot write to %s", writer->name));
    return failure(writer);
}

struct error *writer_finish(struct writer *writer) {
    TRY(writer_flush(writer));
    if (!writer->pipe)
        TRY(finish_file(writer));
    return failure(writer);
}

static struct error *start(struct writer *made, struct writer_options options,
                           const struct header *header, struct writer **started) {
    AUTO(writer) *writer = made;
    int compression = options.compression;
    writer->groups_samples = options.groups_samples;
    writer->framing.header = header;
    if (compression) {
        writer->zstd = ZSTD_createCCtx();
        if (!writer->zstd)
            out_of_memory();
        ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, compression);
        writer->framing.facts = (struct written_facts){
            .compression_level = (uint32_t)compression,
            .inflate_buffer_size = INFLATE_BUFFER_SIZE,
        };
    }
    if (writer->pipe)
        TRY(framing_begin_pipe(&writer->framing, &writer->pending));
    else
        framing_begin_file(&writer->framing, &writer->pending);
    mark_boundary(writer);
    TRY(writer_flush(writer));
    *started = TAKE(writer);
    return NULL;
}

static struct writer *create_on(int fd, const char *name, bool pipe) {
    struct writer *writer = NEW(struct writer);
    writer->name = str_copy(name);
    writer->fd = fd;
    writer->pipe = pipe || lseek(fd, 0, SEEK_CUR) != 0 || (fcntl(fd, F_GETFL) & O_APPEND);
    return writer;
}

struct error *writer_open_fd(int fd, const char *name, struct writer_options options,
                             const struct header *header, struct writer **writer) {
    return start(create_on(fd, name, options.pipe), options, header, writer);
}

struct error *writer_open_memory(struct output *memory, struct writer_options options,
                                 const struct header *header, struct writer **opened) {
    struct writer *writer = create_on(-1, "memory", true);
    writer->memory = memory;
    return start(writer, options, header, opened);
}

void writer_destroy(struct writer *writer) {
    if (!writer)
        return;
    framing_deinit(&writer->framing);
    error_free(writer->error);
    output_deinit(&writer->pending);
    output_deinit(&writer->batch);
    grouping_deinit(&writer->grouping);
    vec_free(&writer->boundaries);
    ZSTD_freeCCtx(writer->zstd);
    free(writer->name);
    free(writer);
}

bool writer_failed(const struct writer *writer) {
    return writer->failed;
}

uint64_t writer_samples(const struct writer *writer) {
    return writer->failed ? writer->written_samples
                          : writer->samples + writer->grouping.samples.count;
}

uint64_t writer_size(const struct writer *writer) {
    return writer->written + writer->pending.size +
           (writer->zstd ? 0 : writer->grouping.bytes.size);
}

uint64_t writer_plain_size(const struct writer *writer) {
    return writer->written + writer->pending.size + writer->inflated_bytes -
           writer->compressed_bytes + writer->batch.size + writer->grouping.bytes.size;
}
