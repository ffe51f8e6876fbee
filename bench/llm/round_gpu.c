#include "llm/round.h"

#include "cuda_ok.h"
#include "llm/models.h"
#include "llm/plans.h"
#include "llm/reference.h"

static void *allocate_input(void *job, const void *contents, size_t bytes) {
    return lt_device_input(job, contents, bytes);
}

static void *allocate_output(void *job, size_t bytes) {
    return lt_device_output(job, bytes);
}

static void fill(void *job, const LlmFill *tensor) {
    const char *error = lt_ok(job) ? llm_fill(tensor, lt_lend_stream(job, 0)) : NULL;
    if (error)
        lt_fail(job, "generating the weights: %s", error);
}

typedef struct {
    void *memory;
    size_t bytes;
} Span;

static const char *read_through(void *context, lt_stream stream) {
    const Span *span = context;
    return llm_read_through(span->memory, span->bytes, stream);
}

/* Over many times the L2 cache, which is also long enough that the start and end of a launch hardly count. */
static void measure_bandwidth(lt_job *job, void *out, const void *context) {
    (void)context;
    Span span = {.bytes = 24 * lt_gpu(job).l2_bytes};
    span.memory = lt_device_random(job, LT_UINT32, span.bytes / sizeof(uint32_t), 0, UINT32_MAX, 0);
    double ns = span.memory ? lt_time_call(job, read_through, &span) : -1;
    if (ns <= 0)
        lt_fail(job, "the GPU's bandwidth could not be measured");
    *(double *)out = 1e9 * (double)span.bytes / ns;
}

static void sample_phases(lt_job *job, const LlmRound *round) {
    static const char *const metrics[LLM_PHASES] = {"phase_qkv",  "phase_output",    "phase_gate_up", "phase_down",
                                                    "phase_head", "phase_attention", "phase_choice"};
    const LlmModel *model = &round->decoder.model;
    double ns[LLM_PHASES];
    if (!lt_download(job, round->phase_ends, round->decoder.phase_ends,
                     (size_t)llm_phase_count(model) * sizeof(uint64_t)))
        return;
    llm_phase_times(model, round->phase_ends, ns);
    for (LlmPhase phase = 0; phase < LLM_PHASES; phase++)
        lt_sample(job, metrics[phase], ns[phase], "ns");
}

static void check(lt_job *job, void *context) {
    const LlmRound *round = context;
    const LlmDecoder *decoder = &round->decoder;
    const LlmModel *model = &decoder->model;
    const LlmResults *results = &round->results;
    const size_t tokens = (size_t)model->tokens;
    if (!lt_download(job, results->tokens, decoder->tokens, (tokens + 1) * sizeof(int)) ||
        !lt_download(job, results->logits, decoder->logits, tokens * (size_t)model->vocabulary * sizeof(float)) ||
        !lt_download(job, results->new_rows, decoder->new_rows, llm_new_row_values(model) * sizeof(uint16_t)))
        return;
    lt_sample(job, "error", llm_check(job, model, results, decoder->tiled ? LLM_TOLERANCE : LLM_BF16_TOLERANCE),
              "relative");
    lt_sample(job, "token_bytes", llm_token_bytes(model), "bytes");
    lt_sample(job, "read_bandwidth", round->read_bytes_a_second, "bytes/s");
    if (decoder->tiled)
        sample_phases(job, round);
}

const LlmRound *llm_prepare_round(lt_job *job, bool for_library) {
    const LlmModel model = llm_model_of(job);
    const size_t tokens = (size_t)model.tokens;
    const int sms = (int)lt_value(job, "sms"), all_sms = lt_gpu(job).sm_count;
    lt_require_architecture(job, LLM_ARCHITECTURE, "bf16");
    if (sms > all_sms)
        lt_skip(job, "sms is %d, and this GPU has %d", sms, all_sms);
    LlmRound *round = lt_state(job, sizeof *round);
    int gpu = 0;
    if (!round || !CUDA_OK(job, cudaGetDevice, &gpu) ||
        !CUDA_OK(job, cudaDeviceGetAttribute, &round->shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu))
        return NULL;
    const LlmDevice device = {sms ? sms : all_sms, round->shared_bytes, job, allocate_input, allocate_output, fill};
    if (!llm_lay_out(&round->decoder, &model, !for_library, &device) ||
        !CUDA_OK(job, cudaStreamSynchronize, lt_lend_stream(job, 0)))
        return NULL;
    round->results = (LlmResults){lt_state(job, (tokens + 1) * sizeof(int)),
                                  lt_state(job, tokens * (size_t)model.vocabulary * sizeof(float)),
                                  lt_state(job, llm_new_row_values(&model) * sizeof(uint16_t))};
    round->phase_ends = lt_state(job, (size_t)llm_phase_count(&model) * sizeof(uint64_t));
    lt_once_per_run(job, "bandwidth", &round->read_bytes_a_second, sizeof(double), measure_bandwidth, NULL);
    lt_set_items(job, model.tokens);
    lt_set_check(job, check, round);
    return lt_ok(job) ? round : NULL;
}

void llm_add_split_phase(lt_job *job, const LlmRound *round, LlmPhase phase, LlmPlace place) {
    llm_add_phase(job, &round->decoder, llm_phase_room(&round->decoder, phase, round->shared_bytes), phase, place);
}
