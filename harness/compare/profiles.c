/* A profile's times come from one traced process, which is no ground for a verdict. Its counts are. */
#include "compare/profiles.h"

#include "compare/attribution.h"

#include <math.h>

/* Two steps are one loop if the other has this share of either's kernels. Unrelated programs share a fill or two, and
 * a compiler may replace all but the matrix products. */
static const double LEAST_SHARED = 0.2;

static CountedLoop loop_of(const Results *profile, long case_row) {
    bool by_ranges = sample_value(profile, case_row, "by_ranges") > 0;
    CountedLoop loop = {phrase("%s", by_ranges ? facts_get(&profile->run, "step_range") : ""),
                        sample_value(profile, case_row, "operations"), sample_value(profile, case_row, "steady_steps")};
    for (size_t i = 0; i < MOST_OTHER_LOOPS; i++)
        loop.others[i] = sample_value(profile, case_row, "step_loop") == (double)i
                             ? NAN
                             : sample_value(profile, case_row, phrase("loop_%zu_operations", i + 1));
    return loop;
}

static void add_counts(Measurements *measurements, const Results *profile, long case_row) {
    static const struct {
        const char *name, *of;
    } counts[] = {{"launches", "launches"},
                  {"operations", "operations"},
                  {"waits", "waits"},
                  {"periodic_operations", "operations"},
                  {"periodic_waits", "waits"}};
    CountedLoop loop = loop_of(profile, case_row);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        const char *name = counts[i].name;
        bool is_whole = text_equal(name, counts[i].of);
        Metric *metric = measurements_add(measurements, phrase("%s/%s", profile->cases.items[case_row].key, name));
        double count = sample_value(profile, case_row, is_whole ? phrase("mean_%s", name) : name);
        metric->counted = true;
        metric->loop = loop;
        metric->loop.spread = sample_value(profile, case_row, phrase("spread_%s", counts[i].of));
        metric->loop.whole = sample_value(profile, case_row, phrase("mean_%s", counts[i].of));
        if (profile->cases.count == 1) /* a launcher may or may not give a lone process a rank */
            text_replace(&metric->alias, text_copy(name));
        origins_find(profile, case_row, name, metric);
        if (isfinite(count) && count >= 0)
            PUSH(metric->observations, (Observation){0, count, NAN});
        else
            metric_mark(metric, METRIC_FAILED, "the profile found no step; name one with --step");
    }
}

void measurements_add_profile(Measurements *measurements, const Results *profile) {
    for (long i = 0; i < (long)profile->cases.count; i++)
        add_counts(measurements, profile, i);
}

/* The number of a loop that is far nearer to that size than the step is, or 0. */
static size_t loop_like(const CountedLoop *loop, double operations) {
    size_t number = 0;
    double miss = fabs(log(loop->operations / operations)) / 2;
    for (size_t i = 0; i < MOST_OTHER_LOOPS; i++) {
        if (fabs(log(loop->others[i] / operations)) < miss) {
            miss = fabs(log(loop->others[i] / operations));
            number = i + 1;
        }
    }
    return number;
}

const char *loops_differ(const Metric *base, const Metric *new) {
    const CountedLoop *was = &base->loop, *is = &new->loop;
    if (!was->range || !is->range)
        return NULL;
    if (kernels_shared(base, new) < LEAST_SHARED)
        return "the profiles share no loop: their steps run other kernels";
    if (!text_equal(was->range, is->range) && was->operations != is->operations)
        return "the steps were named differently, and are different loops; give both the same --step";
    size_t twin = loop_like(is, was->operations);
    return twin && loop_like(was, is->operations)
               ? phrase("the steps are different loops of one program; the base's is --loop %zu of the new", twin)
               : NULL;
}

/* A run may end just before its heaviest step or just after, which moves its mean by the spread of its steps divided by
 * their number. Only a longer run can have a heavier step than the other, and then no more often than the other's
 * length. */
static double rise_by_chance(const CountedLoop *from, const CountedLoop *to) {
    return from->spread / from->steps +
           (to->steps > from->steps ? to->spread / from->steps : fmin(to->spread, from->spread) / to->steps);
}

/* Work that moved out of the typical step into a few has not grown, so a part changes only along with the whole. */
double count_change(const Metric *base, const Metric *new, double added) {
    const CountedLoop *from = added > 0 ? &base->loop : &new->loop, *to = added > 0 ? &new->loop : &base->loop;
    return fmin(fabs(added), to->whole - from->whole) <= rise_by_chance(from, to) ? 0 : added;
}
