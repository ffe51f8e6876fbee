/* lt_check_against_baseline, given right variants, wrong ones and wrong baselines. */
#include "support/words.h"

#include "stand_in/stand_in.h"
#include "worker/timed_case.h"

enum { COUNT = 8 };

typedef enum { NONE, ROUNDS_OFF, IS_OFF, LEAVES_ONE, OVERFLOWS, CHANGES_INPUT, IS_OFF_LATER } Fault;

/* What a variant's builder does. */
typedef struct {
    Fault fault;
    lt_type type;
    size_t count;
    double tolerance;
    bool checks_input, checks_nothing, skips, on_host;
    void (*own_check)(lt_job *job, void *output);
} Recipe;

static Recipe recipes[2];
static Recipe *const first = &recipes[0], *const second = &recipes[1];
static bool later;

typedef struct {
    float *input;
    void *output;
    const Recipe *recipe;
} Tripling;

static const char *triple_on_host(void *context, lt_stream stream) {
    const Tripling *work = context;
    Fault fault = work->recipe->fault;
    (void)stream;
    for (size_t i = 0; i < COUNT; i++) {
        double value = 3.0 * work->input[i] * (fault == ROUNDS_OFF ? 1.0001 : 1);
        if (i == 5 && fault == LEAVES_ONE)
            continue;
        if (i == 5)
            value = fault == OVERFLOWS ? INFINITY : value + (fault == IS_OFF || (fault == IS_OFF_LATER && later));
        if (work->recipe->type == LT_FP32)
            ((float *)work->output)[i] = (float)value;
        else if (work->recipe->type == LT_FP64)
            ((double *)work->output)[i] = value;
        else
            ((int32_t *)work->output)[i] = (int32_t)value;
        work->input[i] += fault == CHANGES_INPUT ? 1 : 0;
    }
    return NULL;
}

static void triple(const void *argument, unsigned blocks) {
    (void)blocks;
    triple_on_host((void *)argument, NULL);
}

static void build_from(lt_job *job, const Recipe *recipe) {
    static const StandInKernel kernel = {"triple", triple};
    static const float start[COUNT] = {1, 2, 3, 4, 5, 6, 7, 8};
    if (recipe->skips)
        lt_skip(job, "it lacks something");
    Tripling *work = lt_state(job, sizeof *work);
    float *input = recipe->on_host ? lt_host_input(job, sizeof start) : lt_device_input(job, NULL, sizeof start);
    void *output =
        (recipe->on_host ? lt_host_output : lt_device_output)(job, COUNT * (recipe->type == LT_FP64 ? 8UL : 4UL));
    if (!lt_ok(job))
        return;
    *work = (Tripling){memcpy(input, start, sizeof start), output, recipe};
    for (int i = 0; i < 2; i++) {
        if (recipe->on_host)
            lt_add_call(job, triple_on_host, work);
        else
            lt_add_kernel(job, (lt_kernel){&kernel, 1, 1, 0, LT_KERNEL_WAITS}, work, sizeof *work);
    }
    if (!recipe->checks_nothing)
        lt_check_against_baseline(job, recipe->checks_input ? input : output, recipe->type, recipe->count,
                                  recipe->tolerance);
    lt_set_check(job, recipe->own_check, output);
}

static void build_first(lt_job *job) {
    build_from(job, first);
}

static void build_second(lt_job *job) {
    build_from(job, second);
}

static void start_afresh(lt_type type) {
    *first = *second = (Recipe){.type = type, .count = COUNT, .tolerance = 1e-3};
    later = false;
}

static double sampled_error;

/* Builds, runs and checks one case as a run does. Valid until the next. */
static const Error *verdict(const Recipe *recipe, const char *strategy) {
    static Error error;
    lt_variant variants[] = {{"first", NULL, first->on_host ? LT_HOST : LT_PDL, build_first},
                             {"second", NULL, second->on_host ? LT_HOST : LT_PDL, build_second},
                             {0}};
    lt_workload workload = {"tripling", .baseline = "first", .variants = variants};
    Gpu gpu;
    assert_true(gpu_describe(0, &gpu, &error));
    Case subject = {&workload, &variants[recipe - recipes], strategy_find(strategy, &error)};
    later = false;
    TimedCase timed = {.subject = &subject, .job = job_build(&subject, &gpu, NULL)};
    timed.error = timed.job->error;
    later = true;
    if (lt_ok(timed.job) && timed_case_open(&timed, &(MeasureOptions){0}) && timed_case_check(&timed)) {
        assert_int_equal(timed.samples.count, 1);
        sampled_error = timed.samples.items[0].value;
    }
    error = timed.error;
    timed_case_close(&timed);
    job_free(timed.job);
    return &error;
}

static const char *reason_for(const Error *error, Status status) {
    if (error->status != status)
        fail_msg("status %d: %s", error->status, error->message);
    return error->message;
}

/* Takes what the reason must name. */
#define assert_verdict(error, status, ...) assert_names(reason_for(error, status), __VA_ARGS__)

TEST(rounding_passes_and_is_stored_and_a_wrong_variant_is_named_under_every_strategy) {
    for (size_t i = 0; i < STRATEGY_COUNT - 1; i++) {
        start_afresh(LT_FP32);
        assert_verdict(verdict(first, strategies[i].name), STATUS_OK, "");
        second->fault = ROUNDS_OFF;
        assert_verdict(verdict(second, strategies[i].name), STATUS_OK, "");
        assert_near(sampled_error, 1e-4, 1e-6);
        second->fault = IS_OFF;
        assert_verdict(verdict(second, strategies[i].name), STATUS_WRONG, "'second'", "'first'", "0.001", "1", "8", "1",
                       "5", "19", "18");
    }
}

TEST(poison_and_infinity_fail_at_any_tolerance) {
    start_afresh(LT_FP32);
    second->tolerance = 0.99;
    second->fault = LEAVES_ONE;
    assert_verdict(verdict(second, "graph"), STATUS_WRONG, "5", "unwritten");
    second->fault = OVERFLOWS;
    assert_verdict(verdict(second, "graph"), STATUS_WRONG, "5", "inf");
}

TEST(an_unwritten_integer_fails_even_where_minus_one_would_be_close_enough) {
    int32_t wanted[] = {0, 1000, -1}, found[] = {-1, 1000, -1};
    Difference difference = elements_compare((Elements){found, LT_INT32, 3}, (Elements){wanted, LT_INT32, 3}, 0.5);
    assert_true(difference.count == 1 && difference.worst == 0);
}

TEST(the_baseline_is_held_to_its_reference_run) {
    start_afresh(LT_FP32);
    first->fault = IS_OFF_LATER;
    assert_worded("a baseline that changes", reason_for(verdict(first, "pdl"), STATUS_WRONG));
}

TEST(variants_that_share_the_baselines_fault_do_not_pass) {
    static const struct {
        lt_type type;
        Fault fault;
        Mistake mistake;
    } faults[] = {{LT_FP32, LEAVES_ONE, {"a baseline that leaves one out", {"5", "1"}}},
                  {LT_INT32, LEAVES_ONE, {"a baseline that leaves one out", {"5", "1"}}},
                  {LT_FP64, OVERFLOWS, {"a baseline that overflows", {"5", "1", "inf"}}},
                  {LT_FP32, CHANGES_INPUT, {"a baseline that changes its input"}}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        start_afresh(faults[i].type);
        first->fault = second->fault = faults[i].fault;
        assert_told(&faults[i].mistake, reason_for(verdict(first, "sync"), STATUS_WRONG));
        assert_verdict(verdict(second, "sync"), STATUS_UNMEASURED, "'second'", "'first'");
    }
}

static void check_fifth(lt_job *job, void *output) {
    if (((float *)output)[5] != 18)
        lt_wrong(job, "the CPU disagrees");
    lt_sample(job, "error", 0.25, "relative");
}

TEST(the_baselines_own_check_vouches_for_the_reference) {
    start_afresh(LT_FP32);
    first->own_check = check_fifth;
    assert_verdict(verdict(first, "stream"), STATUS_OK, "");
    assert_near(sampled_error, 0.25, 0);
    first->fault = second->fault = IS_OFF;
    assert_verdict(verdict(first, "stream"), STATUS_WRONG, "'first'", "the CPU disagrees");
    assert_verdict(verdict(second, "stream"), STATUS_UNMEASURED, "the CPU disagrees");
}

TEST(either_side_may_run_on_the_cpu_and_in_another_type) {
    for (Recipe *on_host = first; on_host <= second; on_host++) {
        start_afresh(LT_FP32);
        *on_host = (Recipe){.type = LT_FP64, .count = COUNT, .on_host = true};
        assert_verdict(verdict(second, second->on_host ? "direct" : "graph"), STATUS_OK, "");
        second->fault = IS_OFF;
        assert_verdict(verdict(second, second->on_host ? "direct" : "graph"), STATUS_WRONG, "5", "19");
    }
}

TEST(a_check_that_would_prove_nothing_is_refused) {
    static const struct {
        Recipe recipe;
        Mistake mistake;
    } faults[] = {{{.count = COUNT, .tolerance = 1}, {"a check with a tolerance of 1", {"tolerance", "1"}}},
                  {{.count = COUNT, .tolerance = NAN}, {"a check with a tolerance of NaN", {"tolerance", "nan"}}},
                  {{.count = 0}, {"a check of no element", {"count", "0"}}},
                  {{.count = COUNT + 1}, {"a check beyond the output"}},
                  {{.count = COUNT, .checks_input = true}, {"a check of an input"}},
                  {{.count = COUNT - 1}, {"a check of too few elements", {"7", "'second'", "8"}}},
                  {{.checks_nothing = true}, {"a check that is not set"}}};
    start_afresh(LT_FP32);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        *second = faults[i].recipe;
        assert_told(&faults[i].mistake, reason_for(verdict(second, "stream"), STATUS_UNMEASURED));
    }
    start_afresh(LT_FP32);
    *first = (Recipe){.checks_nothing = true, .own_check = check_fifth};
    assert_verdict(verdict(second, "stream"), STATUS_UNMEASURED, "'first'", "0");
    first->skips = true;
    assert_verdict(verdict(second, "stream"), STATUS_SKIPPED, "'first'", "it lacks something");
}

TEST(one_large_value_does_not_excuse_the_rest_and_values_near_zero_may_round) {
    double wanted[1000] = {1e4, 0}, found[1000] = {1e4, 1e-4};
    for (size_t i = 2; i < COUNT_OF(wanted); i++)
        wanted[i] = found[i] = 1;
    found[9] = 1.5;
    Difference difference = elements_compare((Elements){found, LT_FP64, 1000}, (Elements){wanted, LT_FP64, 1000}, 1e-3);
    assert_true(difference.count == 1 && difference.worst == 9);
}
