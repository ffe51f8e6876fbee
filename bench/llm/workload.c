/* Greedy decoding of a Llama-style language model, for one sequence. */
#include "llm/models.h"
#include "llm/plans.h"

static const lt_parameter parameters[] = {
    {"model", "whose shape and family the weights are generated for", .choices = LLM_MODEL_NAMES},
    {"context", "positions in the cache when a round starts", .initial = 128, .min = 1, .max = 4096},
    {"tokens", "decoded in a round", .initial = 8, .min = 1, .max = LLM_MAX_TOKENS, .optional = true},
    {"decoder_layers", "0 keeps the model's own, here and below", .max = 128, .optional = true},
    {"width", "of the residual stream; a multiple of 64", .max = 8192, .optional = true},
    {"mlp_width", "a multiple of 64", .max = 16384, .optional = true},
    {"heads", "of queries; 1 to 8 times kv_heads", .max = 64, .optional = true},
    {"kv_heads", "of keys and values", .max = 64, .optional = true},
    {"head_size", "64 or 128", .max = 128, .optional = true},
    {"vocabulary", "a multiple of 8", .max = 262144, .optional = true},
    {"sms", "that our own kernels share the work among; 0 for all", .max = 1024, .optional = true},
    {0},
};

LlmModel llm_model_of(lt_job *job) {
    LlmModel model = llm_preset((LlmPreset)lt_value(job, "model"));
    const struct {
        const char *parameter;
        int *field;
    } settings[] = {{"context", &model.context},   {"tokens", &model.tokens},       {"decoder_layers", &model.layers},
                    {"width", &model.width},       {"mlp_width", &model.mlp_width}, {"heads", &model.heads},
                    {"kv_heads", &model.kv_heads}, {"head_size", &model.head_size}, {"vocabulary", &model.vocabulary}};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        if (lt_value(job, settings[i].parameter))
            *settings[i].field = (int)lt_value(job, settings[i].parameter);
    const char *fault = llm_model_fault(&model);
    if (fault)
        lt_fail(job, "%s", fault);
    return model;
}

static const lt_variant variants[] = {
    {"cublas", "cuBLASLt products with small kernels between them, nine launches a layer", LT_ONE_LANE,
     LT_IF_CUDA(llm_build_cublas)},
    {"split", "five launches a layer, each of which requests its weights before it waits", LT_PDL | LT_ONE_LANE,
     LT_IF_CUDA(llm_build_split)},
    {"cooperative", "one launch, with a grid barrier between the same phases", LT_ONE_LANE | LT_FUSED,
     LT_IF_CUDA(llm_build_cooperative)},
    {"fused", "one launch with no grid barrier, in which the weights never stop streaming", LT_ONE_LANE,
     LT_IF_CUDA(llm_build_fused)},
    {0},
};

static const lt_sweep sweeps[] = {
    {LT_DEFAULT, "cublas,split", NULL, "context=128", .headline = true},
    {LT_DEFAULT, "cooperative,fused", "stream", "context=128"},
    {LT_FULL, "cublas,split", "stream,graph,graph-pdl", "model=" LLM_MODEL_NAMES " context=128,2048"},
    {LT_FULL, "cooperative,fused", "stream", "model=" LLM_MODEL_NAMES " context=128,2048"},
    {0},
};

static const lt_workload llm = {
    .name = "llm",
    .description = "greedy decoding of a Llama-style language model, with bf16 weights",
    .item = "token",
    .baseline = "cublas",
    .size_parameter = "context",
    .parameters = parameters,
    .variants = variants,
    .sweeps = sweeps,
    .size_axis = "positions in the cache",
    .topic = "llm",
};

LT_REGISTER(llm)
