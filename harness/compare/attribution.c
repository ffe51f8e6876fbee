/* Words the cause of a slow-down. */
#include "compare/attribution.h"

#include "render/format.h"
#include "render/page.h"

#include <math.h>

static double median_of(Numbers parts) {
    return quantile(&parts, 0.5); /* which sorts them, and their order means nothing */
}

static const char *signed_duration(double ns) {
    return phrase("%s%s", ns >= 0 ? "+" : "", time_phrase(ns));
}

static bool knows_launches(Observation observation) {
    return observation.launches > 0 && observation.items > 0;
}

const char *describe_launch_change(Observation before, Observation after) {
    if (!knows_launches(before) || !knows_launches(after))
        return "";
    Strings changes = {0};
    if (before.launches != after.launches)
        PUSH(changes, text_format("%.12g -> %.12g launches a round", before.launches, after.launches));
    if (before.items != after.items)
        PUSH(changes, text_format("%.12g -> %.12g items a round", before.items, after.items));
    return joined_text(&changes, ", ");
}

const char *explain_slowdown(const Metric *base, const Metric *new, double added_ns, const char **part) {
    Observation was = metric_median(base, 0), is = metric_median(new, 0);
    /* More launches add to every part, although none of them got slower. So that share is taken out of each. */
    double growth =
        knows_launches(was) && knows_launches(is) ? fmax(is.launches / is.items / (was.launches / was.items), 1) : 1;
    if (was.ns * (growth - 1) >= added_ns / 2) {
        *part = "launches";
        return "";
    }
    double moved[PART_COUNT], host_ns = is.host_ns - growth * was.host_ns;
    bool stamped = base->parts[TRACER_STAMPS][PART_KERNEL].count && new->parts[TRACER_STAMPS][PART_KERNEL].count;
    Tracer tracer = stamped ? TRACER_STAMPS : TRACER_CUPTI;
    for (Part i = 0; i < PART_COUNT; i++)
        moved[i] = median_of(new->parts[tracer][i]) - growth * median_of(base->parts[tracer][i]);
    /* A slow kernel holds up the calls behind it, and a slow call opens a gap, so causes are tried before effects. The
     * untraced host time is better evidence than the traced calls. */
    const struct {
        const char *name;
        double ns;
    } suspects[] = {{"kernel", moved[PART_KERNEL]},
                    {"host call", isnan(host_ns) ? moved[PART_CALL] : host_ns},
                    {"gap", moved[PART_GAP]}};
    for (size_t i = 0; i < COUNT_OF(suspects); i++) {
        if (!(suspects[i].ns >= added_ns / 2))
            continue;
        *part = suspects[i].name;
        /* A part may grow by more than the whole, by overlapping another or by noise, but explains no more than that.
         */
        return phrase("%s %s, of %s", *part, signed_duration(fmin(suspects[i].ns, added_ns)),
                      signed_duration(added_ns));
    }
    *part = "";
    if (!isnan(moved[PART_KERNEL]))
        return "no one part explains it";
    return isnan(host_ns) ? "" : "not the host call; it takes a trace to tell gap from kernel";
}
