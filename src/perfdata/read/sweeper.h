// Changing the address space is slow, so a worker gives back the pages of mapped chunks.
#pragma once

#include "base/threads/workers.h"
#include "perfdata/chunk.h"

// All zeroes has no worker yet. Only the reading thread may use it.
struct sweeper {
    chunk_vec spent; // see chunk.heir

    // sweeper.c's own.
    struct workers *workers;
    chunk_vec idle;
    struct task task;
    chunk_vec unmapping, evicting; // the task's
};

// With NULL, the caller sweeps from now on. That must be so before the pool is destroyed, and
// frees all that the sweeper has.
void sweeper_use_workers(struct sweeper *sweeper, struct workers *workers);
// Unmaps the spent chunks, and evicts `idle`, which may be NULL.
void sweeper_sweep(struct sweeper *sweeper, struct chunk *idle);
