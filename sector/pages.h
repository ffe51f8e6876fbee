/* Memory in huge pages where Linux grants them, which spares a gigabyte most of its page faults. */
#pragma once

#include "common/memory.h"

#include <stdint.h>
#include <sys/mman.h>

/* Not zeroed. For the caller to free. */
static inline uint8_t *allocate_huge(size_t bytes) {
    enum { HUGE_PAGE_BYTES = 2 << 20 };
    bytes = (bytes / HUGE_PAGE_BYTES + 1) * HUGE_PAGE_BYTES;
    uint8_t *memory = allocated(aligned_alloc(HUGE_PAGE_BYTES, bytes));
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}
