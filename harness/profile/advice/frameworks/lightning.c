/* Lightning. Its Trainer owns the loop, the optimiser and the scheduler, so the step cannot be captured whole. */
#include "profile/advice/frameworks/model_only.h"

/* The outermost one that launches most. */
static const FrameRow *largest_module(const Adviser *adviser) {
    const Results *results = adviser->results;
    AUTO_FREE size_t *launches = allocate(results->frames.count, sizeof *launches);
    const FrameRow *largest = NULL;
    for (size_t i = 0; i < adviser->step.count; i++) {
        const FrameRow *module = is_loose_launch(adviser, i) ? outermost_module(adviser, adviser->sites[i].call) : NULL;
        if (module &&
            (++launches[module - results->frames.items] > (largest ? launches[largest - results->frames.items] : 0)))
            largest = module;
    }
    return largest;
}

/* Its inputs are copied for it, and its shapes have a remedy of their own. */
static bool can_be_graphed(const Adviser *adviser, const FrameRow *module) {
    for (size_t i = 0; i < adviser->step.count; i++)
        if (!is_loose_launch(adviser, i) && outermost_module(adviser, adviser->sites[i].call) == module)
            return false;
    FOR_EACH (row, adviser->results->hazards) {
        HazardSign sign = sign_of_row(row);
        bool freezes = sign == SIGN_REAL || sign == SIGN_WHOLE || sign == SIGN_SEQUENCE || sign == SIGN_SIZES_FROM_DATA;
        if (row->case_row == adviser->case_row && freezes &&
            (row->frame == ABSENT || outermost_module(adviser, frame_at(adviser->results, row->frame)) == module))
            return false;
    }
    return true;
}

static bool graph_model(Adviser *adviser, Capture *capture) {
    const FrameRow *module = largest_module(adviser);
    if (!module || !can_be_graphed(adviser, module)) {
        capture->advice.remedy = NULL;
        return true;
    }
    const char *line = stack_phrase(adviser, innermost(adviser->results, module, USERS_FRAME));
    capture->advice =
        advice_on(adviser, TOPIC_MODEL, where_at(phrase("the module %s, which %s calls", module->function, line)),
                  capture->advice.evidence);
    capture->advice.remedy = &lightning_framework.remedies[TOPIC_MODEL];
    capture->caution = "The graphs repeat its kernels, shapes and host values, and skip its Python code; the rest of "
                       "the step runs as before.";
    capture_only_model(adviser, capture, module);
    cover_hazards(adviser, capture, HAZARD_VALUE);
    cover_hazards(adviser, capture, HAZARD_ADDRESS);
    cover_hazards(adviser, capture, HAZARD_SEQUENCE);
    return true;
}

const Framework lightning_framework = {
    .signs[OWN_FILES] = SIGNS("lightning/pytorch/loops/", "pytorch_lightning/loops/"),
    .signs[SWITCHED_FILES] =
        SIGNS("lightning/fabric/utilities/apply_func.py", "lightning_fabric/utilities/apply_func.py"),
    .signs[MACHINERY_FILES] = SIGNS("lightning/", "pytorch_lightning/", "lightning_fabric/", "lightning_utilities/"),
    .adapt = graph_model,
    .remedies = {
        [TOPIC_MODEL] = {"lightning/model", "Graph only the model",
                         "In on_train_start(), call torch.cuda.make_graphed_callables(module, (sample,)), with a "
                         "sample of its input's shape, type and requires_grad. With mixed precision, call it under "
                         "torch.autocast(..., cache_enabled=False). It runs the module a few times, so restore its "
                         "buffers and the random state afterwards."},
        [TOPIC_SWITCH] =
            {"lightning/progress_bar", "Turn off the progress bar",
             "Leave prog_bar=True out of self.log(), and give the Trainer enable_progress_bar=False. Each value "
             "for the bar is read from the GPU in every step, even if no bar is drawn."},
    }};
