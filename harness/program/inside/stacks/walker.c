#include "harness/program/inside/stacks/walker.h"

#include "base/text.h"

enum { MOST_PROBES = 16 };

ht_known_frame ht_known_frames[1 << HT_LAYOUT_BITS];

/* An address claims its place before it has a layout. Two threads may then both read that. */
ht_frame_layout ht_find_frame_layout(ht_walker walker) {
    const uintptr_t address = *walker.return_slot;
    const size_t home = ht_hash_to_bits(address, HT_LAYOUT_BITS);
    for (size_t probe = 0; address && probe < MOST_PROBES; probe++) {
        ht_known_frame *known = &ht_known_frames[(home + probe) % HT_LENGTH(ht_known_frames)];
        uintptr_t owner = known->address;
        if (!owner && atomic_compare_exchange_strong(&known->address, &owner, address)) {
            owner = address;
        }
        if (owner == address) {
            ht_frame_layout layout = known->layout;
            if (layout.kind == HT_FRAME_UNSEEN) {
                layout =
                    ht_read_frame_layout(address, walker.return_slot + 1, *walker.pointer_slot);
                known->layout = layout;
            }
            return layout;
        }
    }
    return (ht_frame_layout){.kind = HT_FRAME_IRREGULAR};
}
