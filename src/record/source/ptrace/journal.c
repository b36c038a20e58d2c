#include "record/source/ptrace/journal.h"

#include "base/clock.h"

void journal_deinit(struct journal *journal) {
    output_deinit(&journal->side_band);
    output_deinit(&journal->snapshots);
}

uint64_t journal_time(struct journal *journal) {
    journal->last_time = max_u64(clock_ns(journal->sampled->attr.clockid), journal->last_time + 1);
    return journal->last_time;
}

struct stamp journal_stamp(struct journal *journal, const struct event *event, pid_t pid,
                           pid_t tid) {
    uint64_t id = event->ids.items[0];
    return (struct stamp){.attr = &event->attr,
                          .cpumode = PERF_RECORD_MISC_USER,
                          .time = journal_time(journal),
                          .trailer = {.pid = pid, .tid = tid, .id = id, .stream_id = id}};
}

static void begin_block(struct journal *journal) {
    struct output *out = &journal->side_band;
    if (!out->size)
        encode_end(out, encode_begin(out, JOURNAL_START, 0), NULL);
}

struct output *journal_records(struct journal *journal) {
    if (journal->snapshots.size)
        journal_flush(journal);
    begin_block(journal);
    return &journal->side_band;
}

void journal_add_notice(struct journal *journal, enum notice_kind kind, pid_t tid, uint64_t time) {
    struct journal_notice notice = {
        {.type = JOURNAL_NOTICE, .size = sizeof notice}, kind, tid, time};
    output_bytes(journal_records(journal), &notice, sizeof notice);
}

size_t snapshot_size(const struct snapshot *snapshot) {
    return sizeof *snapshot + snapshot->script_frame_count * sizeof(struct placed_frame) +
           snapshot->chain_length * sizeof(uint64_t) + round_up(snapshot->stack_size + 1, 8);
}

void journal_add_snapshot(struct journal *journal, struct snapshot snapshot,
                          const struct placed_frame *frames, const uint64_t *chain,
                          const void *stack) {
    struct output *out = &journal->snapshots;
    size_t end = out->size + snapshot_size(&snapshot);
    begin_block(journal);
    snapshot.header.type = JOURNAL_SNAPSHOT;
    output_bytes(out, &snapshot, sizeof snapshot);
    output_bytes(out, frames, snapshot.script_frame_count * sizeof *frames);
    output_bytes(out, chain, snapshot.chain_length * sizeof *chain);
    output_bytes(out, stack, snapshot.stack_size);
    output_repeat(out, 0, end - out->size);
}

void journal_flush(struct journal *journal) {
    size_t side_band_size = journal->side_band.size;
    if (!side_band_size)
        return;
    output_bytes(&journal->side_band, journal->snapshots.data, journal->snapshots.size);
    journal->snapshots.size = 0;
    backlog_put(journal->backlog, &journal->side_band, side_band_size);
}

bool block_is_journal(const struct block *block) {
    return block->size && ((const struct perf_event_header *)block->bytes)->type == JOURNAL_START;
}
