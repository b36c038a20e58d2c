// The kernel copies a stack from an interrupt, where it cannot take a page fault, so the copy stops
// at the first page that the program has never touched: often one of a large array. Reading such a
// page from outside makes the kernel map its shared zero page there, and later copies go through.
// That costs the program no memory, and it cannot tell.
#pragma once

#include <stdint.h>

enum {
    REMEMBERED_GAPS = 16
};

// One worker's. All zeroes is the start.
struct untouched_pages {
    struct stack_gap {
        int32_t pid;
        uint64_t start;
    } tried[REMEMBERED_GAPS];
};

// Reads a byte of each page from `start` up to `end` in a running process, unless that was tried
// just now or no copy could reach so far. Without the right to trace the process, it does nothing.
void untouched_pages_read(struct untouched_pages *pages, int32_t pid, uint64_t start, uint64_t end);
