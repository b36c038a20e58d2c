#include "base/containers/arena.h"

#include <string.h>

enum {
    FIRST_BLOCK = 256,
    LARGE_BLOCK = (4 << 20) - 64 // with its header, two huge pages
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    uint8_t bytes[];
};

static void add_block(struct arena *arena, size_t least) {
    size_t last = arena->newest ? arena->newest->size : FIRST_BLOCK / 2;
    // Such blocks are made after much was freed. Small pages reuse that memory, where huge ones
    // take other memory, which the host of a virtual machine may first have to provide.
    bool is_late = last >= LARGE_BLOCK;
    size_t size = max_u64(is_late ? 2 * LARGE_BLOCK : min_u64(2 * last, LARGE_BLOCK), least);
    struct arena_block *block =
        is_late ? mem_resize(NULL, sizeof *block + size, 1) : mem_block(sizeof *block + size);
    block->older = arena->newest;
    block->size = size;
    arena->newest = block;
    arena->used = 0;
}

void *arena_take(struct arena *arena, size_t size) {
    size = round_up(size, 8);
    if (!arena->newest || size > arena->newest->size - arena->used)
        add_block(arena, size);
    arena->used += size;
    return arena->newest->bytes + arena->used - size;
}

void *arena_alloc(struct arena *arena, size_t size) {
    return memset(arena_take(arena, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    void *copy = arena_take(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_string(struct arena *arena, const char *text, size_t length) {
    char *copy = memcpy(arena_take(arena, length + 1), text, length);
    copy[length] = '\0';
    return copy;
}

size_t arena_size(const struct arena *arena) {
    size_t size = 0;
    for (const struct arena_block *block = arena->newest; block; block = block->older)
        size += block->size;
    return size;
}

void arena_deinit(struct arena *arena) {
    while (arena->newest) {
        struct arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    arena->used = 0;
}
