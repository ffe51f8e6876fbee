/* Transformers. generate() and the Trainer own their loops, but each has a switch that compiles the model into graphs.
 */
#include "profile/advice/frameworks/model_only.h"

/* Its cache grows by joining what it has to what is new. Gives such a row, or the count of rows. */
static size_t growing_cache(const Adviser *adviser) {
    size_t row = 0;
    while (row < adviser->step.count &&
           !(strstr(row_name(adviser, row), "CatArray") &&
             frame_in(adviser, adviser->sites[row].call, SIGNS("transformers/cache_utils.py"))))
        row++;
    return row;
}

/* Training, and a pass over a whole text, start a new cache in each step. */
static bool keeps_cache(const Adviser *adviser) {
    if (sample_value(adviser->results, adviser->case_row, SIZED_STEPS) > 0)
        return has_hazard(adviser, TOPIC_GROWING);
    return !step_is_in(adviser, SIGNS("torch/autograd/graph"));
}

/* Beam search is never compiled. */
static bool searches_beams(const Adviser *adviser) {
    for (size_t i = 0; i < adviser->step.count; i++)
        for (const FrameRow *frame = adviser->sites[i].call; frame; frame = caller_of(adviser->results, frame))
            if (is_in_file(frame, SIGNS("transformers/generation/")) && strstr(frame->function, "_beam_search"))
                return true;
    return false;
}

static bool compile_model(Adviser *adviser, Capture *capture) {
    size_t cache = growing_cache(adviser);
    bool grows = cache < adviser->step.count;
    Topic topic = step_is_in(adviser, SIGNS("transformers/generation/utils.py")) ? TOPIC_GENERATE
                  : step_is_in(adviser, SIGNS("transformers/trainer.py"))        ? TOPIC_MODEL
                                                                                 : TOPIC_CACHE;
    if (topic == TOPIC_CACHE && !(grows && keeps_cache(adviser)))
        return false;
    capture->advice =
        advice_on(adviser, topic,
                  grows && topic != TOPIC_MODEL ? where_at(stack_phrase(adviser, adviser->sites[cache].call))
                                                : capture->advice.where,
                  capture->advice.evidence);
    if (searches_beams(adviser) || outside_graphs(adviser->step).graphs > 0)
        capture->advice.remedy = NULL;
    capture->caution =
        "Its graphs freeze shapes and host values, so it records or compiles again whenever those change.";
    capture->compiler = &pytorch_framework;
    capture_only_model(adviser, capture, NULL);
    for (HazardKind kind = 0; kind < HAZARD_THREADS; kind++)
        if (kind != HAZARD_SHAPE || topic != TOPIC_MODEL)
            cover_hazards(adviser, capture, kind);
    return true;
}

const Framework transformers_framework = {
    .signs[OWN_FILES] = SIGNS("transformers/"),
    .signs[YIELDING_FILES] = SIGNS("transformers/masking_utils.py"),
    .signs[MACHINERY_FILES] = SIGNS("transformers/", "accelerate/"),
    .adapt = compile_model,
    .remedies = {
        [TOPIC_GENERATE] = {"transformers/generate", "Fix the size of the cache, so that generate() captures the model",
                            "Pass cache_implementation=\"static\" to generate(), which then compiles the model into "
                            "CUDA graphs. Make the longest call first, since a longer one compiles again."},
        [TOPIC_CACHE] = {"transformers/cache", "Fix the size of the cache, and compile the model",
                         "Pass a StaticCache as past_key_values, and after the prompt call "
                         "model.compile(mode=\"reduce-overhead\")."},
        [TOPIC_MODEL] = {"transformers/trainer", "Have the Trainer compile the model into graphs",
                         "Give its TrainingArguments torch_compile=True and torch_compile_mode=\"reduce-overhead\"."},
    }};
