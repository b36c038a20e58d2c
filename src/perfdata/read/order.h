// Puts a reader's records into time order, holding no more of them than its rounds require.
//
// The recorder empties each CPU's ring buffer in turn, and ends each such round with a
// FINISHED_ROUND record. A record that was written just after its ring was emptied comes in the
// next round, so rounds overlap in time; but it cannot be older than anything in the round before
// the last. Hence the two-round rule: at the end of a round, all records up to the highest time of
// the round before it are released, oldest first. Equal times keep the order of the file, and a
// record without a time is given at once.
//
// Most analyses need no order among samples, only the right place for each among the other records,
// which change threads and mappings. For those, whole runs of one thread's samples are given in one
// step. A run starts where its first sample belongs, and ends before the next record that concerns
// its process (see barriers.h). So it may overlap other runs in time, but never a change to itself.
// On request it overlaps no run of its own thread either, so that the gaps between its samples are
// true.
#pragma once

#include "perfdata/read/reader.h"
#include "perfdata/sample.h"
#include "perfdata/sample_run.h"

// A record's place in the strict order: by turn, time, position and part.
struct rank {
    uint32_t turn; // grows with each release
    uint32_t part; // 0; for the user, who may make several things of one record
    uint64_t time;
    uint64_t position; // in the order of reading; it grows by the size of each sample of a run
};

struct ordered {
    struct record record;
    struct sample_run run; // that the record starts; it is alone if the count is below 2
    struct rank rank;
    // A run brings its first sample's head, as its pages may have been given back while it waited.
    bool has_head;
    struct sample_head head;
};

// Says whether this event's samples may be given in runs. It may change its mind.
struct run_policy {
    bool (*allows)(void *context, const struct event *event);
    void *context;
    // A run also ends before any other sample or switch of its thread, and is not scattered if its
    // counter is a CPU's.
    bool keeps_thread_order;
};

struct order;

struct order *order_create(struct reader *reader);
struct order *order_create_with_runs(struct reader *reader, struct run_policy policy);
void order_destroy(struct order *order);
DEFINE_AUTO(order);

// As reader_next. A FINISHED_ROUND comes after the records that it released.
enum read_result order_next(struct order *order, struct record *record);
// The only way to read an order with runs.
enum read_result order_next_run(struct order *order, struct ordered *next);
