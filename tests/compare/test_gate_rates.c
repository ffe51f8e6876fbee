/* How often the gate cries wolf, and how often it catches a slow-down: 50 metrics, 20 pairs, seeded.
 * Each scenario prints the rates that docs/results.md quotes. */
#include "support/support.h"

#include "compare/judge.h"
#include "support/recorded_noise.h"

#include <stdio.h>

enum { METRICS = 50, PAIRS = 20, TRIALS = 400 };

typedef enum { RECORDED, BURSTS, SPREAD, SLOW_MODE } Noise;

static RecordedNoise recorded;

static double disturb(Noise noise, unsigned short *seed) {
    switch (noise) {
    case BURSTS: /* in 5% of processes */
        return erand48(seed) < 0.05 ? 1.2 + erand48(seed) : 1;
    case SPREAD:
        return exp(0.05 * random_normal(seed));
    case SLOW_MODE: /* in 30% of processes */
        return erand48(seed) < 0.3 ? 1.15 : 1;
    default:
        return 1;
    }
}

/* Each metric is a stretch of consecutive processes from one column of the recording. The first metric is slowed. */
static void simulate(Noise noise, double slowdown, unsigned short *seed, Measurements sides[2]) {
    for (int metric = 0; metric < METRICS; metric++) {
        char key[16];
        snprintf(key, sizeof key, "%d", metric);
        Metric *targets[2] = {measurements_add(&sides[0], key), measurements_add(&sides[1], key)};
        const double *next =
            &recorded.ns[nrand48(seed) % RECORDED_CASES][nrand48(seed) % (RECORDED_PROCESSES - 2 * PAIRS + 1)];
        for (long pair = 0; pair < PAIRS; pair++) {
            int first = erand48(seed) < 0.5;
            for (int turn = first; turn < first + 2; turn++)
                PUSH(targets[turn % 2]->observations,
                     (Observation){pair, *next++ * disturb(noise, seed) * (turn % 2 && metric == 0 ? slowdown : 1),
                                   NAN});
        }
    }
}

typedef struct {
    int passed, caught, inconclusive;
} Tally;

static Tally run_trials(Noise noise, double slowdown) {
    Tally tally = {0};
    unsigned short seed[3] = {(unsigned short)noise, (unsigned short)(slowdown * 100), 1};
    Rules rules = {.margin_percent = DEFAULT_MARGIN_PERCENT, .paired = true};
    for (int trial = 0; trial < TRIALS; trial++) {
        Measurements sides[2] = {0};
        simulate(noise, slowdown, seed, sides);
        Comparison comparison = compare_measurements(&sides[0], &sides[1], &rules);
        tally.passed += comparison.status == STATUS_OK;
        tally.caught += comparison.counts[SLOWER] && text_equal(comparison.cases.items[0].key, "0");
        tally.inconclusive += (int)comparison.counts[INCONCLUSIVE];
        comparison_free(&comparison);
        measurements_free(&sides[0]);
        measurements_free(&sides[1]);
    }
    return tally;
}

static Tally check_scenario(Noise noise, const char *name) {
    recorded = load_recorded_noise(0.1);
    Tally unchanged = run_trials(noise, 1), slowed = run_trials(noise, 1.10);
    printf("%s: %d of %d unchanged suites pass, %.1f%% of their cases inconclusive; +10%% caught %d times\n", name,
           unchanged.passed, TRIALS, 100.0 * unchanged.inconclusive / (TRIALS * METRICS), slowed.caught);
    assert_between(unchanged.passed, TRIALS * 0.99, TRIALS);
    return slowed;
}

TEST(on_recorded_noise_it_passes_the_unchanged_and_catches_ten_percent) {
    assert_between(check_scenario(RECORDED, "recorded").caught, TRIALS * 0.95, TRIALS);
}

TEST(harsher_noise_does_not_make_it_cry_wolf) {
    check_scenario(BURSTS, "bursts");
    check_scenario(SPREAD, "5% spread");
    check_scenario(SLOW_MODE, "slow mode");
}
