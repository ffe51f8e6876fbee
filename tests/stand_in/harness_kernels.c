/* The stand-in's GPU clock, and its versions of what the harness itself runs on the GPU. */
#include "stand_in/stand_in.h"

#include "common/clock.h"
#include "harness/loop_test.h"
#include "harness/random_fill.h"
#include "harness/stream_use.h"
#include "worker/gpu.h"

uint64_t stand_in_gpu_now_ns(void) {
    return (uint64_t)(1700000000LL * NS_PER_S + clock_now_ns() + clock_now_ns() / 100);
}

bool gpu_align_clock(ClockAlignment *alignment, Error *error) {
    stand_in_spend(200000);
    int64_t gpu_ns = (int64_t)stand_in_gpu_now_ns();
    *alignment = (ClockAlignment){gpu_ns, clock_now_ns() - gpu_ns, STAND_IN_CLOCK_ERROR_NS, 1};
    return !stand_in_is("STAND_IN_TRACE", "unaligned") || failure(error, STATUS_UNMEASURED, "cannot align the clock");
}

static void do_nothing(const void *argument, unsigned blocks) {
    (void)argument, (void)blocks;
}

cudaError_t queue_empty_kernels(cudaStream_t stream, int count) {
    static const StandInKernel kernel = {"empty", do_nothing};
    cudaError_t result = cudaSuccess;
    for (int i = 0; i < count && result == cudaSuccess; i++)
        result = cudaLaunchKernelExC(&(cudaLaunchConfig_t){.gridDim.x = 1, .stream = stream}, &kernel,
                                     (void *[]){NULL, NULL});
    return result;
}

cudaError_t queue_random_fill(RandomFill fill, cudaStream_t stream) {
    (void)stream;
    for (size_t position = 0; position < fill.count; position++)
        store_random_value(&fill, position);
    return cudaSuccess;
}

cudaError_t use_several_streams(void) {
    stand_in_use_another_stream();
    return cudaSuccess;
}

lt_kernel loop_test_launch(size_t slots_a_pass) {
    static const StandInKernel kernel = {"loop test", NULL};
    return (lt_kernel){&kernel, 1, slots_a_pass ? 1024 : 1};
}

lt_stamp *stand_in_test_loop(lt_stamp *first_pass, const void *argument) {
    const LoopTest *test = argument;
    unsigned pass = *test->counter;
    if (first_pass)
        loop_file_stamps(test, first_pass, pass, 0, 1);
    if (!loop_goes_on(test, pass, *test->done))
        *(unsigned *)(uintptr_t)test->condition = 0; /* NOLINT */
    return loop_own_slot(test, first_pass, pass);
}
