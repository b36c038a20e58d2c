// Turns every kind of stack in a sample into a perf callchain: a copied stack is unwound, and the
// hardware's call stack or deferred user frames are joined to the kernel's part.
//
// In a callchain the address after a context marker is exact, and the others are return addresses.
// So a marker also goes before a frame that a signal interrupted. A stack that could not be
// finished ends in STACK_END_ADDRESS plus the reason.
#pragma once

#include "perfdata/sample.h"
#include "stream/address_cache.h"
#include "stream/batch.h"
#include "stream/chains/lockstep.h"

// The sample types that have more frames than the sampled address.
#define STACK_FIELDS                                                                               \
    ((uint64_t)(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK))

struct chain {
    const uint8_t *entries;
    size_t length;
};

static inline uint64_t chain_at(struct chain chain, size_t index) {
    return load_u64(chain.entries + index * sizeof(uint64_t));
}

static inline bool chain_entry_is_stack_end(uint64_t entry) {
    return entry > STACK_END_ADDRESS && entry < STACK_END_ADDRESS + STACK_END_COUNT;
}

// PERF_RECORD_MISC_KERNEL for PERF_CONTEXT_KERNEL, and so on.
uint8_t cpumode_of_marker(uint64_t marker);

static inline struct address_scope scope_for(const struct stream_item *item, uint8_t cpumode) {
    return address_scope_of(cpumode == PERF_RECORD_MISC_KERNEL ? item->kernel_space
                            : cpumode == PERF_RECORD_MISC_USER ? item->user_space
                                                               : NULL,
                            cpumode);
}

// For an address that comes with no cpumode, such as a branch's end.
struct address_scope scope_holding(const struct stream_item *item, uint64_t address);

// One worker's. Set the first two members, and leave the rest zero.
struct chain_builder {
    struct address_cache *cache;
    uint16_t machine;
    struct lockstep *lockstep; // or NULL; stacks that it has walked are taken from it
    unwound_frame_vec unwound;
    u64_vec chain; // one that had to be put together
};

// The usual sample has only a chain after its head.
static inline bool ends_in_chain(const struct pending *pending) {
    return (pending->item.record.event->attr.sample_type & ~HEAD_FIELDS) == PERF_SAMPLE_CALLCHAIN &&
           !pending->deferred_frames;
}

// Of such a sample. False if it is damaged.
static inline bool chain_after_head(const struct record *record, struct chain *chain) {
    struct cursor body = record_body(record);
    cursor_skip(&body, record->event->head_layout.end - RECORD_HEADER_SIZE);
    chain->length = cursor_u64(&body);
    chain->entries = cursor_array(&body, chain->length, sizeof(uint64_t));
    return !body.failed;
}

void chain_builder_deinit(struct chain_builder *builder);
// Sets the item's end_known. The result is valid until the next call.
struct chain chain_of(struct chain_builder *builder, struct pending *pending,
                      const struct sample *sample);
