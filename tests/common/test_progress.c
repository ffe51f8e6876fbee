/* The time left, on a clock that the test sets. */
#include "support/support.h"

#include "common/clock.h"
#include "common/progress.h"

/* Enters the step this long after the start, and gives the seconds left then. */
static double left_at(Progress *progress, long step, int64_t ms) {
    Progress silent = {.step = step - 1, .warm_step = progress->warm_step};
    progress_next_step(&silent, "");
    progress->warm_ns = progress->warm_step ? progress->warm_ns : ms * NS_PER_MS;
    progress->warm_step = silent.warm_step;
    progress->step = silent.step;
    return progress_seconds_left(progress, 0, ms * NS_PER_MS);
}

TEST(a_slow_start_does_not_set_the_pace_even_where_steps_are_skipped) {
    Progress progress = {.steps = 1000};
    assert_true(isnan(left_at(&progress, 1, 0)));
    assert_true(isnan(left_at(&progress, 101, 300)));
    assert_true(isnan(left_at(&progress, 201, 400)));
    assert_near(left_at(&progress, 401, 600), 0.6, 1e-9);
    assert_near(left_at(&progress, 901, 1100), 0.1, 1e-9);
}

TEST(steps_that_end_in_a_burst_give_no_time_until_the_next_burst) {
    Progress progress = {.steps = 160};
    assert_true(isnan(left_at(&progress, 2, 1000)));
    assert_true(isnan(left_at(&progress, 17, 1005)));
    assert_near(left_at(&progress, 18, 2000), 9, 0.1);
}
