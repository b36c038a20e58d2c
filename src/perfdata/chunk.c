#include "perfdata/chunk.h"

#include <sys/mman.h>

enum {
    RUNS_AHEAD = 2,
    MOST_PREFETCHED = 1024
};

struct chunk *chunk_adopt(uint8_t *block, size_t size) {
    struct chunk *chunk = NEW(struct chunk);
    *chunk = (struct chunk){.references = 1, .bytes = block, .size = size, .adopted = true};
    return chunk;
}

struct chunk *chunk_allocate(size_t size) {
    struct chunk *chunk = mem_resize(NULL, 1, sizeof *chunk + size);
    *chunk = (struct chunk){.references = 1, .bytes = (uint8_t *)(chunk + 1), .size = size};
    return chunk;
}

struct chunk *chunk_map(int fd, uint64_t offset, size_t size) {
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, (off_t)offset);
    if (bytes == MAP_FAILED)
        return NULL;
    struct chunk *chunk = chunk_adopt(bytes, size);
    chunk->mapped = true;
    return chunk;
}

// The reader looks at a run's first sample, and at the records between it and the next run.
static void prefetch_around(const struct chunk *chunk, size_t index) {
    if (index + 1 >= chunk->runs.count)
        return;
    const struct found_run *run = &chunk->runs.items[index];
    size_t end = run->start + run->run.size;
    prefetch_bytes(chunk->bytes + end, min_u64(run[1].start - end, MOST_PREFETCHED));
    prefetch_bytes(chunk->bytes + run[1].start, chunk->layout.end + 64);
    if (index + 4 < chunk->runs.count)
        prefetch(run + 4);
}

struct found_run *chunk_found_run(struct chunk *chunk, const uint8_t *sample,
                                  const struct head_layout *layout) {
    size_t start = (size_t)(sample - chunk->bytes);
    for (; chunk->runs_passed < chunk->runs.count; chunk->runs_passed++) {
        struct found_run *found = &chunk->runs.items[chunk->runs_passed];
        if (found->start < start)
            continue;
        prefetch_around(chunk, chunk->runs_passed + RUNS_AHEAD);
        bool fits = found->start == start && (!found->run.steps || found->interleaved) &&
                    !memcmp(layout, &chunk->layout, sizeof *layout);
        return fits ? found : NULL;
    }
    return NULL;
}

void chunk_evict(const struct chunk *chunk) {
    if (chunk->mapped)
        madvise(chunk->bytes, chunk->size, MADV_DONTNEED);
}

void chunk_free(struct chunk *chunk) {
    if (chunk->mapped)
        munmap(chunk->bytes, chunk->size);
    else if (chunk->adopted)
        free(chunk->bytes);
    vec_free(&chunk->runs);
    arena_deinit(&chunk->steps);
    free(chunk);
}
