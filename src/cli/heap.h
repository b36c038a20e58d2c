// How the program's heap grows. Each change to the address space interrupts all other threads, so
// it moves in large steps.
#pragma once

// Call it before anything is allocated.
void heap_grow_seldom(void);
// Grows it by one large step of huge pages. Not while recording: to clear a huge page can hold up
// the thread that empties the ring buffers, which then loses samples.
void heap_want_huge_pages(void);
