/* The action against kernels that are shorter than their launches, which a graph alone would still run one by one. */
#include "profile/advice/adviser.h"

#include "profile/places/places.h"

#include <math.h>

/* The first in use that has words for it. */
static const Framework *fusing_framework(const Adviser *adviser) {
    FOR_EACH (framework, adviser->frameworks)
        if ((*framework)->remedies[TOPIC_FUSE].pair)
            return *framework;
    return NULL;
}

/* A compiler fuses its framework's element-wise kernels, and nobody fuses those of a library such as cuBLAS. */
bool can_fuse(const Adviser *adviser, size_t row) {
    const Framework *framework = fusing_framework(adviser);
    const TypicalRow *kernel = &adviser->step.items[row];
    return is_kernel(kernel) && (double)kernel->duration_ns < adviser->launch_ns &&
           (framework->signs[FUSABLE_KERNELS]
                ? has_sign(row_name(adviser, row), framework->signs[FUSABLE_KERNELS])
                : !is_in_file(library_frame(adviser->results, source_of(adviser->sites[row])), SIGNS("lib")));
}

static bool can_fuse_loose(const Adviser *adviser, size_t row) {
    return !adviser->step.items[row].in_graph && can_fuse(adviser, row);
}

/* Whether the host comes to a wait before the step's last kernel has long been over. */
static bool waits_for_last_kernel(Step step) {
    double long_ns = long_pause_ns(step);
    for (size_t i = 1, last = kernel_span(step).last; i <= step.count; i++) {
        const TypicalRow *row = &step.items[(last + i) % step.count];
        if ((double)row->pause_ns > long_ns || is_wait(row))
            return (double)row->pause_ns <= long_ns;
    }
    return false;
}

/* With no such wait, a step that leaves the GPU idle goes at the host's pace, however short its graphs are. */
static bool graphs_set_pace(const Adviser *adviser) {
    const InsideGraphs *inside = adviser->inside;
    return waits_for_last_kernel(adviser->step) ||
           WORTHWHILE * (inside->kernels_ns + inside->gaps_ns + outside_graphs(adviser->step).ns) > adviser->step_ns;
}

/* Each kernel of a run but the longest is saved, at what it costs in a graph. Launches are the capture's to save. */
void advise_on_fusion(Adviser *adviser) {
    const Framework *framework = fusing_framework(adviser);
    Costs costs = costs_of(adviser->results);
    Step step = adviser->step;
    if (!adviser->prediction || !framework || adviser->library_graphs)
        return;
    adviser->launch_ns = costs.launch_ns;
    AUTO_FREE double *savings = allocate(step.count, sizeof *savings);
    AUTO_FREE RowList rows = {0};
    double saving_ns = 0, longest_ns = 0;
    for (size_t i = 1; i < step.count; i++) {
        if (!can_fuse_loose(adviser, i) || !can_fuse_loose(adviser, i - 1) ||
            step.items[i].stream != step.items[i - 1].stream) {
            longest_ns = 0;
            continue;
        }
        longest_ns = fmax(longest_ns, node_ns(&costs, &step.items[i - 1]));
        saving_ns += savings[i] = fmin(longest_ns, node_ns(&costs, &step.items[i]));
    }
    double inside_ns = rank_fusion_runs(adviser, savings);
    saving_ns += graphs_set_pace(adviser) ? inside_ns : 0;
    saving_ns = fmin(saving_ns, adviser->prediction->graph_ns.centre - costs.empty_node_ns); /* of the mean step */
    bool overlaps = false;
    for (size_t i = 0; i < step.count; i++) {
        overlaps |= savings[i] > 0 && adviser->inside->times[i].overlaps;
        if (savings[i] > 0)
            PUSH(rows, i);
    }
    AUTO_STRINGS Strings modules = modules_of(adviser->results, common_frame(adviser, savings, MODULE_FRAME, 0.5));
    const FrameRow *frame = common_frame(adviser, savings, USERS_FRAME, 0.5);
    Advice advice =
        advice_on(adviser, TOPIC_FUSE, frame ? where_at(stack_phrase(adviser, frame)) : where_rows(adviser, rows),
                  phrase("%s shorter than a launch, and each follows another such. %s",
                         count_phrase((double)rows.count, "kernel is", "kernels are"),
                         overlaps ? "Under PDL they overlap already, so fusing them may give nothing."
                                  : "A graph alone would still run each."));
    advise(adviser, (Action){advice, modules.count ? phrase("Compile the module %s", *LAST(modules)) : NULL,
                             .ns = saving_ns, .is_bound = true, .compiles = framework->compile_ns > 0,
                             framework->compile_ns * sample_value(adviser->results, adviser->case_row, "operations")});
}
