// What the tracer puts into the backlog. Unwinding is left to the reader's thread (transcribe.h),
// so that a stopped thread never waits for a binary to be opened.
//
// A block of the journal starts with a JOURNAL_START record. Ordinary side-band records follow, and
// after those its snapshots, which may be larger than a record can be. Times strictly increase,
// but for those of waits that are known only afterwards.
#pragma once

#include "perfdata/write/encode.h"
#include "record/source/backlog.h"
#include "record/source/ptrace/registers.h"

// Types of records that never reach a file.
enum {
    JOURNAL_START = 1 << 16,
    JOURNAL_SNAPSHOT,
    JOURNAL_NOTICE
};

enum snapshot_kind {
    SNAPSHOT_SAMPLE, // with a weight of 0 it is only remembered
    SNAPSHOT_REPEAT, // more weight for the thread's last SNAPSHOT_SAMPLE; it has no stack itself
    SNAPSHOT_WAIT
};

struct placed_frame {
    uint64_t address; // see perfdata/script_frames.h
    uint64_t anchor;  // see struct script_frame
};

// Followed by its script frames, innermost first; by its frame-pointer chain, as the kernel would
// give it; and by its stack, padded to 8 bytes.
struct snapshot {
    struct perf_event_header header;
    uint64_t script_frame_count, chain_length, stack_size;
    uint64_t time, weight;
    int32_t pid, tid, cpu;
    enum snapshot_kind kind;
    struct thread_registers registers;
    bool whole_stack;
    uint64_t interpreter_start, interpreter_end; // its code
    uint64_t interpreter_loop;                   // an address in the function that runs bytecode
};

// Tells a source that also has perf's samples what the tracer is doing with a thread.
struct journal_notice {
    struct perf_event_header header;
    enum notice_kind {
        NOTICE_SAMPLING,
        NOTICE_LEFT,
        NOTICE_STOPPING, // these two only where waits are recorded
        NOTICE_RELEASED
    } kind;
    int32_t tid;
    uint64_t time;
};

struct journal {
    struct backlog *backlog;
    const struct event *sampled, *waits; // `waits` may be NULL

    // journal.c's own.
    struct output side_band, snapshots;
    uint64_t last_time;
};

void journal_deinit(struct journal *journal);

// Now, on the events' clock.
uint64_t journal_time(struct journal *journal);
struct stamp journal_stamp(struct journal *journal, const struct event *event, pid_t pid,
                           pid_t tid);
// Where the next side-band record is to be encoded.
struct output *journal_records(struct journal *journal);
void journal_add_notice(struct journal *journal, enum notice_kind kind, pid_t tid, uint64_t time);
void journal_add_snapshot(struct journal *journal, struct snapshot snapshot,
                          const struct placed_frame *frames, const uint64_t *chain,
                          const void *stack);
void journal_flush(struct journal *journal);

bool block_is_journal(const struct block *block);
size_t snapshot_size(const struct snapshot *snapshot);
