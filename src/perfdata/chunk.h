// A piece of the input that stays in memory while anyone holds it. Only the thread that reads may
// take and drop references; any thread may look at the bytes.
#pragma once

#include "base/memory.h"

struct chunk {
    size_t references;
    size_t waiting_stretches; // those of them that order.c holds
    uint8_t *bytes;
    size_t size;
    bool mapped;
    bool inflated; // its bytes are not in the file, but came out of compressed records
};

// Each starts with one reference.
struct chunk *chunk_allocate(size_t size);
// Takes over a block from malloc.
struct chunk *chunk_adopt(uint8_t *block, size_t size);
// `offset` is a multiple of the page size. NULL, with errno set, if the file cannot be mapped.
struct chunk *chunk_map(int fd, uint64_t offset, size_t size);

// Lets the system take back the pages of a mapped chunk until they are looked at again.
void chunk_evict(const struct chunk *chunk);

// For chunk_release.
void chunk_free(struct chunk *chunk);

static inline void chunk_retain(struct chunk *chunk) {
    chunk->references++;
}

// Accepts NULL.
static inline void chunk_release(struct chunk *chunk) {
    if (chunk && --chunk->references == 0)
        chunk_free(chunk);
}
