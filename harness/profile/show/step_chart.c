#include "profile/show/step_chart.h"

#include "analysis/sites.h"
#include "profile/stored.h"
#include "render/charts.h"
#include "store/reader.h"
#include "trace/calls.h"

#include <math.h>
#include <sys/param.h>

enum { MOST_LAUNCHES = 5000, MOST_CALLS = 8 * MOST_LAUNCHES, MOST_GPU_ROWS = 4, MOST_LEVELS = 5 };

typedef struct {
    const Results *results;
    int32_t case_row, round;
    int64_t wanted_ns, miss_ns, total_ns;
    ARRAY(LaunchRow) launches;
    ARRAY(CallRow) calls;
    ARRAY(RangeRow) ranges;
    size_t all_launches;
    int64_t from_ns, until_ns, queued_ns;
    Bands bands;
} ChartedStep;

static void choose_round(const void *row, void *context) {
    const RoundRow *round = row;
    ChartedStep *step = context;
    if (round->case_row != step->case_row || round->total_ns < 0)
        return;
    int64_t miss_ns = llabs(round->total_ns - step->wanted_ns);
    if (miss_ns <= step->miss_ns) {
        step->miss_ns = miss_ns;
        step->round = round->round;
        step->total_ns = round->total_ns;
    }
}

static void take_launch(const void *row, void *context) {
    const LaunchRow *launch = row;
    ChartedStep *step = context;
    if (launch->case_row == step->case_row && launch->round == step->round && launch->start_ns >= 0 &&
        step->all_launches++ < MOST_LAUNCHES)
        PUSH(step->launches, *launch);
}

static void take_call(const void *row, void *context) {
    const CallRow *call = row;
    ChartedStep *step = context;
    if (call->case_row == step->case_row && call->round == step->round && call->start_ns >= 0 &&
        step->calls.count < MOST_CALLS && call_kind(step->results->names.items[call->name]) != CALL_OTHER)
        PUSH(step->calls, *call);
}

static void take_range(const void *row, void *context) {
    const RangeRow *range = row;
    ChartedStep *step = context;
    if (range->case_row == step->case_row && range->end_ns > step->from_ns && range->start_ns < step->until_ns &&
        step->ranges.count < MOST_CALLS)
        PUSH(step->ranges, *range);
}

/* A host that is more than a step ahead would leave the chart nearly empty, so the work is moved up to its calls. */
static void cut_out_queue(ChartedStep *step) {
    int64_t started_ns = INT64_MAX, called_ns = 0;
    FOR_EACH (launch, step->launches)
        started_ns = MIN(started_ns, launch->start_ns);
    FOR_EACH (call, step->calls)
        called_ns = MAX(called_ns, call->end_ns);
    if (!step->launches.count || started_ns - called_ns <= step->total_ns)
        return;
    step->queued_ns = started_ns - called_ns;
    FOR_EACH (launch, step->launches) {
        launch->start_ns -= step->queued_ns;
        launch->end_ns -= step->queued_ns;
    }
}

/* A step begins where the one before it ended, so the host's code ahead of its first call is part of it. */
static void find_edges(ChartedStep *step) {
    bool is_cut = step->all_launches > step->launches.count;
    FOR_EACH (launch, step->launches)
        step->until_ns = MAX(step->until_ns, launch->end_ns);
    FOR_EACH (call, step->calls)
        step->until_ns = is_cut ? step->until_ns : MAX(step->until_ns, call->end_ns);
    step->from_ns = MIN(step->calls.items[0].start_ns, is_cut ? INT64_MAX : step->until_ns - step->total_ns);
}

static Band *band_at(ChartedStep *step, size_t row, const char *label) {
    while (step->bands.count <= row)
        PUSH(step->bands, (Band){label});
    return &step->bands.items[row];
}

static void add_box(const ChartedStep *step, Band *band, BoxKind kind, int64_t from_ns, int64_t to_ns,
                    const char *name) {
    double from = (double)(MAX(from_ns, step->from_ns) - step->from_ns) / 1000;
    double to = (double)(MIN(to_ns, step->until_ns) - step->from_ns) / 1000;
    if (to > from)
        PUSH(band->boxes, (Box){kind, from, to, name});
}

/* They come in the order of their starts, so the first free row is the one under the range around them. */
static void add_ranges(ChartedStep *step, const char *kind, const char *label, size_t levels) {
    int64_t free_ns[MOST_LEVELS] = {0};
    size_t first = step->bands.count;
    FOR_EACH (range, step->ranges) {
        size_t level = 0;
        while (level < levels && free_ns[level] > range->start_ns)
            level++;
        if (level == levels || !text_equal(range->kind, kind))
            continue;
        free_ns[level] = range->end_ns;
        add_box(step, band_at(step, first + level, level ? "" : label), BOX_NAMED, range->start_ns, range->end_ns,
                step->results->names.items[range->name]);
    }
}

/* Level 0 is the user's line, and the others are modules from the outermost. */
static const FrameRow *frame_at_level(const Results *results, const FrameRow *stack, size_t level) {
    if (!level)
        return innermost(results, stack, USERS_FRAME);
    size_t depth = 0;
    for (const FrameRow *at = stack; (at = innermost(results, at, MODULE_FRAME)); at = caller_of(results, at))
        depth++;
    for (stack = innermost(results, stack, MODULE_FRAME); depth > level; depth--)
        stack = innermost(results, caller_of(results, stack), MODULE_FRAME);
    return depth == level ? stack : NULL;
}

static void add_frame(ChartedStep *step, size_t row, size_t level, const FrameRow *stack, int64_t from_ns,
                      int64_t to_ns, const char *label) {
    const FrameRow *frame = frame_at_level(step->results, stack, level);
    if (!frame || to_ns <= from_ns)
        return;
    const char *name = !level         ? phrase_of(frame_text(frame))
                       : *frame->file ? phrase("%s (%s)", frame->file, frame->function)
                                      : frame->function;
    Band *band = band_at(step, row, level > 1 ? "" : level ? "modules" : label);
    size_t count = band->boxes.count;
    add_box(step, band, BOX_NAMED, from_ns, to_ns, name);
    Box *box = band->boxes.count > count && count ? LAST(band->boxes) : NULL;
    if (box && box[-1].to >= box->from && text_equal(box[-1].name, name)) {
        box[-1].to = box->to;
        band->boxes.count--;
    }
}

/* The typical step's stacks hold for one with as many operations. NULL for any other. */
static Site *sites_of_launches(const ChartedStep *step) {
    Step typical = step_of_case(step->results, step->case_row);
    Site *sites = step_sites(step->results, step->case_row, typical.count);
    size_t operations = 0;
    for (size_t i = 0; i < typical.count; i++)
        if (typical.items[i].stream != ABSENT)
            sites[operations++] = sites[i];
    if (operations == step->all_launches)
        return sites;
    free(sites);
    return NULL;
}

/* Each gets the GPU's time up to the end of its node. */
static void add_origins(ChartedStep *step, const Site *sites) {
    for (size_t level = 0; sites && level <= MOST_LEVELS; level++) {
        int64_t at_ns = step->from_ns;
        for (size_t i = 0, row = step->bands.count; i < step->launches.count; i++) {
            const LaunchRow *node = &step->launches.items[i];
            at_ns = i && node->correlation == node[-1].correlation ? at_ns : MAX(at_ns, node->start_ns);
            add_frame(step, row, level, sites[i].origin, at_ns, node->end_ns, "captured at");
            at_ns = MAX(at_ns, node->end_ns);
        }
    }
}

/* Each gets the host's time up to its call. */
static void add_stacks(ChartedStep *step, const Site *sites) {
    for (size_t level = 0; sites && level <= MOST_LEVELS; level++) {
        int64_t at_ns = step->from_ns;
        for (size_t i = 0, row = step->bands.count; i < step->launches.count; i++) {
            const LaunchRow *launch = &step->launches.items[i];
            int64_t call_ns = MAX(launch->api_start_ns, at_ns);
            add_frame(step, row, level, sites[i].pause ? sites[i].pause : sites[i].call, at_ns, call_ns, "your code");
            add_frame(step, row, level, sites[i].call, call_ns, launch->api_end_ns, "your code");
            at_ns = MAX(at_ns, launch->api_end_ns);
        }
    }
}

/* A copy to pageable memory waits, though its call's name does not say so. */
static bool waits(const ChartedStep *step, const CallRow *call) {
    char *const *names = step->results->names.items;
    CallKind kind = call_kind(names[call->name]);
    for (size_t i = 0; kind == CALL_COPY && i < step->launches.count; i++)
        if (step->launches.items[i].correlation == call->correlation &&
            text_equal(names[step->launches.items[i].name], SPOOL_PAGEABLE_COPY))
            return true;
    return spool_call_waits(names[call->name]) || kind == CALL_ALLOCATE || kind == CALL_POLL_STREAM;
}

static void add_calls(ChartedStep *step) {
    size_t first = step->bands.count;
    band_at(step, first, "host calls");
    band_at(step, first + 1, "host waits");
    FOR_EACH (call, step->calls) {
        bool is_wait = waits(step, call);
        add_box(step, &step->bands.items[first + is_wait], is_wait ? BOX_WAIT : BOX_CALL, call->start_ns, call->end_ns,
                NULL);
    }
}

static void add_operations(ChartedStep *step) {
    int64_t streams[MOST_GPU_ROWS];
    size_t first = step->bands.count, rows = 0;
    FOR_EACH (launch, step->launches) {
        size_t row = 0;
        while (row < rows && streams[row] != launch->stream)
            row++;
        if (row == rows && rows < MOST_GPU_ROWS)
            streams[rows++] = launch->stream;
        add_box(step, band_at(step, first + row % MOST_GPU_ROWS, "GPU works"), BOX_WORK, launch->start_ns,
                launch->end_ns, NULL);
    }
}

static bool read_step(ChartedStep *step, const char *path, Error *error) {
    const Results *results = step->results;
    step->wanted_ns = summary_of(results, step->case_row)->median_ns;
    if (!results_scan(path, results, TABLE_ROUNDS, choose_round, step, error) || step->round == ABSENT ||
        !results_scan(path, results, TABLE_LAUNCHES, take_launch, step, error) ||
        !results_scan(path, results, TABLE_CALLS, take_call, step, error) || !step->calls.count)
        return false;
    cut_out_queue(step);
    find_edges(step);
    return step->until_ns > step->from_ns && results_scan(path, results, TABLE_RANGES, take_range, step, error);
}

void show_step(Page *page, const char *path, const Results *results, long case_row) {
    ChartedStep step = {results, (int32_t)case_row, ABSENT, .miss_ns = INT64_MAX};
    if (read_step(&step, path, page->canvas.error)) {
        add_ranges(&step, RANGE_KIND, "ranges", MOST_LEVELS);
        AUTO_FREE Site *sites = sites_of_launches(&step);
        add_stacks(&step, sites);
        add_ranges(&step, OPERATOR_KIND, "operators", 1);
        add_calls(&step);
        add_operations(&step);
        add_origins(&step, sites);
        double ns = (double)(step.until_ns - step.from_ns);
        const char *queue = step.queued_ns ? phrase(", leaving out the %s that they spent in the GPU's queue",
                                                    time_text((double)step.queued_ns))
                                           : "";
        draw_timeline(
            page,
            &(Chart){.name = phrase("step-%ld", case_row),
                     .heading = "One step, on the host and on the GPU",
                     .detail =
                         phrase("%s%zu operations in %s%s", step.all_launches > step.launches.count ? "the first " : "",
                                step.launches.count, time_text(ns), queue),
                     .x_axis = "microseconds, under the tracer",
                     .caption = phrase("The step of median length, with a GPU row for each of up to %d streams. The "
                                       "tracer lengthens the calls, and so the gaps. What is too short to be seen "
                                       "is drawn half a pixel wide, and a wait two pixels.",
                                       MOST_GPU_ROWS)},
            ns / 1000, &step.bands);
    }
    free(step.launches.items);
    free(step.calls.items);
    free(step.ranges.items);
}
