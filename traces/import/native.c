#include "traces/format.h"

#include "traces/import/readers.h"

#include <inttypes.h>
#include <string.h>

static bool take_callers(ht_trace_builder *trace, ht_payload *payload) {
    uint32_t locations[HT_MOST_STACK_DEPTH];
    size_t depth = 0;
    while (payload->left && depth < HT_MOST_STACK_DEPTH) {
        const uint64_t location = ht_payload_number(payload);
        if (payload->is_short || !location || location > trace->stacks.location_count) {
            return false;
        }
        locations[depth++] = (uint32_t)location;
    }
    ht_add_call_stack(&trace->stacks, &trace->writer, locations, depth);
    return true;
}

/* `record` is a struct of numbers. */
static bool take_numbers(ht_payload *payload, void *record, size_t bytes) {
    bool is_sound = true;
    for (size_t offset = 0; offset < bytes; offset += sizeof(uint64_t)) {
        const uint64_t number = ht_payload_number(payload);
        memcpy((char *)record + offset, &number, sizeof number);
        is_sound &= number <= HT_TRACE_MOST_SIZE;
    }
    return is_sound && !payload->is_short;
}

static bool take_mapping(ht_trace_builder *trace, uint64_t tag, ht_payload *payload) {
    uint64_t numbers[2] = {0};
    if (!take_numbers(payload, numbers,
                      tag == HT_TAG_RESIDENT ? sizeof numbers : sizeof *numbers) ||
        !(tag == HT_TAG_MAPPING ? *numbers <= trace->stacks.stack_count
                                : ht_trace_is_mapped(trace, *numbers))) {
        return false;
    }
    if (tag == HT_TAG_MAPPING) {
        const uint32_t stack = trace->stack;
        trace->stack = (uint32_t)*numbers;
        ht_trace_map(trace);
        trace->stack = stack;
    } else if (tag == HT_TAG_RESIDENT) {
        ht_trace_set_resident(trace, (uint32_t)*numbers, numbers[1]);
    } else {
        ht_trace_unmap(trace, (uint32_t)*numbers);
    }
    return true;
}

static bool take_memory(ht_trace_builder *trace, uint64_t tag, ht_payload *payload) {
    ht_ledger ledger;
    ht_retention retention;
    ht_frame_costs costs;
    if (tag == HT_TAG_LEDGER && take_numbers(payload, &ledger, sizeof ledger)) {
        ht_trace_add_ledger(trace, &ledger);
    } else if (tag == HT_TAG_RETENTION && take_numbers(payload, &retention, sizeof retention)) {
        ht_trace_add_retention(trace, &retention);
    } else if (tag == HT_TAG_COSTS && take_numbers(payload, &costs, sizeof costs)) {
        ht_trace_tick_costs(trace, &costs);
    } else {
        return tag < HT_TAG_LEDGER && take_mapping(trace, tag, payload);
    }
    return true;
}

/* Returns false if it names something that the trace does not have. */
static bool take_payload(ht_trace_builder *trace, uint64_t tag, ht_payload *payload) {
    if (tag >= HT_TAG_MAPPING && tag <= HT_TAG_COSTS) {
        return (trace->omits_mappings && tag != HT_TAG_COSTS) || take_memory(trace, tag, payload);
    }
    ht_call_stacks *stacks = &trace->stacks;
    const bool has_numbers = tag == HT_TAG_TOUCH || tag == HT_TAG_LOCATION || tag == HT_TAG_SYMBOL;
    const bool has_text = tag == HT_TAG_MODULE || tag == HT_TAG_SYMBOL || tag == HT_TAG_PHASE ||
                          tag == HT_TAG_WRAPPER;
    const uint64_t first = has_numbers ? ht_payload_number(payload) : 0;
    const uint64_t second = has_numbers ? ht_payload_number(payload) : 0;
    const char *text = has_text ? ht_payload_text(payload) : "";
    if (tag == HT_TAG_TOUCH && ht_trace_is_live(trace, first)) {
        ht_trace_touch(trace, (uint32_t)first, second, ht_payload_number(payload));
    } else if (tag == HT_TAG_LOCATION && first <= stacks->module_count) {
        ht_add_location(stacks, &trace->writer, (uint32_t)first, second);
    } else if (tag == HT_TAG_SYMBOL && first && first <= stacks->location_count) {
        ht_add_symbol(stacks, &trace->writer, (uint32_t)first, text, ht_payload_text(payload),
                      (uint32_t)second);
    } else if (tag == HT_TAG_MODULE) {
        ht_add_module(stacks, &trace->writer, text, ht_payload_text(payload));
    } else if (tag == HT_TAG_PHASE) {
        ht_trace_start_phase(trace, text);
    } else if (tag == HT_TAG_WRAPPER) {
        ht_add_wrapper(stacks, &trace->writer, text);
    } else {
        return tag == HT_TAG_CALLERS ? take_callers(trace, payload) : !has_numbers;
    }
    return !payload->is_short;
}

static bool take_number(ht_trace_builder *trace, uint64_t tag, uint64_t number) {
    switch (tag) {
    case HT_TAG_THREAD:
        ht_trace_set_thread(trace, number);
        return number < HT_TRACE_MOST_THREADS;
    case HT_TAG_STACK:
        trace->stack = number <= trace->stacks.stack_count ? (uint32_t)number : 0;
        return trace->stack == number;
    case HT_TAG_TRAITS:
        trace->traits = number & (HT_ALIGNMENT_BITS | HT_ZEROED | HT_SPARSE);
        return (uint64_t)1 << (number & HT_ALIGNMENT_BITS) <= HT_TRACE_MOST_SIZE;
    case HT_TAG_THREAD_END:
        ht_trace_end_thread(trace, number);
        return number < HT_TRACE_MOST_THREADS;
    case HT_TAG_WORK_NS:
        ht_trace_tick_work(trace, number);
        return true;
    case HT_TAG_WAIT_NS:
        ht_trace_tick_wait(trace, number);
        return true;
    case HT_TAG_BROKEN_STACK:
        if (number && number <= trace->stacks.stack_count) {
            ht_mark_stack_broken(&trace->stacks, &trace->writer, (uint32_t)number);
        }
        return number && number <= trace->stacks.stack_count;
    case HT_TAG_HOST:
        trace->host = ht_trace_is_host(trace, number) ? number : 0;
        return trace->host || trace->omits_mappings;
    case HT_TAG_ARENA_RESET:
        ht_trace_arena_reset(trace, number);
        return true;
    default:
        if (tag >= HT_TAG_FIRST_FACT && tag < HT_TAG_FIRST_FACT + 2 * HT_FACT_COUNT) {
            ht_trace_set_fact(trace, (ht_trace_fact)((tag - HT_TAG_FIRST_FACT) / 2), number);
        }
        return true;
    }
}

static bool take_tagged(ht_trace_builder *trace, ht_record record, ht_error *error) {
    ht_payload payload = ht_payload_of(record);
    return (record.payload ? take_payload(trace, record.value, &payload)
                           : take_number(trace, record.value, record.extra)) ||
           HT_FAIL(error,
                   "a record with the tag %" PRIu64
                   " is incomplete, or names something that the trace lacks",
                   record.value);
}

/* `births` is NULL in a format that has slots alone. */
static bool take(ht_trace_builder *trace, ht_record record, ht_birth_order *births,
                 ht_error *error) {
    uint32_t slot = 0;
    if (ht_record_names_object(record.kind) && !ht_trace_is_live(trace, record.value)) {
        return HT_FAIL(error, "slot %" PRIu64 " holds no object", record.value);
    }
    switch (record.kind) {
    case HT_RECORD_DEATH:
        ht_trace_death(trace, (uint32_t)record.value);
        return true;
    case HT_RECORD_RESIZE:
        return ht_trace_resize(trace, (uint32_t)record.value, record.extra, error);
    case HT_RECORD_MARKS:
        return ht_trace_ticks(trace, HT_BY_MARK, record.value, error);
    case HT_RECORD_CLOCK:
        return ht_trace_ticks(trace, HT_BY_CLOCK, record.value, error);
    case HT_RECORD_TAGGED:
        return take_tagged(trace, record, error);
    case HT_RECORD_ODDITY:
        ht_trace_oddity(trace,
                        record.value < HT_ODDITY_COUNT ? (ht_oddity)record.value : HT_ODD_OTHER,
                        record.extra);
        return true;
    default:
        break;
    }
    const bool is_born =
        ht_trace_birth(trace, record.value, record.kind == HT_RECORD_POOL_BIRTH, &slot, error);
    if (births) {
        ht_note_read_birth(births, slot);
    }
    return is_born;
}

static bool check_header(const ht_input_file *source, ht_error *error) {
    if (source->end - source->start < HT_TRACE_HEADER_BYTES) {
        return HT_FAIL(error, "the file is cut short");
    }
    const int format = (unsigned char)source->bytes[source->start + HT_TRACE_HEADER_BYTES - 1];
    return (format >= 1 && format <= HT_TRACE_FORMAT) ||
           HT_FAIL(error, "it is in trace format %d, and this heaptick reads up to %d%s", format,
                   HT_TRACE_FORMAT, format ? ": upgrade heaptick" : "");
}

static bool read_records(ht_input_file *source, ht_trace_builder *trace, ht_birth_order *births,
                         ht_error *error) {
    uint64_t digest = 0;
    for (uint64_t offset = HT_TRACE_HEADER_BYTES;;) {
        if (source->end - source->start <= HT_RECORD_MOST_BYTES && !ht_input_fill(source, error)) {
            return false;
        }
        ht_record record;
        const size_t left = source->end - source->start;
        const size_t length =
            ht_record_decode((unsigned char *)source->bytes + source->start, left, &record);
        if (!length && (record.payload ? record.extra <= HT_PAYLOAD_MOST_BYTES : left < 20)) {
            ht_trace_oddity(trace, HT_ODD_CUT_SHORT, 1);
            return true;
        }
        if (length && record.kind == HT_RECORD_TAGGED && record.value == HT_TAG_END) {
            return (record.extra == digest && length == left) ||
                   HT_FAIL(error, "it is corrupt: %s",
                           record.extra == digest ? "more follows its end"
                                                  : "its checksum does not match");
        }
        if (length && births && ht_record_names_object(record.kind)) {
            record.value = ht_slot_of_name(births, record.value);
        }
        if (!(length ? take(trace, record, births, error)
                     : HT_FAIL(error, "a number or a record does not end"))) {
            return HT_FAIL_IN(error, "it is corrupt at byte %" PRIu64, offset);
        }
        digest = ht_record_digest(digest, record);
        source->start += length;
        offset += length;
    }
}

bool ht_read_native(ht_input_file *source, ht_trace_builder *trace, ht_error *error) {
    if (!check_header(source, error)) {
        return false;
    }
    source->start += HT_TRACE_HEADER_BYTES;
    ht_birth_order births = {0};
    const bool is_read = read_records(
        source, trace, source->bytes[source->start - 1] > HT_SLOT_FORMAT ? &births : NULL, error);
    ht_birth_order_free(&births);
    return is_read;
}
