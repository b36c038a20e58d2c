// An ELF file in memory. It holds no descriptor, and any thread may use it.
#pragma once

#include <elf.h>
#include <time.h>

#include "base/build_id.h"
#include "base/containers/vec.h"
#include "base/cursor.h"
#include "base/threads/once.h"

struct bytes {
    const uint8_t *data; // NULL if there are none
    size_t size;
};

struct image_segment {
    uint64_t offset, address, size; // of the part that is in the file
    uint64_t memory_size, alignment;
    bool executable;
};

struct image_section {
    const char *name;
    uint32_t type, link;
    uint64_t flags, address, size, entry_size;
    struct bytes stored; // as in the file, perhaps compressed
    // For image_section_bytes.
    struct once expanded;
    struct bytes plain;
};

struct image {
    char *path; // that it was opened by
    struct bytes file;
    uint64_t inode;
    struct timespec modified;
    uint16_t machine, type; // EM_*, ET_*
    bool is_64_bit;
    bool swap; // its byte order is not the host's
    struct build_id build_id;
    VEC(struct image_segment) segments; // PT_LOAD
    VEC(struct image_section) sections; // by index
    bool mapped;
    struct shrink_guard *guard;
};

MUST_USE struct error *image_open(const char *path, struct image **image);
// Reads a small file into memory, so that writing over it later does no harm. One of more than
// 8 MB is only mapped, and so is a deleted one, which has no name to be written by.
MUST_USE struct error *image_open_copy(const char *path, struct image **image);
// Takes over `data`, which came from malloc, even if it fails.
MUST_USE struct error *image_from_memory(void *data, size_t size, const char *path,
                                         struct image **image);
void image_destroy(struct image *image);
DEFINE_AUTO(image);

// True if a mapped file has been written over in place, so that its bytes mean nothing.
bool image_overwritten(const struct image *image);
// After reading all of a mapped file: its pages no longer count as resident. Accepts NULL.
void image_release_pages(const struct image *image);

// Between file offsets and the addresses that the file's own tables use. False outside PT_LOAD.
bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address);
bool image_offset_of(const struct image *image, uint64_t address, uint64_t *offset);

// NULL unless the file has the section's contents. ".debug_x" also finds ".zdebug_x". Like the
// next, it accepts a NULL image.
struct image_section *image_section(const struct image *image, const char *name);
// The contents, expanded on first use. Empty if the section is absent or damaged.
struct bytes image_section_bytes(const struct image *image, const char *name);

// Reads part of the file in the file's byte order.
static inline struct cursor image_cursor(const struct image *image, struct bytes bytes) {
    struct cursor cursor = cursor_over(bytes.data, bytes.size);
    cursor.swap = image->swap;
    return cursor;
}

static inline uint64_t image_read_word(const struct image *image, struct cursor *cursor) {
    return image->is_64_bit ? cursor_u64(cursor) : cursor_u32(cursor);
}

// Empty unless all of it is there.
static inline struct bytes bytes_part(struct bytes whole, uint64_t offset, uint64_t size) {
    bool inside = whole.data && offset <= whole.size && size <= whole.size - offset;
    return inside ? (struct bytes){whole.data + offset, size} : (struct bytes){0};
}

// The string at an offset in a string table; NULL if it is empty or does not end there.
const char *bytes_string(struct bytes table, uint64_t offset);
// The build id among ELF notes.
struct build_id build_id_in_notes(struct cursor notes);
