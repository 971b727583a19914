#include "harness/program/inside/stacks/unwinder.h"

#include "base/text.h"
#include "harness/program/inside/hooks/imports.h"
#include "harness/program/inside/hooks/thunks.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ucontext.h>
#include <unistd.h>

enum { HIGH_DESCRIPTOR = 900, MOST_FRAME_WORDS = 1 << 24 };

/* These follow the ABI of libunwind.so.8. Its header is not used, because Debian cannot install
 * that beside LLVM's, which libc++ needs. */
typedef struct {
    uintptr_t words[127];
} unwind_cursor;

typedef struct {
    uintptr_t start;
    uintptr_t end;
    uintptr_t rest[16];
} procedure_info;

typedef struct {
    int type;
    uintptr_t address;
    uintptr_t rest[2];
} saved_location;

enum { FRAME_POINTER = 6, STACK_POINTER = 7, RETURN_ADDRESS = 16, IN_MEMORY = 1 };

static int (*_Atomic backtrace)(void **addresses, int most);
static struct {
    int (*init_local)(unwind_cursor *, ucontext_t *);
    int (*get_proc_info)(unwind_cursor *, procedure_info *);
    int (*step)(unwind_cursor *);
    int (*get_reg)(unwind_cursor *, int, uintptr_t *);
    int (*get_save_loc)(unwind_cursor *, int, saved_location *);
} calls;

/* libunwind tests addresses by writing them to a pipe. At a low number that could turn into one of
 * the program's files, as after a shell's "exec 4>log". */
static int open_high_pipe(int *ends, int flags) {
    const int result = pipe2(ends, flags);
    for (size_t index = 0; result == 0 && index < 2; index++) {
        const int high = fcntl(ends[index], F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
        if (high >= 0) {
            close(ends[index]);
            ends[index] = high;
        }
    }
    return result;
}

static const char *pipe_name(const char *name, size_t module) {
    (void)module;
    return ht_text_equal(name, "pipe2") ? "pipe2" : NULL;
}

static void redirect_pipe(const void *function) {
    ht_import imports[64];
    const size_t count =
        ht_find_imports(pipe_name, &(unsigned long long){0}, imports, HT_LENGTH(imports));
    Dl_info unwinder;
    Dl_info home;
    for (size_t index = 0; index < count; index++) {
        if (dladdr(function, &unwinder) && dladdr((void *)imports[index].slot, &home) &&
            home.dli_fbase == unwinder.dli_fbase) {
            ht_import_redirect(&imports[index], (void *)open_high_pipe);
        }
    }
}

#define FIND(name) (calls.name = (__typeof__(calls.name))dlsym(library, "_ULx86_64_" #name))

/* It stays local because it defines _Unwind_RaiseException, and would take over C++ exceptions. */
bool ht_unwinder_load(void) {
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    void *function = library ? dlsym(library, "unw_backtrace") : NULL;
    if (function) {
        redirect_pipe(function);
        (void)(FIND(init_local) && FIND(get_proc_info) && FIND(step) && FIND(get_reg) &&
               FIND(get_save_loc));
    }
    backtrace = (int (*)(void **, int))function;
    return function != NULL;
}

void ht_unwinder_abandon(void) {
    backtrace = NULL;
}

size_t ht_unwind(void **addresses, size_t most) {
    const int count = backtrace ? backtrace(addresses, (int)most) : 0;
    return count > 0 ? (size_t)count : 0;
}

/* The other registers point at zeros, so a frame that is found through one of them ends off the
 * stack, and is irregular. */
static void set_registers(ucontext_t *context, uintptr_t address, uintptr_t stack_pointer,
                          uintptr_t frame_pointer) {
#if defined(__x86_64__)
    static const uintptr_t zeros[128];
    for (size_t index = 0; index < NGREG; index++) {
        context->uc_mcontext.gregs[index] = (greg_t)&zeros[HT_LENGTH(zeros) / 2];
    }
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)address;
    context->uc_mcontext.gregs[REG_RSP] = (greg_t)stack_pointer;
    context->uc_mcontext.gregs[REG_RBP] = (greg_t)frame_pointer;
#else
    (void)context, (void)address, (void)stack_pointer, (void)frame_pointer;
#endif
}

static uintptr_t saved_at(unwind_cursor *cursor, int name) {
    saved_location location = {0};
    return calls.get_save_loc(cursor, name, &location) == 0 && location.type == IN_MEMORY
               ? location.address
               : 0;
}

/* Takes one step outwards, and works out the layout from where that leads. */
static ht_frame_layout step_once(uintptr_t address, uintptr_t start, uintptr_t frame_pointer) {
    const ht_frame_layout irregular = {.kind = HT_FRAME_IRREGULAR};
    const size_t word = sizeof(uintptr_t);
    ucontext_t context = {0};
    unwind_cursor cursor;
    procedure_info procedure = {0};
    set_registers(&context, address, start, frame_pointer);
    /* Code without unwind tables is reported as a procedure of one byte. */
    if (calls.init_local(&cursor, &context) < 0 || calls.get_proc_info(&cursor, &procedure) < 0 ||
        procedure.end - procedure.start <= 1) {
        return irregular;
    }
    const uintptr_t unsaved = saved_at(&cursor, FRAME_POINTER);
    const int result = calls.step(&cursor);
    if (result == 0 && !saved_at(&cursor, RETURN_ADDRESS)) {
        return (ht_frame_layout){.kind = HT_FRAME_OUTERMOST};
    }
    uintptr_t end = 0;
    if (result <= 0 || calls.get_reg(&cursor, STACK_POINTER, &end) < 0 || end <= start ||
        end - start >= MOST_FRAME_WORDS * word || saved_at(&cursor, RETURN_ADDRESS) != end - word) {
        return irregular;
    }
    const uintptr_t saved = saved_at(&cursor, FRAME_POINTER);
    if (saved == frame_pointer) {
        return saved == end - 2 * word ? (ht_frame_layout){HT_FRAME_POINTED, 2, 0} : irregular;
    }
    const uintptr_t below = saved == unsaved ? 0 : end - saved;
    return below <= end - start && below / word <= UINT16_MAX
               ? (ht_frame_layout){HT_FRAME_FIXED, (uint16_t)(below / word),
                                   (uint32_t)((end - start) / word)}
               : irregular;
}

ht_frame_layout ht_read_frame_layout(uintptr_t address, const uintptr_t *stack_pointer,
                                     uintptr_t frame_pointer) {
    static HT_THREAD_LOCAL volatile bool is_inside;
    if (!backtrace || !calls.get_save_loc || is_inside) {
        return (ht_frame_layout){.kind = HT_FRAME_UNSEEN};
    }
    const int saved_errno = errno;
    is_inside = true;
    const ht_frame_layout layout = step_once(address, (uintptr_t)stack_pointer, frame_pointer);
    is_inside = false;
    errno = saved_errno;
    return layout;
}
