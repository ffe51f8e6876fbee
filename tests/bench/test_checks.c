/* The workloads' own checks, given right and wrong results. The stand-in's device memory is the host's. */
#include "support/support.h"

#include "encoder/test_records.h"
#include "matmul/batch.h"
#include "matmul/chain.h"
#include "worker/job.h"

static Chains *chains;
static Batch *batch;
static Gpu gpu;

static const char *do_nothing(void *context, lt_stream stream) {
    (void)context, (void)stream;
    return NULL;
}

static void build_buffers(lt_job *job) {
    chains = chains_create(job, MATMUL_ROWS);
    lt_add_call(job, do_nothing, NULL);
}

static void build_batch(lt_job *job) {
    batch = batch_create(job);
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

static double dot(MatmulType type, size_t side, MatmulArguments operands, size_t at) {
    double sum = 0;
    for (size_t k = 0; k < side; k++) {
        sum += element_load(type, operands.input, at / side * side + k) *
               element_load(type, operands.weights, k * side + at % side);
        sum = type == MATMUL_FP64 ? sum : (float)sum;
    }
    return sum;
}

/* As a kernel would, rounding to the type after each layer. A dropped layer passes its input on. */
static void compute_chain(size_t dropped_layer) {
    MatmulType type = chains->type;
    for (size_t layer = 0; layer < chains->layers; layer++) {
        MatmulArguments operands = chains_layer(chains, 0, layer);
        for (size_t at = 0; at < chains->side * chains->side; at++)
            element_store(type, operands.output, at,
                          layer == dropped_layer ? element_load(type, operands.input, at)
                                                 : activation(type, dot(type, chains->side, operands, at)));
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
    static const char *const keys[] = {"matmul-chain/split/stream/n=16,type=bf16",
                                       "matmul-chain/split/stream/n=16,type=fp32",
                                       "matmul-chain/split/stream/n=9,type=bf16",
                                       "matmul-chain/split/stream/n=31,type=bf16",
                                       "matmul-chain/split/stream/n=32,type=fp32,layers=255",
                                       "matmul-chain/split/stream/n=15,type=fp16",
                                       "matmul-chain/split/stream/n=16,type=tf32",
                                       "matmul-chain/split/stream/n=16,type=fp64",
                                       "matmul-chain/split/stream/n=8,type=int8",
                                       "matmul-chain/split/stream/n=31,type=int8"};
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
    assert_true(job_run_directly(job, &(Error){0}));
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

TEST(every_layout_gives_each_weight_a_place_of_its_own_from_a_part_for_row_and_column) {
    enum { SIDE = 96 };
    for (MatmulLayout layout = MATMUL_ROWS; layout <= MATMUL_FRAGMENTS; layout++) {
        for (size_t bytes = 1; bytes <= (layout == MATMUL_FRAGMENTS ? 4 : 8); bytes *= 2) {
            bool taken[SIDE * SIDE] = {0};
            for (size_t i = 0; i < COUNT_OF(taken); i++) {
                size_t at = matmul_index(layout, bytes, SIDE, i / SIDE, i % SIDE);
                assert_true(at < COUNT_OF(taken) && !taken[at]);
                assert_int_equal(at, matmul_index(layout, bytes, SIDE, i / SIDE, 0) +
                                         matmul_index(layout, bytes, SIDE, 0, i % SIDE));
                taken[at] = true;
            }
        }
    }
}

TEST(fp16_rounds_as_the_standard_says) {
    static const struct {
        double value;
        uint16_t bits;
    } known[] = {{1, 0x3c00},  {-2, 0xc000},          {1.0 / 3, 0x3555},    {65504, 0x7bff},
                 {0x1p-24, 1}, {1 + 0x1p-11, 0x3c00}, {1 + 0x3p-11, 0x3c02}};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        uint16_t bits = 0;
        element_store(MATMUL_FP16, &bits, 0, known[i].value);
        assert_int_equal(bits, known[i].bits);
        assert_near(element_load(MATMUL_FP16, &bits, 0) / known[i].value, 1, 0x1p-11);
    }
}

TEST(a_batch_fails_on_one_wrong_entry_or_a_product_in_the_wrong_place) {
    static const char *const keys[] = {"matmul-batch/fused/graph/n=9,type=fp16,products=100,cache=cold",
                                       "matmul-batch/fused/graph/n=16,type=fp32,products=200"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        lt_job *job = build(keys[i], &(lt_variant){"buffers", .build = build_batch});
        size_t count = batch->sets * batch->products, bytes = batch->matrix_bytes;
        assert_true(i ? batch->sets == 1 : 3 * count * 9 * 9 * 2 > 2 * gpu.l2_bytes);
        assert_int_equal(verdict(job), STATUS_WRONG);
        for (size_t product = 0; product < count; product++) {
            MatmulArguments operands = batch_operands(batch, product);
            for (size_t at = 0; at < batch->side * batch->side; at++)
                element_store(batch->type, operands.output, at, dot(batch->type, batch->side, operands, at));
        }
        assert_int_equal(verdict(job), STATUS_OK);
        char *last = batch->output + (count - 1) * bytes;
        element_store(batch->type, last, 8, element_load(batch->type, last, 8) + 1);
        assert_int_equal(verdict(job), STATUS_WRONG);
        memcpy(last, last - bytes, bytes);
        assert_int_equal(verdict(job), STATUS_WRONG);
        job_free(job);
    }
}
