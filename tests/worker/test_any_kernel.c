/* Kernels of any signature and shape as steps, and those that are refused. */
#include "support/words.h"

#include "stand_in/stand_in.h"
#include "worker/job.h"

enum { GPU_STRATEGIES = STRATEGY_COUNT - 1 };

typedef struct {
    double values[5];
} Wide;

static struct {
    unsigned runs;
    StandInShape shape;
    char letter;
    Wide wide;
    short small;
} seen;

static void note_shape(void *const *arguments, const StandInShape *shape) {
    (void)arguments;
    seen.runs++;
    seen.shape = *shape;
}

static void note_arguments(void *const *arguments, const StandInShape *shape) {
    note_shape(arguments, shape);
    seen.letter = *(char *)arguments[0];
    seen.wide = *(Wide *)arguments[1];
    seen.small = *(short *)arguments[2];
}

#define KERNEL(symbol, ...) (&(const StandInKernel){symbol, .run_grid = note_shape, __VA_ARGS__})
#define UNSTAMPED(symbol, ...) KERNEL(symbol, .unstamped = true, .parameter_bytes = {__VA_ARGS__})
#define STAMPED(symbol, ...) KERNEL(symbol, .parameter_bytes = {__VA_ARGS__})

static const StandInKernel bare = {"_Z4barev", .unstamped = true, .run_grid = note_shape};
static const uint64_t zeros[8];

static lt_launch one_thread(const StandInKernel *kernel) {
    return (lt_launch){kernel, {1, 1, 1}, {1, 1, 1}};
}

/* Runs the job's plan, and closes the job. The verdict is valid until the next. */
static const Error *run_under(lt_job *job, const char *strategy) {
    static Error error;
    error = job->error;
    memset(&seen, 0, sizeof seen);
    Executor *executor =
        lt_ok(job) ? executor_open(&job->plan, strategy_find(strategy, &error), job->gpu, &error) : NULL;
    if (executor) {
        memset(&seen, 0, sizeof seen);
        stand_in_pdl_launches();
        assert_true(executor_run(executor, &(RoundTime){0}, &error));
    }
    executor_close(executor);
    lt_close(job);
    assert_int_equal(cudaGetLastError(), cudaSuccess);
    return &error;
}

static const Error *run_launch(lt_launch launch, const lt_argument *arguments, size_t count) {
    lt_job *job = lt_open(0);
    lt_add_launch(job, launch, arguments, count);
    return run_under(job, "stream");
}

static const Error *run_as_version_1(const StandInKernel *kernel, size_t argument_bytes) {
    lt_job *job = lt_open(0);
    lt_add_kernel(job, (lt_kernel){kernel, 1, 1}, zeros, argument_bytes);
    return run_under(job, "stream");
}

static void assert_ran(const Error *error) {
    assert_string_equal(error->message, "");
    assert_true(seen.runs > 0);
}

static const char *refusal(const Error *error, Status status) {
    assert_int_equal(error->status, status);
    assert_int_equal(seen.runs, 0);
    return error->message;
}

/* These take what the message must name. */
#define assert_refused(error, ...) assert_names(refusal(error, STATUS_UNMEASURED), __VA_ARGS__)
#define assert_skipped(error, ...) assert_names(refusal(error, STATUS_SKIPPED), __VA_ARGS__)

static void assert_extent(dim3 found, lt_dim3 wanted) {
    assert_true(found.x == wanted.x && found.y == wanted.y && found.z == wanted.z);
}

TEST(shape_and_copied_arguments_reach_the_kernel_under_every_strategy) {
    static const StandInKernel kernel = {"_Z5mixedc4Wides", .unstamped = true, .run_grid = note_arguments,
                                         .parameter_bytes = {1, sizeof(Wide), 2}};
    lt_launch launch = {&kernel, {4, 6, 3}, {8, 4, 2}, 100 << 10, LT_KERNEL_WAITS, .cluster = {2, 3, 1}};
    for (size_t i = 0; i < GPU_STRATEGIES; i++) {
        lt_job *job = lt_open(0);
        char letter = 'q';
        Wide wide = {{1, 2, 3, 4, 5}};
        short small = -7;
        for (int step = 0; step < 4; step++) {
            if (step == 2)
                lt_begin_lane(job);
            lt_add_launch(job, launch, (lt_argument[]){LT_ARGUMENT(letter), LT_ARGUMENT(wide), LT_ARGUMENT(small)}, 3);
        }
        memset(&wide, 0, sizeof wide);
        assert_ran(run_under(job, strategies[i].name));
        assert_true(seen.runs == 4 && seen.letter == 'q' && seen.wide.values[4] == 5 && seen.small == -7);
        assert_extent(seen.shape.grid, launch.grid);
        assert_extent(seen.shape.block, launch.block);
        assert_extent(seen.shape.cluster, launch.cluster);
        assert_int_equal(seen.shape.shared_bytes, 100 << 10);
        assert_int_equal(stand_in_pdl_launches(), strategies[i].traits == STRATEGY_PDL ? 2 : 0);
    }
}

TEST(a_wrong_number_or_size_of_arguments_is_refused_by_name) {
    const StandInKernel *kernel = UNSTAMPED("_Z5scalePfd", 8, 8);
    lt_argument given[] = {{zeros, 8}, {zeros, 8}, {zeros, 8}};
    assert_ran(run_launch(one_thread(kernel), given, 2));
    assert_refused(run_launch(one_thread(kernel), given, 1), "scale(float*, double)", "2", "1");
    assert_refused(run_launch(one_thread(kernel), given, 3), "scale(float*, double)", "2", "3");
    for (given[1].bytes = 4; given[1].bytes <= 12; given[1].bytes += 8)
        assert_refused(run_launch(one_thread(kernel), given, 2), "2", "scale(float*, double)", "8",
                       given[1].bytes == 4 ? "4" : "12");
    assert_refused(run_launch(one_thread(UNSTAMPED("in_c", 8, 8)), given, 1), "in_c", "2", "1");
    assert_worded("an argument without a value", refusal(run_launch(one_thread(kernel), NULL, 2), STATUS_UNMEASURED));
    assert_worded("a launch without a kernel", refusal(run_launch(one_thread(NULL), NULL, 0), STATUS_UNMEASURED));
}

TEST(a_mismatch_late_in_the_plan_stops_its_first_launch_too) {
    const StandInKernel *kernel = UNSTAMPED("_Z5shifti", 4);
    lt_job *job = lt_open(0);
    lt_add_launch(job, one_thread(kernel), &(lt_argument){zeros, 4}, 1);
    lt_add_launch(job, one_thread(kernel), &(lt_argument){zeros, 8}, 1);
    assert_refused(run_under(job, "sync"), "shift(int)", "4", "8");
}

TEST(version_1_refuses_what_it_would_misread_and_runs_all_that_it_ran) {
    assert_refused(run_as_version_1(STAMPED("_Z4fiveP8lt_stampPfS1_if", 8, 8, 8, 4, 4), 24),
                   "five(lt_stamp*, float*, float*, int, float)", "5", "2", "lt_add_kernel", "lt_add_launch");
    assert_refused(run_as_version_1(UNSTAMPED("_Z3twoPfi", 8, 4), 4), "two(float*, int)", "lt_stamp *");
    assert_refused(run_as_version_1(UNSTAMPED("in_c", 4, 4), 4), "in_c", "lt_stamp *");
    const StandInKernel *kernel = STAMPED("_Z3oneP8lt_stampd", 8, 8);
    assert_refused(run_as_version_1(kernel, 0), "one(lt_stamp*, double)", "2", "1");
    assert_refused(run_as_version_1(kernel, 4), "one(lt_stamp*, double)", "8", "4");
    assert_ran(run_as_version_1(kernel, 8));
    assert_ran(run_as_version_1(kernel, 16));
    assert_ran(run_as_version_1(STAMPED("_Z4noneP8lt_stamp", 8), 8));
    assert_ran(run_as_version_1(&bare, 0));
}

/* The symbols are those of kernels with a template, a namespace, an array, a function pointer and an empty pack. */
TEST(a_kernel_that_matches_draws_no_error_that_compute_sanitizer_would_report) {
    const StandInKernel *kernels[] = {
        &bare,
        UNSTAMPED("_Z4tileILi4E4PairIifEEvT0_", 8),
        UNSTAMPED("_ZN12_GLOBAL__N_14rowsEPA4_f4PairIiS2_IccEE", 8, 8),
        UNSTAMPED("_Z5applyPFfffEPfm", 8, 8, 8),
        UNSTAMPED("_Z4packIJEEvPfS0_S0_S0_DpT_", 8, 8, 8, 8),
    };
    lt_argument given[] = {{zeros, 8}, {zeros, 8}, {zeros, 8}, {zeros, 8}};
    for (size_t count = 0; count < COUNT_OF(kernels); count++) {
        stand_in_refused_queries();
        assert_ran(run_launch(one_thread(kernels[count]), given, count));
        assert_int_equal(stand_in_refused_queries(), 0);
    }
}

TEST(an_old_driver_tells_less_and_still_reads_past_no_list) {
    const StandInKernel *five = STAMPED("_Z4fiveP8lt_stampPfS1_if", 8, 8, 8, 4, 4);
    setenv("STAND_IN_DRIVER_CUDA", "12030", 1);
    assert_refused(run_as_version_1(five, 24), "float)", "5", "2");
    setenv("STAND_IN_DRIVER_CUDA", "12000", 1);
    assert_refused(run_as_version_1(five, 24), "cudaLaunchKernelExC");
    assert_ran(run_launch(one_thread(UNSTAMPED("_Z5shifti", 4)), &(lt_argument){zeros, 4}, 1));
    assert_refused(run_launch((lt_launch){&bare}, NULL, 0), "0 x 0 x 0");
}

TEST(a_shape_that_no_gpu_could_launch_is_refused_by_name) {
    const StandInKernel *bounded =
        KERNEL("_Z7boundedv", .unstamped = true, .max_threads = 128, .compiled_cluster_width = 2);
    const struct {
        lt_launch launch;
        const char *names[4];
    } faults[] = {
        {{&bare, {4}, {1, 1, 1}}, {"bare()", "grid", "4 x 0 x 0"}},
        {{&bare, {1, 65536, 1}, {1, 1, 1}}, {"grid", "1 x 65536 x 1"}},
        {{&bare, {1, 1, 1}, {1, 1, 65}}, {"block", "1 x 1 x 65"}},
        {{bounded, {2, 1, 1}, {16, 16, 1}}, {"bounded()", "256", "128"}},
        {{&bare, {4, 3, 1}, {1, 1, 1}, .cluster = {2, 2, 1}}, {"4 x 3 x 1", "2 x 2 x 1"}},
        {{&bare, {4, 1, 1}, {1, 1, 1}, .cluster = {2}}, {"4 x 1 x 1", "2 x 0 x 0"}},
        {{bounded, {3, 1, 1}, {1, 1, 1}}, {"3 x 1 x 1", "2 x 1 x 1"}},
        {{bounded, {4, 1, 1}, {1, 1, 1}, .cluster = {4, 1, 1}}, {"4 x 1 x 1", "2 x 1 x 1"}},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        check_names(refusal(run_launch(faults[i].launch, NULL, 0), STATUS_UNMEASURED), faults[i].names, __FILE__,
                    __LINE__);
}

TEST(a_large_cluster_is_opted_in_to_and_one_that_this_gpu_lacks_is_skipped) {
    lt_launch launch = {&bare, {32, 1, 1}, {1, 1, 1}, .cluster = {16, 1, 1}};
    assert_ran(run_launch(launch, NULL, 0));
    launch.cluster.x = 32;
    assert_skipped(run_launch(launch, NULL, 0), "cluster", "32");
    setenv("STAND_IN_GPU", "small", 1);
    assert_skipped(run_launch(launch, NULL, 0), "cluster", "9.0");
}

TEST(a_cooperative_grid_is_cut_only_if_its_kernel_strides) {
    lt_launch launch = {&bare, {66, 4, 2}, {16, 16, 1}, .flags = LT_KERNEL_COOPERATIVE}; /* just fills the GPU */
    assert_ran(run_launch(launch, NULL, 0));
    assert_true(seen.shape.cooperative && seen.shape.grid.x == 66);
    launch.grid.x = 300;
    assert_skipped(run_launch(launch, NULL, 0), "cooperative", "2400");
    launch.flags |= LT_KERNEL_STRIDES;
    assert_ran(run_launch(launch, NULL, 0));
    assert_extent(seen.shape.grid, (lt_dim3){66, 4, 2});
    launch.cluster = (lt_dim3){3, 2, 1};
    assert_ran(run_launch(launch, NULL, 0));
    assert_extent(seen.shape.grid, (lt_dim3){63, 4, 2});
    launch.grid.y = 1000;
    assert_skipped(run_launch(launch, NULL, 0), "cooperative");
}

/* The stand-in starts one block in the middle of the grid first, and ends the first last. */
TEST(every_block_of_a_three_dimensional_grid_has_a_stamp_of_its_own) {
    lt_launch launch = {STAMPED("_Z4cubeP8lt_stampi", 8, 4), {2, 3, 5}, {4, 4, 4}, .flags = LT_KERNEL_STAMPED};
    lt_job *job = lt_open(0);
    for (int i = 0; i < 2; i++)
        lt_add_launch(job, launch, &(lt_argument)LT_ARGUMENT(i), 1);
    assert_true(plan_can_be_stamped(&job->plan));
    AUTO_FREE CallLog calls = {0};
    AUTO_FREE Spans spans = {0};
    Error *error = &job->error;
    Executor *executor = executor_open_stamped(&job->plan, strategy_find("graph", error), job->gpu, error);
    assert_true(executor && executor_run(executor, &(RoundTime){0}, error) &&
                executor_read_stamps(executor, &calls, &spans, error));
    assert_int_equal(spans.count, 2);
    FOR_EACH (span, spans)
        assert_near((double)(span->end_ns - span->start_ns), 1.01 * STAND_IN_RUN_NS, 1);
    assert_true(spans.items && spans.items[1].start_ns >= spans.items[0].end_ns);
    executor_close(executor);
    lt_add_launch(job, one_thread(&bare), NULL, 0);
    assert_false(plan_can_be_stamped(&job->plan));
    lt_close(job);
}
