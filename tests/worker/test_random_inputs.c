/* lt_device_random, with the arithmetic that the GPU runs. The stand-in's device memory is the host's. */
#include "support/words.h"

#include "matmul/numbers.h"
#include "worker/job.h"

#include <float.h>

enum { COUNT = 20000 };

TEST(values_of_every_type_spread_evenly_between_their_bounds) {
    static const RandomFill fills[] = {
        {.type = LT_FP32, .low = -1, .high = 3},         {.type = LT_FP64, .low = -DBL_MAX / 2, .high = DBL_MAX},
        {.type = LT_FP16, .low = -65504, .high = 65504}, {.type = LT_BF16, .low = -2, .high = 0.5},
        {.type = LT_INT8, .low = -128, .high = 127},     {.type = LT_UINT8, .low = 0, .high = 255},
        {.type = LT_INT32, .low = INT32_MIN, .high = 5}, {.type = LT_UINT32, .low = 0, .high = UINT32_MAX}};
    lt_job *job = lt_open(0);
    for (const RandomFill *fill = fills; fill < fills + COUNT_OF(fills); fill++) {
        Elements values = {lt_device_random(job, fill->type, COUNT, fill->low, fill->high, 7), fill->type, COUNT};
        assert_true(lt_ok(job) && job_poison(job, &job->error));
        size_t quarters[4] = {0};
        for (size_t i = 0; i < COUNT; i++) {
            double value = element_at(values, i);
            assert_true(value >= fill->low && value <= fill->high);
            quarters[(size_t)fmin(3, (value / 2 - fill->low / 2) / (fill->high / 2 - fill->low / 2) * 4)]++;
        }
        for (size_t i = 0; i < 4; i++)
            assert_near((double)quarters[i], COUNT / 4.0, 250);
    }
    lt_close(job);
}

TEST(whole_numbers_reach_both_bounds_as_often_as_the_rest) {
    lt_job *job = lt_open(0);
    const int32_t *values = lt_device_random(job, LT_INT32, COUNT, -2, 1, 0);
    size_t counts[4] = {0};
    for (size_t i = 0; i < COUNT; i++)
        counts[values[i] + 2]++;
    for (size_t i = 0; i < 4; i++)
        assert_near((double)counts[i], COUNT / 4.0, 250);
    lt_close(job);
}

TEST(a_seed_gives_the_same_values_at_any_length_and_another_gives_others) {
    lt_job *job = lt_open(0);
    const double *first = lt_device_random(job, LT_FP64, COUNT, -1, 1, 1);
    assert_memory_equal(first, lt_device_random(job, LT_FP64, 100, -1, 1, 1), 100 * sizeof(double));
    const double *other = lt_device_random(job, LT_FP64, COUNT, -1, 1, 2);
    for (size_t shift = 0; shift < 3; shift++) {
        double correlation = 0;
        for (size_t i = 1; i + 1 < COUNT; i++)
            correlation += 3 * first[i] * other[i + shift - 1] / COUNT;
        assert_near(correlation, 0, 0.03);
    }
    /* The first output of SplitMix64 from the state 0, as published. */
    assert_true(*(double *)lt_device_random(job, LT_FP64, 1, 0, 1, 0) ==
                (double)(0xe220a8397b1dcdafULL >> 11) * 0x1p-53);
    lt_close(job);
}

TEST(every_16_bit_number_is_read_and_rounded_as_the_matrix_workloads_do) {
    for (unsigned code = 0; code < 2 << 16; code++) {
        bool brain = code >> 16;
        uint16_t bits = (uint16_t)code;
        double value = element_at((Elements){&bits, brain ? LT_BF16 : LT_FP16, 1}, 0);
        uint16_t exponent = brain ? 0x7f80 : 0x7c00;
        assert_int_equal(!isfinite(value), (bits & exponent) == exponent);
        if (!isfinite(value) || value == 0)
            continue;
        assert_true(value == element_load(brain ? MATMUL_BF16 : MATMUL_FP16, &bits, 0));
        assert_int_equal(round_to_16_bits(value * (1 - 0x1p-13), brain ? 7 : 10), bits);
    }
    assert_int_equal(round_to_16_bits(0, 10), 0);
}

TEST(bounds_that_the_type_cannot_hold_are_refused) {
    static const struct {
        RandomFill fill;
        Mistake mistake;
    } faults[] = {{{NULL, LT_FP16, 1, 0, 1e5}, {"random fp16 up to 1e5", {"65504", "fp16", "100000"}}},
                  {{NULL, LT_UINT8, 1, -1, 1}, {"random uint8 from -1", {"0", "255", "uint8"}}},
                  {{NULL, LT_FP32, 1, 0, 0}, {"random from 0 to 0", {"low", "high"}}},
                  {{NULL, LT_FP32, 1, NAN, 1}, {"random from NaN", {"low", "high"}}},
                  {{NULL, LT_INT32, 1, 0, 0.5}, {"random int32 up to 0.5", {"int32"}}},
                  {{NULL, LT_FP32, SIZE_MAX / 2, 0, 1}, {"random, too many", {"9223372036854775807"}}},
                  {{NULL, (lt_type)99, 1, 0, 1}, {"random of type 99", {"99", "lt_type"}}}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        lt_job *job = lt_open(0);
        const RandomFill *fill = &faults[i].fill;
        assert_null(lt_device_random(job, fill->type, fill->count, fill->low, fill->high, 0));
        assert_told(&faults[i].mistake, lt_error(job));
        lt_close(job);
    }
}

TEST(an_input_without_contents_is_zero_and_is_never_poisoned) {
    lt_job *job = lt_open(0);
    const int *input = lt_device_input(job, NULL, sizeof *input);
    assert_true(job_poison(job, &job->error));
    assert_int_equal(*input, 0);
    lt_close(job);
}
