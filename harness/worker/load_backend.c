#include "harness/worker/load_backend.h"

#include "allocators/backends/allocator_adapter.h"
#include "allocators/backends/registry.h"
#include "allocators/backends/strategy_adapter.h"
#include "base/os/rss.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

/* Up to this much is taken to be a language runtime starting, and not the plug-in's own heap. */
enum { RUNTIME_BYTES = 512 * 1024 };

/* ---- A plug-in that is only an allocator ---- */

static ht_allocator allocators[HT_CHOICES_MAX];
static size_t allocator_count;

/* `open` is not told which backend it serves, so each allocator needs a function of its own. */
#define DEFINE_OPEN(index)                                                                         \
    static void *open_##index(const ht_table_config *config) {                                     \
        return ht_adapter_open(&allocators[index], config, true);                                  \
    }
DEFINE_OPEN(0)
DEFINE_OPEN(1)
DEFINE_OPEN(2)
DEFINE_OPEN(3)
DEFINE_OPEN(4)
DEFINE_OPEN(5)
DEFINE_OPEN(6)
DEFINE_OPEN(7)

static void *(*const openers[HT_CHOICES_MAX])(const ht_table_config *) = {
    open_0, open_1, open_2, open_3, open_4, open_5, open_6, open_7};

/* ---- Descriptors ---- */

/* How both kinds of descriptor start. */
typedef struct {
    uint32_t abi;
    uint32_t struct_size;
} descriptor_head;

static bool copy_descriptor(void *to, size_t bytes, const void *from, ht_error *error) {
    descriptor_head head;
    if (!from) {
        return HT_FAIL(error, "its entry point returned NULL");
    }
    memcpy(&head, from, sizeof head);
    if (head.abi != HT_ABI) {
        return HT_FAIL(error, "it was built for plug-in ABI %u, and this heaptick has ABI %d",
                       head.abi, HT_ABI);
    }
    if (head.struct_size < sizeof head) {
        return HT_FAIL(error, "its struct_size is not set");
    }
    memset(to, 0, bytes);
    memcpy(to, from, ht_min(bytes, head.struct_size));
    return true;
}

static bool wrap_allocator(const ht_allocator *found, ht_backend *backend, ht_error *error) {
    ht_allocator *allocator = &allocators[allocator_count];
    if (!copy_descriptor(allocator, sizeof *allocator, found, error)) {
        return false;
    }
    *backend = (ht_backend){HT_ADAPTER_CALLS,
                            .name = allocator->name,
                            .summary = allocator->summary,
                            .options = allocator->options,
                            .flags = HT_STABLE_ADDRESSES | (allocator->flags & HT_THREAD_SAFE),
                            .open = openers[allocator_count++],
                            .close = ht_adapter_close,
                            .resize = allocator->resize ? ht_adapter_resize : NULL,
                            .maintain = ht_adapter_maintain,
                            .account = ht_adapter_account};
    return (allocator->allocate && allocator->free) || HT_FAIL(error, "it lacks allocate or free");
}

static const char *missing_call(const ht_backend *backend) {
    return !backend->open                     ? "open"
           : !backend->close                  ? "close"
           : !backend->spawn                  ? "spawn"
           : !backend->kill                   ? "kill"
           : !backend->resolve                ? "resolve"
           : !backend->visit                  ? "visit"
           : !backend->clear                  ? "clear"
           : backend->build && !backend->seal ? "seal"
                                              : NULL;
}

/* Points the backend at a copy, which has every field that this heaptick knows. */
static bool adopt_columns(ht_backend *backend, ht_backend *copy, ht_error *error) {
    if (!backend->columns) {
        return true;
    }
    if (!copy_descriptor(copy, sizeof *copy, backend->columns, error)) {
        return HT_FAIL_IN(error, "its descriptor for columns");
    }
    backend->columns = copy;
    const char *missing = !copy->resolve_fields  ? "resolve_fields"
                          : !copy->visit_columns ? "visit_columns"
                                                 : missing_call(copy);
    return !missing || HT_FAIL(error, "its descriptor for columns lacks %s", missing);
}

static bool check_descriptor(const ht_backend *backend, ht_error *error) {
    const char *missing = missing_call(backend);
    if (missing) {
        return HT_FAIL(error, "its descriptor lacks %s", missing);
    }
    if (!backend->name || !*backend->name || strlen(backend->name) >= HT_NAME_BYTES ||
        !ht_text_is_printable(backend->name)) {
        return HT_FAIL(error, "its name must be plain text of 1 to %d bytes", HT_NAME_BYTES - 1);
    }
    return ht_option_count(backend->options) <= HT_OPTIONS_MAX ||
           HT_FAIL(error, "it has more than %d options", HT_OPTIONS_MAX);
}

static bool load_plugin(const char *path, ht_backend *backend, ht_error *error) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        const char *cause = dlerror();
        return HT_FAIL(error, "it cannot be loaded: %s",
                       cause + (ht_text_starts_with(cause, path) ? strlen(path) + 2 : 0));
    }
    union {
        void *address;
        const ht_backend *(*backend)(void);
        const ht_allocator *(*allocator)(void);
    } entry = {dlsym(library, "ht_plugin_backend")};
    if (entry.address) {
        return copy_descriptor(backend, sizeof *backend, entry.backend(), error) &&
               check_descriptor(backend, error);
    }
    entry.address = dlsym(library, "ht_plugin_allocator");
    if (entry.address) {
        return wrap_allocator(entry.allocator(), backend, error) &&
               check_descriptor(backend, error);
    }
    return HT_FAIL(error,
                   "it defines neither ht_plugin_backend nor ht_plugin_allocator (for a malloc "
                   "replacement, use malloc:lib=PATH)");
}

bool ht_load_backend(const ht_choice *choice, ht_loaded *loaded, ht_error *error) {
    for (size_t index = 0; index < HT_OPTIONS_MAX; index++) {
        loaded->options[index] = (ht_value){choice->numbers[index], choice->texts[index]};
    }
    if (choice->source[0] == '/') {
        const uint64_t before = ht_process_data_bytes(getpid());
        const bool is_loaded = load_plugin(choice->source, &loaded->backend, error) &&
                               adopt_columns(&loaded->backend, &loaded->columns, error);
        const uint64_t after = ht_process_data_bytes(getpid());
        loaded->resident_bytes = after > before + RUNTIME_BYTES ? after - before : 0;
        return is_loaded;
    }
    const ht_builtin *builtin = ht_builtin_named(choice->source);
    loaded->backend = builtin ? *builtin->backend : ht_model_backend;
    return builtin || ht_text_equal(choice->source, ht_model_backend.name) ||
           HT_FAIL(error, "this worker has no backend \"%s\"", choice->source);
}

static void copy_text(char *to, size_t capacity, const char *from) {
    ht_text_copy(to, capacity, from ? from : "");
    ht_text_make_printable(to);
}

void ht_describe_backend(const ht_backend *backend, ht_description *description) {
    copy_text(description->name, sizeof description->name, backend->name);
    copy_text(description->summary, sizeof description->summary, backend->summary);
    description->flags = backend->flags;
    description->has_columns = backend->columns != NULL;
    description->option_count = ht_option_count(backend->options);
    for (size_t index = 0; index < description->option_count; index++) {
        const ht_option *option = &backend->options[index];
        ht_option_copy *copy = &description->options[index];
        copy_text(copy->name, sizeof copy->name, option->name);
        copy_text(copy->preset, sizeof copy->preset, option->preset);
        copy_text(copy->words, sizeof copy->words, option->words);
        copy_text(copy->help, sizeof copy->help, option->help);
        copy->has_preset = option->preset != NULL;
        copy->type = option->type;
        copy->min = option->min;
        copy->max = option->max;
    }
}
