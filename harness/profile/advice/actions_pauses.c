/* The actions against host code that leaves the GPU idle in every step. */
#include "profile/advice/action_rules.h"

#include "trace/spool.h"

#include <math.h>

/* A pause is more than the way from one launch to the next if it is listed, or at an edge and beyond both of these. */
static const double LONG_PAUSE_NS = 50000, LONG_PAUSE_RATIO = 10;

enum { MOST_GROUPS = 50 };

typedef enum { CAUSE_NONE, CAUSE_HOST_CODE, CAUSE_LOADER, CAUSE_INPUT, CAUSE_PLANNING, CAUSE_COMPILER } Cause;

/* The pauses that have one cause and one place. */
typedef struct {
    Cause cause;
    const char *place; /* NULL if only the name of what follows marks it */
    size_t row;        /* of the first */
    double count, ns;
} Stall;

static bool is_upload(const Adviser *adviser, size_t row) {
    return text_equal(row_name(adviser, row), SPOOL_UPLOAD) ||
           text_equal(row_name(adviser, row), SPOOL_PAGEABLE_UPLOAD);
}

static bool is_compiling(const Adviser *adviser, const FrameRow *stack) {
    static const char *const files[] = {"torch/_dynamo/convert_frame", "triton/compiler/", "triton/runtime/autotuner",
                                        "jax/_src/compiler", "cupy/cuda/compiler"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (frame_within(adviser->results, stack, files[i]))
            return true;
    return false;
}

/* The pause is within the very call that launches cuDNN's kernel; or, without a stack, between two kernels. */
static bool is_planning(const Adviser *adviser, size_t row) {
    Site site = adviser->sites[row];
    return adviser->step.items[row].pause_ns >= LISTED_PAUSE_NS && strstr(row_name(adviser, row), "cudnn") &&
           (site.pause ? site.pause == site.call : row > 0 && is_kernel(&adviser->step.items[row - 1]));
}

/* PyTorch's own machinery is nothing that its user could shorten, and a capture does away with it. */
static bool is_pytorchs_own(const Adviser *adviser, const FrameRow *stack) {
    static const char *const folders[] = {"torch/autograd/", "torch/optim/", "torch/_inductor/", "torch/_dynamo/"};
    const FrameRow *frame = library_frame(adviser->results, stack);
    for (size_t i = 0; frame && i < COUNT_OF(folders); i++)
        if (text_starts(frame->file, folders[i]))
            return true;
    return false;
}

static Cause cause_of(const Adviser *adviser, size_t row, double long_ns) {
    const TypicalRow *rows = adviser->step.items;
    const FrameRow *stack = adviser->sites[row].pause;
    bool at_edge = !row || is_wait(&rows[row - 1]) || is_wait(&rows[row]);
    if (frame_within(adviser->results, stack, "torch/utils/data/"))
        return CAUSE_LOADER;
    if (rows[row].pause_ns < LISTED_PAUSE_NS && !(at_edge && (double)rows[row].pause_ns > long_ns))
        return CAUSE_NONE;
    return is_compiling(adviser, stack)                                                   ? CAUSE_COMPILER
           : is_planning(adviser, row)                                                    ? CAUSE_PLANNING
           : is_pytorchs_own(adviser, stack)                                              ? CAUSE_NONE
           : at_edge && is_upload(adviser, row) && row < kernel_span(adviser->step).first ? CAUSE_INPUT
                                                                                          : CAUSE_HOST_CODE;
}

static const char *place_of_pause(Adviser *adviser, size_t row, Cause cause) {
    const Site *sites = adviser->sites;
    const FrameRow *before = sites[row ? row - 1 : adviser->step.count - 1].call;
    const FrameRow *users = innermost(adviser->results, sites[row].pause, USERS_FRAME);
    if (sites[row].pause) /* the line within a loader or a compiler is one of many, and of no help */
        return stack_phrase(adviser,
                            users && (cause == CAUSE_LOADER || cause == CAUSE_COMPILER) ? users : sites[row].pause);
    if (sites[row].call && before && before != sites[row].call && cause != CAUSE_PLANNING)
        return phrase("between %s and %s", stack_phrase(adviser, before), stack_phrase(adviser, sites[row].call));
    if (sites[row].call)
        return stack_phrase(adviser, sites[row].call);
    FOR_EACH (pause, adviser->results->pauses)
        if (pause->case_row == adviser->case_row && pause->in_steps && pause->after == adviser->step.items[row].name &&
            (*pause->range || *pause->op))
            return phrase("%s%s%s", pause->range, *pause->range && *pause->op ? " > " : "", pause->op);
    return NULL;
}

/* Names are compared in their short form, so that the terminal and the page list the same actions. */
static bool is_same_stall(const Adviser *adviser, const Stall *a, const Stall *b) {
    if (a->cause != b->cause || !a->place != !b->place)
        return false;
    if (a->place)
        return text_equal(a->place, b->place);
    AUTO_FREE char *a_name = readable_name(row_name(adviser, a->row)),
                   *b_name = readable_name(row_name(adviser, b->row));
    return text_equal(a_name, b_name);
}

static const char *planning_remedy(const Adviser *adviser, size_t row) {
    if (adviser->framework != PYTORCH)
        return "Keep the plan for each shape, or pad the inputs to a few fixed shapes.";
    return strstr(row_name(adviser, row), "sdpa")
               ? "Call torch.backends.cuda.enable_cudnn_sdp(False) at the start, so that another kernel does the "
                 "attention. Or keep the length the same from step to step."
               : "Pad the inputs to a few fixed shapes. If they must vary, set torch.backends.cudnn.benchmark = False.";
}

static void advise_on_stall(Adviser *adviser, const Stall *stall) {
    const char *idle = phrase("In every step the GPU is idle for %s%s", time_phrase(stall->ns),
                              stall->count > 1 ? phrase(", in %.0f pauses,", stall->count) : "");
    Action figures = {.ns = stall->ns, .is_bound = stall->cause != CAUSE_PLANNING && stall->cause != CAUSE_COMPILER};
    switch (stall->cause) {
    case CAUSE_LOADER:
        advise(adviser, figures, "Feed the GPU faster", stall->place,
               phrase("%s while the host waits for the DataLoader's next batch.", idle),
               "If the data fit on the GPU, move them there once and take each batch by indexing. Otherwise raise "
               "num_workers, and have the Dataset return whole batches.");
        break;
    case CAUSE_INPUT:
        advise(
            adviser, figures, "Feed the GPU faster", stall->place,
            phrase("%s in host code, just before the step's input is uploaded.", idle),
            "Prepare the next input in another thread or process while this step runs, or keep the data on the GPU.");
        break;
    case CAUSE_PLANNING:
        advise(
            adviser, figures, "Stop cuDNN from making a new plan in every step", stall->place,
            phrase("%s just before cuDNN's kernel starts. cuDNN takes that long for a shape that is new to it.", idle),
            planning_remedy(adviser, stall->row));
        break;
    case CAUSE_COMPILER:
        advise(adviser, figures, "Stop compiling in every step", stall->place,
               phrase("%s while the host is in a compiler.", idle),
               adviser->framework == PYTORCH
                   ? "Keep shapes and Python arguments the same, or pass dynamic=True. TORCH_LOGS=recompiles says what "
                     "changes."
                   : "Keep shapes and constant arguments the same from step to step, and compile outside the loop.");
        break;
    default:
        advise(
            adviser, figures, "Shorten the host code that the GPU waits for", stall->place,
            phrase("%s while the host runs code that launches nothing.", idle),
            "Take that work out of the loop, or do it after the launches and before the wait, while the GPU is busy.");
    }
}

void advise_on_pauses(Adviser *adviser) {
    Numbers pauses = {0};
    for (size_t i = 1; i < adviser->step.count; i++)
        if (adviser->step.items[i].call_ns > 0 && !is_wait(&adviser->step.items[i - 1]))
            PUSH(pauses, (double)adviser->step.items[i].pause_ns);
    double long_ns = fmax(LONG_PAUSE_NS, LONG_PAUSE_RATIO * take_median(&pauses));
    AUTO_FREE ARRAY(Stall) stalls = {0};
    for (size_t i = 0; i < adviser->step.count && stalls.count < MOST_GROUPS; i++) {
        Cause cause = cause_of(adviser, i, long_ns);
        if (cause == CAUSE_NONE)
            continue;
        Stall stall = {cause, place_of_pause(adviser, i, cause), i};
        size_t at = 0;
        while (at < stalls.count && !is_same_stall(adviser, &stalls.items[at], &stall))
            at++;
        if (at == stalls.count)
            PUSH(stalls, stall);
        stalls.items[at].count++;
        stalls.items[at].ns += (double)adviser->step.items[i].pause_ns;
    }
    FOR_EACH (stall, stalls) {
        if (!stall->place)
            stall->place = phrase("before %s", name_phrase(adviser, stall->row));
        advise_on_stall(adviser, stall);
    }
}
