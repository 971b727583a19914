/* Backends with one deliberate fault each, to show that the conformance suite can fail. */
#ifndef HT_FAULTS_H
#define HT_FAULTS_H

#include "allocators/backend.h"

typedef enum {
    HT_FAULT_NONE,
    HT_FAULT_LOSES_AN_OBJECT,
    HT_FAULT_CORRUPTS_ON_A_MOVE,
    HT_FAULT_REVIVES_A_HANDLE,
    HT_FAULT_MISALIGNS,
    HT_FAULT_OVERLAPS,
    HT_FAULT_WRONG_FOOTPRINT,
    HT_FAULT_HIDES_OBJECT_BYTES,
    HT_FAULT_SKIPS_IN_A_VISIT,
    HT_FAULT_IGNORES_CLEAR,
    HT_FAULT_REFUSES_WITH_ROOM,
    HT_FAULT_WRAPS_GENERATIONS,
    HT_FAULT_USES_TOP_BITS,
    HT_FAULT_FAILS_ITS_CHECK
} ht_injected_fault;

/* `dense` with the fault. There is one such backend at a time. */
const ht_backend *ht_faulty_backend(ht_injected_fault fault);

#endif
