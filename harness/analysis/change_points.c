#include "analysis/change_points.h"

#include <math.h>
#include <sys/param.h>

enum { WINDOW = 4, LEAST_RUNS = 2 }; /* on each side of a step: a single odd run is no step */
static const double LEAST_STEP = 0.03, LEAST_CREEP = 0.05, LEAST_JUMP = 0.10, SIGMAS = 5;
static const double MAD_TO_SIGMA = 1.4826; /* for a normal distribution */

static double window_quantile(const Numbers *runs, size_t first, size_t end, double fraction) {
    double values[WINDOW];
    memcpy(values, runs->items + first, (end - first) * sizeof *values);
    return quantile(&(Numbers){values, end - first}, fraction);
}

/* From how the differences between neighbours vary, which a step disturbs once and a steady creep not at all. */
static double noise_of(const Numbers *runs) {
    Numbers differences = {0};
    for (size_t i = 1; i < runs->count; i++)
        PUSH(differences, runs->items[i] - runs->items[i - 1]);
    double slope = quantile(&differences, 0.5);
    FOR_EACH (difference, differences)
        *difference = fabs(*difference - slope);
    return take_median(&differences) * MAD_TO_SIGMA / M_SQRT2;
}

/* The runs after `at` must all lie beyond those before, and most of the change must come at once. */
static double step_at(const Numbers *runs, size_t since, size_t at, double noise) {
    size_t first = at - MIN(WINDOW, at - since), end = MIN(at + WINDOW, runs->count);
    double change = window_quantile(runs, at, end, 0.5) - window_quantile(runs, first, at, 0.5);
    double lower = change > 0 ? 0 : 1, sign = copysign(1, change);
    double clearance = sign * (window_quantile(runs, at, end, lower) - window_quantile(runs, first, at, 1 - lower));
    double error = noise * sqrt(1.0 / (double)(at - first) + 1.0 / (double)(end - at));
    bool sudden = sign * (runs->items[at] - runs->items[at - 1]) >= 0.6 * fabs(change) && clearance >= fabs(change) / 3;
    return sudden && fabs(change) >= fmax(LEAST_STEP, SIGMAS * error) ? change : 0;
}

HistoryChanges history_changes(const Numbers *runs, double least_noise) {
    HistoryChanges changes = {0};
    if (runs->count < 2 * (size_t)LEAST_RUNS)
        return changes;
    double noise = fmax(noise_of(runs), least_noise), stepped = 0;
    for (size_t since = 0, at = LEAST_RUNS; at + LEAST_RUNS <= runs->count; at++) {
        double change = at >= since + LEAST_RUNS ? step_at(runs, since, at, noise) : 0;
        if (change != 0) {
            PUSH(changes.steps, (HistoryStep){at, change});
            stepped += change;
            since = at;
        }
    }
    size_t last = runs->count - 1, level_since = changes.steps.count ? LAST(changes.steps)->at : 0;
    double jump = runs->items[last] - window_quantile(runs, last - MIN(WINDOW, last - level_since), last, 0.5);
    if (fmin(fabs(jump), fabs(runs->items[last] - runs->items[last - 1])) >= fmax(LEAST_JUMP, SIGMAS * noise * M_SQRT2))
        changes.jump = jump;
    size_t window = MIN(WINDOW - 1, runs->count / 2);
    double creep =
        window_quantile(runs, runs->count - window, runs->count, 0.5) - window_quantile(runs, 0, window, 0.5) - stepped;
    if (window > LEAST_RUNS && fabs(creep) >= fmax(LEAST_CREEP, SIGMAS * noise * sqrt(2.0 / (double)window)))
        changes.creep = creep;
    return changes;
}
