#include "base/os/page_fault.h"

#include "base/os/clock.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

uint64_t ht_measure_fault_ns(void) {
    enum { PAGE_COUNT = 2048 };
    const size_t bytes = PAGE_COUNT * (size_t)getpagesize();
    char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        return 0;
    }
    madvise(pages, bytes, MADV_NOHUGEPAGE);
    const uint64_t start_ns = ht_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    memset(pages, 1, bytes);
    __asm__ volatile("" : : "r"(pages) : "memory");
    const uint64_t ns = ht_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    munmap(pages, bytes);
    return ns / PAGE_COUNT;
}
