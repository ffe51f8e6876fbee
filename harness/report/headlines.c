#include "report/headlines.h"

#include "render/format.h"

#include <math.h>

const StrategyColumn strategy_columns[STRATEGY_COLUMNS] = {
    {"sync", STRATEGY_SYNC},           {"stream", STRATEGY_STREAM}, {"streams", STRATEGY_STREAMS},
    {"threads", STRATEGY_THREADS},     {"graph", STRATEGY_GRAPH},   {"pdl", STRATEGY_PDL},
    {"graph-pdl", STRATEGY_GRAPH_PDL},
};

#define IMPOSSIBLE "n/a"
#define NOT_RUN "-"
#define SKIPPED "skipped"
#define FAILED "FAILED"
#define UNCLEAR "~"
#define UNTESTED "?"

void explain_marks(Strings *legend, const Grid *grid) {
    static const char *const meanings[][2] = {{IMPOSSIBLE, IMPOSSIBLE ": cannot apply"},
                                              {NOT_RUN, NOT_RUN ": not in this run"},
                                              {UNCLEAR, UNCLEAR ": no clear difference"},
                                              {UNTESTED, UNTESTED ": too few processes to tell"}};
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        FOR_EACH (row, *grid)
            FOR_EACH (cell, *row)
                if (cell->right && text_equal(cell->text, meanings[i][0]))
                    strings_intern(legend, meanings[i][1]);
}

static bool same_size(const CaseRow *a, const CaseRow *b) {
    return text_equal(a->workload, b->workload) && text_equal(a->parameters, b->parameters);
}

static Entry unmeasured(const CaseRow *row) {
    return (Entry){-1, text_equal(row->status, "skipped") ? SKIPPED : FAILED, true};
}

static bool cannot_apply(const CaseRow *like, StrategyTraits strategy) {
    return ((like->traits & TRAIT_NO_PDL) && (strategy & TRAIT_PDL)) ||
           ((like->traits & TRAIT_ONE_LANE) && (strategy == STRATEGY_STREAMS || strategy == STRATEGY_THREADS));
}

Entry entry_for(const Results *results, long like, StrategyTraits strategy) {
    long case_row = with_strategy(results, like, strategy);
    if (case_row >= 0)
        return (Entry){case_row, NULL, true};
    const CaseRow *model = &results->cases.items[like];
    FOR_EACH (row, results->cases)
        if (!case_ok(row) && case_strategy(row) == strategy && same_size(row, model) &&
            text_equal(row->variant, model->variant))
            return unmeasured(row);
    return (Entry){-1, cannot_apply(model, strategy) ? IMPOSSIBLE : NOT_RUN};
}

static Entry fused_entry(const Results *results, const CaseRow *like, long fused) {
    if (fused >= 0)
        return (Entry){fused, NULL, true};
    FOR_EACH (row, results->cases)
        if (!case_ok(row) && (row->traits & TRAIT_FUSED) && same_size(row, like))
            return unmeasured(row);
    return (Entry){-1, like->traits & TRAIT_NO_FUSED_FORM ? IMPOSSIBLE : NOT_RUN};
}

char *format_entry(const Results *results, Entry entry) {
    return entry.mark ? text_copy(entry.mark) : format_figure(item_time(results, entry.case_row).centre / 1000);
}

char *format_gain(Gain gain) {
    if (clearly_differs(gain.ratio))
        return format_ratio((Estimate){gain.ratio.centre, NAN, NAN});
    return text_copy(isnan(gain.ratio.centre) ? NOT_RUN : isnan(gain.ratio.low) ? UNTESTED : UNCLEAR);
}

static const char *size_text(const Groups *groups, const Group *group) {
    Strings parts = {0};
    FOR_EACH (value, group->values)
        if (text_equal(value->name, group->workload->size_parameter) || !groups_agree_on(groups, value->name))
            PUSH(parts, text_format("%s=%s", value->name, value->value));
    return joined_text(&parts, " ");
}

static Headline headline_for(const Results *results, const Groups *groups, const Group *group, long like) {
    Headline row = {group->workload, &results->cases.items[like], size_text(groups, group)};
    for (size_t i = 0; i < STRATEGY_COLUMNS; i++) {
        /* One step is waited for once under any strategy, however many launches a call hides. */
        bool says_nothing = strategy_columns[i].strategy == STRATEGY_SYNC && row.like->steps == 1;
        row.entries[i] =
            says_nothing ? (Entry){-1, IMPOSSIBLE} : entry_for(results, like, strategy_columns[i].strategy);
    }
    row.launching = launching_gain(results, group, row.like->variant);
    return row;
}

/* A case of the baseline variant. In a run that left that out, another variant stands in, unfused if possible. */
static long leading_case(const Results *results, const Group *group) {
    long baseline = group_fastest(results, group, group->workload->baseline, -1);
    if (baseline >= 0)
        return baseline;
    FOR_EACH (row, group->cases)
        if (!case_has(results, *row, TRAIT_FUSED))
            return *row;
    return group->cases.items[0];
}

/* A case of a variant that shows what the first cannot: PDL, or the best time where no fused column would; or -1. */
static long second_case(const Results *results, const Group *group, const Headline *first) {
    bool has_pdl = false;
    for (size_t i = 0; i < STRATEGY_COLUMNS; i++)
        has_pdl = has_pdl || ((strategy_columns[i].strategy & TRAIT_PDL) && first->entries[i].attempted);
    FOR_EACH (row, group->cases)
        if (!has_pdl && case_has(results, *row, TRAIT_PDL) && !case_has(results, *row, TRAIT_FUSED))
            return *row;
    long fastest = group_fastest(results, group, NULL, -1);
    return first->fused.mark && !text_equal(results->cases.items[fastest].variant, first->like->variant) ? fastest : -1;
}

static void add_workload(Headlines *headlines, const Results *results, const WorkloadRow *workload) {
    AUTO(groups_free) Groups groups = groups_of(results, workload);
    const Group *group = headline_group(results, &groups);
    if (!group)
        return;
    Headline row = headline_for(results, &groups, group, leading_case(results, group));
    row.fusion = fusion_gain(results, group);
    row.fused = fused_entry(results, row.like, row.fusion.case_row);
    PUSH(*headlines, row);
    long other = second_case(results, group, &row);
    if (other < 0)
        return;
    row = headline_for(results, &groups, group, other);
    row.second = true;
    row.fused = (Entry){-1, ""};
    row.fusion = (Gain){-1, -1, {NAN, NAN, NAN}};
    PUSH(*headlines, row);
}

Headlines headlines_of(const Results *results) {
    static const char *const roles[] = {WORKLOAD_BARE, WORKLOAD_WORK};
    Headlines headlines = {0};
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        FOR_EACH (workload, results->workloads)
            if (text_equal(workload->role, roles[i]))
                add_workload(&headlines, results, workload);
    return headlines;
}
