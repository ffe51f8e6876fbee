/* Gives each case its verdict, and the comparison its exit status. */
#include "compare/judge.h"

#include "common/pattern.h"
#include "compare/attribution.h"
#include "compare/profiles.h"
#include "render/format.h"

#include <math.h>

/* The chance of calling any case of an unchanged suite slower is at most this. Each stage of a gate has half of it. */
static const double FAMILY_LEVEL = 0.05;

const char *const verdict_names[VERDICT_COUNT] = {"slower", "not comparable", "inconclusive", "faster", "same"};

/* A run measures its slow cases in fewer processes than the rest, but in this many at least. */
enum { SLOW_CASE_PROCESSES = 10 };

/* The logarithms that a test sees. Paired, `after` holds the ratios and `before` is empty. */
typedef struct {
    Numbers before, after;
} Logarithms;

typedef struct {
    Judgement *judgement;
    Metric base, new; /* shallow copies, with the observations of one stage */
    Logarithms seen;
} Evidence;

static const Observation *partner_of(const Observation *later, const Metric *base) {
    const Observation *partner = NULL;
    FOR_EACH (earlier, base->observations)
        partner = earlier->pair == later->pair ? earlier : partner;
    return partner;
}

static size_t count_pairs(const Evidence *evidence) {
    size_t pairs = 0;
    FOR_EACH (later, evidence->new.observations)
        pairs += partner_of(later, &evidence->base) != NULL;
    return pairs;
}

static void gather(Evidence *evidence, bool paired) {
    FOR_EACH (later, evidence->new.observations) {
        const Observation *earlier = paired ? partner_of(later, &evidence->base) : NULL;
        if (earlier || !paired)
            PUSH(evidence->seen.after, log(earlier ? later->ns / earlier->ns : later->ns));
    }
    FOR_EACH (earlier, evidence->base.observations)
        if (!paired)
            PUSH(evidence->seen.before, log(earlier->ns));
}

static bool method_differs(const Metric *base, const Metric *new, bool paired) {
    FOR_EACH (later, new->observations)
        FOR_EACH (earlier, base->observations)
            if (earlier->one_stream != later->one_stream && (!paired || earlier->pair == later->pair))
                return true;
    return false;
}

static Estimate estimate(const Logarithms *seen, double tail) {
    return seen->before.count ? estimate_shift(&seen->before, &seen->after, tail) : estimate_centre(&seen->after, tail);
}

static double p_value(const Logarithms *seen, double margin, int direction) {
    return seen->before.count ? rank_sum_p(&seen->before, &seen->after, direction * margin, direction)
                              : signed_rank_p(&seen->after, direction * margin, direction);
}

Judgement judgement_without_figures(const char *key, Verdict verdict, Status status, const char *detail) {
    return (Judgement){.key = key,
                       .verdict = verdict,
                       .status = status,
                       .base_ns = NAN,
                       .new_ns = NAN,
                       .change = {NAN, NAN, NAN},
                       .p_slower = NAN,
                       .p_faster = NAN,
                       .detectable = NAN,
                       .part = "",
                       .detail = detail};
}

static void rule_out(Judgement *judgement, Status status, const char *detail) {
    judgement->verdict = NOT_COMPARABLE;
    judgement->status = status;
    judgement->detail = detail;
}

/* A case that was measured before never passes by going missing. One that is new has nothing to regress from. */
static void check_presence(Judgement *judgement, const Metric *base, const Metric *new) {
    bool was_measured = base && base->observations.count; /* a few failed runs of the base exempt nothing */
    if (new &&new->state == METRIC_WRONG)
        rule_out(judgement, STATUS_WRONG, new->reason);
    else if (new &&new->state == METRIC_FAILED)
        rule_out(judgement, STATUS_UNMEASURED, phrase("failed: %s", new->reason));
    else if (was_measured && !new)
        rule_out(judgement, STATUS_UNMEASURED, "missing from the new results");
    else if (was_measured && new->state == METRIC_SKIPPED)
        rule_out(judgement, STATUS_UNMEASURED, phrase("now skipped: %s", new->reason));
    else if (!was_measured && new &&new->state == METRIC_SKIPPED)
        rule_out(judgement, STATUS_OK, phrase("skipped, and not measured in the base either: %s", new->reason));
    else if (!was_measured)
        rule_out(judgement, STATUS_OK, base ? phrase("not measured in the base: %s", base->reason) : "a new case");
}

static void judge_count(Judgement *judgement, const Metric *base, const Metric *new) {
    const char *obstacle = loops_differ(base, new);
    if (obstacle) {
        rule_out(judgement, STATUS_UNMEASURED, obstacle);
        return;
    }
    double added = count_change(base, new, judgement->new_ns - judgement->base_ns);
    judgement->verdict = added > 0 ? SLOWER : added < 0 ? FASTER : SAME;
    judgement->status = added > 0 ? STATUS_WRONG : STATUS_OK;
    if (judgement->base_ns > 0 && judgement->new_ns > 0)
        judgement->change.centre = log(judgement->new_ns / judgement->base_ns);
    if (added != 0)
        judgement->detail = phrase("%g %s a step", rounded_count(fabs(added)), added > 0 ? "more" : "fewer");
    const char *origins = added > 0 ? origins_of_rise(base, new) : NULL;
    if (origins)
        judgement->detail = phrase("%s: %s", judgement->detail, origins);
}

static void add_case(Comparison *comparison, const char *key, const Metric *base, const Metric *new,
                     const char *obstacle) {
    if (!key_selected(&comparison->rules->patterns, key))
        return;
    Judgement judgement = judgement_without_figures(key, INCONCLUSIVE, STATUS_OK, "");
    Observation none = {.ns = NAN}, was = base ? metric_median(base, 0) : none, is = new ? metric_median(new, 0) : none;
    judgement.base_ns = was.ns;
    judgement.new_ns = is.ns;
    judgement.counted = (base && base->counted) || (new &&new->counted);
    check_presence(&judgement, base, new);
    if (obstacle && judgement.verdict != NOT_COMPARABLE)
        rule_out(&judgement, STATUS_UNMEASURED, phrase("%s; --any-machine compares all the same", obstacle));
    judgement.method_changed = judgement.verdict != NOT_COMPARABLE && (was.one_stream || is.one_stream) && base &&
                               new &&method_differs(base, new, comparison->rules->paired);
    if (judgement.method_changed)
        rule_out(&judgement, STATUS_UNMEASURED,
                 "its graph was timed by another method; measure the base again with this launchtax");
    if (judgement.counted && judgement.verdict != NOT_COMPARABLE && base && new)
        judge_count(&judgement, base, new);
    PUSH(comparison->cases, judgement);
}

/* That of the side with fewer samples, or NULL. */
static const Sampling *scarcer_sampling(const Evidence *evidence) {
    bool base_is_scarcer = evidence->base.observations.count < evidence->new.observations.count;
    return base_is_scarcer ? evidence->base.sampling : evidence->new.sampling;
}

static void explain_samples(Comparison *comparison, const Judgement *judgement, const Evidence *evidence) {
    const Sampling *sides[] = {evidence->base.sampling, evidence->new.sampling}, *scarcer = scarcer_sampling(evidence);
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        if (sides[i])
            strings_intern(&comparison->sample_meanings, sides[i]->meaning);
    if (scarcer && (judgement->verdict == INCONCLUSIVE || judgement->status == STATUS_UNMEASURED))
        strings_intern(&comparison->warnings, scarcer->advice);
}

/* An interval narrows with the root of the samples, and must come to fit between the centre and the margin. */
static void advise_more_samples(Judgement *judgement, Estimate corrected, double margin, const char *unit) {
    Estimate change = judgement->change;
    double room = margin - fabs(change.centre);
    Estimate needed = room > 0 && !isnan(change.low) ? change : corrected;
    double now = (double)judgement->new_samples, reach = fmax(needed.high - needed.centre, needed.centre - needed.low);
    judgement->samples_to_settle = lround(fmin(fmax(ceil(now * pow(reach / room, 2)), now + 1), MAX_SAMPLES + 1));
    judgement->detail = judgement->samples_to_settle > MAX_SAMPLES
                            ? phrase("over %d %s would be needed", MAX_SAMPLES, unit)
                            : phrase("about %ld %s would settle it", judgement->samples_to_settle, unit);
    if (judgement->in_doubt)
        judgement->detail = phrase("LIKELY SLOWER; %s", judgement->detail);
}

int least_samples(size_t cases, bool paired) {
    double level = FAMILY_LEVEL / (double)cases;
    int samples = 0;
    for (double chance = 1; chance > level; samples++)
        chance *= paired ? 0.5 : (samples + 1.0) / (2 * (2 * samples + 1));
    return samples;
}

static void decide(const Evidence *evidence, const Rules *rules, size_t family) {
    Judgement *judgement = evidence->judgement;
    const Logarithms *seen = &evidence->seen;
    double margin = log1p(rules->margin_percent / 100), level = rules->first_pairs ? FAMILY_LEVEL / 2 : FAMILY_LEVEL;
    bool paired = !seen->before.count;
    const Sampling *sampling = scarcer_sampling(evidence);
    const char *unit = paired ? "pairs" : phrase("%s a side", sampling ? sampling->unit : "processes");
    judgement->base_ns = metric_median(&evidence->base, 0).ns;
    judgement->new_ns = metric_median(&evidence->new, 0).ns;
    judgement->new_samples = seen->after.count;
    judgement->base_samples = paired ? seen->after.count : seen->before.count;
    judgement->change = estimate(seen, USUAL_TAIL);
    /* What a gate's first stage would have called slower at the whole level goes to its second. */
    Estimate corrected = estimate(seen, (judgement->retested ? level : FAMILY_LEVEL) / (double)family);
    judgement->detectable = margin + corrected.centre - corrected.low;
    if (judgement->p_slower <= level) {
        judgement->verdict = SLOWER;
        judgement->status = STATUS_WRONG;
        judgement->detail = explain_slowdown(&evidence->base, &evidence->new,
                                             judgement->base_ns * expm1(judgement->change.centre), &judgement->part);
    } else if (isnan(corrected.low)) {
        rule_out(judgement, STATUS_UNMEASURED,
                 phrase("too few runs: with %zu case%s it takes %d %s", family, family == 1 ? "" : "s",
                        least_samples(family, paired), unit));
    } else if (judgement->p_faster <= FAMILY_LEVEL) {
        judgement->verdict = FASTER;
    } else if (judgement->change.low >= -margin && judgement->change.high <= margin) {
        judgement->verdict = SAME;
    } else {
        judgement->in_doubt =
            judgement->change.low > margin || (!judgement->retested && judgement->p_slower <= FAMILY_LEVEL);
        judgement->status = rules->strict || judgement->in_doubt ? STATUS_UNMEASURED : STATUS_OK;
        advise_more_samples(judgement, corrected, margin, unit);
    }
}

typedef ARRAY(Evidence) Family;

/* A slow case may have too few pairs where the others have enough. It then goes without the help of pairing. */
static void gather_family(Family *family, bool paired) {
    size_t most_pairs = 0, needed = family->count ? (size_t)least_samples(family->count, true) : 0;
    for (size_t i = 0; paired && most_pairs < needed && i < family->count; i++)
        most_pairs = count_pairs(&family->items[i]);
    FOR_EACH (evidence, *family) {
        size_t pairs = paired ? count_pairs(evidence) : 0;
        gather(evidence, paired && !(pairs >= SLOW_CASE_PROCESSES && pairs < needed && most_pairs >= needed));
    }
}

static void test_family(Comparison *comparison, Family *family) {
    const Rules *rules = comparison->rules;
    double margin = log1p(rules->margin_percent / 100);
    AUTO_FREE Numbers slower = {0}, faster = {0};
    gather_family(family, rules->paired);
    FOR_EACH (evidence, *family) {
        PUSH(slower, p_value(&evidence->seen, margin, 1));
        PUSH(faster, p_value(&evidence->seen, margin, -1));
    }
    holm_adjust(slower.items, slower.count);
    holm_adjust(faster.items, faster.count);
    for (size_t i = 0; i < slower.count && i < faster.count; i++) {
        Evidence *evidence = &family->items[i];
        evidence->judgement->p_slower = slower.items[i];
        evidence->judgement->p_faster = faster.items[i];
        decide(evidence, rules, family->count);
        explain_samples(comparison, evidence->judgement, evidence);
        free(evidence->seen.before.items);
        free(evidence->seen.after.items);
    }
}

static Metric stage_of(const Measurements *side, const char *key, long first_pairs, bool fresh) {
    Metric metric = *measurements_find(side, key);
    size_t first = 0;
    FOR_EACH (observation, metric.observations)
        first += !first_pairs || observation->pair < first_pairs;
    metric.observations.items += fresh ? first : 0;
    metric.observations.count = fresh ? metric.observations.count - first : first;
    return metric;
}

/* The second stage is blind to the pairs that raised a doubt, so it corrects only for the few cases in doubt. */
static void test_stage(Comparison *comparison, const Measurements *base, const Measurements *new, bool fresh) {
    long first_pairs = comparison->rules->first_pairs;
    AUTO_FREE Family family = {0};
    FOR_EACH (judgement, comparison->cases) {
        if (fresh ? !judgement->in_doubt : judgement->verdict == NOT_COMPARABLE || judgement->counted)
            continue;
        Evidence evidence = {judgement, stage_of(base, judgement->key, first_pairs, fresh),
                             stage_of(new, judgement->key, first_pairs, fresh)};
        if (fresh && !evidence.new.observations.count)
            continue;
        *judgement = judgement_without_figures(judgement->key, INCONCLUSIVE, STATUS_OK, "");
        judgement->retested = fresh;
        PUSH(family, evidence);
    }
    test_family(comparison, &family);
}

/* Why the machines rule out a comparison, or NULL. */
static const char *machine_obstacle(const Facts *base, const Facts *new) {
    const char *other = differing_hardware(base, new);
    const char *mixed = facts_get(*facts_get(base, MIXED_HARDWARE) ? base : new, MIXED_HARDWARE);
    return *mixed  ? phrase("one side ran on more than one model of %s", mixed)
           : other ? phrase("another %s", other)
                   : NULL;
}

static const char *both_remarks(const char *first, const char *second) {
    return phrase("%s%s%s", first, *first && *second ? "; " : "", second);
}

/* Whatever the verdict, a change in what a round launches comes first in its remark. */
static void add_remarks(Comparison *comparison, Judgement *judgement, const Metric *base, const Metric *new) {
    Observation was = metric_median(base, 0), is = metric_median(new, 0);
    judgement->base_launches = was.launches;
    judgement->new_launches = is.launches;
    const char *launches = describe_launch_change(was, is), *detail = both_remarks(launches, judgement->detail);
    comparison->launch_changes += *launches && was.launches != is.launches;
    if (judgement->retested)
        detail = both_remarks(detail, phrase("judged on %zu fresh pairs", judgement->new_samples));
    if (base->state != METRIC_MEASURED && judgement->new_samples)
        detail = both_remarks(detail, phrase("the base lacks some samples: %s", base->reason));
    judgement->detail = detail;
}

static int compare_judgements(const void *a, const void *b) {
    const Judgement *x = a, *y = b;
    if (x->verdict != y->verdict)
        return ORDER(x->verdict, y->verdict);
    if (x->verdict == NOT_COMPARABLE)
        return x->status != y->status ? ORDER((x->status + 3) % 4, (y->status + 3) % 4) /* passing ones last */
                                      : strcmp(x->key, y->key);
    if (x->in_doubt != y->in_doubt)
        return ORDER(y->in_doubt, x->in_doubt);
    int by_size = ORDER(fabs(y->change.centre), fabs(x->change.centre));
    return by_size ? by_size : strcmp(x->key, y->key);
}

Comparison compare_measurements(const Measurements *base, const Measurements *new, const Rules *rules) {
    Comparison comparison = {.rules = rules};
    comparison.differences =
        facts_differences(&base->machine, &new->machine, base->from_launchtax == new->from_launchtax);
    FOR_EACH (warning, base->warnings)
        PUSH(comparison.warnings, text_format("base: %s", *warning));
    FOR_EACH (warning, new->warnings)
        PUSH(comparison.warnings, text_format("new: %s", *warning));
    const char *obstacle = rules->any_machine ? NULL : machine_obstacle(&base->machine, &new->machine);
    FOR_EACH (metric, base->metrics)
        add_case(&comparison, metric->key, metric, measurements_find(new, metric->key), obstacle);
    FOR_EACH (metric, new->metrics)
        if (!measurements_find(base, metric->key))
            add_case(&comparison, metric->key, NULL, metric, obstacle);
    test_stage(&comparison, base, new, false);
    test_stage(&comparison, base, new, true);
    SORT(comparison.cases, compare_judgements);
    FOR_EACH (judgement, comparison.cases) {
        const Metric *was = measurements_find(base, judgement->key), *is = measurements_find(new, judgement->key);
        if (was && !is && new->naming_advice)
            strings_intern(&comparison.warnings, new->naming_advice);
        if (was && is && was->observations.count)
            add_remarks(&comparison, judgement, was, is);
        comparison.counts[judgement->verdict]++;
        comparison.status = status_worse(comparison.status, judgement->status);
        comparison.method_changes += judgement->method_changed;
        comparison.doubts += judgement->in_doubt;
    }
    if (comparison.counts[NOT_COMPARABLE] == comparison.cases.count)
        comparison.status = status_worse(comparison.status, STATUS_UNMEASURED);
    return comparison;
}

void comparison_free(Comparison *comparison) {
    free(comparison->cases.items);
    strings_free(&comparison->sample_meanings);
    strings_free(&comparison->differences);
    strings_free(&comparison->warnings);
}
