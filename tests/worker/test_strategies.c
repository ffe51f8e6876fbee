/* Every strategy, on plans of every shape. */
#include "support/words.h"

#include "stand_in/stand_in.h"
#include "worker/executor.h"

#include <cuda_runtime_api.h>

enum { MAX_LANES = 5, MAX_STEPS = 12, GPU_STRATEGIES = STRATEGY_COUNT - 1 };

/* A lane's log holds what its steps did to it, in the order in which they ran. */
typedef struct {
    uint64_t log, copy;
    unsigned blocks;
} Lane;

typedef struct {
    Lane *lane;
    uint64_t number;
    lt_argument itself;
} Note;

static void take_note(const void *argument, unsigned blocks) {
    const Note *note = argument;
    note->lane->log = note->lane->log * 1000003 + note->lane->copy + note->number;
    note->lane->blocks = blocks;
}

static const StandInKernel note_kernel = {"note", take_note};

static const char *note_twice(void *note, lt_stream stream) {
    for (int i = 0; i < 2; i++)
        cudaLaunchKernelExC(&(cudaLaunchConfig_t){.gridDim.x = 1, .stream = stream}, &note_kernel,
                            (void *[]){NULL, note});
    return NULL;
}

static Step kernel_step(size_t lane, unsigned flags, Note *note) {
    note->itself = (lt_argument){note, sizeof *note};
    lt_launch launch = {&note_kernel, {100000, 1, 1}, {32, 1, 1}, 0, flags | LT_KERNEL_STAMPED | LT_KERNEL_STRIDES};
    return (Step){STEP_KERNEL, lane, .kernel = launch, .arguments = &note->itself, .argument_count = 1};
}

static Step random_step(unsigned *seed, size_t lane, Note *note) {
    switch (rand_r(seed) % 7) {
    case 0:
        return (Step){STEP_COPY, lane, .to = &note->lane->copy, .from = &note->lane->log, .bytes = sizeof(uint64_t)};
    case 1:
        return (Step){STEP_FILL, lane, .to = &note->lane->copy, .value = (uint8_t)note->number, .bytes = 4};
    case 2:
        return (Step){STEP_CALL, lane, .call = note_twice, .context = note};
    case 3:
        return kernel_step(lane, LT_KERNEL_COOPERATIVE, note);
    default:
        return kernel_step(lane, LT_KERNEL_WAITS, note);
    }
}

static void run_in_order(const Plan *plan) {
    FOR_EACH (step, plan->steps) {
        if (step->kind == STEP_COPY)
            memcpy(step->to, step->from, step->bytes);
        else if (step->kind == STEP_FILL)
            memset(step->to, step->value, step->bytes);
        for (int i = step->kind == STEP_CALL ? 2 : step->kind == STEP_KERNEL; i > 0; i--)
            take_note(step->kind == STEP_CALL ? step->context : step->arguments->value, 1);
    }
}

static Executor *open_under(Plan *plan, const char *strategy, Error *error) {
    static Gpu gpu; /* it must outlast the executor */
    *error = (Error){0};
    assert_true(gpu_describe(0, &gpu, error));
    return executor_open(plan, strategy_find(strategy, error), &gpu, error);
}

TEST(every_strategy_keeps_each_lane_in_order_and_waits_for_all) {
    size_t ran[GPU_STRATEGIES] = {0};
    for (unsigned trial = 0; trial < 300; trial++) {
        unsigned seed = trial;
        stand_in_seed(trial);
        Lane lanes[MAX_LANES] = {0}, expected[MAX_LANES];
        Note notes[MAX_LANES * MAX_STEPS];
        Plan plan = {.lane_count = 1 + (size_t)rand_r(&seed) % MAX_LANES, .calls_are_thread_safe = true};
        for (size_t lane = 0; lane < plan.lane_count; lane++) {
            for (int i = rand_r(&seed) % MAX_STEPS; i >= 0; i--) {
                notes[plan.steps.count] = (Note){&lanes[lane], plan.steps.count + 1};
                PUSH(plan.steps, random_step(&seed, lane, &notes[plan.steps.count]));
            }
        }
        run_in_order(&plan);
        memcpy(expected, lanes, sizeof lanes);
        for (size_t i = 0; i < GPU_STRATEGIES; i++) {
            Error error;
            Executor *executor = open_under(&plan, strategies[i].name, &error);
            assert_true(executor || ((strategies[i].traits & TRAIT_PDL) && error.status == STATUS_SKIPPED));
            for (int round = 0; executor && round < 2; round++, ran[i]++) {
                memset(lanes, 0, sizeof lanes);
                assert_true(executor_run(executor, &(RoundTime){0}, &error));
                for (size_t lane = 0; lane < plan.lane_count; lane++)
                    assert_true(lanes[lane].log == expected[lane].log && lanes[lane].copy == expected[lane].copy);
            }
            executor_close(executor);
        }
        free(plan.steps.items);
    }
    for (size_t i = 0; i < GPU_STRATEGIES; i++)
        assert_true(ran[i] > 400);
}

TEST(threads_make_calls_only_where_the_plan_says_that_they_may) {
    Lane lanes[2] = {0};
    Note notes[] = {{&lanes[0], 1}, {&lanes[1], 2}};
    Step steps[] = {kernel_step(0, 0, notes), {STEP_CALL, 1, .call = note_twice, .context = notes + 1}};
    Error error;
    assert_null(open_under(&(Plan){{steps, 2}, .lane_count = 2}, "threads", &error));
    assert_int_equal(error.status, STATUS_SKIPPED);
    assert_contains(error.message, "LT_THREAD_SAFE");
}

static const char *refuse(void *context, lt_stream stream) {
    (void)context, (void)stream;
    return "no luck";
}

TEST(a_failure_in_another_lanes_thread_fails_the_round) {
    Lane first = {0};
    Step steps[] = {kernel_step(0, 0, &(Note){&first, 1}), {STEP_CALL, 1, .call = refuse}};
    Error error;
    assert_null(open_under(&(Plan){{steps, 2}, .lane_count = 2, .calls_are_thread_safe = true}, "threads", &error));
    assert_contains(error.message, "no luck");
}

static Lane lane;
static Note note = {&lane, 1};

static Plan plan_of(Step *steps, size_t count) {
    return (Plan){.steps = {steps, count}, .lane_count = steps[count - 1].lane + 1};
}

TEST(a_round_is_timed_from_the_first_call_to_the_last_wait) {
    Step steps[] = {kernel_step(0, 0, &note), kernel_step(0, 0, &note), kernel_step(1, 0, &note)};
    Plan plan = plan_of(steps, 3);
    static const struct {
        const char *strategy;
        RoundTime time;
    } expected[] = {
        {"sync", {24000, 30000}}, {"stream", {12000, 20000}}, {"streams", {12000, 25000}}, {"graph", {4000, 12000}}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        Error error;
        RoundTime time;
        Executor *executor = open_under(&plan, expected[i].strategy, &error);
        assert_true(executor_run(executor, &time, &error));
        assert_int_equal(time.host_ns, expected[i].time.host_ns);
        assert_int_equal(time.total_ns, expected[i].time.total_ns);
        assert_int_equal(executor_setup(executor).instantiate_ns, i == 3 ? 12000 : 0);
        executor_close(executor);
    }
}

TEST(only_a_waiting_kernel_behind_a_kernel_of_its_lane_gets_pdl) {
    Step steps[] = {kernel_step(0, LT_KERNEL_WAITS, &note),
                    kernel_step(0, LT_KERNEL_WAITS, &note) /* this one */,
                    kernel_step(0, 0, &note),
                    {STEP_CALL, 0, .call = note_twice, .context = &note},
                    kernel_step(0, LT_KERNEL_WAITS, &note),
                    kernel_step(0, LT_KERNEL_WAITS | LT_KERNEL_COOPERATIVE, &note),
                    kernel_step(0, LT_KERNEL_WAITS, &note),
                    kernel_step(1, LT_KERNEL_WAITS, &note)};
    Plan plan = plan_of(steps, COUNT_OF(steps));
    Error error;
    Executor *executor = open_under(&plan, "pdl", &error);
    stand_in_pdl_launches();
    assert_true(executor_run(executor, &(RoundTime){0}, &error));
    assert_int_equal(stand_in_pdl_launches(), 1);
    assert_int_equal(executor_operations(executor)->count, COUNT_OF(steps) + 1);
    executor_close(executor);
}

static const char *refusal(const char *variable, const char *value, Status status) {
    Step steps[] = {kernel_step(0, LT_KERNEL_WAITS, &note), kernel_step(0, LT_KERNEL_WAITS, &note)};
    Plan plan = plan_of(steps, 2);
    static Error error;
    setenv(variable, value, 1);
    Executor *executor = open_under(&plan, "graph-pdl", &error);
    unsetenv(variable);
    assert_null(executor);
    assert_int_equal(error.status, status);
    return error.message;
}

TEST(pdl_is_never_claimed_where_it_is_not_in_effect) {
    assert_names(refusal("STAND_IN_GPU", "small", STATUS_SKIPPED), "PDL", "9.0");
    assert_names(refusal("STAND_IN_PTX", "86", STATUS_SKIPPED), "PDL", "9.0", "8.6");
    assert_names(refusal("STAND_IN_IGNORES_PDL", "1", STATUS_UNMEASURED), "0", "1", "PDL");
}

TEST(a_cooperative_grid_gets_its_share_of_the_gpu) {
    Step steps[] = {kernel_step(0, LT_KERNEL_COOPERATIVE, &note), kernel_step(1, LT_KERNEL_COOPERATIVE, &note)};
    Plan plan = plan_of(steps, 2);
    Error error;
    executor_close(open_under(&plan, "stream", &error));
    assert_int_equal(lane.blocks, 132 * STAND_IN_BLOCKS_PER_SM);
    plan.has_run = false;
    executor_close(open_under(&plan, "streams", &error));
    assert_int_equal(lane.blocks, 132 * STAND_IN_BLOCKS_PER_SM / 2);
}

static size_t persistent_blocks(const char *strategy, unsigned wanted) {
    Step steps[4];
    for (size_t i = 0; i < 4; i++) {
        steps[i] = kernel_step(i, LT_KERNEL_PERSISTENT, &note);
        steps[i].kernel.grid.x = wanted;
    }
    Plan plan = plan_of(steps, 4);
    Error error;
    executor_close(open_under(&plan, strategy, &error));
    return lane.blocks;
}

TEST(a_persistent_grid_gets_the_whole_gpu_unless_lanes_run_side_by_side) {
    const size_t whole = (size_t)132 * STAND_IN_BLOCKS_PER_SM;
    assert_int_equal(persistent_blocks("sync", 100000), whole);
    assert_int_equal(persistent_blocks("stream", 100000), whole);
    assert_int_equal(persistent_blocks("streams", 100000), whole / 2);
    assert_int_equal(persistent_blocks("threads", 100000), whole / 2);
    assert_int_equal(persistent_blocks("graph", 100000), whole / 2);
    assert_int_equal(persistent_blocks("graph", 7), 7);
}

static const char *wait_inside(void *context, lt_stream stream) {
    note_twice(context, stream);
    return cudaStreamSynchronize(stream) == cudaSuccess ? NULL : "waited during a capture";
}

TEST(a_failed_capture_is_never_a_graph_result) {
    Step steps[] = {{STEP_CALL, 0, .call = wait_inside, .context = &note}};
    Plan plan = plan_of(steps, 1);
    Error error;
    assert_null(open_under(&plan, "graph", &error));
    assert_contains(error.message, "waited during a capture");
}
