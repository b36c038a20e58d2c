#include "base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CACHE_LINE = 64,
    HUGE_PAGE = 2 << 20,
    WORTH_GIVING_BACK = 8 << 20
};

__attribute__((weak)) _Noreturn void out_of_memory(void) {
    abort();
}

static void *checked(void *memory) {
    if (!memory)
        out_of_memory();
    return memory;
}

// A page fault costs more than filling its page does, above all in a virtual machine, and large
// tables miss the TLB. Most distributions give huge pages only to those who ask.
void *mem_advise_huge_pages(void *memory, size_t size) {
    if (memory && size >= HUGE_PAGE) {
        size_t lead = (uintptr_t)memory % (size_t)getpagesize();
        madvise((char *)memory - lead, lead + size, MADV_HUGEPAGE);
    }
    return memory;
}

void *mem_zeroed(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *mem_resize(void *memory, size_t count, size_t size) {
    return checked(reallocarray(memory, count ? count : 1, size ? size : 1));
}

void *mem_try_block(size_t size) {
    void *memory;
    if (size < HUGE_PAGE)
        return malloc(size ? size : 1);
    if (size % HUGE_PAGE >= HUGE_PAGE / 4 && size < SIZE_MAX - HUGE_PAGE)
        size = round_up(size, HUGE_PAGE); // one fault for the rest, in place of hundreds
    return posix_memalign(&memory, HUGE_PAGE, size) ? NULL : mem_advise_huge_pages(memory, size);
}

void *mem_block(size_t size) {
    return checked(mem_try_block(size));
}

void *mem_lines(size_t size) {
    size = round_up(size, CACHE_LINE);
    return memset(size < HUGE_PAGE ? checked(aligned_alloc(CACHE_LINE, size)) : mem_block(size), 0,
                  size);
}

void mem_give_back(size_t freed) {
    if (freed < WORTH_GIVING_BACK)
        return;
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void *mem_copy(const void *bytes, size_t size) {
    void *copy = mem_resize(NULL, size, 1);
    if (size)
        memcpy(copy, bytes, size);
    return copy;
}

char *str_copy(const char *text) {
    return checked(strdup(text));
}

char *str_copy_n(const char *text, size_t most) {
    return checked(strndup(text, most));
}

char *str_vformat(const char *format, va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    return text;
}

char *str_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = str_vformat(format, arguments);
    va_end(arguments);
    return text;
}
