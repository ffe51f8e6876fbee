#include "bench/plain_decoder.h"

#include "llm/models.h"
#include "llm/reference.h"

#include <math.h>

enum { MOST_VALUES = 1024, FAULTY_LAYER = 1, STALE_VALUES = 12 };

typedef struct {
    const LlmModel *model;
    LlmFault fault;
    LlmResults results;
    int token, layer;
    float stream[MOST_VALUES], gated[MOST_VALUES];
} Decoding;

static float element(const LlmTensor *tensor, int row, int column) {
    return llm_from_bf16(llm_element(tensor, row, column));
}

static void add_product(const Decoding *at, LlmTensorKind kind, const float *vector, float *sums) {
    const LlmTensor matrix = llm_tensor(at->model, kind, at->layer);
    for (int row = 0; row < matrix.rows; row++) {
        float sum = 0;
        for (int i = 0; i < matrix.columns; i++)
            sum += element(&matrix, row, i) *
                   (at->fault == BF16_INPUTS ? llm_from_bf16(llm_to_bf16(vector[i])) : vector[i]);
        sums[row] += sum;
    }
}

static void norm(const Decoding *at, LlmTensorKind kind, float *normed) {
    const LlmTensor gains = llm_tensor(at->model, kind, at->layer);
    const bool missed = at->fault == MISSED_GAINS && at->layer == FAULTY_LAYER;
    float mean_square = at->fault == WRONG_EPSILON ? at->model->epsilon / 10 : at->model->epsilon;
    for (int i = 0; i < gains.columns; i++)
        mean_square += at->stream[i] * at->stream[i] / (float)gains.columns;
    for (int i = 0; i < gains.columns; i++)
        normed[i] = at->stream[i] / sqrtf(mean_square) * (missed ? 1 : element(&gains, 0, i));
}

static void rotate(const Decoding *at, int heads, float *head) {
    const int size = at->model->head_size,
              position = at->model->context + at->token + (at->fault == POSITION_OFF_BY_ONE);
    for (; heads > 0; heads--, head += size) {
        for (int i = 0; i < size / 2; i++) {
            const double angle =
                position / pow(at->fault == WRONG_ROPE_BASE ? 1e4 : at->model->rope_base, 2.0 * i / size);
            const int a = at->fault == NEIGHBOURS_PAIRED ? 2 * i : i,
                      b = a + (at->fault == NEIGHBOURS_PAIRED ? 1 : size / 2);
            const double turned = head[a] * cos(angle) - head[b] * sin(angle);
            head[b] = (float)(head[b] * cos(angle) + head[a] * sin(angle));
            head[a] = (float)turned;
        }
    }
}

static uint16_t *new_row(const Decoding *at, int kv_head, int token, bool is_value) {
    const LlmModel *model = at->model;
    const ptrdiff_t row = ((at->layer * model->kv_heads + kv_head) * model->tokens + token) * 2 + is_value;
    return at->results.new_rows + row * model->head_size;
}

static void read_row(const Decoding *at, int kv_head, int position, bool is_value, float *row) {
    const LlmModel *model = at->model;
    const LlmTensor cache = llm_tensor(model, is_value ? LLM_CACHED_VALUES : LLM_CACHED_KEYS, at->layer);
    for (int i = 0; i < model->head_size; i++)
        row[i] = position < model->context
                     ? element(&cache, kv_head * model->context + position, i)
                     : llm_from_bf16(new_row(at, kv_head, position - model->context, is_value)[i]);
}

static void attend(const Decoding *at, int head, const float *query, float *mean) {
    const LlmModel *model = at->model;
    const int kv_head = at->fault == WRONG_KV_HEAD ? head % model->kv_heads : head / (model->heads / model->kv_heads);
    const bool reads_stale = at->fault == STALE_CACHE_ROW && at->layer == FAULTY_LAYER && head == 0;
    float total = 0, key[MOST_VALUES] = {0}, value[MOST_VALUES] = {0};
    for (int position = at->fault == SKIPPED_POSITION; position <= model->context + at->token; position++) {
        const int read = position - (reads_stale && position == model->context);
        read_row(at, kv_head, read, false, key);
        read_row(at, kv_head, read, true, value);
        float score = 0;
        for (int i = 0; i < model->head_size; i++)
            score += query[i] * key[i];
        const float weight = expf(score / sqrtf((float)model->head_size));
        for (int i = 0; i < model->head_size; i++)
            mean[i] += weight * value[i];
        total += weight;
    }
    for (int i = 0; i < model->head_size; i++)
        mean[i] /= total;
}

static void run_layer(Decoding *at) {
    const LlmModel *model = at->model;
    const int size = model->head_size;
    float normed[MOST_VALUES] = {0}, queries[MOST_VALUES] = {0}, keys[MOST_VALUES] = {0}, values[MOST_VALUES] = {0},
          attended[MOST_VALUES] = {0}, gate[MOST_VALUES] = {0}, up[MOST_VALUES] = {0};
    norm(at, LLM_ATTENTION_GAINS, normed);
    add_product(at, LLM_QUERY_WEIGHTS, normed, queries);
    add_product(at, LLM_KEY_WEIGHTS, normed, keys);
    add_product(at, LLM_VALUE_WEIGHTS, normed, values);
    rotate(at, model->heads, queries);
    rotate(at, model->kv_heads, keys);
    for (int i = 0; i < model->kv_heads * size; i++) {
        new_row(at, i / size, at->token, false)[i % size] = llm_to_bf16(keys[i]);
        new_row(at, i / size, at->token, true)[i % size] = llm_to_bf16(values[i]);
    }
    if (at->fault == DROPPED_LAYER && at->layer == FAULTY_LAYER)
        return;
    for (ptrdiff_t head = 0; head < model->heads; head++)
        attend(at, (int)head, queries + head * size, attended + head * size);
    add_product(at, LLM_OUTPUT_WEIGHTS, attended, at->stream);
    norm(at, LLM_MLP_GAINS, normed);
    add_product(at, LLM_GATE_WEIGHTS, normed, gate);
    add_product(at, LLM_UP_WEIGHTS, normed, up);
    for (int i = at->fault == STALE_MLP_VALUES && at->layer == FAULTY_LAYER ? STALE_VALUES : 0; i < model->mlp_width;
         i++)
        at->gated[i] = gate[i] / (1 + expf(-gate[i])) * up[i];
    add_product(at, LLM_DOWN_WEIGHTS, at->gated, at->stream);
}

LlmResults plain_llm_decode(lt_job *job, const LlmModel *model, LlmFault fault) {
    const size_t tokens = (size_t)model->tokens;
    const LlmTensor embeddings = llm_tensor(model, LLM_EMBEDDINGS, 0);
    Decoding at = {model,
                   fault,
                   {lt_state(job, (tokens + 1) * sizeof(int)),
                    lt_state(job, tokens * (size_t)model->vocabulary * sizeof(float)),
                    lt_state(job, llm_new_row_values(model) * sizeof(uint16_t))}};
    at.results.tokens[0] = LLM_FIRST_TOKEN;
    for (; at.token < model->tokens; at.token++) {
        float normed[MOST_VALUES] = {0}, *logits = at.results.logits + (ptrdiff_t)at.token * model->vocabulary;
        for (int i = 0; i < model->width; i++)
            at.stream[i] = element(&embeddings, at.results.tokens[at.token], i);
        for (; at.layer < model->layers; at.layer++)
            run_layer(&at);
        at.layer = 0;
        norm(&at, LLM_FINAL_GAINS, normed);
        add_product(&at, LLM_EMBEDDINGS, normed, logits);
        int *best = &at.results.tokens[at.token + 1];
        for (int i = 0; i < model->vocabulary; i++)
            *best = logits[i] > logits[*best] ? i : *best;
    }
    return at.results;
}
