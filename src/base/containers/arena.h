// Many small allocations that are freed together. All zeroes is an empty arena.
#pragma once

#include "base/memory.h"

struct arena {
    struct arena_block *newest;
    size_t used; // of the newest block
};

#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))

// Zeroed, and aligned to 8 bytes.
void *arena_alloc(struct arena *arena, size_t size);
// The same, not zeroed.
void *arena_take(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
// Adds the terminating NUL.
char *arena_string(struct arena *arena, const char *text, size_t length);
// Of all its blocks.
size_t arena_size(const struct arena *arena);
void arena_deinit(struct arena *arena);
