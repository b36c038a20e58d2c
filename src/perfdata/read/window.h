// The bytes of an input that are at hand, in one piece. The window moves forward as they are used.
#pragma once

#include "perfdata/read/reader.h"
#include "perfdata/read/scouts.h"

enum window_kind {
    WINDOW_MAPPED, // a range of a file, read-only
    WINDOW_COPIED, // the same on the heap
    WINDOW_STREAM,
    WINDOW_LIVE,
    WINDOW_INFLATED // filled by its owner
};

struct window {
    uint8_t *at, *end;
    struct chunk *chunk;
    uint64_t end_offset; // of `end` in the input
    enum window_kind kind;
    size_t step;           // the usual size of a chunk
    int fd;                // not owned
    uint64_t limit;        // where the range of a file ends
    struct scouts *scouts; // or NULL
    struct live_source live;
    int errnum; // of a failed read
};

static inline size_t window_left(const struct window *window) {
    return (size_t)((uintptr_t)window->end - (uintptr_t)window->at);
}

static inline uint64_t window_offset(const struct window *window) {
    return window->end_offset - window_left(window);
}

// READ_RECORD once `size` bytes are at hand.
enum read_result window_need(struct window *window, uint64_t size);
// How many bytes may be added at `end`: at least one. What is at hand may move for that.
size_t window_make_room(struct window *window);
void window_add(struct window *window, size_t size);
void window_deinit(struct window *window);
