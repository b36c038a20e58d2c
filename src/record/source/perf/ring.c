#include "record/source/perf/ring.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

static struct ring *ring_of_cpu(const ring_vec *rings, int32_t cpu) {
    VEC_EACH (ring, rings)
        if (ring->cpu == cpu)
            return ring;
    return NULL;
}

int rings_map(ring_vec *rings, const struct counters *counters, size_t size) {
    size_t page = (size_t)getpagesize();
    VEC_EACH (counter, &counters->all) {
        if (ring_of_cpu(rings, counter->cpu))
            continue;
        // Only a writable mapping keeps the kernel from overwriting what was not read yet.
        uint8_t *base = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, counter->fd, 0);
        if (base == MAP_FAILED && errno == ENODEV) // its thread has exited
            continue;
        if (base == MAP_FAILED) {
            int errnum = errno;
            rings_unmap(rings);
            return errnum;
        }
        vec_push(rings, (struct ring){.control = (void *)base,
                                      .data = base + page,
                                      .size = size,
                                      .cpu = counter->cpu});
        vec_push(&vec_last(rings)->fds, counter->fd);
    }
    return 0;
}

struct error *rings_connect(ring_vec *rings, const struct counters *counters) {
    VEC_EACH (counter, &counters->all) {
        struct ring *ring = ring_of_cpu(rings, counter->cpu);
        if (!ring || ring->fds.items[0] == counter->fd)
            continue;
        if (ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fds.items[0]) == 0)
            vec_push(&ring->fds, counter->fd);
        else if (errno != ENODEV)
            return error_system(errno, "cannot direct %s to the buffer of CPU %d",
                                counters->list->specs.items[counter->event]->event.name, ring->cpu);
    }
    return NULL;
}

void rings_unmap(ring_vec *rings) {
    VEC_EACH (ring, rings) {
        munmap(ring->control, (size_t)getpagesize() + ring->size);
        vec_free(&ring->fds);
    }
    vec_free(rings);
}

size_t ring_begin(struct ring *ring) {
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    return ring->head - ring->tail;
}

const struct perf_event_header *ring_next(struct ring *ring, u64_vec *scratch) {
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
    if (ring->tail == ring->head)
        return NULL;
    // Sizes are multiples of 8, so a header never wraps.
    size_t start = ring->tail & (ring->size - 1), before_end = ring->size - start;
    const struct perf_event_header *record = (const void *)(ring->data + start);
    size_t size = record->size;
    ring->tail += size;
    if (size <= before_end)
        return record;
    vec_reserve(scratch, size / 8);
    memcpy(scratch->items, record, before_end);
    memcpy((uint8_t *)scratch->items + before_end, ring->data, size - before_end);
    return (const void *)scratch->items;
}
