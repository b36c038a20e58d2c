#include "record/source/backlog.h"

#include "base/clock.h"
#include "base/threads/workers.h"
#include "perfdata/write/encode.h"

#define LONGEST_WAIT (50 * NS_PER_MS)
#define LONGEST_RUN (100 * NS_PER_MS)

struct link {
    struct block block;
    struct link *next;
};

struct backlog {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct link *first, **end;
    size_t bytes;
    bool closed;
    bool round_has_records, last_round_had_records;
    uint64_t run_start; // when the first block since READ_IDLE was taken, or 0
};

struct backlog *backlog_create(void) {
    struct backlog *backlog = NEW(struct backlog);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&backlog->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&backlog->lock, NULL);
    backlog->end = &backlog->first;
    return backlog;
}

static struct block take_first(struct backlog *backlog) {
    AUTO_FREE struct link *link = backlog->first;
    backlog->first = link->next;
    if (!backlog->first)
        backlog->end = &backlog->first;
    backlog->bytes -= link->block.size;
    return link->block;
}

void backlog_destroy(struct backlog *backlog) {
    if (!backlog)
        return;
    while (backlog->first)
        free(take_first(backlog).bytes);
    pthread_cond_destroy(&backlog->changed);
    pthread_mutex_destroy(&backlog->lock);
    free(backlog);
}

static void append(struct backlog *backlog, struct output *records, size_t side_band_size) {
    if (!records->size) {
        output_deinit(records);
        return;
    }
    struct link *link = NEW(struct link);
    link->block = (struct block){.size = records->size, .side_band_size = side_band_size};
    link->block.bytes = mem_resize(output_take(records), link->block.size, 1);
    *backlog->end = link;
    backlog->end = &link->next;
    backlog->bytes += link->block.size;
    pthread_cond_signal(&backlog->changed);
}

void backlog_put(struct backlog *backlog, struct output *records, size_t side_band_size) {
    HOLD_LOCK(&backlog->lock);
    backlog->round_has_records |= records->size > 0;
    append(backlog, records, side_band_size);
}

void backlog_put_round(struct backlog *backlog, struct output *records, size_t side_band_size) {
    HOLD_LOCK(&backlog->lock);
    bool has_records = backlog->round_has_records || records->size;
    // A reader lets go of one round's records only at the end of the next, even an empty one.
    if (has_records || backlog->last_round_had_records)
        encode_end(records, encode_begin(records, RECORD_FINISHED_ROUND, 0), NULL);
    backlog->last_round_had_records = has_records;
    backlog->round_has_records = false;
    append(backlog, records, side_band_size);
}

void backlog_close(struct backlog *backlog) {
    HOLD_LOCK(&backlog->lock);
    backlog->closed = true;
    pthread_cond_signal(&backlog->changed);
}

size_t backlog_bytes(struct backlog *backlog) {
    HOLD_LOCK(&backlog->lock);
    return backlog->bytes;
}

enum read_result backlog_take(struct backlog *backlog, struct block *block) {
    HOLD_LOCK(&backlog->lock);
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (!backlog->first && !backlog->closed && !backlog->run_start) {
        struct timespec until = timespec_of_ns(now + LONGEST_WAIT);
        pthread_cond_timedwait(&backlog->changed, &backlog->lock, &until);
    }
    if (!backlog->first && backlog->closed)
        return READ_END;
    if (!backlog->first || (backlog->run_start && now - backlog->run_start > LONGEST_RUN)) {
        backlog->run_start = 0;
        return READ_IDLE;
    }
    if (!backlog->run_start)
        backlog->run_start = now;
    *block = take_first(backlog);
    return READ_RECORD;
}
