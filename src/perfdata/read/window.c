#include "perfdata/read/window.h"

#include <errno.h>
#include <unistd.h>

static void move_to(struct window *window, struct chunk *chunk, size_t from, size_t to) {
    chunk_release(window->chunk);
    window->chunk = chunk;
    window->at = chunk->bytes + from;
    window->end = chunk->bytes + to;
}

size_t window_make_room(struct window *window) {
    struct chunk *old = window->chunk;
    if (old && !old->mapped && window->end < old->bytes + old->size)
        return (size_t)(old->bytes + old->size - window->end);
    // Doubling lets a large payload grow with the bytes that arrive, not with the size it claims.
    size_t kept = window_left(window), size = max_u64(window->step, 2 * kept);
    struct chunk *chunk = chunk_allocate(size);
    chunk->inflated = window->kind == WINDOW_INFLATED;
    if (kept)
        memcpy(chunk->bytes, window->at, kept);
    move_to(window, chunk, 0, kept);
    return size - kept;
}

void window_add(struct window *window, size_t size) {
    window->end += size;
    window->end_offset += size;
}

static bool map_more(struct window *window, uint64_t wanted) {
    uint64_t offset = window_offset(window);
    size_t from, to;
    struct chunk *chunk =
        window->scouts ? scouts_take(window->scouts, offset, wanted, &from, &to) : NULL;
    if (!chunk) {
        from = offset % (uint64_t)getpagesize();
        to = from + min_u64(max_u64(wanted, window->step), window->limit - offset);
        chunk = chunk_map(window->fd, offset - from, to);
    }
    if (!chunk)
        return false;
    move_to(window, chunk, from, to);
    window->end_offset = offset - from + to;
    return true;
}

static bool read_more(struct window *window) {
    size_t room = window_make_room(window);
    ssize_t got;
    do
        got =
            window->kind == WINDOW_STREAM
                ? read(window->fd, window->end, room)
                : pread(window->fd, window->end, min_u64(room, window->limit - window->end_offset),
                        (off_t)window->end_offset);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        window->errnum = errno;
    else
        window_add(window, (size_t)got);
    return got > 0;
}

// Blocks hold whole records, so nothing is carried from one to the next.
static enum read_result take_block(struct window *window) {
    if (window_left(window))
        return READ_END;
    uint8_t *block = NULL;
    size_t size = 0;
    enum read_result result = window->live.next(window->live.context, &block, &size);
    if (result == READ_RECORD && block) {
        move_to(window, chunk_adopt(block, size), 0, size);
        window->end_offset += size;
    }
    return result;
}

enum read_result window_need(struct window *window, uint64_t size) {
    bool ranged = window->kind == WINDOW_MAPPED || window->kind == WINDOW_COPIED;
    if (ranged && size > window->limit - window_offset(window))
        return READ_END;
    while (window_left(window) < size) {
        if (window->kind == WINDOW_LIVE) {
            enum read_result result = take_block(window);
            if (result != READ_RECORD)
                return result;
        } else if (window->kind == WINDOW_MAPPED) {
            // Some file systems cannot map.
            if (!map_more(window, size))
                window->kind = WINDOW_COPIED;
        } else if (!read_more(window)) {
            return READ_END;
        }
    }
    return READ_RECORD;
}

void window_deinit(struct window *window) {
    scouts_destroy(TAKE(window->scouts));
    chunk_release(TAKE(window->chunk));
    window->end_offset = window_offset(window);
    window->at = window->end = NULL;
}
