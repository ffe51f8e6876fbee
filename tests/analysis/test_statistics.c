/* The statistics, against values from SciPy. */
#include "support/support.h"

#include "analysis/change_points.h"
#include "common/json.h"

static Numbers numbers_in(const json_t *array) {
    Numbers numbers = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        PUSH(numbers, json_number_value(json_array_get(array, i)));
    return numbers;
}

TEST(tests_and_intervals_agree_with_scipy_ties_included) {
    json_t *cases = json_load_file("tests/data/scipy-values.json", 0, NULL), *c = NULL;
    size_t index = 0;
    json_array_foreach (cases, index, c) {
        Numbers before = numbers_in(json_object_get(c, "before")), after = numbers_in(json_object_get(c, "numbers"));
        for (int direction = -1; direction <= 1; direction += 2) {
            double wanted = json_number_value(json_object_get(c, direction > 0 ? "above" : "below"));
            assert_near(before.count ? rank_sum_p(&before, &after, 0.5, direction)
                                     : signed_rank_p(&after, 0.5, direction),
                        wanted, wanted * 1e-9);
        }
        Estimate actual =
                     before.count ? estimate_shift(&before, &after, USUAL_TAIL) : estimate_centre(&after, USUAL_TAIL),
                 wanted;
        if (json_unpack(c, "{s:[FFF]}", "estimate", &wanted.centre, &wanted.low, &wanted.high) == 0) {
            assert_near(actual.centre, wanted.centre, 1e-12);
            assert_near(actual.low, wanted.low, 1e-12);
            assert_near(actual.high, wanted.high, 1e-12);
        }
        free(before.items);
        free(after.items);
    }
    assert_int_equal(index, 17);
    json_decref(cases);
}

TEST(five_numbers_give_no_interval) {
    double values[] = {1, 2, 3, 4, 5};
    Estimate estimate = estimate_centre(&(Numbers){values, 5}, USUAL_TAIL);
    assert_true(estimate.centre == 3 && isnan(estimate.low));
}

TEST(holm_steps_down_and_never_turns_back) {
    double p[] = {0.04, 0.01, 0.03, 0.005, 0.9};
    const double adjusted[] = {0.09, 0.04, 0.09, 0.025, 0.9};
    holm_adjust(p, COUNT_OF(p));
    for (size_t i = 0; i < COUNT_OF(p); i++)
        assert_near(p[i], adjusted[i], 1e-15);
}

typedef struct {
    size_t steps_at_20, other_steps, creeps;
} Found;

/* Over 500 histories of 40 runs with 1% noise. */
static Found search(double step, double slope, double outlier) {
    Found found = {0};
    unsigned short seed[3] = {1, 2, 3};
    for (int trial = 0; trial < 500; trial++) {
        double runs[40];
        for (int i = 0; i < 40; i++)
            runs[i] =
                0.01 * random_normal(seed) + (i >= 20 ? step : 0) + slope * i + (i == 20 || i == 39 ? outlier : 0);
        HistoryChanges changes = history_changes(&(Numbers){runs, 40}, 0);
        FOR_EACH (each, changes.steps)
            ++*(each->at == 20 ? &found.steps_at_20 : &found.other_steps);
        found.creeps += changes.creep != 0;
        free(changes.steps.items);
    }
    return found;
}

TEST(a_short_steep_creep_and_a_jump_in_the_latest_run_are_seen) {
    double rising[] = {0, 0.09, 0.17, 0.24, 0.31, 0.37, 0.43}, jumping[] = {0, 0.01, 0, -0.01, 0, 0.6};
    HistoryChanges changes = history_changes(&(Numbers){rising, COUNT_OF(rising)}, 0.005);
    assert_true(changes.creep > 0.2 && !changes.steps.count && changes.jump == 0);
    changes = history_changes(&(Numbers){jumping, COUNT_OF(jumping)}, 0.005);
    assert_true(changes.jump > 0.5 && !changes.steps.count && changes.creep == 0);
}

TEST(a_history_shows_steps_and_creep_and_neither_noise_nor_odd_runs) {
    Found quiet = search(0, 0, 0), stepped = search(0.08, 0, 0), creeping = search(0, 0.003, 0),
          odd = search(0, 0, 0.3);
    assert_between(quiet.steps_at_20 + quiet.other_steps + quiet.creeps, 0, 5);
    assert_between(odd.steps_at_20 + odd.other_steps + odd.creeps, 0, 5);
    assert_between(stepped.steps_at_20, 490, 500);
    assert_between(stepped.other_steps + stepped.creeps, 0, 10);
    assert_between(creeping.creeps, 480, 500);
    assert_between(creeping.steps_at_20 + creeping.other_steps, 0, 40);
}
