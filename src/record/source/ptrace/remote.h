// Reads the memory of another process.
#pragma once

#include <sys/types.h>

#include "runtime/runtime.h"

// Returns how many bytes there were before the first page that cannot be read.
size_t remote_copy(pid_t tid, uint64_t address, void *buffer, size_t size);

enum {
    REMOTE_PAGE_SIZE = 4096,
    REMOTE_CACHED_PAGES = 32
};

// Turns an interpreter's many small reads into a few system calls.
struct remote_cache {
    pid_t tid;
    uint64_t addresses[REMOTE_CACHED_PAGES];
    uint8_t pages[REMOTE_CACHED_PAGES][REMOTE_PAGE_SIZE];
};

// Empties the cache. The result is good for as long as the thread does not run.
struct remote_memory remote_cache_begin(struct remote_cache *cache, pid_t tid);
