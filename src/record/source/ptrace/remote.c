#include "record/source/ptrace/remote.h"

#include <sys/uio.h>

#include "base/containers/hash.h"

size_t remote_copy(pid_t tid, uint64_t address, void *buffer, size_t size) {
    ssize_t copied = process_vm_readv(tid, &(struct iovec){buffer, size}, 1,
                                      &(struct iovec){(void *)address, size}, 1, 0);
    return copied < 0 ? 0 : (size_t)copied;
}

static const uint8_t *page_at(struct remote_cache *cache, uint64_t address) {
    size_t slot = hash_u64(address) % REMOTE_CACHED_PAGES;
    if (!address)
        return NULL;
    if (cache->addresses[slot] != address) {
        bool copied = remote_copy(cache->tid, address, cache->pages[slot], REMOTE_PAGE_SIZE) > 0;
        cache->addresses[slot] = copied ? address : 0;
    }
    return cache->addresses[slot] ? cache->pages[slot] : NULL;
}

static bool read_cached(void *context, uint64_t address, void *buffer, size_t size) {
    struct remote_cache *cache = context;
    size_t offset = address % REMOTE_PAGE_SIZE;
    if (size > REMOTE_PAGE_SIZE - offset)
        return remote_copy(cache->tid, address, buffer, size) == size;
    const uint8_t *page = page_at(cache, address - offset);
    if (page)
        memcpy(buffer, page + offset, size);
    return page != NULL;
}

struct remote_memory remote_cache_begin(struct remote_cache *cache, pid_t tid) {
    cache->tid = tid;
    memset(cache->addresses, 0, sizeof cache->addresses);
    return (struct remote_memory){read_cached, cache};
}
