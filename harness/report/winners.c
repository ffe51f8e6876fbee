/* Which way to run a real workload, at its smallest size and at its largest. */
#include "report/sections.h"

#include <math.h>

enum { MOST_NAMED = 3 };

/* The fastest case, with those that it does not clearly beat. */
static const char *leaders_text(const Report *report, const Group *group, long fastest) {
    Strings names = {0};
    size_t rivals = 0;
    FOR_EACH (other, group->cases)
        if (*other != fastest && !(speedup(report->results, *other, fastest).low > 1) && ++rivals < MOST_NAMED)
            strings_add(&names, case_text(report->results, *other));
    if (rivals > names.count)
        PUSH(names, text_format("%zu more", rivals - names.count));
    return rivals ? phrase("%s (not clearly ahead of %s)", case_text(report->results, fastest),
                           joined_text(&names, " or "))
                  : case_text(report->results, fastest);
}

/* What a strategy gains with no change to the kernels, which sets launch cost apart from fusion and from overlap. */
static void add_strategy(Strings *parts, const Report *report, long stream, long fastest, StrategyTraits strategy,
                         const char *words) {
    long case_row = with_strategy(report->results, stream, strategy);
    Estimate gain = speedup(report->results, stream, case_row);
    if (case_row >= 0 && case_row != fastest)
        PUSH(*parts, text_format("%s %s", words,
                                 gain.low > 1    ? phrase("%s×", figure_text(gain.centre))
                                 : gain.high < 1 ? "a slow-down"
                                                 : "no clear gain"));
}

static const char *choice_text(const Report *report, const WorkloadRow *workload, const Group *group) {
    const Results *results = report->results;
    long fastest = group_fastest(results, group, NULL, -1);
    long stream = group_baseline(results, group, STRATEGY_STREAM);
    if (group->cases.count == 1 || isnan(item_time(results, fastest).low))
        return phrase("%s takes %s per %s; there are too few %s to name a winner", case_text(results, fastest),
                      time_text(item_time(results, fastest).centre), workload->item,
                      group->cases.count == 1 ? "cases" : "processes");
    if (stream >= 0 && !(speedup(results, stream, fastest).low > 1))
        return phrase("nothing clearly beats %s", case_text(results, stream));
    const char *text = phrase("use %s", leaders_text(report, group, fastest));
    Gain gain = case_gain(results, group, fastest);
    if (gain.ratio.low > 1)
        text = phrase("%s, %s as fast as %s", text, ratio_text(gain.ratio), case_text(results, gain.against));
    Strings parts = {0};
    add_strategy(&parts, report, stream, fastest, STRATEGY_STREAMS, "streams alone give");
    add_strategy(&parts, report, stream, fastest, STRATEGY_THREADS, "threads give");
    add_strategy(&parts, report, stream, fastest, STRATEGY_GRAPH, "a graph alone gives");
    return parts.count ? phrase("%s; against %s, %s", text, case_text(results, stream), listed_text(&parts)) : text;
}

static const char *size_text(const Family *family, const Member *member) {
    Strings parts = {0};
    FOR_EACH (value, member->group->values)
        if (strings_find(&family->sizing, value->name) >= 0)
            PUSH(parts, text_format("%s=%s", value->name, value->value));
    return parts.count ? joined_text(&parts, ", ") : "this size";
}

void write_winners(const Report *report, const WorkloadRow *workload) {
    AUTO(survey_free) Survey survey = survey_of(report->results, is_real_work(workload) ? workload : NULL);
    if (survey.featured) {
        const Family *family = survey.featured;
        const Member *smallest = family->members.items, *largest = LAST(family->members);
        const char *text =
            phrase("At %s, %s.", size_text(family, smallest), choice_text(report, workload, smallest->group));
        if (largest != smallest)
            text = phrase("%s At %s, %s.", text, size_text(family, largest),
                          choice_text(report, workload, largest->group));
        page_bullet(report->page,
                    *family->name ? phrase("%s (%s)", workload->name, parameters_text(family->name)) : workload->name,
                    text);
    }
}
