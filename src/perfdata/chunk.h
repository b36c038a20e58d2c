// A piece of the input that stays in memory while anyone holds it. Only the thread that reads may
// take and drop references; any thread may look at the bytes.
#pragma once

#include "base/containers/arena.h"
#include "base/containers/vec.h"
#include "perfdata/sample_run.h"

struct found_run {
    size_t start;
    struct sample_run run;
    // Scattered runs are only of use together. For the first of them this is how many they are.
    uint32_t interleaved;
};

typedef VEC(struct chunk *) chunk_vec;

struct chunk {
    size_t references;
    size_t waiting_stretches; // those of them that wait to be ordered
    chunk_vec *heir;          // gets it, to free it later, once nobody holds it; or NULL
    uint8_t *bytes;
    size_t size;
    bool mapped;
    bool adopted;  // its bytes are a block of their own
    bool inflated; // its bytes are not in the file, but came out of compressed records

    // What a scout found in it, by start, if its samples have this layout.
    struct head_layout layout;
    VEC(struct found_run) runs;
    size_t runs_passed;
    struct arena steps; // of those that are scattered
};

// Each starts with one reference.
struct chunk *chunk_allocate(size_t size);
// Takes over a block from malloc.
struct chunk *chunk_adopt(uint8_t *block, size_t size);
// `offset` is a multiple of the page size. NULL, with errno set, if the file cannot be mapped.
struct chunk *chunk_map(int fd, uint64_t offset, size_t size);

// The run that a scout found at this sample, or NULL. Samples must be asked about in their order.
struct found_run *chunk_found_run(struct chunk *chunk, const uint8_t *sample,
                                  const struct head_layout *layout);

// Lets the system take back the pages of a mapped chunk until they are looked at again.
void chunk_evict(const struct chunk *chunk);

// Once nobody holds it.
void chunk_free(struct chunk *chunk);

static inline void chunk_retain(struct chunk *chunk) {
    chunk->references++;
}

// Accepts NULL.
static inline void chunk_release(struct chunk *chunk) {
    if (!chunk || --chunk->references)
        return;
    if (chunk->heir)
        vec_push(chunk->heir, chunk);
    else
        chunk_free(chunk);
}
