// Allocation that cannot return NULL, and scope cleanup.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index, first_argument)                                                  \
    __attribute__((format(printf, format_index, first_argument)))

// Calls `release(&variable)` when the variable leaves its scope.
#define CLEANUP(release) __attribute__((cleanup(release)))
#define AUTO_FREE CLEANUP(free_pointer_at)

// Beside `NAME_destroy`, which accepts NULL, this allows `AUTO(NAME) *variable = ...`.
#define DEFINE_AUTO(name)                                                                          \
    static inline void name##_destroy_at(struct name **pointer) {                                  \
        name##_destroy(*pointer);                                                                  \
    }                                                                                              \
    struct name
#define AUTO(name) CLEANUP(name##_destroy_at) struct name

// Moves a pointer out of a variable that would release it.
#define TAKE(variable)                                                                             \
    ({                                                                                             \
        __typeof__(variable) taken_ = (variable);                                                  \
        (variable) = NULL;                                                                         \
        taken_;                                                                                    \
    })

#define NEW(type) ((type *)mem_zeroed(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)mem_zeroed(count, sizeof(type)))

// Called when the system has no more memory to give. The default aborts; a program may define
// its own. Input never gets this far by claiming a large count: those are checked first.
_Noreturn void out_of_memory(void);

__attribute__((returns_nonnull)) void *mem_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *mem_resize(void *memory, size_t count, size_t size);
// For a block that will be filled soon: a large one gets the most huge pages.
// The second returns NULL if there is no such memory.
__attribute__((returns_nonnull)) void *mem_block(size_t size);
void *mem_try_block(size_t size);
// Returns `memory`, which may be NULL.
void *mem_advise_huge_pages(void *memory, size_t size);
__attribute__((returns_nonnull)) void *mem_copy(const void *bytes, size_t size);
// A zeroed block that starts with a cache line.
void *mem_lines(size_t size);

// After about so many bytes were freed in small blocks. If that is much, it returns them to the
// system, as the next blocks may not fit into the gaps.
void mem_give_back(size_t freed);

char *str_copy(const char *text);
char *str_copy_n(const char *text, size_t most);
PRINTF_LIKE(1, 2) char *str_format(const char *format, ...);
PRINTF_LIKE(1, 0) char *str_vformat(const char *format, va_list arguments);

static inline void free_pointer_at(void *pointer) {
    free(*(void **)pointer);
}

// These start to load memory that will be read soon. gcc deletes a function that does nothing but
// prefetch, so each has an empty instruction too.
static inline void prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}

static inline void prefetch_bytes(const void *bytes, size_t size) {
#pragma GCC unroll 4
    for (size_t at = 0; at < size; at += 64)
        prefetch((const void *)((uintptr_t)bytes + at)); // `bytes` may be NULL
}

// For bytes that are read once, and should not push tables out of the cache.
static inline void prefetch_passing(const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += 64) {
        __builtin_prefetch((const char *)bytes + at, 0, 0);
        __asm__ volatile("");
    }
}

static inline uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline int compare_u64(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static inline uint64_t round_up(uint64_t value, uint64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}
