/* The actions that do away with launches: a capture, what must change for one, and fusion. */
#include "profile/advice/action_rules.h"

#include "profile/places/places.h"

#include <math.h>

/* A frame is the place of some rows if it has this share of them. */
static const double MOST_OF = 0.9;

/* The innermost frame of that kind which has that share of the weights, or NULL. */
static const FrameRow *common_frame(const Adviser *adviser, const double *weights, const char *kind, double share) {
    const Results *results = adviser->results;
    AUTO_FREE double *sums = allocate(results->frames.count, sizeof *sums);
    double total = 0;
    for (size_t i = 0; i < adviser->step.count; i++) {
        total += adviser->sites[i].call ? weights[i] : 0;
        for (const FrameRow *frame = adviser->sites[i].call; frame; frame = caller_of(results, frame))
            sums[frame - results->frames.items] += weights[i];
    }
    for (size_t row = results->frames.count; row-- > 0;)
        if (total > 0 && sums[row] > share * total && text_equal(results->frames.items[row].kind, kind))
            return &results->frames.items[row];
    return NULL;
}

static bool is_loose_launch(const Adviser *adviser, size_t row) {
    return is_operation(&adviser->step.items[row]) && !adviser->step.items[row].in_graph;
}

/* The range that holds most of the step's launches, for a trace without stacks. */
static const char *common_range(Adviser *adviser) {
    const PlaceRow *whole = whole_place(adviser->results, adviser->case_row), *inner = NULL;
    FOR_EACH (row, adviser->results->places)
        if (whole && row->case_row == adviser->case_row && text_equal(row->kind, RANGE_KIND) && row->depth > 0 &&
            (double)row->launches > MOST_OF * (double)whole->launches)
            inner = row;
    return inner ? phrase("the range '%s'", inner->name) : NULL;
}

static Where place_of_launches(Adviser *adviser) {
    AUTO_FREE double *weights = allocate(adviser->step.count, sizeof *weights);
    AUTO_FREE RowList rows = {0};
    for (size_t i = 0; i < adviser->step.count; i++) {
        weights[i] = is_loose_launch(adviser, i);
        if (is_loose_launch(adviser, i) && adviser->sites[i].call)
            PUSH(rows, i);
    }
    const FrameRow *frame = common_frame(adviser, weights, USERS_FRAME, MOST_OF);
    const char *range = common_range(adviser);
    return frame        ? where_at(stack_phrase(adviser, frame))
           : rows.count ? where_rows(adviser, rows)
                        : where_at(range ? range : "the whole step");
}

static RowList rows_within(const Adviser *adviser, const char *file) {
    RowList rows = {0};
    for (size_t i = 0; i < adviser->step.count; i++)
        if (is_loose_launch(adviser, i) && frame_within(adviser->results, adviser->sites[i].call, file))
            PUSH(rows, i);
    return rows;
}

/* Transformers' cache grows by joining what it has to what is new. */
static RowList rows_of_growing_cache(const Adviser *adviser) {
    AUTO_FREE RowList all = rows_within(adviser, "transformers/cache_utils.py");
    RowList rows = {0};
    FOR_EACH (row, all)
        if (strstr(row_name(adviser, *row), "CatArray"))
            PUSH(rows, *row);
    return rows;
}

static const char *launch_evidence(Adviser *adviser) {
    OutsideGraphs outside = outside_graphs(adviser->step);
    return phrase("A step makes %s one by one, and the GPU is busy for only %s of it.",
                  count_phrase(outside.operations, "launch", "launches"),
                  time_phrase(mean_value(adviser->results, adviser->case_row, "step_busy")));
}

/* generate() cannot be captured, but it captures the model by itself once the cache has a fixed size. Its own code
 * around the model stays. */
static bool advise_on_generate(Adviser *adviser, Action figures) {
    AUTO_FREE RowList rows = rows_within(adviser, GENERATE_FILE), cache = rows_of_growing_cache(adviser);
    if (!rows.count)
        return false;
    double staying_ns = 0, all_ns = 0;
    for (size_t i = 0; i < adviser->step.count; i++) {
        const TypicalRow *row = &adviser->step.items[i];
        double ns = (double)(row->pause_ns < LISTED_PAUSE_NS ? row->pause_ns + row->call_ns : row->call_ns);
        all_ns += ns;
        staying_ns += innermost(adviser->results, adviser->sites[i].call, MODULE_FRAME) ? 0 : ns;
    }
    double share = 1 - staying_ns / fmax(all_ns, 1);
    adviser->compiles = true;
    if (outside_graphs(adviser->step).graphs > 0 && !cache.count) /* it does so already */
        return true;
    const char *growth = phrase(" The cache grows by %s a step, which rules out a graph.",
                                count_phrase((double)cache.count, "torch.cat", "calls of torch.cat"));
    advise(adviser, (Action){cache.count ? ACTION_CACHE : ACTION_CAPTURE, .ns = share * figures.ns, .is_capture = true},
           cache.count ? "Fix the size of the cache, so that generate() captures the model"
                       : "Let generate() capture the model",
           cache.count ? where_at(stack_phrase(adviser, adviser->sites[cache.items[0]].call))
                       : place_of_launches(adviser),
           phrase("%s%s", launch_evidence(adviser), cache.count ? growth : ""),
           "Pass cache_implementation=\"static\" to generate(), which then compiles the model into CUDA graphs. The "
           "first call is slow. Set max_cache_len to the longest text too, or each longer one compiles again.");
    return true;
}

/* SGD keeps no count of its steps. A capturable optimiser raises its rates to that count's power on the GPU. */
static void advise_on_optimiser(Adviser *adviser) {
    AUTO_FREE RowList rows = rows_within(adviser, "torch/optim/"), sgd = rows_within(adviser, "torch/optim/sgd.py");
    const char *range = NULL;
    FOR_EACH (row, adviser->results->places)
        if (row->case_row == adviser->case_row && text_starts(row->name, "Optimizer.step#") &&
            !strstr(row->name, "SGD"))
            range = phrase("the range '%s'", row->name);
    for (size_t i = 0; i < adviser->step.count; i++)
        if (strstr(row_name(adviser, i), "multi_tensor_apply") && strstr(row_name(adviser, i), "power_functor"))
            return;
    if (rows.count > sgd.count || range)
        advise(adviser, (Action){ACTION_OPTIMISER, .for_capture = true}, "Make the optimiser capturable",
               where_at(rows.count ? stack_phrase(adviser, innermost(adviser->results,
                                                                     adviser->sites[rows.items[0]].call, USERS_FRAME))
                                   : range),
               "The step runs a PyTorch optimiser, which counts its steps on the host unless it is told otherwise.",
               "Create it with capturable=True, and with fused=True if it has that option.");
}

static void advise_on_cache(Adviser *adviser) {
    AUTO_FREE RowList rows = rows_of_growing_cache(adviser);
    if (rows.count)
        advise(adviser, (Action){ACTION_CACHE, .for_capture = true}, "Fix the size of the cache",
               where_at(stack_phrase(adviser, adviser->sites[rows.items[0]].call)),
               phrase("It grows by %s a step, and a graph cannot follow that.",
                      count_phrase((double)rows.count, "torch.cat", "calls of torch.cat")),
               "Pass a transformers.StaticCache as past_key_values.");
}

void advise_on_capture(Adviser *adviser) {
    static const char *const remedies[FRAMEWORKS] = {
        [PLAIN_CUDA] = "Record the step once between cudaStreamBeginCapture and cudaStreamEndCapture, in a stream of "
                       "your own, instantiate the graph, and call cudaGraphLaunch in each step.",
        [PYTORCH] = "Run the step three times in a side stream, record it once under `with torch.cuda.graph(g):`, and "
                    "call g.replay() in each step. Its tensors must keep their shapes and addresses, so fill its "
                    "inputs with copy_() first.",
        [CUPY] = "Record the step once between stream.begin_capture() and stream.end_capture(), and call "
                 "graph.launch() in each step. Its arrays must keep their shapes and addresses.",
        [JAX] = "Put the whole step in one function under jax.jit, and a loop of steps in jax.lax.scan."};
    const Prediction *p = adviser->prediction;
    if (!p || p->is_graph)
        return;
    /* Long pauses have their own actions, and must not hide what a graph gives the rest. */
    double pauses_ns = p->host_ns.centre;
    Action figures = {ACTION_CAPTURE, .ns = p->eager_ns.centre - p->replay_ns.centre, .is_capture = true};
    if (p->eager_ns.centre - pauses_ns < WORTHWHILE * p->graph_ns.centre || !is_worthwhile(adviser, figures.ns) ||
        advise_on_generate(adviser, figures))
        return;
    adviser->captures = true;
    bool has_graphs = outside_graphs(adviser->step).graphs > 0;
    const char *inner_graphs = "First turn off the graphs that it has, such as those of mode=\"reduce-overhead\", "
                               "since one cannot be replayed within a capture. ";
    advise(
        adviser, figures, has_graphs ? "Capture the whole step as one CUDA graph" : "Capture the step as a CUDA graph",
        place_of_launches(adviser), launch_evidence(adviser),
        phrase("%s%s%s", has_graphs && adviser->framework == PYTORCH ? inner_graphs : "", remedies[adviser->framework],
               p->steps_a_graph > 1 ? phrase(" Put %.0f steps or more in each graph.", p->steps_a_graph) : ""));
    advise_on_optimiser(adviser);
    advise_on_cache(adviser);
}

/* A compiler fuses PyTorch's own element-wise kernels, and leaves a library's matrix products alone. */
static bool can_fuse(const Adviser *adviser, size_t row, double launch_ns) {
    const TypicalRow *kernel = &adviser->step.items[row];
    return is_kernel(kernel) && (double)kernel->duration_ns < launch_ns &&
           (adviser->framework != PYTORCH || strstr(row_name(adviser, row), "elementwise_kernel") ||
            strstr(row_name(adviser, row), "reduce_kernel"));
}

/* Each kernel of a run but the longest is saved, at what it costs in a graph. Launches are the capture's to save. */
void advise_on_fusion(Adviser *adviser) {
    Costs costs = costs_of(adviser->results);
    Step step = adviser->step;
    if (!adviser->prediction || adviser->framework == JAX || adviser->compiles)
        return;
    AUTO_FREE double *savings = allocate(step.count, sizeof *savings);
    AUTO_FREE RowList rows = {0};
    double saving_ns = 0, longest_ns = 0;
    for (size_t i = 1; i < step.count; i++) {
        if (!can_fuse(adviser, i, costs.launch_ns) || !can_fuse(adviser, i - 1, costs.launch_ns) ||
            step.items[i].stream != step.items[i - 1].stream) {
            longest_ns = 0;
            continue;
        }
        longest_ns = fmax(longest_ns, node_ns(&costs, &step.items[i - 1]));
        saving_ns += savings[i] = fmin(longest_ns, node_ns(&costs, &step.items[i]));
        PUSH(rows, i);
    }
    AUTO_STRINGS Strings modules = modules_of(adviser->results, common_frame(adviser, savings, MODULE_FRAME, 0.5));
    const FrameRow *frame = common_frame(adviser, savings, USERS_FRAME, 0.5);
    Where place = frame ? where_at(stack_phrase(adviser, frame)) : where_rows(adviser, rows);
    bool compiles = adviser->framework == PYTORCH;
    advise(adviser,
           (Action){modules.count || compiles ? ACTION_COMPILE : ACTION_FUSE, .ns = saving_ns, .is_bound = true},
           modules.count ? phrase("Compile the module %s", *LAST(modules))
           : compiles    ? "Compile the step"
                         : "Fuse the short kernels",
           place,
           phrase("%s shorter than a launch, and each follows another such. A graph alone would still run each.",
                  count_phrase((double)rows.count, "kernel is", "kernels are")),
           compiles ? "Wrap it in torch.compile, which fuses such kernels. Do that before any capture."
           : adviser->framework == CUPY
               ? "Put the arithmetic in a function under @cupy.fuse(), or in one ElementwiseKernel."
               : "Do the work of each run in one kernel, where a thread needs only its own "
                 "results.");
}
