#include "harness/program/inside/hooks/thunks.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>

#define THUNK_COUNT 512
#define TEXT_OF(number) #number
#define REPEAT(count) ".rept " TEXT_OF(count) "\n"

enum { THUNK_BYTES = 16 };

extern __attribute__((visibility("hidden"))) char thunks[];

static struct {
    const ht_hook *hook;
    void *_Atomic target;
} calls[THUNK_COUNT];
static atomic_size_t call_count;
static HT_THREAD_LOCAL ht_hooked_call current_call;

/* `current_call` is set last, because `enter` may itself pass through thunks. The wrapper reads it
 * before it calls anything, so one for each thread is enough. */
__attribute__((used)) static void *dispatch(unsigned index, ht_argument *arguments) {
    const int saved_errno = errno;
    const ht_hooked_call call = {calls[index].hook, calls[index].target};
    void *next = call.hook->enter(call, arguments);
    current_call = call;
    errno = saved_errno;
    return next;
}

/* Thunk n puts n in a scratch register that carries no argument. The shared part saves every
 * register that may carry one, with the integer ones first as `arguments`, and keeps the stack
 * aligned to 16 for `dispatch`. It leaves by a jump, so it has no frame while the target runs. */
/* clang-format off */
#if defined(__x86_64__)
__asm__(".pushsection .text\n.balign 16\nthunks:\n.cfi_startproc\n.set number, 0\n"
        REPEAT(THUNK_COUNT)
        "endbr64; mov $number, %r11d; jmp 1f\n.balign 16\n.set number, number + 1\n.endr\n"
        "1: sub $184, %rsp; .cfi_adjust_cfa_offset 184\n"
        ".set place, 0\n.irp name, rdi, rsi, rdx, rcx, r8, r9, rax\n"
        "mov %\\name, place(%rsp); .set place, place + 8\n.endr\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\nmovups %xmm\\n, 56 + 16 * \\n(%rsp)\n.endr\n"
        "mov %r11d, %edi; mov %rsp, %rsi; call dispatch; mov %rax, %r11\n"
        ".set place, 0\n.irp name, rdi, rsi, rdx, rcx, r8, r9, rax\n"
        "mov place(%rsp), %\\name; .set place, place + 8\n.endr\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\nmovups 56 + 16 * \\n(%rsp), %xmm\\n\n.endr\n"
        "add $184, %rsp; .cfi_adjust_cfa_offset -184; jmp *%r11\n.cfi_endproc\n.popsection");
#elif defined(__aarch64__)
__asm__(".pushsection .text\n.balign 16\nthunks:\n.cfi_startproc\n.set number, 0\n"
        REPEAT(THUNK_COUNT)
        "hint 34\nmov w17, number\nb 1f\n.balign 16\n.set number, number + 1\n.endr\n"
        "1: sub sp, sp, 208\n.cfi_adjust_cfa_offset 208\n"
        "stp x0, x1, [sp]\nstp x2, x3, [sp, 16]\nstp x4, x5, [sp, 32]\nstp x6, x7, [sp, 48]\n"
        "stp x8, x30, [sp, 64]\n.cfi_rel_offset x30, 72\n"
        "stp q0, q1, [sp, 80]\nstp q2, q3, [sp, 112]\nstp q4, q5, [sp, 144]\nstp q6, q7, [sp, 176]\n"
        "mov w0, w17\nmov x1, sp\nbl dispatch\nmov x17, x0\n"
        "ldp x0, x1, [sp]\nldp x2, x3, [sp, 16]\nldp x4, x5, [sp, 32]\nldp x6, x7, [sp, 48]\n"
        "ldp x8, x30, [sp, 64]\n.cfi_restore x30\n"
        "ldp q0, q1, [sp, 80]\nldp q2, q3, [sp, 112]\nldp q4, q5, [sp, 144]\nldp q6, q7, [sp, 176]\n"
        "add sp, sp, 208\n.cfi_adjust_cfa_offset -208\nbr x17\n.cfi_endproc\n.popsection");
#else
#error "thunks are written for x86-64 and arm64"
#endif
/* clang-format on */

ht_hooked_call ht_current_call(void) {
    return current_call;
}

/* It takes no lock. An entry is claimed by one atomic add, and its target is stored after its hook
 * and compared before it, so a half-made entry matches nothing. Two threads may each make a thunk
 * for one pair, which only wastes one. */
void *ht_thunk_for(const ht_hook *hook, void *target) {
    size_t index = 0;
    while (index < call_count && index < THUNK_COUNT &&
           !(calls[index].target == target && calls[index].hook == hook)) {
        index++;
    }
    if (index < THUNK_COUNT && !(calls[index].target == target && calls[index].hook == hook) &&
        (index = call_count++) < THUNK_COUNT) {
        calls[index].hook = hook;
        calls[index].target = target;
    }
    return index < THUNK_COUNT ? thunks + index * THUNK_BYTES : target;
}

bool ht_is_thunk(const void *address) {
    return (uintptr_t)address - (uintptr_t)thunks < (uintptr_t)THUNK_COUNT * THUNK_BYTES;
}
