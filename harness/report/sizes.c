/* A family's times and speed-ups against its size. */
#include "report/sections.h"

#include <math.h>

enum { MOST_CROSSOVERS_TOLD = 4, MOST_LINES = 10 };

/* The fastest of its variant, at some size. */
static bool leads_variant(const Results *results, const Family *family, long like) {
    FOR_EACH (member, family->members) {
        long case_row = member_case(results, member, like);
        if (case_row >= 0 && case_row == group_fastest(results, member->group, results->cases.items[like].variant, -1))
            return true;
    }
    return false;
}

/* Where there are too many to tell apart, it keeps the baseline's plain strategies and those that lead a variant. */
static Contenders choose_contenders(const Report *report, const Survey *survey, const Family *family,
                                    const char **remark) {
    const Results *results = report->results;
    Contenders contenders = contenders_of(results, family);
    *remark = "";
    if (contenders.count <= MOST_LINES)
        return contenders;
    size_t kept = 0;
    FOR_EACH (like, contenders) {
        const CaseRow *row = &results->cases.items[*like];
        bool plain = text_equal(row->variant, survey->workload->baseline) && !(row->traits & TRAIT_PDL);
        if (plain || leads_variant(results, family, *like))
            contenders.items[kept++] = *like;
    }
    if (kept < contenders.count)
        *remark = phrase(" %zu cases that never lead their variant are left to the table.", contenders.count - kept);
    contenders.count = kept;
    return contenders;
}

static Estimate time_at(const Results *results, const Member *member, long like) {
    return in_microseconds(item_time(results, member_case(results, member, like)));
}

static Estimate gain_at(const Results *results, const Member *member, long like) {
    return case_gain(results, member->group, member_case(results, member, like)).ratio;
}

static Lines lines_of(const Report *report, const Family *family, const Contenders *contenders,
                      Estimate (*figure_at)(const Results *, const Member *, long)) {
    Lines lines = {0};
    FOR_EACH (like, *contenders) {
        const CaseRow *row = &report->results->cases.items[*like];
        Line line = {case_text(report->results, *like), row->strategy, row->variant};
        FOR_EACH (member, family->members)
            PUSH(line.points, (Point){member->size, figure_at(report->results, member, *like)});
        PUSH(lines.lines, line);
    }
    return lines;
}

static const char *axis_text(const Survey *survey, const Family *family) {
    const char *text = survey->workload->size_parameter;
    if (*survey->workload->size_axis)
        text = phrase("%s, %s", text, survey->workload->size_axis);
    for (size_t i = 1; i < family->sizing.count; i++)
        text = phrase("%s; %s varies too", text, family->sizing.items[i]);
    return text;
}

static Point place_of(const Results *results, const Crossover *crossover) {
    const Member *ends[2] = {crossover->before, crossover->after};
    Point point = {1, {1, NAN, NAN}};
    for (int i = 0; i < 2; i++) {
        double weight = i ? crossover->share : 1 - crossover->share;
        point.x *= pow(ends[i]->size, weight);
        point.y.centre *= pow(time_at(results, ends[i], crossover->ahead).centre, weight);
    }
    return point;
}

static const char *crossovers_text(const Report *report, const Crossovers *crossovers, const char *size) {
    if (!crossovers->count)
        return "No clear crossover lies within these sizes: none with the baseline, and none for the lead.";
    Strings parts = {0};
    FOR_EACH (crossover, *crossovers)
        if (parts.count < MOST_CROSSOVERS_TOLD)
            PUSH(parts,
                 text_format("%s overtakes %s between %s=%g and %g", case_text(report->results, crossover->overtaker),
                             case_text(report->results, crossover->ahead), size, crossover->before->size,
                             crossover->after->size));
    return phrase("Rings mark crossovers: %s%s.", joined_text(&parts, "; "),
                  crossovers->count > MOST_CROSSOVERS_TOLD ? "; and more" : "");
}

void write_times(const Report *report, const Survey *survey, const Family *family) {
    const Results *results = report->results;
    const WorkloadRow *workload = survey->workload;
    const char *remark;
    AUTO_FREE Contenders contenders = choose_contenders(report, survey, family, &remark);
    Lines lines = lines_of(report, family, &contenders, time_at);
    /* Times curve upwards, so a straight line over a size that was not measured would rank its case too low there. */
    FOR_EACH (line, lines.lines)
        for (size_t i = 1; i < line->points.count; i++)
            line->points.items[i].detached = isnan(line->points.items[i - 1].y.centre);
    long baseline = -1;
    FOR_EACH (like, contenders)
        if (text_equal(results->cases.items[*like].variant, workload->baseline) &&
            case_strategy(&results->cases.items[*like]) == STRATEGY_STREAM)
            baseline = *like;
    AUTO_FREE Crossovers crossovers = crossovers_of(results, family, &contenders, baseline);
    FOR_EACH (crossover, crossovers)
        PUSH(lines.rings, place_of(results, crossover));
    draw_lines(report->page,
               &(Chart){.name = phrase("%s size %s", workload->name, family->name),
                        .heading = phrase("%s: time against size", workload->name),
                        .detail = parameters_text(family->name),
                        .x_axis = axis_text(survey, family),
                        .y_axis = phrase("microseconds per %s", workload->item),
                        .caption = phrase("Less is better. The whiskers are 95%% intervals. %s%s",
                                          crossovers_text(report, &crossovers, workload->size_parameter), remark)},
               &lines);
}

void write_speedups(const Report *report, const Survey *survey) {
    const WorkloadRow *workload = survey->workload;
    const Family *family = survey->featured;
    const char *remark;
    AUTO_FREE Contenders contenders = choose_contenders(report, survey, family, &remark);
    Lines lines = lines_of(report, family, &contenders, gain_at);
    bool any_rival = false;
    FOR_EACH (member, family->members)
        any_rival = any_rival || fusion_gain(report->results, member->group).against >= 0;
    for (size_t i = 0; i < lines.lines.count; i++)
        if (any_rival && case_has(report->results, contenders.items[i], TRAIT_FUSED))
            lines.lines.items[i].label = phrase("%s, against the best unfused", lines.lines.items[i].label);
    draw_lines(
        report->page,
        &(Chart){.name = phrase("%s speed-up", workload->name),
                 .heading = phrase("%s: speed-up against size", workload->name),
                 .detail = parameters_text(family->name),
                 .x_axis = axis_text(survey, family),
                 .y_axis = "times as fast",
                 .caption = phrase(
                     "Each strategy is held against the same variant under stream%s.%s",
                     any_rival ? ", and a fused kernel against the fastest unfused case of each size" : "", remark),
                 .level = 1},
        &lines);
}
