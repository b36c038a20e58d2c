#include "base/output.h"

#include <math.h>
#include <stdio.h>

#include "base/containers/vec.h"
#include "base/file.h"

enum {
    FILE_BUFFER_SIZE = 128 * 1024
};

struct output output_to_fd(int fd, const char *name) {
    return (struct output){.fd = fd, .name = name};
}

static void drain(struct output *out) {
    if (!out->errnum)
        out->errnum = write_all(out->fd, out->data, out->size);
    out->size = 0;
}

struct error *output_flush(struct output *out) {
    if (out->name)
        drain(out);
    return out->errnum ? error_system(out->errnum, "cannot write to %s", out->name) : NULL;
}

void output_deinit(struct output *out) {
    free(out->data);
    out->data = NULL;
    out->size = out->capacity = 0;
}

// One byte is always kept spare for a terminating NUL.
void output_make_room(struct output *out, size_t size) {
    if (out->name)
        drain(out);
    size_t wanted = max_u64(out->size + size + 1, out->name ? FILE_BUFFER_SIZE : 64);
    if (wanted > out->capacity)
        out->data = vec_grow(out->data, &out->capacity, wanted, 1);
}

const char *output_string(struct output *out) {
    *output_extend(out, 0) = '\0';
    return out->data;
}

char *output_take(struct output *out) {
    output_string(out);
    out->size = out->capacity = 0;
    return TAKE(out->data);
}

void output_block(struct output *out, const void *bytes, size_t size) {
    if (!out->name || size < FILE_BUFFER_SIZE / 4) {
        output_bytes(out, bytes, size);
        return;
    }
    drain(out);
    if (!out->errnum)
        out->errnum = write_all(out->fd, bytes, size);
}

void output_repeat(struct output *out, char c, size_t count) {
    memset(output_extend(out, count), c, count);
}

void output_printf(struct output *out, const char *format, ...) {
    char small[256];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(small, sizeof small, format, arguments);
    va_end(arguments);
    if (length < (int)sizeof small) {
        output_bytes(out, small, length > 0 ? (size_t)length : 0);
        return;
    }
    va_start(arguments, format);
    vsnprintf(output_extend(out, (size_t)length), (size_t)length + 1, format, arguments);
    va_end(arguments);
}

static inline void put_number(struct output *out, uint64_t value, size_t width, unsigned base,
                              bool grouped) {
    char digits[32], *end = digits + sizeof digits, *first = end;
    do {
        if (grouped && (end - first) % 4 == 3)
            *--first = ',';
        *--first = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    size_t length = (size_t)(end - first);
    if (width > length)
        output_repeat(out, ' ', width - length);
    output_bytes(out, first, length);
}

void output_decimal(struct output *out, uint64_t value, size_t width) {
    put_number(out, value, width, 10, false);
}

void output_hex(struct output *out, uint64_t value, size_t width) {
    put_number(out, value, width, 16, false);
}

void output_fixed(struct output *out, uint64_t units, unsigned decimals) {
    uint64_t one = 1;
    for (unsigned i = 0; i < decimals; i++)
        one *= 10;
    output_decimal(out, units / one, 0);
    output_decimal(out, one + units % one, 0);
    out->data[out->size - decimals - 1] = '.';
}

void output_percent(struct output *out, double percent) {
    double scaled = percent * 100, rounded = rint(scaled);
    // The product may have been rounded to a half. printf goes by the exact value.
    double error = fabs(scaled - rounded) == 0.5 ? fma(percent, 100, -scaled) : 0;
    output_fixed(out, (uint64_t)(error > 0 ? scaled + 0.5 : error < 0 ? scaled - 0.5 : rounded), 2);
    output_char(out, '%');
}

void output_grouped(struct output *out, uint64_t value, size_t width) {
    put_number(out, value, width, 10, true);
}
