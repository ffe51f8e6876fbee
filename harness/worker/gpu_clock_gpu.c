/* A resident kernel answers each ring of a doorbell with its clock. It read that between the ring and the answer's
 * arrival, so each exchange bounds the offset from both sides, and the tightest bounds of all hold. */

#include "worker/gpu.h"
#include "harness/doorbell.h"
#include "harness/resident.h"
#include "worker/cuda_check.h"

#include <stdlib.h>

enum { EXCHANGES = 64 };

static bool exchange(Doorbell *bell, ClockAlignment *alignment, Error *error) {
    int64_t least_ns = INT64_MIN, most_ns = INT64_MAX;
    for (int i = 0; i < EXCHANGES; i++) {
        doorbell_stagger(i);
        int64_t rung_ns = lt_now_ns(), gpu_ns = doorbell_ring(bell), answered_ns = lt_now_ns();
        if (!gpu_ns)
            return failure(error, STATUS_UNMEASURED, "cannot align the GPU's clock: " DOORBELL_SILENT);
        /* The GPU's clock shows the start of its current tick. */
        int64_t tick_ns = (int64_t)bell->tick_ns, low_ns = rung_ns - gpu_ns - tick_ns, high_ns = answered_ns - gpu_ns;
        least_ns = low_ns > least_ns ? low_ns : least_ns;
        most_ns = high_ns < most_ns ? high_ns : most_ns;
        *alignment = (ClockAlignment){gpu_ns, least_ns + (most_ns - least_ns) / 2,
                                      (llabs(most_ns - least_ns) + 1) / 2 + tick_ns, tick_ns};
    }
    return true;
}

bool gpu_align_clock(ClockAlignment *alignment, Error *error) {
    /* Kept for the life of the process, since pinning memory takes longer than all the rest. */
    static Doorbell *bell;
    if (!bell && !CUDA(error, cudaMallocHost, (void **)&bell, sizeof *bell))
        return false;
    *bell = (Doorbell){0};
    cudaStream_t stream = gpu_transfer_stream(); /* a second stream would slow the graphs that are being watched */
    if (!CUDA(error, launch_resident, doorbell_kernel(), &bell, stream))
        return false;
    bool ok = exchange(bell, alignment, error);
    doorbell_dismiss(bell);
    return CUDA(error, cudaStreamSynchronize, stream) && ok;
}
