#include "llm/check.h"

#include "llm/reference.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const LlmModel *model;
    const LlmResults *results;
} Round;

static size_t logit_count(const LlmModel *model) {
    return (size_t)model->tokens * (size_t)model->vocabulary;
}

static bool choices_are_greedy(lt_job *job, const LlmModel *model, const LlmResults *results) {
    if (results->tokens[0] != LLM_FIRST_TOKEN)
        lt_wrong(job, "the first token is %d, and should be %d", results->tokens[0], LLM_FIRST_TOKEN);
    for (int token = 0; token < model->tokens; token++) {
        const float *logits = results->logits + (ptrdiff_t)token * model->vocabulary;
        int best = 0;
        float top = logits[0];
        for (int i = 0; i < model->vocabulary; i++) {
            if (!isfinite(logits[i])) {
                lt_wrong(job, "logit %d of token %d is %g", i, token, logits[i]);
                return false;
            }
            if (logits[i] > top) {
                top = logits[i];
                best = i;
            }
        }
        if (results->tokens[token + 1] != best)
            lt_wrong(job, "%d was chosen after token %d, whose best logit is %d", results->tokens[token + 1], token,
                     best);
    }
    return lt_ok(job);
}

static void compute_reference(lt_job *job, void *out, const void *context) {
    const Round *round = context;
    float *logits = out;
    if (!llm_reference(round->model, round->results->tokens, round->results->new_rows, logits,
                       logits + logit_count(round->model)))
        lt_fail(job, "there is too little host memory for the reference");
}

/* FNV-1a. */
static uint64_t digest(uint64_t so_far, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        so_far = (so_far ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return so_far;
}

/* Every round of a variant gives the same bits, so a run computes few of these. */
static void fetch_reference(lt_job *job, const Round *round, float *exact, size_t bytes) {
    const LlmModel *model = round->model;
    const double shape[] = {model->layers,      model->width,     model->mlp_width,  model->heads,
                            model->kv_heads,    model->head_size, model->vocabulary, model->norms_heads,
                            model->scales_rope, model->rope_base, model->epsilon,    model->embedding_deviation,
                            model->context,     model->tokens};
    uint64_t inputs = digest(0xcbf29ce484222325, shape, sizeof shape);
    inputs = digest(inputs, round->results->tokens, (size_t)model->tokens * sizeof(int));
    inputs = digest(inputs, round->results->new_rows, llm_new_row_values(model) * sizeof(uint16_t));
    char name[32];
    snprintf(name, sizeof name, "reference %016" PRIx64, inputs);
    lt_once_per_run(job, name, exact, bytes, compute_reference, round);
}

static double logits_error(const float *found, const float *exact, int count) {
    double errors = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        double error = (double)found[i] - exact[i];
        errors += error * error;
        squares += (double)exact[i] * exact[i];
    }
    return sqrt(errors / squares);
}

/* Beyond what rounding to bf16 explains, which is half a step. NaN if a value is. */
static double row_error(const uint16_t *found, const float *exact, int count) {
    double errors = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        double half_step = llm_from_bf16(found[i] & 0x7f80) / 256.0;
        double excess = fabs((double)llm_from_bf16(found[i]) - exact[i]) - half_step;
        errors += excess < 0 ? 0 : excess * excess;
        squares += (double)exact[i] * exact[i];
    }
    return sqrt(errors / squares);
}

/* Rows come first, layer by layer, so that the message names the place where a fault first shows. */
static double compare(lt_job *job, const Round *round, const float *exact, double tolerance) {
    const LlmModel *model = round->model;
    const float *exact_rows = exact + logit_count(model);
    double worst = 0;
    for (int row = 0; row < 2 * model->layers * model->kv_heads * model->tokens && lt_ok(job); row++) {
        const ptrdiff_t at = (ptrdiff_t)row * model->head_size;
        const int head = row / 2 / model->tokens;
        double error = row_error(round->results->new_rows + at, exact_rows + at, model->head_size);
        if (!(error <= tolerance))
            lt_wrong(
                job,
                "the new %s of token %d in layer %d, KV head %d, has a relative error of %.2g, and the limit is %.2g",
                row % 2 ? "value" : "key", row / 2 % model->tokens, head / model->kv_heads, head % model->kv_heads,
                error, tolerance);
        worst = fmax(worst, error);
    }
    for (int token = 0; token < model->tokens && lt_ok(job); token++) {
        const ptrdiff_t at = (ptrdiff_t)token * model->vocabulary;
        double error = logits_error(round->results->logits + at, exact + at, model->vocabulary);
        if (!(error <= tolerance))
            lt_wrong(job, "the logits of token %d have a relative error of %.2g, and the limit is %.2g", token, error,
                     tolerance);
        worst = fmax(worst, error);
    }
    return worst;
}

double llm_check(lt_job *job, const LlmModel *model, const LlmResults *results, double tolerance) {
    if (!choices_are_greedy(job, model, results))
        return INFINITY;
    const Round round = {model, results};
    const size_t bytes = (logit_count(model) + llm_new_row_values(model)) * sizeof(float);
    float *exact = malloc(bytes);
    if (!exact) {
        lt_fail(job, "there is too little host memory for the reference");
        return INFINITY;
    }
    fetch_reference(job, &round, exact, bytes);
    double error = lt_ok(job) ? compare(job, &round, exact, tolerance) : INFINITY;
    free(exact);
    return error;
}
