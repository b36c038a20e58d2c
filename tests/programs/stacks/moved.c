// Copies its own text to anonymous huge pages at the same address, as some servers do, and runs it.
#define _GNU_SOURCE
#include <string.h>
#include <sys/mman.h>

#define MOVED __attribute__((noinline, section("moved")))

enum {
    HUGE_PAGE = 2 << 20
};

static volatile long sink;

MOVED void spin(void) {
    for (long i = 0; i < 30000000; i++)
        sink = sink * 3 + i;
}

MOVED void outer(void) {
    spin();
    sink++;
}

// Pads the section to a whole huge page, and so aligns it.
__asm__(".pushsection moved, \"ax\"\n.subsection 1\n.balign 0x200000\n.popsection");
extern char text[] __asm__("__start_moved");

int main(void) {
    static char saved[HUGE_PAGE];
    memcpy(saved, text, HUGE_PAGE);
    if (mmap(text, HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) != text)
        return 1;
    madvise(text, HUGE_PAGE, MADV_HUGEPAGE);
    memcpy(text, saved, HUGE_PAGE);
    mprotect(text, HUGE_PAGE, PROT_READ | PROT_EXEC);
    outer();
    return 0;
}
