/* How often the gate cries wolf, and how often it catches a slow-down: 50 metrics, 20 pairs and a second stage, seeded.
 * Each scenario prints the rates that the manual quotes. */
#include "support/support.h"

#include "compare/judge.h"
#include "support/recorded_noise.h"

#include <stdio.h>

enum { METRICS = 50, PAIRS = 20, TRIALS = 400 };

typedef enum { RECORDED, BURSTS, SPREAD, SLOW_MODE, WIDE_SPREAD } Noise;

static RecordedNoise recorded;

static double disturb(Noise noise, unsigned short *seed) {
    switch (noise) {
    case BURSTS: /* in 5% of processes */
        return erand48(seed) < 0.05 ? 1.2 + erand48(seed) : 1;
    case SPREAD:
        return exp(0.05 * random_normal(seed));
    case WIDE_SPREAD:
        return exp(0.5 * random_normal(seed));
    case SLOW_MODE: /* in 30% of processes */
        return erand48(seed) < 0.3 ? 1.15 : 1;
    default:
        return 1;
    }
}

typedef struct {
    Noise noise;
    double first, others; /* how many times as long the first metric takes on the new side, and the rest */
} Scenario;

/* Each metric takes the processes of one column of the recording in order, from a random start, and round again. */
static void simulate(Scenario scenario, unsigned short *seed, Measurements sides[2]) {
    for (int metric = 0; metric < METRICS; metric++) {
        char key[16];
        snprintf(key, sizeof key, "%d", metric);
        Metric *targets[2] = {measurements_add(&sides[0], key), measurements_add(&sides[1], key)};
        const double *column = recorded.ns[nrand48(seed) % RECORDED_CASES];
        double factors[2] = {1, metric ? scenario.others : scenario.first};
        for (long pair = 0, next = nrand48(seed) % RECORDED_PROCESSES; pair < PAIRS + fresh_pairs(PAIRS); pair++) {
            int first = erand48(seed) < 0.5;
            for (int turn = first; turn < first + 2; turn++) {
                double ns = column[next++ % RECORDED_PROCESSES] * disturb(scenario.noise, seed) * factors[turn % 2];
                PUSH(targets[turn % 2]->observations, (Observation){pair, ns, NAN});
            }
        }
    }
}

typedef struct {
    int passed, called_slower, retested, inconclusive;
    int caught; /* the first metric was called slower */
} Tally;

static Tally run_trials(Scenario scenario) {
    Tally tally = {0};
    unsigned short seed[3] = {(unsigned short)scenario.noise, (unsigned short)(scenario.first * 100), 1};
    Rules rules = {.margin_percent = DEFAULT_MARGIN_PERCENT, .paired = true, .first_pairs = PAIRS};
    recorded = load_recorded_noise(0.1);
    for (int trial = 0; trial < TRIALS; trial++) {
        Measurements sides[2] = {0};
        simulate(scenario, seed, sides);
        Comparison comparison = compare_measurements(&sides[0], &sides[1], &rules);
        bool retested = false;
        FOR_EACH (judgement, comparison.cases) {
            retested = retested || judgement->retested;
            tally.caught += judgement->verdict == SLOWER && text_equal(judgement->key, "0");
        }
        tally.passed += comparison.status == STATUS_OK;
        tally.called_slower += comparison.counts[SLOWER] > 0;
        tally.retested += retested;
        tally.inconclusive += (int)comparison.counts[INCONCLUSIVE];
        comparison_free(&comparison);
        measurements_free(&sides[0]);
        measurements_free(&sides[1]);
    }
    printf("%.2fx and %.2fx, of %d: %d pass, %d have a slower case, %d a second stage, %d catch the first case; "
           "%.1f%% of cases inconclusive\n",
           scenario.first, scenario.others, TRIALS, tally.passed, tally.called_slower, tally.retested, tally.caught,
           100.0 * tally.inconclusive / (TRIALS * METRICS));
    return tally;
}

/* Gives the number of trials that catch one case made 10% slower. */
static int check_noise(Noise noise) {
    assert_between(run_trials((Scenario){noise, 1, 1}).passed, TRIALS * 0.99, TRIALS);
    return run_trials((Scenario){noise, 1.10, 1}).caught;
}

TEST(on_recorded_noise_it_passes_the_unchanged_and_catches_ten_percent) {
    assert_between(check_noise(RECORDED), TRIALS * 0.95, TRIALS);
}

TEST(bursts_do_not_make_it_cry_wolf) {
    check_noise(BURSTS);
}

TEST(a_spread_of_five_percent_does_not_make_it_cry_wolf) {
    check_noise(SPREAD);
}

TEST(a_slow_mode_does_not_make_it_cry_wolf) {
    check_noise(SLOW_MODE);
}

/* The two cases in which a false alarm is most likely. */
TEST(false_alarms_stay_within_five_percent_where_the_margin_is_no_help) {
    assert_between(run_trials((Scenario){WIDE_SPREAD, 1, 1}).passed, TRIALS * 0.95, TRIALS);
    assert_between(run_trials((Scenario){SPREAD, 1.05, 1.05}).called_slower, 0, TRIALS * 0.05);
}
