#include "harness/worker/memory_sampler.h"

#include "allocators/backends/heap.h"
#include "allocators/internal/region.h"
#include "base/quantity.h"

#include <link.h>
#include <sys/resource.h>

static uint64_t growth(uint64_t now, uint64_t before) {
    return now - ht_min(now, before);
}

/* The two kinds are kept apart, because the kernel may drop pages of code at any time. */
static uint64_t backend_bytes(const ht_memory_sampler *sampler, ht_resident now) {
    return sampler->loaded_bytes + growth(now.anonymous_bytes, sampler->at_start.anonymous_bytes) +
           growth(now.shared_bytes, sampler->at_start.shared_bytes + ht_scratch_bytes());
}

static ht_resident note_rss(ht_memory_sampler *sampler) {
    const ht_resident now = ht_rss_read(&sampler->rss);
    sampler->peak_rss_bytes = ht_max(sampler->peak_rss_bytes, backend_bytes(sampler, now));
    return now;
}

/* HT_UNKNOWN is the largest number, so one unknown reading makes the tick's peak unknown. */
static void note_footprint(ht_memory_sampler *sampler) {
    if (sampler->peak_footprint_bytes != HT_UNKNOWN) {
        sampler->peak_footprint_bytes =
            ht_max(sampler->peak_footprint_bytes, ht_account_footprint(&sampler->accounting));
    }
}

static void probe(void *context) {
    note_rss(context);
    note_footprint(context);
}

static bool has_faulted(ht_memory_sampler *sampler) {
    struct rusage usage;
    const long before = sampler->fault_count;
    getrusage(RUSAGE_SELF, &usage);
    sampler->fault_count = usage.ru_minflt + usage.ru_majflt;
    return sampler->fault_count != before;
}

static bool is_exact(const ht_world *world) {
    uint64_t flags = HT_EXACT;
    for (size_t index = 0; index < world->table_count; index++) {
        flags &= world->tables[index].backend->flags;
    }
    return flags;
}

/* What the backend had resident, it held. Exact accounts are left as they are, so that they repeat.
 */
static void note_kernel_peak(ht_memory_sampler *sampler, ht_resident now) {
    const uint64_t peak_bytes =
        backend_bytes(sampler, now) +
        growth(ht_rss_peak_bytes(&sampler->rss), now.anonymous_bytes + now.shared_bytes);
    if (peak_bytes > sampler->peak_rss_bytes + sampler->peak_error_bytes) {
        sampler->peak_rss_bytes = peak_bytes;
        if (!is_exact(sampler->accounting.world)) {
            sampler->peak_footprint_bytes = ht_max(sampler->peak_footprint_bytes, peak_bytes);
        }
    }
}

/* The harness takes no memory inside a phase, so all that comes and goes there is the backend's.
 * Snapshots only read from the backend, and a tick may have many queries of one. */
static void meter_phase(void *context, ht_phase phase, void (*work)(void *), void *argument) {
    ht_memory_sampler *sampler = context;
    if (phase == HT_PHASE_IO) {
        work(argument);
        return;
    }
    const bool has_kernel_peak = ht_rss_restart_peak(&sampler->rss);
    work(argument);
    if (phase == HT_PHASE_BIRTH || phase == HT_PHASE_INTERLEAVED) {
        note_footprint(sampler);
    }
    if (has_faulted(sampler)) {
        const ht_resident now = note_rss(sampler);
        if (has_kernel_peak) {
            note_kernel_peak(sampler, now);
        }
    }
}

/* Not instrumented, because it reads the gaps between objects too. */
static __attribute__((no_sanitize_address)) void page_in(uintptr_t start, size_t bytes) {
    const uintptr_t page_bytes = ht_page_bytes();
    for (uintptr_t page = start & ~(page_bytes - 1); page < start + bytes; page += page_bytes) {
        (void)*(const volatile char *)page; /* NOLINT(performance-no-int-to-ptr) */
    }
}

static int page_in_module(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    (void)context;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr;
         segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R)) {
            page_in(module->dlpi_addr + segment->p_vaddr, segment->p_filesz);
        }
    }
    return 0;
}

/* The code and the job are paged in first. Any later growth in files and shared memory is then
 * either scratch memory, whose size is known, or the backend's. */
bool ht_sampler_start(ht_memory_sampler *sampler, ht_world *world, const ht_job *job,
                      uint64_t loaded_bytes, ht_error *error) {
    *sampler = (ht_memory_sampler){.accounting = {.world = world, .rss = &sampler->rss},
                                   .loaded_bytes = loaded_bytes,
                                   .peak_error_bytes = ht_rss_peak_error_bytes()};
    if (!ht_rss_open(&sampler->rss)) {
        return HT_FAIL(error, "cannot read /proc/self/statm: is /proc mounted?");
    }
    dl_iterate_phdr(page_in_module, NULL);
    page_in((uintptr_t)job, sizeof *job + (job->ticks + 1) * sizeof *job->samples);
    world->meter = meter_phase;
    world->probe = probe;
    world->meter_context = sampler;
    ht_heap_mark_start();
    sampler->at_start = ht_rss_read(&sampler->rss);
    sampler->at_start.shared_bytes = growth(sampler->at_start.shared_bytes, ht_scratch_bytes());
    return true;
}

static bool covers(const char *what, uint64_t bytes, uint64_t live_bytes, ht_error *error) {
    return bytes >= growth(live_bytes, HT_HEAD_START_BYTES) ||
           HT_FAIL(error,
                   "its %s is %s, which cannot hold the %s that were written: some memory is "
                   "hidden from heaptick, or swapped out",
                   what, ht_show_bytes((double)bytes).text, ht_show_bytes((double)live_bytes).text);
}

bool ht_sampler_end_tick(ht_memory_sampler *sampler, bool is_last, ht_sample *sample,
                         ht_error *error) {
    sample->rss_bytes = backend_bytes(sampler, note_rss(sampler));
    if (!ht_account_tick(&sampler->accounting, sample->live_bytes, is_last, &sample->usage,
                         error)) {
        return false;
    }
    const uint64_t footprint_bytes = sample->usage.footprint_bytes;
    const uint64_t peak_footprint_bytes = ht_max(sampler->peak_footprint_bytes, footprint_bytes);
    sample->peak_rss_bytes = sampler->peak_rss_bytes;
    sample->peak_footprint_bytes = ht_max(peak_footprint_bytes, sample->peak_live_bytes);
    sampler->peak_rss_bytes = sample->rss_bytes;
    sampler->peak_footprint_bytes = footprint_bytes;
    const ht_world *world = sampler->accounting.world;
    return covers("RSS", sample->rss_bytes, sample->live_bytes - world->unwritten_bytes, error) &&
           covers("peak RSS", sample->peak_rss_bytes, world->peak_written_bytes, error) &&
           covers("peak footprint", peak_footprint_bytes, sample->peak_live_bytes, error);
}
