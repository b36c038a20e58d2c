#include "perfdata/read/reader.h"

#include <inttypes.h>

#include "perfdata/read/header_records.h"
#include "perfdata/read/turns.h"

enum {
    MOST_READ_AHEAD = 64 << 20, // bytes, each record counting for at least its entry
    HUGE_STEP = 2 << 20,
    LARGE_FILE = 128 << 20
};

struct reader {
    struct part *quick; // where part_next_quickly may be tried, or NULL
    struct source source;
    struct error *error;

    VEC(struct record) ahead; // read while opening; each holds its chunk
    size_t ahead_given, ahead_released;

    struct turns turns;
    struct sweeper sweeper;
    bool wants_runs, ended;
};

static void note_ending(struct reader *reader, struct part *part) {
    struct source *source = &reader->source;
    source->layout.compressed_records += part->compressed_records;
    source->layout.compressed_bytes += part->compressed_bytes;
    source->layout.file_bytes = max_u64(source->layout.file_bytes, part->stored.end_offset);
    reader->error = error_first(reader->error, TAKE(part->error));
    bool is_file = part == source->parts.items && source->layout.container != CONTAINER_PIPE;
    // A file that is known to be cut has said so, and any other cannot end inside a record.
    if (part->ending == PART_DAMAGED || (part->ending == PART_CUT && is_file && !source->truncated))
        notes_add(source->notes,
                  "%s is damaged at offset %" PRIu64 "; using every whole record before that",
                  part->name, part->ending_offset);
    else if (part->ending == PART_CUT && !is_file)
        notes_add(source->notes,
                  "%s is truncated in the record at offset %" PRIu64
                  "; using every whole record before that",
                  part->name, part->ending_offset);
    source->truncated |= part->ending != PART_COMPLETE;
    window_deinit(&part->stored);
    window_deinit(&part->inflated);
}

static enum read_result read_from_parts(struct reader *reader, struct record *record) {
    struct source *source = &reader->source;
    while (!reader->ended) {
        if (!turns_left(&reader->turns))
            turns_next(&reader->turns, source);
        struct part *part = &source->parts.items[reader->turns.current];
        enum read_result result = part_next(part, &source->header, record);
        if (result == READ_IDLE)
            return result;
        if (result == READ_END) {
            note_ending(reader, part);
            reader->ended = reader->error || !turns_next(&reader->turns, source);
            continue;
        }
        turns_take(&reader->turns, record->size, record->time);
        if (record->type >= RECORD_FIRST_SYNTHETIC)
            reader->error = error_wrap(header_take_record(&source->header, record, source->notes),
                                       "cannot read %s", part->name);
        if (!reader->error)
            return READ_RECORD;
        reader->ended = true;
    }
    return READ_END;
}

static __attribute__((noinline)) enum read_result next_slowly(struct reader *reader,
                                                              struct record *record) {
    while (reader->ahead_released < reader->ahead_given)
        chunk_release(reader->ahead.items[reader->ahead_released++].chunk);
    if (reader->ahead_given < reader->ahead.count) {
        *record = reader->ahead.items[reader->ahead_given++];
        return READ_RECORD;
    }
    enum read_result result = read_from_parts(reader, record);
    struct source *source = &reader->source;
    bool plain = !source->header.big_endian && !reader->ended;
    reader->quick = plain ? &source->parts.items[reader->turns.current] : NULL;
    return result;
}

enum read_result reader_next(struct reader *reader, struct record *record) {
    if (!reader->quick || !turns_left(&reader->turns) ||
        !part_next_quickly(reader->quick, &reader->source.header, record))
        return next_slowly(reader, record);
    turns_take(&reader->turns, record->size, record->time);
    return READ_RECORD;
}

size_t reader_skip_in_order(struct reader *reader, uint64_t *time) {
    if (!reader->quick)
        return 0;
    struct window *window = part_window(reader->quick);
    size_t left = reader_at_hand(reader), skipped = 0;
    uint64_t last = *time;
    while (part_has_kernel_record(window->at + skipped, left - skipped)) {
        struct record record;
        decode_record(&reader->source.header, window->at + skipped, &record);
        if (!record_can_be_sorted(&record) || record.time < last)
            break;
        last = record.time;
        skipped += record.size;
    }
    reader_skip(reader, skipped, last);
    *time = last;
    return skipped;
}

size_t reader_at_hand(const struct reader *reader) {
    return reader->quick
               ? min_u64(window_left(part_window(reader->quick)), turns_left(&reader->turns))
               : 0;
}

void reader_skip(struct reader *reader, size_t size, uint64_t last_time) {
    if (!size)
        return;
    part_window(reader->quick)->at += size;
    turns_take(&reader->turns, size, last_time);
}

static bool ends_preamble(const struct record *record) {
    return record->time || record->type == PERF_RECORD_SAMPLE ||
           record->type == RECORD_FINISHED_INIT || record->type == RECORD_FINISHED_ROUND;
}

// The records before the first sample complete the header.
static struct error *read_ahead(struct reader *reader) {
    struct source *source = &reader->source;
    turns_init(&reader->turns, source);
    struct record record;
    for (uint64_t bytes = 0; bytes < MOST_READ_AHEAD;) {
        enum read_result result = read_from_parts(reader, &record);
        if (result == READ_IDLE && !source->header.events.count)
            continue;
        if (result != READ_RECORD)
            break;
        chunk_retain(record.chunk);
        vec_push(&reader->ahead, record);
        bytes += sizeof record + record.size + record_payload_size(&record);
        if (ends_preamble(&record))
            break;
    }
    bool target_stated = source->header.id_places.count;
    VEC_EACH (each, &reader->ahead) {
        target_stated |= each->type == RECORD_THREAD_MAP;
        if (each->type == RECORD_HEADER_FEATURE)
            TRY(header_take_record(&source->header, each, source->notes));
    }
    if (!target_stated)
        header_take_command_line(&source->header);
    return TAKE(reader->error);
}

struct error *reader_open(const char *path, struct notes *notes, struct reader **opened) {
    AUTO(reader) *reader = NEW(struct reader);
    reader->source.notes = notes;
    TRY(source_open(&reader->source, path));
    TRY(read_ahead(reader));
    *opened = TAKE(reader);
    return NULL;
}

struct error *reader_open_live(struct live_source source, struct notes *notes,
                               struct reader **opened) {
    AUTO(reader) *reader = NEW(struct reader);
    reader->source.notes = notes;
    TRY(source_open_live(&reader->source, source));
    TRY(read_ahead(reader));
    *opened = TAKE(reader);
    return NULL;
}

void reader_destroy(struct reader *reader) {
    if (!reader)
        return;
    for (size_t i = reader->ahead_released; i < reader->ahead.count; i++)
        chunk_release(reader->ahead.items[i].chunk);
    vec_free(&reader->ahead);
    source_deinit(&reader->source);
    sweeper_use_workers(&reader->sweeper, NULL);
    error_free(reader->error);
    turns_deinit(&reader->turns);
    free(reader);
}

const struct header *reader_header(const struct reader *reader) {
    return &reader->source.header;
}

static void send_scouts(struct reader *reader, struct window *window, struct workers *workers) {
    const struct source *source = &reader->source;
    const struct event *first = source->header.events.items[0];
    // A huge page of the page cache is mapped in one fault. That is worth its memory for one large
    // file, or one whose samples have stacks and so go by fast.
    bool is_huge = source->parts.count == 1 &&
                   (first->attr.sample_type & PERF_SAMPLE_CALLCHAIN || window->limit >= LARGE_FILE);
    struct scouted_range range = {window->fd,
                                  window->end_offset,
                                  window->limit,
                                  is_huge ? HUGE_STEP : window->step,
                                  head_layout_of(first),
                                  reader->wants_runs};
    window->scouts = scouts_create(workers, &reader->sweeper, range,
                                   workers_count(workers) / source->parts.count);
}

void reader_want_runs(struct reader *reader) {
    reader->wants_runs = true;
}

void reader_use_workers(struct reader *reader, struct workers *workers) {
    sweeper_use_workers(&reader->sweeper, workers);
    VEC_EACH (part, &reader->source.parts) {
        struct window *window = &part->stored;
        scouts_destroy(TAKE(window->scouts));
        if (workers && !reader->ended && reader->source.header.events.count &&
            part->ending == PART_OPEN && window->kind == WINDOW_MAPPED &&
            window->end_offset + window->step <= window->limit)
            send_scouts(reader, window, workers);
    }
}

void reader_sweep(struct reader *reader, struct chunk *idle) {
    sweeper_sweep(&reader->sweeper, idle);
}

const struct layout *reader_layout(const struct reader *reader) {
    return &reader->source.layout;
}

uint64_t reader_settled_time(const struct reader *reader) {
    return reader->turns.settled_time;
}

void reader_note(const struct reader *reader, const char *text) {
    notes_add(reader->source.notes, "%s %s", reader->source.parts.items[0].name, text);
}

bool reader_truncated(const struct reader *reader) {
    return reader->source.truncated;
}

struct error *reader_take_error(struct reader *reader) {
    return TAKE(reader->error);
}

uint64_t reader_size(const struct reader *reader) {
    uint64_t total = 0;
    VEC_EACH (part, &reader->source.parts)
        total += part->stored.limit;
    return total;
}

double reader_progress(const struct reader *reader) {
    uint64_t done = 0, total = reader_size(reader);
    VEC_EACH (part, &reader->source.parts)
        done += window_offset(&part->stored);
    return total ? (double)min_u64(done, total) / (double)total : -1;
}
