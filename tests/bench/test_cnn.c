/* The LeNet-5 step: its reference, its check, and the kernels' own code run on the CPU. */
#include "support/words.h"

#include "cnn/problem.h"
#include "cnn/reference.h"

#include <stdio.h>

/* Threads and blocks take turns, upward or downward. A race between any two shows as a difference between the orders.
 */
static bool downward;
#define IN_TURN(index, count) \
    for (int index = downward ? (count)-1 : 0; index >= 0 && index < (count); index += downward ? -1 : 1)
#define EACH_THREAD(thread) IN_TURN (thread, THREADS)
#define EACH_SAMPLE_THREAD(thread) IN_TURN (thread, SAMPLE_THREADS)
#include "cnn/flow.h"
#include "cnn/stages.h"

enum { POISON = 0xff, A_BLOCK_A_TILE = 0 };

static CnnProblem *new_problem(int batch) {
    CnnProblem *problem = allocate(cnn_problem_bytes(batch), 1);
    cnn_problem_fill(problem, batch);
    return problem;
}

static double *exact_parameters(const CnnProblem *problem) {
    double *parameters = allocate(CNN_PARAMETERS, sizeof *parameters);
    for (int i = 0; i < CNN_PARAMETERS; i++)
        parameters[i] = problem->parameters[i];
    return parameters;
}

typedef ARRAY(void *) Buffers;

static void *poisoned(void *buffers, size_t bytes) {
    void *buffer = memset(allocate(bytes, 1), POISON, bytes);
    PUSH(*(Buffers *)buffers, buffer);
    return buffer;
}

typedef enum { BY_STAGES, BY_FLOW, BY_FLOW_WITH_WEIGHTS_ON_CHIP } Form;

typedef struct {
    int blocks;
    bool downward;
    unsigned skipped_stages; /* a bit for each */
    Form form;
} Simulation;

static void run_stages(const CnnStep *step, Simulation how, Buffers *buffers) {
    TileMemory *memory = poisoned(buffers, sizeof *memory);
    for (CnnStage stage = 0; stage < CNN_STAGES; stage++) {
        int blocks = how.blocks == A_BLOCK_A_TILE ? tile_count(stage, step->batch) : how.blocks;
        if (how.skipped_stages >> stage & 1)
            continue;
        IN_TURN (block, blocks)
            run_share(step, stage, block, blocks, memset(memory, POISON, sizeof *memory));
    }
}

/* Each update runs as early as the kernel's waits allow, so one that needs more than it waits for reads poison. */
static void run_flow(const CnnStep *step, Simulation how, Buffers *buffers) {
    int blocks = how.blocks == A_BLOCK_A_TILE ? useful_blocks(step->batch) : how.blocks;
    int first_on_chip = how.form == BY_FLOW ? NONE_ON_CHIP : FIRST_ON_CHIP;
    size_t bytes_on_chip = (size_t)(CNN_FIRST_SUMMED - first_on_chip) * sizeof(float);
    DenseWeights weights = {
        step->parameters, memcpy(poisoned(buffers, bytes_on_chip + 1), step->parameters + first_on_chip, bytes_on_chip),
        first_on_chip};
    const CnnFusedStep fused = {*step, .mailbox = poisoned(buffers, cnn_mailbox_bytes(step->batch))};
    SampleMemory *samples = poisoned(buffers, (size_t)step->batch * sizeof *samples);
    DenseMemory *tile = poisoned(buffers, sizeof *tile);
    IN_TURN (sample, step->batch) {
        load_sample(step, sample, &samples[sample]);
        through_convolutions(step, sample, &samples[sample]);
        through_dense_layers(&fused, sample, weights, &samples[sample]);
    }
    IN_TURN (team, blocks * TEAMS)
        if (team / TEAMS >= first_updating_block(step->batch, blocks))
            update_dense_share(step, team / TEAMS, blocks, team % TEAMS, memset(tile, POISON, sizeof *tile));
    IN_TURN (sample, step->batch)
        back_through_convolutions(&fused, sample, weights, &samples[sample]);
    assert_false(cnn_mailbox_is_empty(fused.mailbox, step->batch));
    IN_TURN (team, blocks * TEAMS)
        if (team / TEAMS >= first_updating_block(step->batch, blocks))
            update_summed_share(&fused, team / TEAMS, blocks, team % TEAMS, memset(tile, POISON, sizeof *tile));
    assert_true(cnn_mailbox_is_empty(fused.mailbox, step->batch));
}

static CnnResults *simulate(const CnnProblem *problem, Simulation how) {
    Buffers buffers = {0};
    size_t batch = (size_t)problem->batch;
    CnnStep step = cnn_step_outputs(problem->batch, poisoned, &buffers);
    step.samples = memcpy(poisoned(&buffers, batch * sizeof(CnnSample)), problem->samples, batch * sizeof(CnnSample));
    step.parameters =
        memcpy(poisoned(&buffers, sizeof problem->parameters), problem->parameters, sizeof problem->parameters);
    downward = how.downward;
    (how.form == BY_STAGES ? run_stages : run_flow)(&step, how, &buffers);
    CnnResults *results = allocate(1, sizeof *results);
    memcpy(results->losses, step.losses, batch * sizeof *step.losses);
    memcpy(results->gradient, step.gradient, sizeof results->gradient);
    memcpy(results->updated, step.updated, sizeof results->updated);
    FOR_EACH (buffer, buffers)
        free(*buffer);
    free(buffers.items);
    return results;
}

static double mean_loss(const CnnProblem *problem, const double *parameters) {
    double sum = 0;
    for (int i = 0; i < problem->batch; i++) {
        CnnPass pass;
        cnn_forward(parameters, &problem->samples[i], &pass);
        sum += pass.loss;
    }
    return sum / problem->batch;
}

static void assert_slopes(const CnnProblem *problem, double *parameters, int first, int count) {
    const double nudge = CNN_TIE_MARGIN / 100;
    int sloping = 0;
    for (int n = 0; n < 16; n++) {
        int i = first + n * 7919 % count;
        parameters[i] = problem->parameters[i] + nudge;
        double above = mean_loss(problem, parameters);
        parameters[i] = problem->parameters[i] - nudge;
        assert_near(problem->gradient[i], (above - mean_loss(problem, parameters)) / (2 * nudge), 1e-8);
        parameters[i] = problem->parameters[i];
        sloping += fabs(problem->gradient[i]) > 1e-4;
    }
    assert_true(sloping >= 3);
}

TEST(the_reference_gradient_matches_finite_differences_in_every_tensor) {
    assert_int_equal(CNN_PARAMETERS, 61706);
    CnnProblem *problem = new_problem(2);
    double *parameters = exact_parameters(problem);
    for (int id = 0; id < CNN_LAYERS; id++) {
        CnnLayer layer = cnn_layer(id);
        assert_slopes(problem, parameters, layer.weights_at, layer.outputs * cnn_fan_in(layer));
        assert_slopes(problem, parameters, layer.biases_at, layer.outputs);
    }
    free(parameters);
    free(problem);
}

TEST(a_tie_in_a_pool_or_a_relu_is_noticed) {
    CnnProblem *problem = new_problem(1);
    double *parameters = exact_parameters(problem);
    CnnPass pass;
    cnn_forward(parameters, &(CnnSample){0}, &pass);
    assert_near(pass.closest_tie, 0, 1e-12);

    cnn_forward(parameters, problem->samples, &pass);
    assert_true(pass.closest_tie >= CNN_TIE_MARGIN);
    for (int unit = 0; unit < cnn_layer(CNN_DENSE2).outputs; unit++)
        parameters[CNN_DENSE2_BIASES + unit] -= pass.values[CNN_DENSE3][unit];
    cnn_forward(parameters, problem->samples, &pass);
    assert_near(pass.closest_tie, 0, 1e-12);
    free(parameters);
    free(problem);
}

static void assert_close(const CnnProblem *problem, Simulation how) {
    CnnResults *results = simulate(problem, how);
    assert_near(cnn_deviation(problem, results).error, 0, CNN_TOLERANCE / 10);
    free(results);
}

TEST(the_stages_and_the_flow_match_the_reference_with_room_to_spare) {
    static const int batches[] = {1, 2, 3, 15, 16, 32, 67};
    for (size_t i = 0; i < COUNT_OF(batches); i++) {
        CnnProblem *problem = new_problem(batches[i]);
        assert_close(problem, (Simulation){.form = BY_STAGES});
        assert_close(problem, (Simulation){.form = BY_FLOW});
        free(problem);
    }
}

static void assert_same_bits(Form first, Form of_others) {
    static const Simulation others[] = {{A_BLOCK_A_TILE, true}, {1, false}, {7, true}, {34, true}, {264, false}};
    CnnProblem *problem = new_problem(17);
    CnnResults *expected = simulate(problem, (Simulation){.form = first});
    assert_near(cnn_deviation(problem, expected).error, 0, CNN_TOLERANCE);
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        Simulation how = others[i];
        how.form = of_others;
        CnnResults *results = simulate(problem, how);
        assert_memory_equal(results, expected, sizeof *results);
        free(results);
    }
    free(expected);
    free(problem);
}

TEST(no_bit_depends_on_the_grid_or_on_the_order_of_threads_and_blocks) {
    assert_same_bits(BY_STAGES, BY_STAGES);
}

TEST(no_bit_of_the_flow_depends_on_those_or_on_where_the_weights_lie) {
    assert_same_bits(BY_FLOW, BY_FLOW_WITH_WEIGHTS_ON_CHIP);
}

TEST(the_check_catches_any_dropped_stage) {
    CnnProblem *problem = new_problem(2);
    for (CnnStage stage = 0; stage < CNN_STAGES; stage++) {
        CnnResults *results = simulate(problem, (Simulation){.skipped_stages = 1U << stage});
        assert_true(cnn_deviation(problem, results).error > 0.1);
        free(results);
    }
    free(problem);
}

TEST(the_check_catches_one_weight_that_was_not_updated) {
    CnnProblem *problem = new_problem(2);
    CnnResults *results = simulate(problem, (Simulation){A_BLOCK_A_TILE});
    results->updated[CNN_CONV1_WEIGHTS] = problem->parameters[CNN_CONV1_WEIGHTS];
    CnnDeviation worst = cnn_deviation(problem, results);
    assert_true(worst.error > CNN_TOLERANCE);
    assert_string_equal(worst.result, "update");
    assert_string_equal(worst.tensor, "conv1's weights");
    free(results);
    free(problem);
}

static void assert_missed(const CnnProblem *problem, CnnResults *results, const double *share, int first, int count) {
    for (int i = first; i < first + count; i++)
        results->gradient[i] = (float)(problem->gradient[i] - share[i]);
    assert_true(cnn_deviation(problem, results).error > 10 * CNN_TOLERANCE);
    for (int i = first; i < first + count; i++)
        results->gradient[i] = (float)problem->gradient[i];
}

TEST(the_largest_batch_passes_but_not_with_a_sample_missing_from_any_one_tensor) {
    CnnProblem *problem = new_problem(CNN_MAX_BATCH);
    CnnResults *results = simulate(problem, (Simulation){.blocks = 264});
    assert_close(problem, (Simulation){.blocks = 132, .form = BY_FLOW});
    assert_near(cnn_deviation(problem, results).error, 0, CNN_TOLERANCE / 10);

    int faintest = 0;
    for (int i = 0; i < problem->batch; i++)
        faintest = problem->losses[i] < problem->losses[faintest] ? i : faintest;
    double *parameters = exact_parameters(problem), *share = allocate(CNN_PARAMETERS, sizeof *share);
    CnnPass pass;
    cnn_forward(parameters, &problem->samples[faintest], &pass);
    cnn_backward(parameters, &pass, 1.0 / problem->batch, share);
    for (int id = 0; id < CNN_LAYERS; id++) {
        CnnLayer layer = cnn_layer(id);
        assert_missed(problem, results, share, layer.weights_at, layer.outputs * cnn_fan_in(layer));
        assert_missed(problem, results, share, layer.biases_at, layer.outputs);
    }
    free(share);
    free(parameters);
    free(results);
    free(problem);
}

TEST(the_suites_hold_the_documented_cases) {
    const char *keys = expect(0, "$LT list cnn");
    assert_int_equal(count_of(keys, "cnn/"), 9);
    assert_contains(keys, "cnn/split/stream/batch=32\n");
    assert_contains(keys, "cnn/split/graph/batch=32\n");
    assert_contains(keys, "cnn/cooperative/stream/batch=32\n");
    assert_contains(keys, "cnn/fused/stream/batch=32\n");
    keys = expect(0, "$LT list --full cnn");
    assert_contains(keys, "cnn/split/pdl/batch=1\n");
    assert_contains(keys, "cnn/fused/graph/batch=1024\n");
    assert_names(expect(2, "$LT list cnn --set batch=1025"), "batch", "1", "1024");
}
