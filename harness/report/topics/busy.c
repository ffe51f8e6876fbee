/* How long a kernel must be to hide its launch. */
#include "report/topics/built_in.h"

#include <math.h>

static const double BUSY_SHARE = 0.9;

/* x is the kernel's measured length, and y the time for each launch, both in nanoseconds. */
static Points lengths_and_times(const Results *results, const Family *family, long like) {
    Points points = {0};
    FOR_EACH (member, family->members) {
        long case_row = member_case(results, member, like);
        double length = sample_median(results, case_row, "duration");
        if (case_row >= 0 && length > 0)
            PUSH(points, (Point){length, item_time(results, case_row)});
    }
    return points;
}

/* The idle time of a launch beyond what the share allows. Interpolating this is interpolating the idle time. */
static double excess_idle(const Point *point) {
    return point->y.centre - point->x / BUSY_SHARE;
}

/* The lengths that were measured bracket it. One whose interval reaches across the share decides nothing. */
static const char *length_text(const Points *points) {
    const Point *short_one = NULL, *long_one = NULL;
    FOR_EACH (point, *points) {
        if (point->y.low > point->x / BUSY_SHARE) {
            short_one = point;
            long_one = NULL;
        } else if (!long_one && point->y.high <= point->x / BUSY_SHARE) {
            long_one = point;
        }
    }
    if (!short_one)
        return long_one ? phrase("%s or less", time_text(long_one->x)) : "an unclear time";
    if (!long_one)
        return phrase("more than %s", time_text(short_one->x));
    double share = excess_idle(short_one) / (excess_idle(short_one) - excess_idle(long_one));
    return phrase("between %s and %s µs (about %.3g)", figure_text(short_one->x / 1000),
                  figure_text(long_one->x / 1000),
                  round((short_one->x + share * (long_one->x - short_one->x)) / 100) / 10);
}

static Lines busy_lines(const Results *results, const WorkloadRow *workload) {
    Lines lines = {.percent = true};
    AUTO(survey_free) Survey survey = survey_of(results, workload);
    AUTO_FREE Contenders contenders = survey.featured ? contenders_of(results, survey.featured) : (Contenders){0};
    FOR_EACH (like, contenders) {
        const CaseRow *row = &results->cases.items[*like];
        Points points = lengths_and_times(results, survey.featured, *like);
        if (points.count)
            PUSH(lines.lines, (Line){row->strategy, row->strategy, row->variant, points});
    }
    return lines;
}

void write_busy_finding(const Report *report, const WorkloadRow *workload) {
    Lines lines = busy_lines(report->results, workload);
    Strings parts = {0};
    FOR_EACH (line, lines.lines) {
        PUSH(parts, text_format("%s under %s", length_text(&line->points), line->strategy));
        free(line->points.items);
    }
    free(lines.lines.items);
    if (parts.count)
        page_bullet(
            report->page, "When launches stop mattering",
            phrase("To keep the GPU %.0f%% busy, a kernel must last %s.", 100 * BUSY_SHARE, joined_text(&parts, "; ")));
}

void write_busy_chart(const Report *report, const WorkloadRow *workload) {
    Lines lines = busy_lines(report->results, workload);
    FOR_EACH (line, lines.lines) {
        FOR_EACH (point, line->points) {
            double work = 100 * point->x;
            *point = (Point){point->x / 1000, {work / point->y.centre, work / point->y.high, work / point->y.low}};
        }
    }
    draw_lines(report->page,
               &(Chart){.name = "busy",
                        .heading = "How long a kernel must be to hide its launch",
                        .x_axis = "length of a kernel, microseconds",
                        .y_axis = "GPU busy, % of the time",
                        .caption = "A line of kernels of one length, with no observer. The level line is at 90%.",
                        .level = 100 * BUSY_SHARE},
               &lines);
}
