/* Figures that are often quoted, held against a run. */
#include "report/topics/built_in.h"

#include <math.h>

#define AUTONOMYS "Autonomys, in the guide GPU Plotter at docs.autonomys.xyz."

typedef struct {
    const char *claim, *source;
    const char *measured, *verdict; /* the verdict is NULL if the run did not measure it */
} Claim;

/* A claim fails only if the whole interval lies outside it. With no figure there is no verdict. */
static const char *judge(Estimate value, double least, double most) {
    return isnan(value.centre)  ? NULL
           : isnan(value.low)   ? "too few processes"
           : value.high < least ? "less here"
           : value.low > most   ? "more here"
                                : "consistent";
}

/* A figure that is quoted as a whole number stands for all that round to it. */
static const char *judge_whole(Estimate value, double quoted) {
    return judge(value, quoted - 0.5, quoted + 0.5);
}

static const char *agree(const char *one, const char *other) {
    return !one ? other : !other || text_equal(one, other) ? one : "depends";
}

static Claim launch_claim(const Report *report) {
    Estimate stream = item_time(report->results, empty_line(report->results, STRATEGY_STREAM, false));
    Estimate sync = item_time(report->results, empty_line(report->results, STRATEGY_SYNC, false));
    Strings parts = {0};
    add_time(&parts, stream, "in a stream");
    add_time(&parts, sync, "with a wait after each");
    return (Claim){"A launch costs 20 µs (said of the V100)",
                   "Groundy, in Every CUDA Kernel Pays a Launch Tax at groundy.com, which credits NVIDIA.",
                   phrase("%s.", joined_text(&parts, "; ")),
                   agree(judge_whole(in_microseconds(stream), 20), judge_whole(in_microseconds(sync), 20))};
}

static Claim gpu_sector_claim(const Report *report) {
    Estimate sector = sector_time(report->results, false);
    const char *verdict = judge(sector, 0, 5e9);
    return (Claim){
        "An Autonomys sector takes under 5 s on a GPU", AUTONOMYS,
        phrase("%s for 1,000 records at the best rate, without assembly and checksums.", time_range_text(sector)),
        sector.high < 5e9 ? "holds for the records" : verdict};
}

/* One core is measured. That all cores together are as many times as fast is only a bound. */
static Claim cpu_sector_claim(const Report *report) {
    static const double limit_ns = 120e9;
    Estimate sector = sector_time(report->results, true);
    double cores = fmax(1, strtod(facts_get(&report->results->machine, "cpu_count"), NULL));
    return (Claim){"An Autonomys sector takes under 2 minutes on a CPU", AUTONOMYS,
                   phrase("%s for 1,000 records on one core, so at best %s on this machine's %.0f.",
                          time_range_text(sector), time_text(sector.centre / cores), cores),
                   sector.high < limit_ns           ? "holds for the records"
                   : sector.low / cores <= limit_ns ? "possible; not timed on all cores"
                                                    : judge(sector, 0, limit_ns)};
}

void write_claims(const Report *report) {
    const Claim claims[] = {launch_claim(report), gpu_sector_claim(report), cpu_sector_claim(report)};
    Grid grid = page_grid("Claim|Verdict|In this run|Whose claim");
    for (const Claim *claim = claims; claim < claims + COUNT_OF(claims); claim++) {
        if (!claim->verdict)
            continue;
        grid_row(&grid);
        grid_text(&grid, claim->claim);
        grid_text(&grid, claim->verdict);
        grid_text(&grid, claim->measured);
        grid_text(&grid, claim->source);
    }
    page_records(report->page, &grid);
}
