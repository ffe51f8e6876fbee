/* The fleet's outlier rule, in memory. `make fleet-rates` measures it more fully, on other seeds. */
#include "support/support.h"

#include "fleet/outlier_rule.h"
#include "fleet/rosner.h"
#include "support/simulated_fleet.h"

TEST(students_t_agrees_with_the_printed_tables) {
    static const struct {
        size_t freedom;
        double t, p;
    } rows[] = {{1, 12.706, 0.05}, {2, 31.599, 0.001}, {3, 5.841, 0.01},
                {6, 5.959, 0.001}, {29, 2.045, 0.05},  {120, 3.373, 0.001}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_near(student_p(rows[i].t, rows[i].freedom) / rows[i].p, 1, 0.002);
    assert_near(student_p(6, 100000) / erfc(6 / M_SQRT2), 1, 0.01);
}

/* A letter for each GPU: o for an outlier, ? for one that is only beyond the margin. Its processes lie within `reach`
 * of its time. */
static const char *verdicts(size_t gpus_a_node, const char *percents, double reach) {
    static char letters[64];
    Readings readings = {0};
    for (char *next = (char *)percents; *next;) {
        double value = log1p(strtod(next, &next) / 100);
        PUSH(readings, (Reading){readings.count, readings.count / gpus_a_node, {value, value - reach, value + reach}});
    }
    judge_readings(&readings, log(1.05), 1);
    memset(letters, 0, sizeof letters);
    FOR_EACH (reading, readings)
        letters[reading->gpu] = ".?o"[reading->verdict];
    free(readings.items);
    return letters;
}

TEST(an_outlier_is_beyond_the_margin_in_every_process_and_beyond_the_spread) {
    assert_string_equal(verdicts(8, "0 0.1 -0.1 0.2 -0.2 0 9 -9", 0.01), "......oo");
    assert_string_equal(verdicts(8, "0 0.1 -0.1 0.2 -0.2 0 9 -9", 0.05), "........");
    assert_string_equal(verdicts(8, "0 0.1 -0.1 0.2 -0.2 0 4 -4", 0), "........");
    assert_string_equal(verdicts(8, "0 3 -3 4 -4 0 9 -9", 0), "......??");
}

TEST(outliers_do_not_hide_each_other) {
    assert_string_equal(verdicts(1, "30 0 0.3 30 -0.3 0.6 30 -0.6 0", 0), "o..o..o..");
}

TEST(the_gpus_of_a_node_are_one_sample_of_the_nodes) {
    assert_string_equal(verdicts(4, "0 0.1 0 -0.1 3 3.1 3 2.9 12 12.1 12 11.9", 0), "........????");
    assert_string_equal(verdicts(2, "0 0.1 0.3 0.2 -0.2 -0.3 0 -0.1 12 12.1", 0), "........oo");
}

TEST(of_a_nodes_two_gpus_the_one_off_the_fleet_is_named) {
    assert_string_equal(verdicts(2, "0 20 3 3.1 -1 -1.1 2 2.1", 0), ".o......");
    assert_string_equal(verdicts(2, "20 0 3 3.1 -1 -1.1 2 2.1", 0), "o.......");
}

TEST(equal_times_and_tiny_fleets_are_no_trouble) {
    assert_string_equal(verdicts(4, "0 0 0 0", 0), "....");
    assert_string_equal(verdicts(4, "0 0 0 10", 0), "...o");
    assert_string_equal(verdicts(4, "0 0 50", 0), "..?");
    assert_string_equal(verdicts(4, "", 0), "");
}

/* The stated rate, and three standard errors of a count over this many fleets. */
static void check_false_alarms(FleetNoise noise, FleetShape shape, int fleets) {
    int alarms[COMMAND_COUNT] = {0};
    for (int seed = 0; seed < fleets; seed++) {
        SimulatedFleet fleet = simulate_fleet(noise, shape, (uint64_t)seed);
        for (FleetCommand command = 0; command < COMMAND_COUNT; command++)
            alarms[command] += raises_false_alarm(&fleet, shape, command);
        free(fleet.readings);
    }
    print_message("%s, %zu x %zu GPUs, %zu cases: %d and %d of %d\n", fleet_noise_names[noise], shape.nodes, shape.gpus,
                  shape.cases, alarms[AS_REPORT], alarms[AS_COMPARE], fleets);
    double expected = FLEET_FALSE_ALARMS * fleets;
    for (FleetCommand command = 0; command < COMMAND_COUNT; command++)
        assert_between(alarms[command], 0, expected + 3 * sqrt(expected * (1 - FLEET_FALSE_ALARMS)));
}

/* Wide offsets leave the margin nothing to do, so the whole burden is on Rosner's test. */
TEST(the_false_alarm_rate_holds_for_any_number_of_gpus_and_cases) {
    static const FleetShape shapes[] = {{1, 4, 1}, {2, 2, 3}, {3, 8, 1}, {8, 1, 3}, {6, 2, 1}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        check_false_alarms(NOISE_WIDE_OFFSETS, shapes[i], 1000);
    check_false_alarms(NOISE_WIDE_OFFSETS, (FleetShape){2, 4, 50}, 100);
    check_false_alarms(NOISE_WIDE_OFFSETS, (FleetShape){64, 8, 1}, 100);
}

TEST(the_false_alarm_rate_holds_when_processes_are_far_from_normal) {
    for (FleetNoise noise = NOISE_HEAVY_TAILS; noise <= NOISE_RECORDED_OFFSETS; noise++)
        check_false_alarms(noise, (FleetShape){8, 4, 6}, 100);
}

TEST(a_fifth_slower_is_found_in_a_gpu_and_in_a_node) {
    enum { FLEETS = 50 };
    const FleetShape shape = {16, 4, 10};
    const FleetFault faults[] = {{1, 1, 20}, {1, shape.cases, 20}, {shape.gpus, shape.cases, 20}};
    int found[COUNT_OF(faults)][COMMAND_COUNT] = {0};
    for (uint64_t seed = 0; seed < FLEETS; seed++) {
        SimulatedFleet fleet = simulate_fleet(NOISE_RECORDED_OFFSETS, shape, seed);
        for (size_t i = 0; i < COUNT_OF(faults); i++)
            for (FleetCommand command = 0; command < COMMAND_COUNT; command++)
                found[i][command] += finds_fault(&fleet, shape, command, faults[i]);
        free(fleet.readings);
    }
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        for (FleetCommand command = 0; command < COMMAND_COUNT; command++)
            assert_between(found[i][command], 0.95 * FLEETS, FLEETS);
}
