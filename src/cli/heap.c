#include "cli/heap.h"

#include <malloc.h>
#include <unistd.h>

#include "base/memory.h"

enum {
    HUGE_STEP = 28 << 20, // large, as only a step that exists can be given advice
    STEP = 8 << 20
};

void heap_grow_seldom(void) {
#ifdef M_TOP_PAD
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TOP_PAD, STEP);
#endif
}

void heap_want_huge_pages(void) {
#ifdef M_TOP_PAD
    malloc_trim(0); // so that the next block makes it grow
    mallopt(M_TOP_PAD, HUGE_STEP);
    AUTO_FREE char *unused = malloc(1 << 20);
    mallopt(M_TOP_PAD, STEP);
    uintptr_t left = (uintptr_t)sbrk(0) - (uintptr_t)unused;
    if (left <= 2 * HUGE_STEP) // else it is not from that heap
        mem_advise_huge_pages(unused, left);
#endif
}
