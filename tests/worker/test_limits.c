/* Kernels at the limits of a driver or a GPU. */
#include "support/support.h"

#include "stand_in/stand_in.h"
#include "worker/job.h"

#include <cuda_runtime_api.h>

#define KIB ((size_t)1024)

static void count_run(const void *runs, unsigned blocks) {
    **(unsigned *const *)runs += blocks;
}

static Step one_block(const StandInKernel *kernel, size_t shared_bytes, const lt_argument *argument) {
    return (Step){STEP_KERNEL, .kernel = {kernel, {1, 1, 1}, {32, 1, 1}, shared_bytes, LT_KERNEL_STAMPED},
                  .arguments = argument, .argument_count = 1};
}

static Gpu the_gpu(void) {
    Gpu gpu;
    assert_true(gpu_describe(0, &gpu, &(Error){0}));
    return gpu;
}

TEST(an_old_driver_names_no_kernel_and_leaves_no_error_behind) {
    setenv("STAND_IN_DRIVER_CUDA", "12020", 1);
    static const StandInKernel kernel = {"named", count_run};
    unsigned runs = 0, *argument = &runs;
    Step step = one_block(&kernel, 0, &(lt_argument)LT_ARGUMENT(argument));
    Plan plan = {.steps = {&step, 1}, .lane_count = 1};
    Gpu gpu = the_gpu();
    Error error = {0};
    AUTO_FREE CallLog calls = {0};
    AUTO_FREE Spans spans = {0};
    Executor *executor = executor_open_stamped(&plan, strategy_find("graph", &error), &gpu, &error);
    assert_true(executor && executor_run(executor, &(RoundTime){0}, &error) &&
                executor_read_stamps(executor, &calls, &spans, &error));
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a failed assertion does not return */
    assert_string_equal(spans.items[0].name, "kernel");
    assert_true(spans.items[0].end_ns > spans.items[0].start_ns);
    assert_int_equal(cudaGetLastError(), cudaSuccess);
    executor_close(executor);
}

TEST(static_and_dynamic_shared_memory_count_together) {
    setenv("STAND_IN_GPU", "small", 1); /* with 64 KiB for a block */
    static const StandInKernel kernel = {"tiled", count_run, .static_shared_bytes = 16 * KIB};
    Gpu gpu = the_gpu();
    static const size_t dynamic_bytes[] = {32 * KIB, 40 * KIB, 48 * KIB, 48 * KIB + 1};
    for (size_t i = 0; i < COUNT_OF(dynamic_bytes); i++) {
        bool fits = dynamic_bytes[i] <= 48 * KIB;
        unsigned runs = 0, *argument = &runs;
        Step step = one_block(&kernel, dynamic_bytes[i], &(lt_argument)LT_ARGUMENT(argument));
        assert_int_equal(lt_can_launch(&(lt_job){.gpu = &gpu}, (lt_kernel){&kernel, 1, 32, dynamic_bytes[i]}), fits);
        Plan plan = {.steps = {&step, 1}, .lane_count = 1};
        Error error = {0};
        executor_close(executor_open(&plan, strategy_find("stream", &error), &gpu, &error));
        assert_int_equal(runs > 0, fits);
        assert_int_equal(error.status, fits ? STATUS_OK : STATUS_SKIPPED);
        assert_contains(error.message, fits ? "" : "65 KiB");
    }
}
