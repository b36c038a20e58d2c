// Items on their way from the sequencer, through a worker, to the stream's user.
#pragma once

#include <stdalign.h>

#include "base/clock.h"
#include "stream/item.h"
#include "stream/weights/cpu_time.h"

// A task is still sampled for a moment after its EXIT record, so it is remembered for this long.
#define LONGEST_EXIT_NS NS_PER_SECOND

enum {
    BATCH_RECORDS = 512,
    BATCH_BYTES = 512 * 1024,
    BATCH_HOLD_SLOTS = 256,
    BATCH_WRITE_AHEAD = 8
};

struct pending {
    struct stream_item item;
    const uint8_t *deferred_frames; // the user frames that the sample's chain has a cookie for
    uint32_t deferred_count;
    uint32_t first_address; // in the batch's addresses
    bool has_no_stack;      // a wait that only switch records tell of
    uint8_t wait_kind;
};

// What a worker needs to count an item, and the samples of the run that it may start.
struct item_run {
    struct rank rank;
    struct interval scale;
    struct run_gaps gaps;
    // As in struct sample_run; both are 0 if the item is alone.
    uint32_t size;
    const uint32_t *steps;
};

// All zeroes is an empty batch.
struct batch {
    VEC(struct pending) items;
    VEC(struct item_run) runs; // one for each item, if workers count samples
    size_t bytes;              // of their records

    // From the worker.
    u64_vec addresses;
    struct arena stacks; // those that are only printed
    module_vec new_hits; // modules that this worker had not seen before
    uint64_t damaged_samples;
    struct output text;
    u64_vec text_ends;   // one for each ITEM_TEXT
    size_t most_records; // for its next use, if that is not BATCH_RECORDS; else 0

    // What the items point into.
    VEC(struct chunk *) chunks;
    VEC(struct space *) spaces;
    const void *held[BATCH_HOLD_SLOTS];
};

// Releases what it holds, and keeps the memory for the next use.
void batch_clear(struct batch *batch);
void batch_deinit(struct batch *batch);

// Whether to stop filling it, after so many records were read for it.
static inline bool batch_is_full(const struct batch *batch, size_t records) {
    return records >= (batch->most_records ?: BATCH_RECORDS) || batch->bytes >= BATCH_BYTES;
}

// Items share a few chunks and spaces. Retaining each only once keeps the sequencer from
// writing to memory that the workers are reading.
static inline bool batch_lacks(struct batch *batch, const void *pointer) {
    const void **slot = &batch->held[(uintptr_t)pointer / alignof(max_align_t) % BATCH_HOLD_SLOTS];
    if (*slot == pointer || !pointer)
        return false;
    *slot = pointer;
    return true;
}

static inline void batch_hold_chunk(struct batch *batch, struct chunk *chunk) {
    if (batch_lacks(batch, chunk)) {
        chunk_retain(chunk);
        vec_push(&batch->chunks, chunk);
    }
}

static inline void batch_hold_space(struct batch *batch, struct space *space) {
    if (batch_lacks(batch, space))
        vec_push(&batch->spaces, space_retain(space));
}

// The result is valid until the next addition.
static inline struct pending *batch_add(struct batch *batch, const struct pending *pending) {
    batch_hold_chunk(batch, pending->item.record.chunk);
    batch_hold_space(batch, pending->item.user_space);
    batch_hold_space(batch, pending->item.kernel_space);
    batch->bytes += pending->item.record.size;
    // These slots are in the cache of the worker that had the batch before.
    if (batch->items.count + BATCH_WRITE_AHEAD < batch->items.capacity)
        prefetch_bytes(&batch->items.items[batch->items.count + BATCH_WRITE_AHEAD],
                       sizeof *pending);
    vec_push(&batch->items, *pending);
    return vec_last(&batch->items);
}

// Once it has been resolved.
static inline struct stream_item *batch_item(struct batch *batch, size_t index) {
    struct pending *pending = &batch->items.items[index];
    if (pending->item.address_count)
        pending->item.addresses = batch->addresses.items + pending->first_address;
    return &pending->item;
}

// Appends to the batch's addresses, for this item.
void batch_give_addresses(struct batch *batch, struct pending *pending, const void *addresses,
                          size_t count);

// A stack that is not interned, and lasts until the batch is cleared.
const struct stack *batch_keep_stack(struct batch *batch, const u32_vec *locations);

// A copy that outlives its batch and its place in the input, until pending_release.
struct pending pending_keep(const struct pending *pending);
void pending_release(const struct pending *kept);
