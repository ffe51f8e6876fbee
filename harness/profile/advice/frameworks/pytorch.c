/* PyTorch, and what its optimisers need of a capture. */
#include "profile/advice/adviser.h"

#include "profile/places/time_parts.h"

/* The optimiser's own frames, and not those of a closure that it calls back, nor of zero_grad() or of averaging. */
static const FrameRow *algorithm_of(const Adviser *adviser, size_t row) {
    const FrameRow *stack = adviser->sites[row].call, *frame = frame_in(adviser, stack, SIGNS("torch/optim/"));
    bool is_other =
        is_in_file(frame, SIGNS("torch/optim/optimizer.py", "torch/optim/swa_utils.py", "torch/optim/lr_scheduler.py"));
    return !is_other && phase_of(adviser->results, stack) == ACTIVITY_OPTIMISER ? frame : NULL;
}

/* What the step shows of its optimiser. */
typedef struct {
    const char *place;             /* or NULL if it has none */
    bool is_sgd, is_adam;          /* the second not fused */
    bool is_capturable;            /* it raises its rates to the power of a count on the GPU */
    bool has_scaler, has_schedule; /* which waits; for any value that changes */
    bool cycles_momentum;
} Optimiser;

static Optimiser optimiser_of(Adviser *adviser) {
    const Results *results = adviser->results;
    Optimiser optimiser = {0};
    FOR_EACH (row, results->places) {
        if (row->case_row == adviser->case_row && text_starts(row->name, "Optimizer.step#"))
            optimiser = (Optimiser){phrase("the range '%s'", row->name), strstr(row->name, "#SGD.") != NULL};
    }
    for (size_t i = 0; i < adviser->step.count; i++) {
        const FrameRow *algorithm = algorithm_of(adviser, i), *stack = adviser->sites[i].call;
        if (algorithm) {
            optimiser.place = stack_phrase(adviser, innermost(results, stack, USERS_FRAME));
            optimiser.is_sgd = is_in_file(algorithm, SIGNS("torch/optim/sgd.py"));
            optimiser.is_adam =
                is_in_file(algorithm, SIGNS("torch/optim/adam.py")) && !strstr(algorithm->function, "fused");
        }
        optimiser.is_capturable |=
            strstr(row_name(adviser, i), "multi_tensor_apply") && strstr(row_name(adviser, i), "power_functor");
        optimiser.has_scaler |=
            frame_in(adviser, stack, SIGNS("torch/amp/grad_scaler.py")) && is_wait(&adviser->step.items[i]);
    }
    FOR_EACH (row, results->hazards) {
        bool is_its_own = row->case_row == adviser->case_row && sign_of_row(row) == SIGN_REAL &&
                          phase_of(results, frame_at(results, row->frame)) == ACTIVITY_OPTIMISER;
        optimiser.has_schedule |= is_its_own;
        optimiser.cycles_momentum |=
            is_its_own && strstr(row->operation, "Lerp") && row->argument > 1; /* past its table */
    }
    return optimiser;
}

/* From its first launch or wait on, since nothing after it can be in the graph before it. */
static void leave_optimiser_out(const Adviser *adviser, Capture *capture) {
    bool has_stacks = step_is_in(adviser, pytorch_framework.signs[OWN_FILES]), has_begun = false;
    for (size_t i = 0; i < adviser->step.count; i++) {
        const FrameRow *stack = adviser->sites[i].call;
        bool is_its_own = has_stacks
                              ? algorithm_of(adviser, i) || frame_in(adviser, stack, SIGNS("torch/amp/grad_scaler.py"))
                              : strstr(row_name(adviser, i), "multi_tensor_apply") != NULL;
        Activity phase = phase_of(adviser->results, stack);
        has_begun = is_its_own || (has_begun && phase != ACTIVITY_FORWARD && phase != ACTIVITY_BACKWARD);
        capture->stays[i] = has_begun;
    }
}

/* Leaving the optimiser out is right for any of them, and for any schedule. Only Adam is worth more than that. */
static void see_to_optimiser(Adviser *adviser, Capture *capture) {
    Optimiser optimiser = optimiser_of(adviser);
    if (!optimiser.place ||
        ((optimiser.is_sgd || optimiser.is_capturable) && !optimiser.has_schedule && !optimiser.has_scaler))
        return;
    bool can_join =
        optimiser.is_adam && !optimiser.is_capturable && !optimiser.cycles_momentum && !optimiser.has_scaler;
    Advice advice =
        advice_on(adviser, can_join ? TOPIC_CAPTURABLE : TOPIC_EAGER_OPTIMISER, where_at(optimiser.place),
                  optimiser.has_scaler ? "The GradScaler waits, to decide whether the optimiser runs."
                                       : "The optimiser may keep its rate and its count of steps on the host.");
    if (!can_join)
        leave_optimiser_out(adviser, capture);
    FOR_EACH (hazard, adviser->actions.hazards) {
        if (hazard->in_optimiser) {
            hazard->advice = (Advice){advice.topic, advice.remedy, hazard->advice.where, hazard->advice.evidence};
            return;
        }
    }
    PUSH(adviser->actions.blockers, advice);
}

/* Who made the step's graphs, by the stacks of their replays. */
typedef struct {
    double by_compiler, by_hand;
} Makers;

static Makers makers_of_graphs(const Adviser *adviser) {
    AUTO_FREE RowList replays = replay_rows(adviser);
    Makers makers = {0};
    FOR_EACH (row, replays) {
        const FrameRow *stack = adviser->sites[*row].call;
        bool is_compiled = frame_in(adviser, stack, SIGNS("torch/_inductor/"));
        makers.by_compiler += is_compiled;
        makers.by_hand += stack && !is_compiled;
    }
    return makers;
}

/* The compiler copies the inputs itself, and checks the values that it has compiled in. */
static void mend_breaks(Adviser *adviser, Capture *capture) {
    capture->advice = advice_on(adviser, TOPIC_BREAKS, capture->advice.where, capture->advice.evidence);
    capture->caution = "It may compile again when a Python number changes, so pass such a number as a tensor. Its next "
                       "call overwrites its outputs, so clone() any that you keep.";
    capture->compiler = &pytorch_framework;
    capture_only_breaks(adviser, capture);
    cover_hazards(adviser, capture, HAZARD_VALUE);
    cover_hazards(adviser, capture, HAZARD_ADDRESS);
}

static bool adapt(Adviser *adviser, Capture *capture) {
    double graphs = outside_graphs(adviser->step).graphs;
    Makers makers = makers_of_graphs(adviser);
    bool joins = capture->advice.topic == TOPIC_JOIN;
    if (joins && makers.by_compiler > 0 && !makers.by_hand) {
        mend_breaks(adviser, capture);
        return true;
    }
    see_to_optimiser(adviser, capture);
    if (graphs > (joins ? makers.by_hand : 0))
        PUSH(adviser->actions.blockers, advice_on(adviser, TOPIC_INNER_GRAPHS, capture->advice.where,
                                                  phrase("The step replays %s already, which a capture cannot take in.",
                                                         count_phrase(graphs, "graph", "graphs"))));
    return false;
}

const Framework pytorch_framework = {
    .signs[OWN_FILES] = SIGNS("torch/"),
    .signs[OWN_KERNELS] = SIGNS("2at6native", "at::native"),
    .signs[THIN_FILES] = SIGNS("torch/_tensor", "torch/functional.py", "torch/_jit_internal.py", "torch/cuda/",
                               "torch/accelerator/", "torch/nn/functional.py"),
    .signs[SWITCHED_FILES] = SIGNS("torch/distributions/distribution.py", "torch/distributions/constraints.py"),
    .signs[MACHINERY_FILES] = SIGNS("torch/autograd/", "torch/optim/", "torch/_inductor/", "torch/_dynamo/"),
    .signs[REPLAYING_FILES] = SIGNS("torch/cuda/graphs.py"),
    .signs[LOADER_FILES] = SIGNS("torch/utils/data/"),
    .signs[COMPILER_FILES] = SIGNS("torch/_dynamo/convert_frame", "triton/compiler/", "triton/runtime/autotuner"),
    .signs[COPYING_KERNELS] = SIGNS("direct_copy_kernel", "CopyFunctor"),
    .signs[FUSABLE_KERNELS] = SIGNS("elementwise_kernel", "reduce_kernel"),
    .has_allocator = true,
    .launch_ns = 18e3,
    .compile_ns = 60e6,
    .compiled_call_ns = 67e3,
    .adapt = adapt,
    .remedies = {
        [TOPIC_CAPTURE] =
            {"pytorch/capture", "Capture the step as a CUDA graph",
             "Work in a stream of your own. After three ordinary steps, record one under `with torch.cuda.graph(g):`, "
             "and call g.replay() for it and each later one. Update all state in place."},
        [TOPIC_REBUILD] =
            {"pytorch/rebuild", "Capture the graph once, and keep it",
             "Keep one CUDAGraph for each shape, and only call its replay() in each step. It then repeats the tensors "
             "and Python numbers of that capture, and skips the Python code. So copy_() each input into a fixed "
             "tensor, fill_() a tensor with each number that changes, and clone() any output that you keep."},
        [TOPIC_BREAKS] = {"pytorch/breaks", "Compile the pieces as one graph",
                          "Compile one function that holds them all, with fullgraph=True, which raises at a graph "
                          "break and names its cause. Move each print, log or read to after the call, and return what "
                          "it needs. Keep a break where the host decides what runs next."},
        [TOPIC_VALUE] = {"pytorch/value", "Keep the value on the GPU",
                         "Keep it in a tensor on the GPU, and fill_() that before each replay."},
        [TOPIC_ADDRESS] = {"pytorch/address", "Give the graph tensors of its own",
                           "Capture with fixed tensors. copy_() each input into its tensor before a replay, and "
                           "clone() any output that you keep afterwards."},
        [TOPIC_CAPTURABLE] = {"pytorch/capturable", "Make the optimiser capturable",
                              "Create the optimiser with capturable=True and with lr as a tensor on the GPU, and step "
                              "any scheduler outside the graph. If that changes more than the rate, as OneCycleLR "
                              "does, leave the optimiser outside too."},
        [TOPIC_EAGER_OPTIMISER] = {"pytorch/eager_optimiser", "Leave the optimiser outside the graph",
                                   "Capture only from zero_grad() to backward(). After each replay, step the optimiser "
                                   "and any scaler or scheduler as before, and do not zero the gradients there."},
        [TOPIC_INNER_GRAPHS] = {"pytorch/inner_graphs", "Turn off the inner graphs",
                                "Compile without mode=\"reduce-overhead\"."},
        [TOPIC_UPLOAD] = {"pytorch/upload", "Upload from pinned memory, and do not wait",
                          "Pin the source with pin_memory() or the DataLoader's pin_memory=True, and copy with "
                          "non_blocking=True. Do not write to it again until that copy is done."},
        [TOPIC_READ] = {"pytorch/read", "Move the .item() out of the loop",
                        "An .item(), a .cpu(), an `if` on a tensor and an index by a mask all wait. Compute with the "
                        "tensor instead, and read it every so many steps."},
        [TOPIC_ALLOCATE] = {"pytorch/allocate", "Let PyTorch keep its memory",
                            "Do not call torch.cuda.empty_cache() in the loop."},
        [TOPIC_SWITCH] = {"pytorch/validation", "Stop the distributions from checking their arguments",
                          "Call torch.distributions.Distribution.set_default_validate_args(False) at the start."},
        [TOPIC_LOADER] = {"pytorch/loader", "Feed the GPU faster",
                          "If the data fit on the GPU, move them there once, and take each batch by indexing in place "
                          "of the DataLoader."},
        [TOPIC_ATTENTION] = {"pytorch/attention", "Stop cuDNN from making a new plan for each new shape",
                             "Call torch.backends.cuda.enable_cudnn_sdp(False) at the start, so that another kernel "
                             "does the attention."},
        [TOPIC_FUSE] = {"pytorch/compile", "Compile the step",
                        "Wrap it in torch.compile, which fuses such kernels. Do that before any capture."},
    }};
