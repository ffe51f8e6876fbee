#include "profile/model/tracer_cost.h"

#include "analysis/timing.h"
#include "profile/stored.h"

#include <math.h>

/* What it added to an empty launch on an H100 and on an H200, for costs that do not say. */
static const double USUAL_LAUNCH_NS = 1300;

/* The traced process of a run may have had a slow or a fast spell, which is no cost of the tracer's. */
static const double LEAST_OF_LAUNCH = 0.15, MOST_OF_LAUNCH = 0.6;

/* A case is bound by its launches if each takes within this share of an empty one. */
static const double SAME_PACE = 0.15;

/* A call that launches nothing costs this share of that. The tracer slows only the host, so it is behind no more than
 * this share of the GPU's idle time. */
static const double OTHER_CALL = 1.0 / 3, MOST_OF_IDLE = 0.35;

/* The cost is measured in a tight loop. Amid a framework's code it is this share of the idle time outside long
 * pauses, up to so many times as much. */
static const double FRAMEWORK_OF_IDLE = 0.2, FRAMEWORK_FACTOR = 3;

/* After its work on a replay all host code runs slower, the program's own too, as with cold caches. That is this share
 * of the idle time, up to as long as the work took. */
static const double AFTER_REPLAYS_OF_IDLE = 0.07;

/* The lean collector's range, either way. Most of it is for a host whose speed changes from run to run. */
static const double LEAN_RANGE = 1.25;

/* The most that another tracer has been seen to add: to each operation, and to a whole program without graphs. */
static const double MOST_ADDED_NS = 30000, MOST_SLOWDOWN = 3;

/* A program's launch calls may be this much cheaper than the ones measured, on another core or at another moment. */
static const double CHEAPEST_LAUNCH = 0.6;

double tracer_launch_ns(const Results *results) {
    if (is_profile(results)) {
        double ns = strtod(facts_get(&results->run, TRACER_COST_FACT), NULL);
        return ns > 0 && ns < MOST_ADDED_NS ? ns : NAN;
    }
    /* A case that its launch calls hold up grows by just what the tracer adds to them. */
    Numbers added = {0};
    double launch_ns = costs_of(results).launch_ns;
    FOR_EACH (row, results->cases) {
        long case_row = row - results->cases.items;
        const SummaryRow *traced = row->launches > 0 && case_ok(row) ? traced_summary(results, case_row) : NULL;
        double untraced_ns = traced ? round_time(results, case_row).centre / (double)row->launches : NAN;
        if (traced && case_strategy(row) == STRATEGY_STREAM && fabs(untraced_ns / launch_ns - 1) < SAME_PACE)
            PUSH(added, (double)traced->median_ns / (double)row->launches - untraced_ns);
    }
    double ns = take_median(&added);
    return isnan(ns) ? NAN : fmin(fmax(ns, LEAST_OF_LAUNCH * launch_ns), MOST_OF_LAUNCH * launch_ns);
}

bool tracer_was_lean(const Results *profile) {
    return *facts_get(&profile->run, LEAN_FACT);
}

/* The part of a step that a faster host could shorten. */
static double hosts_idle_ns(const Results *profile, long case_row) {
    return fmax(mean_value(profile, case_row, "step") - mean_value(profile, case_row, "step_busy") -
                    graph_gaps_ns(profile, case_row) - fmax(mean_value(profile, case_row, "step_unexplained"), 0),
                0);
}

double tracer_step_ns(const Results *profile, long case_row, double staying_ns) {
    double launch_ns = isnan(tracer_launch_ns(profile)) ? USUAL_LAUNCH_NS : tracer_launch_ns(profile);
    /* It prepares a node that is updated as it does a kernel that is launched. */
    double launches =
               mean_value(profile, case_row, "launches") + fmax(mean_value(profile, case_row, "node_updates"), 0),
           other_calls = mean_value(profile, case_row, "calls") - launches, idle_ns = hosts_idle_ns(profile, case_row);
    if (is_imported(profile) || !(other_calls >= 0))
        return NAN;
    double replays = outside_graphs(step_of_case(profile, case_row)).graphs; /* whose cost is out of the time already */
    double range_calls = 2 * fmax(mean_value(profile, case_row, "ranges"), 0);
    double tight_ns = launch_ns * (fmax(launches - replays, 0) + OTHER_CALL * (other_calls + range_calls));
    double frameworks_ns = fmax(idle_ns - staying_ns, 0),
           replays_ns = fmax(mean_value(profile, case_row, REPLAY_COST_METRIC), 0);
    return fmin(fmin(fmax(tight_ns, FRAMEWORK_OF_IDLE * frameworks_ns), FRAMEWORK_FACTOR * tight_ns) +
                    fmin(AFTER_REPLAYS_OF_IDLE * idle_ns, replays_ns),
                MOST_OF_IDLE * idle_ns);
}

Estimate estimate_untraced(const Results *profile, long case_row, const Costs *costs, double least_ns,
                           double staying_ns) {
    double traced_ns = mean_value(profile, case_row, "step"), added_ns = tracer_step_ns(profile, case_row, staying_ns);
    double launches = mean_value(profile, case_row, "launches"),
           operations = mean_value(profile, case_row, "operations");
    Estimate ns = {traced_ns - added_ns, .high = traced_ns};
    if (tracer_was_lean(profile) && added_ns >= 0) {
        double launching_ns = fmax(ns.centre - staying_ns, 0), idle_ns = hosts_idle_ns(profile, case_row);
        ns.low = ns.centre - launching_ns * (1 - 1 / LEAN_RANGE);
        ns.high = ns.centre + fmin(launching_ns * (LEAN_RANGE - 1), idle_ns);
    } else {
        ns.low = fmax(traced_ns - operations * MOST_ADDED_NS, launches < operations ? 0 : traced_ns / MOST_SLOWDOWN);
        ns.low = fmax(ns.low, launches * CHEAPEST_LAUNCH * costs->launch_ns);
    }
    ns.low = fmin(fmax(ns.low, least_ns), isnan(ns.centre) ? ns.high : ns.centre);
    ns.centre = isnan(ns.centre) ? sqrt(ns.low * ns.high) : ns.centre;
    return ns;
}
