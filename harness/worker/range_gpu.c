#include "worker/gpu.h"

#include "trace/spool.h"

#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

void range_begin(size_t case_index, size_t round) {
    char name[64];
    snprintf(name, sizeof name, SPOOL_ROUND_FORMAT, case_index, round);
    nvtxRangePushA(name);
}

void range_end(void) {
    nvtxRangePop();
}
