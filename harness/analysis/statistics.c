#include "analysis/statistics.h"

#include <math.h>

static const double TAIL = 0.025;

static int compare_doubles(const void *a, const void *b) {
    return ORDER(*(const double *)a, *(const double *)b);
}

void numbers_sort(Numbers *numbers) {
    SORT(*numbers, compare_doubles);
}

double quantile(Numbers *numbers, double fraction) {
    if (!numbers->count)
        return NAN;
    numbers_sort(numbers);
    double position = fraction * (double)(numbers->count - 1);
    size_t below = (size_t)position, above = below + 1 < numbers->count ? below + 1 : below;
    return numbers->items[below] + (position - (double)below) * (numbers->items[above] - numbers->items[below]);
}

/* Element s is the chance that the ranks which a fair coin picks sum to s. */
static double *signed_rank_distribution(const size_t *ranks, size_t count, size_t total) {
    double *chance = allocate(total + 1, sizeof *chance);
    chance[0] = 1;
    size_t reach = 0;
    for (size_t i = 0; i < count; i++) {
        reach += ranks[i];
        for (size_t sum = reach + 1; sum-- > 0;)
            chance[sum] = (chance[sum] + (sum >= ranks[i] ? chance[sum - ranks[i]] : 0)) / 2;
    }
    return chance;
}

/* The interval whose ends leave out as many of the sorted values as the statistic's lower tail allows. */
static Estimate estimate_from(Numbers *values, const double *chance) {
    Estimate estimate = {quantile(values, 0.5), NAN, NAN};
    double tail = 0;
    for (size_t cut = 0; cut < values->count && (tail += chance[cut]) <= TAIL; cut++) {
        estimate.low = values->items[cut];
        estimate.high = values->items[values->count - 1 - cut];
    }
    return estimate;
}

Estimate estimate_centre(const Numbers *numbers) {
    size_t count = numbers->count < MAX_SAMPLES ? numbers->count : MAX_SAMPLES, ranks[MAX_SAMPLES];
    Numbers averages = {0};
    for (size_t i = 0; i < count; i++) {
        ranks[i] = i + 1;
        for (size_t j = 0; j <= i; j++)
            PUSH(averages, (numbers->items[i] + numbers->items[j]) / 2);
    }
    double *chance = signed_rank_distribution(ranks, count, averages.count);
    Estimate estimate = estimate_from(&averages, chance);
    free(chance);
    free(averages.items);
    return estimate;
}

Estimate estimate_exp(Estimate logarithm) {
    return (Estimate){exp(logarithm.centre), exp(logarithm.low), exp(logarithm.high)};
}
