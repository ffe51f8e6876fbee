/* Linked into build/planted-worker, this makes each kernel launch call PLANTED_PERCENT longer (default 10), as a slower
 * driver would. Replays of a graph and cuBLAS's own launches stay as they were, and serve as controls. */
#include "common/clock.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's --wrap fixes these names */
cudaError_t __real_cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *function, void **arguments);
cudaError_t __wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *function, void **arguments);

cudaError_t __wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *function, void **arguments) {
    enum { CLOCK_READS_NS = 60, LONGEST_SPIN_NS = 10000 };
    static long percent = -1;
    if (percent < 0) {
        const char *text = getenv("PLANTED_PERCENT");
        percent = text ? strtol(text, NULL, 10) : 10;
    }
    int64_t start = clock_now_ns();
    cudaError_t result = __real_cudaLaunchKernelExC(config, function, arguments);
    int64_t end = clock_now_ns(), spin_ns = (end - start) * percent / 100 - CLOCK_READS_NS;
    while (clock_now_ns() < end + (spin_ns < LONGEST_SPIN_NS ? spin_ns : LONGEST_SPIN_NS))
        continue;
    return result;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
