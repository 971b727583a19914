#include "base/os/machine.h"

#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/text.h"

#include <gnu/libc-version.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#ifdef __clang__
#define COMPILER "clang " __clang_version__
#else
#define COMPILER "gcc " __VERSION__
#endif

#ifdef __OPTIMIZE__
#define IS_OPTIMISED true
#else
#define IS_OPTIMISED false
#endif

/* What follows `label` in a file, up to any of `ends`. Empty if there is no such file or label. */
static ht_str96 field_of(const char *path, const char *label, const char *ends) {
    ht_error ignored;
    char *text = ht_file_read(path, 16 << 20, NULL, &ignored);
    const char *field = text ? strstr(text, label) : NULL;
    field = field ? field + strlen(label) + strspn(field + strlen(label), " \t:=\"") : "";
    ht_str96 value = ht_str96_format("%.*s", (int)strcspn(field, ends), field);
    ht_text_make_printable(value.text);
    free(text);
    return value;
}

static uint64_t number_of(const char *path, const char *label) {
    return strtoull(field_of(path, label, "\n").text, NULL, 10);
}

static void set_trimmed(char **text, ht_str96 value) {
    ht_set_text(text, ht_text_trim(value.text));
}

size_t ht_usable_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

static ht_str96 governor(void) {
    return field_of("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "", "\n");
}

static ht_str96 huge_page_mode(void) {
    return field_of("/sys/kernel/mm/transparent_hugepage/enabled", "[", "]");
}

void ht_note_huge_page_limits(ht_texts *notes) {
    const ht_str96 mode = huge_page_mode();
    if (prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) == 1) {
        ht_texts_add(notes, "huge_pages has no effect: heaptick was started with them turned off");
    } else if (ht_text_equal(mode.text, "madvise")) {
        ht_texts_add(notes, "huge_pages has no effect on a backend that does not ask for them, "
                            "because the system's mode is madvise; malloc:conf=hugetlb=1 and "
                            "jemalloc:conf=thp:always do ask");
    } else if (!ht_text_equal(mode.text, "always")) {
        ht_texts_add(notes, "huge_pages has no effect: the system gives no transparent huge pages");
    }
}

#ifdef __aarch64__

/* /proc/cpuinfo names no model here. The kernel answers for this register. */
static ht_str96 processor_name(void) {
    enum { ARM = 0x41 };
    static const struct {
        unsigned part;
        const char *name;
    } cores[] = {{0xD03, "Cortex-A53"},  {0xD05, "Cortex-A55"},  {0xD07, "Cortex-A57"},
                 {0xD08, "Cortex-A72"},  {0xD0B, "Cortex-A76"},  {0xD41, "Cortex-A78"},
                 {0xD0C, "Neoverse N1"}, {0xD49, "Neoverse N2"}, {0xD40, "Neoverse V1"},
                 {0xD4F, "Neoverse V2"}};
    uint64_t id = 0;
    if (!(getauxval(AT_HWCAP) & HWCAP_CPUID)) {
        return (ht_str96){""};
    }
    __asm__ volatile("mrs %0, midr_el1" : "=r"(id));
    const unsigned implementer = id >> 24 & 0xFF;
    const unsigned part = id >> 4 & 0xFFF;
    for (size_t index = 0; implementer == ARM && index < HT_LENGTH(cores); index++) {
        if (cores[index].part == part) {
            return ht_str96_format("Arm %s", cores[index].name);
        }
    }
    return ht_str96_format("arm64, implementer 0x%02x, part 0x%03x", implementer, part);
}

/* It is often 25 MHz or less, while the kernel claims a resolution of 1 ns. */
static uint64_t counter_hertz(void) {
    uint64_t hertz = 0;
    __asm__ volatile("mrs %0, cntfrq_el0" : "=r"(hertz));
    return hertz ? hertz : HT_SECOND_NS;
}

#else

static ht_str96 processor_name(void) {
    return field_of("/proc/cpuinfo", "model name", "\n");
}

static uint64_t counter_hertz(void) {
    return HT_SECOND_NS;
}

#endif

uint64_t ht_clock_resolution_ns(void) {
    struct timespec claimed = {0};
    clock_getres(CLOCK_MONOTONIC, &claimed);
    const uint64_t period_ns = (HT_SECOND_NS + counter_hertz() - 1) / counter_hertz();
    return period_ns > (uint64_t)claimed.tv_nsec ? period_ns : (uint64_t)claimed.tv_nsec;
}

ht_system_conf ht_read_system_conf(void) {
    ht_system_conf conf = {""};
    if (readlink("/etc/malloc.conf", conf.text, sizeof conf.text - 1) > 0) {
        ht_text_make_printable(conf.text);
    }
    return conf;
}

void ht_describe_machine(ht_machine *machine) {
    struct utsname system = {0};
    uname(&system);
    set_trimmed(&machine->cpu, processor_name());
    machine->cores = ht_usable_cores();
    machine->memory_bytes = number_of("/proc/meminfo", "MemTotal") * 1024;
    ht_set_text(&machine->architecture, system.machine);
    set_trimmed(&machine->system, field_of("/etc/os-release", "PRETTY_NAME", "\"\n"));
    ht_set_text(&machine->kernel, system.release);
    set_trimmed(&machine->libc, ht_str96_format("glibc %s", gnu_get_libc_version()));
    machine->page_bytes = (size_t)getpagesize();
    set_trimmed(&machine->transparent_huge_pages, huge_page_mode());
    set_trimmed(&machine->governor, governor());
    machine->clock_resolution_ns = ht_clock_resolution_ns();
}

void ht_describe_build(ht_build_facts *build) {
    ht_set_text(&build->version, ht_this_build.version);
    ht_set_text(&build->commit, ht_this_build.commit);
    set_trimmed(&build->compiler, ht_str96_format("%s", COMPILER));
    ht_set_text(&build->flags, ht_this_build.flags);
    build->optimised = IS_OPTIMISED;
}

/* Lowers `available` to the room left under each limit from this process's control group up. The
 * page cache counts as used there, but gives way. */
static uint64_t within_groups(uint64_t available, const char *root, const char *label,
                              const char *const names[3]) {
    ht_error ignored;
    char *groups = ht_file_read("/proc/self/cgroup", 1 << 20, NULL, &ignored);
    const char *own = groups && strstr(groups, label) ? strstr(groups, label) + strlen(label) : "";
    char *folder = ht_format("%s%.*s/", root, (int)strcspn(own, "\n"), own);
    while (strlen(folder) > strlen(root)) {
        *strrchr(folder, '/') = '\0';
        uint64_t figures[3];
        for (size_t index = 0; index < 3; index++) {
            char *path = ht_format("%s/%s", folder, index < 2 ? names[index] : "memory.stat");
            figures[index] = number_of(path, index < 2 ? "" : names[index]);
            free(path);
        }
        const uint64_t used = figures[1] > figures[2] ? figures[1] - figures[2] : 0;
        if (figures[0] > used && figures[0] - used < available) {
            available = figures[0] - used;
        }
    }
    free(folder);
    free(groups);
    return available;
}

uint64_t ht_available_bytes(void) {
    static const char *const version_2[] = {"memory.max", "memory.current", "inactive_file"};
    static const char *const version_1[] = {"memory.limit_in_bytes", "memory.usage_in_bytes",
                                            "total_inactive_file"};
    uint64_t available = number_of("/proc/meminfo", "MemAvailable") * 1024;
    available = available ? available : (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
    available = within_groups(available, "/sys/fs/cgroup", "0::", version_2);
    return within_groups(available, "/sys/fs/cgroup/memory", ":memory:", version_1);
}

/* The mean number of other runnable threads over a short while. The load average would still show
 * the build that has just ended. */
static double others_running(void) {
    enum { LOOK_GAP_NS = 2000000 };
    static const int LOOKS = 8;
    double total = 0;
    for (int look = 0; look < LOOKS; look++) {
        ht_sleep_until(ht_now_ns() + LOOK_GAP_NS);
        total += (double)number_of("/proc/stat", "procs_running") - 1;
    }
    return total / LOOKS;
}

void ht_find_warnings(ht_texts *warnings) {
    static const char *const tuners[] = {"LD_PRELOAD=", "MALLOC_", "GLIBC_TUNABLES=", "MIMALLOC_",
                                         "TCMALLOC_"};
    for (char **variable = environ; *variable; variable++) {
        for (size_t index = 0; index < HT_LENGTH(tuners); index++) {
            ht_str96 name = ht_str96_format("%.*s", (int)strcspn(*variable, "="), *variable);
            ht_text_make_printable(name.text);
            if (ht_text_starts_with(*variable, tuners[index])) {
                ht_texts_add(warnings,
                             "%s is set, and is kept from the workers. To measure another malloc "
                             "or tuning, use backend options such as malloc:lib=PATH or "
                             "jemalloc:conf=narenas:1.",
                             name.text);
            }
        }
    }
    const ht_system_conf conf = ht_read_system_conf();
    if (*conf.text) {
        ht_texts_add(
            warnings,
            "/etc/malloc.conf gives jemalloc the settings \"%s\" in every pass. Remove it to "
            "measure jemalloc's defaults.",
            conf.text);
    }
    if (*field_of("/etc/ld.so.preload", "", "\n").text) {
        ht_texts_add(warnings, "/etc/ld.so.preload loads its libraries into every pass. Empty it "
                               "if one of them defines or watches malloc.");
    }
    if (!IS_OPTIMISED || strstr(ht_this_build.flags, "-fsanitize")) {
        ht_texts_add(warnings,
                     "This is a debug build, which slows heaptick's own strategies but not "
                     "the mallocs. Rebuild with CFLAGS=-O2.");
    }
    const double others = others_running();
    if (others >= 0.9 && others >= (double)sysconf(_SC_NPROCESSORS_ONLN) * 0.45) {
        ht_texts_add(warnings, HT_BUSY_WARNING ", so times will be noisy. Close other programs, "
                                               "or take more passes.");
    }
}
