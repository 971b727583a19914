#include "traces/import/copy_rewriter.h"

#include <errno.h>
#include <unistd.h>

void ht_rewriter_rewind(ht_copy_rewriter *rewriter) {
    rewriter->read_bytes = HT_TRACE_HEADER_BYTES;
    rewriter->start = rewriter->end = 0;
}

bool ht_rewriter_next(ht_copy_rewriter *rewriter, ht_record *record) {
    while (!rewriter->cause &&
           !(rewriter->record_bytes = ht_record_decode(rewriter->input + rewriter->start,
                                                       rewriter->end - rewriter->start, record))) {
        rewriter->end -= rewriter->start;
        memmove(rewriter->input, rewriter->input + rewriter->start, rewriter->end);
        rewriter->start = 0;
        const ssize_t more =
            pread(rewriter->source, rewriter->input + rewriter->end,
                  sizeof rewriter->input - rewriter->end, (off_t)rewriter->read_bytes);
        if (more <= 0) {
            rewriter->cause = more ? errno : EIO;
            return false;
        }
        rewriter->end += (size_t)more;
        rewriter->read_bytes += (size_t)more;
    }
    if (rewriter->cause) {
        return false;
    }
    rewriter->start += rewriter->record_bytes;
    return record->kind != HT_RECORD_TAGGED || record->value != HT_TAG_END;
}

static void write_at(ht_copy_rewriter *rewriter, uint64_t offset, const unsigned char *bytes,
                     size_t count) {
    for (size_t done = 0; done < count && !rewriter->cause;) {
        const ssize_t more =
            pwrite(rewriter->target, bytes + done, count - done, (off_t)(offset + done));
        rewriter->cause = more < 0 ? errno : 0;
        done += (size_t)more;
    }
}

void ht_rewriter_flush(ht_copy_rewriter *rewriter) {
    write_at(rewriter, rewriter->flushed_bytes, rewriter->output, rewriter->held_bytes);
    rewriter->flushed_bytes += rewriter->held_bytes;
    rewriter->held_bytes = 0;
}

uint64_t ht_rewriter_add(ht_copy_rewriter *rewriter, const void *bytes, size_t count) {
    if (count > sizeof rewriter->output - rewriter->held_bytes) {
        ht_rewriter_flush(rewriter);
    }
    memcpy(rewriter->output + rewriter->held_bytes, bytes, count);
    rewriter->held_bytes += count;
    return rewriter->flushed_bytes + rewriter->held_bytes - count;
}

void ht_rewriter_keep(ht_copy_rewriter *rewriter) {
    if (!rewriter->cause) {
        ht_rewriter_add(rewriter, rewriter->input + rewriter->start - rewriter->record_bytes,
                        rewriter->record_bytes);
    }
}

void ht_rewriter_change(ht_copy_rewriter *rewriter, uint64_t offset, const void *bytes,
                        size_t count) {
    if (offset >= rewriter->flushed_bytes) {
        memcpy(rewriter->output + (offset - rewriter->flushed_bytes), bytes, count);
    } else {
        write_at(rewriter, offset, bytes, count);
    }
}
