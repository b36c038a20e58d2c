// Buffered output to a file descriptor, or to memory. A failed write is remembered and reported by
// output_flush, so printing code checks nothing.
#pragma once

#include <string.h>

#include "base/error.h"

// All zeroes collects in memory.
struct output {
    char *data;
    size_t size, capacity;
    const char *name; // of the file, for errors; NULL in memory
    int fd;
    int errnum; // of the first failed write: a long loop may stop early when it is set
};

#define AUTO_OUTPUT CLEANUP(output_deinit)

// Neither the descriptor nor the name is owned.
struct output output_to_fd(int fd, const char *name);
MUST_USE struct error *output_flush(struct output *out);
// Frees the buffer without flushing it.
void output_deinit(struct output *out);

// What was collected in memory, with a NUL after it. Valid until the next write.
const char *output_string(struct output *out);
// The same for the caller to free; the output is left empty.
char *output_take(struct output *out);

void output_make_room(struct output *out, size_t size);

// Adds `size` bytes, for the caller to fill at once.
static inline char *output_extend(struct output *out, size_t size) {
    if (size >= out->capacity - out->size)
        output_make_room(out, size);
    out->size += size;
    return out->data + out->size - size;
}

static inline void output_bytes(struct output *out, const void *bytes, size_t size) {
    if (size)
        memcpy(output_extend(out, size), bytes, size);
}

static inline void output_char(struct output *out, char c) {
    *output_extend(out, 1) = c;
}

// For our own words. Text from a recording or a user goes through output_text, or the escaping of
// the format being written.
static inline void output_str(struct output *out, const char *text) {
    output_bytes(out, text, strlen(text));
}

// The same as output_bytes, but a large block goes to the file without being copied.
void output_block(struct output *out, const void *bytes, size_t size);
void output_repeat(struct output *out, char c, size_t count);
PRINTF_LIKE(2, 3) void output_printf(struct output *out, const char *format, ...);
// Much faster than printf. Both are right-aligned in `width` columns, which may be 0.
void output_decimal(struct output *out, uint64_t value, size_t width);
void output_hex(struct output *out, uint64_t value, size_t width);
// `units` are of the last of the decimals: 1234 with 2 is 12.34.
void output_fixed(struct output *out, uint64_t units, unsigned decimals);
// 12.34%, for a number that is not negative.
void output_percent(struct output *out, double percent);
// 1,234,567 in any locale.
void output_grouped(struct output *out, uint64_t value, size_t width);
