/* What the verdicts on a fleet's cases cannot show: the GPUs and nodes that differ from the rest. */
#include "fleet/pairing.h"

#include "common/pattern.h"
#include "fleet/health.h"
#include "fleet/outliers.h"
#include "render/format.h"

#include <math.h>

/*  It goes ahead of the cases that have its verdict. */
static void add_verdict(Comparison *comparison, Verdict verdict, Status status, const char *name, const char *detail) {
    Judgement judgement = judgement_without_figures(name, verdict, status, detail);
    size_t at = 0;
    for (Verdict earlier = 0; earlier < verdict; earlier++)
        at += comparison->counts[earlier];
    PUSH(comparison->cases, judgement);
    Judgement *cases = comparison->cases.items;
    memmove(cases + at + 1, cases + at, (comparison->cases.count - 1 - at) * sizeof *cases);
    cases[at] = judgement;
    comparison->counts[verdict]++;
    comparison->status = status_worse(comparison->status, status);
}

/* A case that no GPU measures any more has a verdict of its own. */
static void add_faults(Comparison *comparison, const FolderRun *before, const FolderRun *after, const Strings *keys) {
    const char *worst_key = NULL, *reason = NULL;
    MetricState worst = METRIC_MEASURED;
    size_t count = 0;
    FOR_EACH (key, *keys) {
        const CaseFigure *figure = figure_of(after, *key);
        MetricState state = figure ? figure->state : METRIC_SKIPPED;
        if (state == METRIC_MEASURED || (state == METRIC_SKIPPED && !judged_figure(before, *key)))
            continue;
        count++;
        if (state > worst) {
            worst = state;
            worst_key = *key;
            reason = figure ? figure->reason : "missing from the new results";
        }
    }
    if (count)
        add_verdict(comparison, NOT_COMPARABLE, worst == METRIC_WRONG ? STATUS_WRONG : STATUS_UNMEASURED,
                    run_name(after), describe_faults(count, worst_key, reason));
}

static void add_gpus(Comparison *comparison, const FleetPairing *pairing, const Strings *keys) {
    FOR_EACH (after, pairing->after) {
        const FolderRun *before = run_of_same_gpu(&pairing->before, *after);
        if (!before)
            add_verdict(comparison, NOT_COMPARABLE, STATUS_OK, run_name(*after), "a new GPU");
        else if (!comparison->rules->any_machine && !text_equal(before->hardware, (*after)->hardware))
            add_verdict(comparison, NOT_COMPARABLE, STATUS_UNMEASURED, run_name(*after),
                        "another GPU or CPU; --any-machine compares all the same");
        add_faults(comparison, before, *after, keys);
    }
    FOR_EACH (before, pairing->before)
        if (!run_of_same_gpu(&pairing->after, *before))
            add_verdict(comparison, NOT_COMPARABLE, STATUS_UNMEASURED, run_name(*before), "this GPU went missing");
}

/* Its ends are the least and the greatest change from any process before to any process after. */
static Estimate change_of(Estimate was, Estimate is) {
    return (Estimate){log(is.centre / was.centre), log(is.low / was.high), log(is.high / was.low)};
}

static void score_case(GpuScores *scores, const FleetPairing *pairing, const char *key, double margin, size_t cases) {
    AUTO_FREE Readings readings = {0};
    for (size_t gpu = 0; gpu < scores->count; gpu++) {
        const GpuPair *pair = &pairing->pairs.items[gpu];
        const CaseFigure *was = judged_figure(pair->before, key), *is = judged_figure(pair->after, key);
        if (was && is && was->judged.one_stream == is->judged.one_stream)
            PUSH(readings, (Reading){gpu, scores->items[gpu].node, change_of(was->judged_range, is->judged_range)});
    }
    judge_readings(&readings, margin, cases);
    FOR_EACH (reading, readings)
        if (reading->verdict == GPU_OUTLIER && reading->deviation > 0 && reading->value.centre > margin)
            scores_count_outlier(scores, reading, key);
}

/* One node is one sample, so it cannot make a case slower. It is in doubt, and a doubt does not pass. */
static void add_outliers(Comparison *comparison, const FleetPairing *pairing, const Strings *keys) {
    double margin = log1p(comparison->rules->margin_percent / 100);
    AUTO_FREE GpuScores scores = {0};
    FOR_EACH (pair, pairing->pairs)
        scores_add_gpu(&scores, pair->after);
    FOR_EACH (key, *keys)
        score_case(&scores, pairing, *key, margin, keys->count);
    AUTO_FREE Outliers outliers = outliers_among(&scores);
    for (size_t i = outliers.count; i-- > 0;) {
        const GpuScore *score = &outliers.items[i].score;
        add_verdict(comparison, INCONCLUSIVE, STATUS_UNMEASURED, outliers.items[i].name,
                    phrase("LIKELY SLOWER in %zu of %zu cases, up to %s beyond the fleet in %s", score->cases,
                           keys->count, phrase_of(format_change(score->worst)), score->worst_key));
    }
}

static void add_warnings(Comparison *comparison, const RunList *runs, const char *side) {
    Tally warnings = {0};
    FOR_EACH (run, *runs)
        FOR_EACH (warning, (*run)->warnings)
            tally_add(&warnings, *warning, *run);
    tally_take_lines(&warnings, side, &comparison->warnings);
}

static void add_differences(Comparison *comparison, const FleetPairing *pairing) {
    Tally tally = {0};
    FOR_EACH (pair, pairing->pairs) {
        AUTO_STRINGS Strings differences = facts_differences(&pair->before->machine, &pair->after->machine, true);
        FOR_EACH (difference, differences)
            tally_add(&tally, *difference, pair->after);
    }
    tally_take_lines(&tally, "", &comparison->differences);
}

static bool measured_by_any(const RunList *runs, const char *key) {
    FOR_EACH (run, *runs)
        if (judged_figure(*run, key))
            return true;
    return false;
}

void add_gpu_verdicts(Comparison *comparison, const FleetPairing *pairing, const Strings *unreadable) {
    AUTO_STRINGS Strings still_measured = {0};
    FOR_EACH (key, pairing->keys)
        if (measured_by_any(&pairing->after, *key) && key_selected(&comparison->rules->patterns, *key))
            strings_add(&still_measured, *key);
    add_outliers(comparison, pairing, &still_measured);
    add_gpus(comparison, pairing, &still_measured);
    FOR_EACH (problem, *unreadable)
        add_verdict(comparison, NOT_COMPARABLE, STATUS_UNMEASURED, "a file", *problem);
    add_differences(comparison, pairing);
    add_warnings(comparison, &pairing->before, "base: ");
    add_warnings(comparison, &pairing->after, "new: ");
}
