/* Stands in front of the calls that map memory. The C library's own use of them, as for its malloc
 * and for stacks, does not come this way, and heaptick knows that memory by its shape. */
#include "allocators/internal/sizes.h"
#include "harness/program/inside/hooks/thunks.h"
#include "harness/program/inside/recorder/calls.h"
#include "harness/program/inside/recorder/census.h"
#include "harness/program/inside/recorder/mappings.h"
#include "harness/program/inside/recorder/modules.h"
#include "harness/program/inside/recorder/recorder.h"
#include "harness/program/inside/recorder/ring_writer.h"
#include "harness/program/inside/recorder/scripts.h"
#include "harness/program/inside/recorder/stacks.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    void *(*_Atomic mmap)(void *, size_t, int, int, int, off_t);
    int (*_Atomic munmap)(void *, size_t);
    void *(*_Atomic mremap)(void *, size_t, size_t, int, ...);
    int (*_Atomic madvise)(void *, size_t, int);
    void *(*_Atomic sbrk)(intptr_t);
    int (*_Atomic brk)(void *);
} next;

static ht_address_range malloc_module;
static HT_THREAD_LOCAL bool is_inside;

#define FIND(name) (next.name = (__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* A malloc may map before anything has been allocated. `sbrk` is set last, and stands for all. */
static void find_next(void) {
    const void *real_malloc = ht_real_malloc();
    if (!next.sbrk || (real_malloc && !malloc_module.end)) {
        FIND(mmap);
        FIND(munmap);
        FIND(mremap);
        FIND(madvise);
        FIND(brk);
        malloc_module = real_malloc ? ht_module_range((uintptr_t)real_malloc) : malloc_module;
        FIND(sbrk);
    }
}

typedef struct {
    bool is_recorded;
    ht_mapping_owner owner; /* if it is the program, this thread is in the recorder's own work */
    void *caller;
} request;

/* A malloc may also map from a thread or a constructor of its own. Some wrap these calls, and one
 * that then calls another is recorded once. */
static request begin(void *caller) {
    find_next();
    if (is_inside || !ht_ring_is_joined()) {
        return (request){.owner = HT_BY_RECORDER};
    }
    const ht_activity outer = ht_thread_activity();
    const ht_mapping_owner owner = outer == HT_IN_ALLOCATOR || ht_range_holds(malloc_module, caller)
                                       ? HT_BY_MALLOC
                                   : outer == HT_IN_RECORDER ? HT_BY_RECORDER
                                   : ht_is_in_script_heap()  ? HT_BY_SCRIPT_HEAP
                                   : ht_own_work_begin()     ? HT_BY_PROGRAM
                                                             : HT_BY_RECORDER;
    return (request){true, owner, caller};
}

static void end(request asked) {
    if (asked.owner == HT_BY_PROGRAM) {
        ht_own_work_end();
    }
}

static size_t in_pages(size_t bytes) {
    return ht_round_up(bytes, (size_t)getpagesize());
}

static void note_mapping(request asked, void *start, size_t bytes) {
    const int saved_errno = errno;
    if (asked.owner == HT_BY_PROGRAM) {
        ht_mappings_add((uintptr_t)start, bytes, ht_current_stack(asked.caller));
    } else if (asked.is_recorded) {
        ht_ring_put(HT_EVENT_MAPPING, asked.owner, (uintptr_t)start, bytes, 0);
    }
    errno = saved_errno;
}

/* It comes before the call, since another thread may be given the addresses at once. */
static void note_unmapping(request asked, void *start, size_t bytes) {
    const int saved_errno = errno;
    if (asked.owner == HT_BY_PROGRAM) {
        if (bytes >= HT_LARGE_RELEASE_BYTES) {
            ht_census_before_release();
        }
        ht_mappings_cut((uintptr_t)start, bytes);
    }
    if (asked.is_recorded) {
        ht_ring_put(HT_EVENT_UNMAPPING, 0, (uintptr_t)start, bytes, 0);
    }
    errno = saved_errno;
}

#define FORWARD(result, call) (is_inside = true, (result) = (call), is_inside = was_inside)

/* The pages of a file on disk are the kernel's to drop, so reading through one is no growth. */
static bool is_stored_file(int flags, int file) {
    struct stat status;
    return !(flags & MAP_ANONYMOUS) && fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_nlink;
}

HT_EXPORT void *mmap(void *address, size_t bytes, int protection, int flags, int file,
                     off_t offset) {
    const bool was_inside = is_inside;
    const request asked = begin(__builtin_return_address(0));
    void *start = NULL;
    if (flags & MAP_FIXED) {
        note_unmapping(asked, address, in_pages(bytes));
    }
    FORWARD(start, next.mmap(address, bytes, protection, flags, file, offset));
    if (start != MAP_FAILED && !is_stored_file(flags, file)) {
        note_mapping(asked, start, in_pages(bytes));
    }
    end(asked);
    return start;
}

HT_EXPORT void *mmap64(void *address, size_t bytes, int protection, int flags, int file,
                       off64_t offset) __attribute__((alias("mmap")));

HT_EXPORT int munmap(void *start, size_t bytes) {
    const bool was_inside = is_inside;
    const request asked = begin(__builtin_return_address(0));
    int result = 0;
    if ((uintptr_t)start % (uintptr_t)getpagesize() == 0) {
        note_unmapping(asked, start, in_pages(bytes));
    }
    FORWARD(result, next.munmap(start, bytes));
    end(asked);
    return result;
}

HT_EXPORT void *mremap(void *old, size_t old_bytes, size_t bytes, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
    va_end(rest);
    const bool was_inside = is_inside;
    const request asked = begin(__builtin_return_address(0));
    const bool is_followed = asked.owner != HT_BY_PROGRAM || ht_mappings_hold((uintptr_t)old);
    void *start = NULL;
    note_unmapping(asked, old, in_pages(old_bytes));
    FORWARD(start, next.mremap(old, old_bytes, bytes, flags, wanted));
    if (is_followed) {
        note_mapping(asked, start == MAP_FAILED ? old : start,
                     in_pages(start == MAP_FAILED ? old_bytes : bytes));
    }
    end(asked);
    return start;
}

HT_EXPORT int madvise(void *start, size_t bytes, int advice) {
    const request asked = begin(__builtin_return_address(0));
    if (asked.owner == HT_BY_PROGRAM && (advice == MADV_DONTNEED || advice == MADV_REMOVE)) {
        const int saved_errno = errno;
        if (bytes >= HT_LARGE_RELEASE_BYTES) {
            ht_census_before_release();
        }
        ht_mappings_before_discard((uintptr_t)start, bytes);
        errno = saved_errno;
    }
    const int result = next.madvise(start, bytes, advice);
    end(asked);
    return result;
}

static void note_break(request asked, char *old_end, char *new_end) {
    if (new_end > old_end) {
        note_mapping(asked, old_end, (size_t)(new_end - old_end));
    } else if (new_end < old_end) {
        note_unmapping(asked, new_end, (size_t)(old_end - new_end));
    }
}

HT_EXPORT void *sbrk(intptr_t increment) {
    const bool was_inside = is_inside;
    const request asked = begin(__builtin_return_address(0));
    char *old_end = NULL;
    FORWARD(old_end, next.sbrk(increment));
    if ((intptr_t)old_end != -1) {
        note_break(asked, old_end, old_end + increment);
    }
    end(asked);
    return old_end;
}

HT_EXPORT int brk(void *new_end) {
    const request asked = begin(__builtin_return_address(0));
    char *old_end = next.sbrk(0);
    const int result = next.brk(new_end);
    if (result == 0) {
        note_break(asked, old_end, new_end);
    }
    end(asked);
    return result;
}
