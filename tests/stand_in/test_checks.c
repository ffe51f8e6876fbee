/* The workloads' own checks, given right and wrong results. The stand-in's device memory is the host's. */
#include "support/support.h"

#include "encoder/test_records.h"
#include "matmul/chain.h"
#include "worker/job.h"

static Chains *chains;
static Gpu gpu;

static const char *do_nothing(void *context, lt_stream stream) {
    (void)context, (void)stream;
    return NULL;
}

static void build_buffers(lt_job *job) {
    chains = chains_create(job, false);
    lt_add_call(job, do_nothing, NULL);
}

static lt_job *build(const char *key, const lt_variant *variant) {
    Case subject;
    Error error = {0};
    assert_true(case_parse(key, &subject, &error) && gpu_describe(0, &gpu, &error));
    subject.variant = variant ? variant : subject.variant;
    lt_job *job = job_build(&subject, &gpu, NULL);
    assert_true(lt_ok(job) && job_poison(job, &error));
    return job;
}

static Status verdict(lt_job *job) {
    Error error = {0};
    job_check(job, &error);
    return error.status;
}

static float get(const void *matrix, size_t at) {
    return chains->type == MATMUL_BF16 ? bf16_to_float(((const uint16_t *)matrix)[at]) : ((const float *)matrix)[at];
}

/* As a kernel would: sums in fp32, rounded to the type after each layer. A dropped layer passes its input on. */
static void compute_chain(size_t dropped_layer) {
    size_t side = chains->side;
    for (size_t layer = 0; layer < chains->layers; layer++) {
        MatmulArguments operands = chains_layer(chains, 0, layer);
        for (size_t at = 0; at < side * side; at++) {
            float sum = 0;
            for (size_t k = 0; k < side; k++)
                sum += get(operands.input, at / side * side + k) * get(operands.weights, k * side + at % side);
            sum = layer == dropped_layer ? get(operands.input, at) : fmaxf(sum, 0);
            if (chains->type == MATMUL_BF16)
                ((uint16_t *)operands.output)[at] = bf16_from_float(sum);
            else
                ((float *)operands.output)[at] = sum;
        }
    }
}

static void swap_output_rows(size_t a, size_t b) {
    size_t bytes = chains->matrix_bytes / chains->side;
    char held[MATMUL_MAX_SIDE * sizeof(float)];
    memcpy(held, chains->output + a * bytes, bytes);
    memcpy(chains->output + a * bytes, chains->output + b * bytes, bytes);
    memcpy(chains->output + b * bytes, held, bytes);
}

TEST(a_dropped_layer_and_swapped_rows_fail_and_rounding_passes) {
    static const char *const keys[] = {
        "matmul-chain/split/stream/n=16,type=bf16", "matmul-chain/split/stream/n=16,type=fp32",
        "matmul-chain/split/stream/n=9,type=bf16", "matmul-chain/split/stream/n=31,type=bf16",
        "matmul-chain/split/stream/n=32,type=fp32,layers=255"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        lt_job *job = build(keys[i], &(lt_variant){"buffers", .build = build_buffers});
        assert_int_equal(verdict(job), STATUS_WRONG); /* nothing but poison yet */
        compute_chain(SIZE_MAX);
        assert_int_equal(verdict(job), STATUS_OK);
        swap_output_rows(2, 3);
        assert_int_equal(verdict(job), STATUS_WRONG);
        for (size_t dropped = 0; dropped < chains->layers; dropped += 127) {
            compute_chain(dropped);
            assert_int_equal(verdict(job), STATUS_WRONG);
        }
        job_free(job);
    }
}

TEST(one_wrong_bit_fails_the_encoder_check) {
    lt_job *job = build("encoder/cpu/direct/k=15,lg_record=10,records=1,seed=1", NULL);
    assert_int_equal(verdict(job), STATUS_WRONG);
    assert_true(job_run_on_host(job, &(RoundTime){0}, &(Error){0}));
    assert_int_equal(verdict(job), STATUS_OK);
    RecordOutput *output = ((TestRecords *)job->check_context)->outputs[0];
    uint32_t *words[] = {&output->chunks[1023].words[7], &RECORD_BITMAP(output, 10)[7].words[7], &output->faults};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        *words[i] ^= 2;
        assert_int_equal(verdict(job), STATUS_WRONG);
        *words[i] ^= 2;
    }
    job_free(job);
}

TEST(repacking_moves_every_weight_to_a_place_of_its_own) {
    for (MatmulType type = MATMUL_FP32; type <= MATMUL_BF16; type++) {
        bool taken[48 * 48] = {0};
        for (size_t i = 0; i < COUNT_OF(taken); i++) {
            size_t at = matmul_packed_index(type, 48, i / 48, i % 48);
            assert_true(at < COUNT_OF(taken) && !taken[at]);
            taken[at] = true;
        }
    }
}
