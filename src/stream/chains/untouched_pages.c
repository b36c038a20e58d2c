#include "stream/chains/untouched_pages.h"

#include <sys/uio.h>

#include "base/containers/hash.h"

enum {
    SMALLEST_PAGE = 4096,
    LARGEST_COPY = 65536,
    MOST_PAGES = LARGEST_COPY / SMALLEST_PAGE
};

void untouched_pages_read(struct untouched_pages *pages, int32_t pid, uint64_t start,
                          uint64_t end) {
    struct stack_gap *tried = &pages->tried[hash_u64(start + (uint32_t)pid) % REMEMBERED_GAPS];
    if (end - start >= LARGEST_COPY || (tried->pid == pid && tried->start == start))
        return;
    *tried = (struct stack_gap){pid, start};
    struct iovec there[MOST_PAGES];
    size_t count = 0;
    for (uint64_t at = start; at <= end; at += SMALLEST_PAGE)
        there[count++] = (struct iovec){(void *)(uintptr_t)at, 1};
    char bytes[MOST_PAGES];
    process_vm_readv(pid, &(struct iovec){bytes, count}, 1, there, count, 0);
}
