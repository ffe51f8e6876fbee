#include "profile/loops/steady.h"

#include <math.h>
#include <sys/param.h>

/* Warm-up is slowness that does not come back. It ends with the last step of the first quarter that takes so many times
 * as long as any step after that quarter; a shared host alone makes steps differ by less. */
static const double WARMING = 2;

enum { LEAST_FREE_STEPS = 2 }; /* of stacks */

/* A step that stacks slowed says nothing of warm-up. */
static void survey_step(const Piece *piece, void *times_ns) {
    if (piece->is_step)
        PUSH(*(Numbers *)times_ns, piece->has_stacks ? 0 : (double)piece->stretch.total_ns);
}

int64_t warm_up_steps(const Trace *trace, const StepPlan *plan, int64_t least, bool *needs_stacked) {
    AUTO_FREE Numbers times = {0};
    if (plan->edges || trace->ranges.count)
        steps_walk(trace, plan, survey_step, &times);
    size_t count = times.count / 4;
    double slowest_ns = 0;
    for (size_t i = count; i < times.count; i++)
        slowest_ns = fmax(slowest_ns, times.items[i]);
    while (count > 0 && !(slowest_ns > 0 && times.items[count - 1] > WARMING * slowest_ns))
        count--;
    count = MAX(count, (size_t)least);
    size_t free_steps = 0;
    for (size_t i = count; i < times.count; i++)
        free_steps += times.items[i] > 0;
    *needs_stacked = free_steps < LEAST_FREE_STEPS;
    return (int64_t)count;
}

static void add_to(Tally *tally, int64_t count, bool is_first) {
    double value = (double)count;
    *tally = (Tally){tally->sum + value, is_first ? value : fmin(tally->least, value), fmax(tally->most, value)};
}

/* A launch whose record was lost still happened, or the loss would look like an improvement. */
void steady_count(SteadySteps *steady, const SampledStep *step) {
    bool is_first = steady->steps++ == 0;
    add_to(&steady->launches, step->launches + step->lost, is_first);
    add_to(&steady->operations, step->operations + step->lost + step->unfinished, is_first);
    add_to(&steady->waits, step->waits, is_first);
    add_to(&steady->calls, step->calls, is_first);
    add_to(&steady->node_updates, step->node_updates, is_first);
}

void steady_time(SteadySteps *steady, Stretch stretch) {
    PUSH(steady->times_ns, (double)stretch.total_ns);
    for (Share share = 0; share < SHARE_COUNT; share++)
        steady->shares_ns[share] += (double)stretch.shares_ns[share];
}

static void store_counts(const SteadySteps *steady, Results *results, long case_row) {
    const struct {
        const char *metric;
        Tally tally;
    } counts[] = {{"launches", steady->launches}, {"operations", steady->operations}, {"waits", steady->waits}};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        Tally tally = counts[i].tally;
        double beyond = tally.sum / steady->steps - sample_value(results, case_row, counts[i].metric);
        add_mean(results, case_row, counts[i].metric, tally.sum / steady->steps, "a step");
        add_sample(results, case_row, phrase("spread_%s", counts[i].metric), tally.most - tally.least, "a step");
        add_sample(results, case_row, phrase("periodic_%s", counts[i].metric), fmax(beyond, 0), "a step");
    }
    add_mean(results, case_row, "calls", steady->calls.sum / steady->steps, "a step");
    if (steady->node_updates.sum > 0)
        add_mean(results, case_row, "node_updates", steady->node_updates.sum / steady->steps, "a step");
    add_sample(results, case_row, "steady_steps", steady->steps, "");
}

void steady_store(SteadySteps *steady, Results *results, SummaryRow *summary) {
    Numbers *times = &steady->times_ns;
    double total_ns = 0;
    for (Share share = 0; share < SHARE_COUNT; share++) {
        total_ns += steady->shares_ns[share];
        add_mean(results, summary->case_row, step_metrics[share], steady->shares_ns[share] / (double)times->count,
                 "ns");
    }
    add_mean(results, summary->case_row, "step", total_ns / (double)times->count, "ns");
    add_sample(results, summary->case_row, "step_median", quantile(times, 0.5), "ns");
    add_sample(results, summary->case_row, "step_p95", quantile(times, 0.95), "ns");
    summary->median_ns = llround(quantile(times, 0.5));
    summary->low_ns = llround(quantile(times, 0.1));
    store_counts(steady, results, summary->case_row);
}
