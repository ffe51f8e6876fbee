#include "llm/reference.h"

#include "llm/models.h"
#include "parallel.h"

#include <math.h>
#include <stdlib.h>

enum { LANES = 8, STRETCH = 512, ROWS_A_TASK = 32, MOST_HEAD_SIZE = 128 };

/* Of a multiple of LANES values. Separate sums let the compiler use vectors. */
static double dot(const double *a, const double *b, int count) {
    double sums[LANES] = {0}, sum = 0;
    for (int i = 0; i < count; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum;
}

static void generate(LlmTensor tensor, int row, int first, int count, double *values) {
    for (int i = 0; i < count; i++)
        values[i] = llm_from_bf16(llm_element(&tensor, row, first + i));
}

/* Each array of doubles has a row for each token. */
typedef struct {
    const LlmModel *model;
    const uint16_t *stored_rows;
    int layer;
    double *stream, *normed, *queries, *keys, *values, *attended, *gate, *up, *logits;
} Pass;

typedef struct {
    LlmTensor weights;
    int tokens;
    const double *inputs;
    double *sums;
} Product;

static void multiply_rows(size_t task, void *context) {
    const Product *product = context;
    const int rows = product->weights.rows, columns = product->weights.columns, first_row = (int)task * ROWS_A_TASK;
    double weights[STRETCH] = {0};
    for (int row = first_row; row < rows && row < first_row + ROWS_A_TASK; row++) {
        for (int first = 0; first < columns; first += STRETCH) {
            const int count = columns - first < STRETCH ? columns - first : STRETCH;
            generate(product->weights, row, first, count, weights);
            for (ptrdiff_t token = 0; token < product->tokens; token++)
                product->sums[token * rows + row] += dot(weights, product->inputs + token * columns + first, count);
        }
    }
}

static void add_product(const Pass *pass, LlmTensorKind kind, const double *inputs, double *sums) {
    Product product = {llm_tensor(pass->model, kind, pass->layer), pass->model->tokens, inputs, sums};
    parallel_for((size_t)(product.weights.rows + ROWS_A_TASK - 1) / ROWS_A_TASK, multiply_rows, &product);
}

static void multiply(const Pass *pass, LlmTensorKind kind, const double *inputs, double *outputs) {
    const size_t rows = (size_t)llm_tensor(pass->model, kind, pass->layer).rows;
    memset(outputs, 0, (size_t)pass->model->tokens * rows * sizeof *outputs);
    add_product(pass, kind, inputs, outputs);
}

/* Of so many vectors for each token. */
static void norm(const Pass *pass, LlmTensorKind kind, int vectors, const double *inputs, double *outputs) {
    const LlmTensor gains = llm_tensor(pass->model, kind, pass->layer);
    const int size = gains.columns;
    for (int vector = 0; vector < vectors * pass->model->tokens; vector++, inputs += size, outputs += size) {
        double scale = 1 / sqrt(dot(inputs, inputs, size) / size + pass->model->epsilon);
        for (int i = 0; i < size; i++)
            outputs[i] = inputs[i] * scale * llm_from_bf16(llm_element(&gains, 0, i));
    }
}

static void rotate(const LlmModel *model, int heads, double *vectors) {
    const int half = model->head_size / 2;
    for (int head = 0; head < heads * model->tokens; head++, vectors += model->head_size) {
        for (int i = 0; i < half; i++) {
            double angle = llm_rope_angle(model, model->context + head / heads, i);
            double front = vectors[i], back = vectors[half + i];
            vectors[i] = front * cos(angle) - back * sin(angle);
            vectors[half + i] = back * cos(angle) + front * sin(angle);
        }
    }
}

static size_t new_row_at(const Pass *pass, int kv_head, int token, bool is_value) {
    const LlmModel *model = pass->model;
    return (size_t)((((pass->layer * model->kv_heads + kv_head) * model->tokens + token) * 2 + is_value)) *
           (size_t)model->head_size;
}

static const double *exact_row(const Pass *pass, int kv_head, int token, bool is_value) {
    const LlmModel *model = pass->model;
    return (is_value ? pass->values : pass->keys) + ((ptrdiff_t)token * model->kv_heads + kv_head) * model->head_size;
}

static void read_cache(const Pass *pass, int kv_head, int position, bool is_value, double *row) {
    const LlmModel *model = pass->model;
    const int token = position - model->context;
    if (token < 0)
        generate(llm_tensor(model, is_value ? LLM_CACHED_VALUES : LLM_CACHED_KEYS, pass->layer),
                 kv_head * model->context + position, 0, model->head_size, row);
    for (int i = 0; token >= 0 && i < model->head_size; i++)
        row[i] = pass->stored_rows
                     ? llm_from_bf16(pass->stored_rows[new_row_at(pass, kv_head, token, is_value) + (size_t)i])
                     : exact_row(pass, kv_head, token, is_value)[i];
}

/* A double holds the exponential of any score that these models make, so no maximum is taken off. */
static void attend(size_t task, void *context) {
    const Pass *pass = context;
    const LlmModel *model = pass->model;
    const int head = (int)task, size = model->head_size, kv_head = head / (model->heads / model->kv_heads);
    double key[MOST_HEAD_SIZE] = {0}, value[MOST_HEAD_SIZE] = {0}, totals[LLM_MAX_TOKENS] = {0};
    for (int position = 0; position < model->context + model->tokens; position++) {
        read_cache(pass, kv_head, position, false, key);
        read_cache(pass, kv_head, position, true, value);
        for (int token = position < model->context ? 0 : position - model->context; token < model->tokens; token++) {
            const ptrdiff_t at = ((ptrdiff_t)token * model->heads + head) * size;
            const double weight = exp(dot(pass->queries + at, key, size) / sqrt(size));
            totals[token] += weight;
            for (int i = 0; i < size; i++)
                pass->attended[at + i] += (value[i] - pass->attended[at + i]) * (weight / totals[token]);
        }
    }
}

static void run_attention(const Pass *pass) {
    const LlmModel *model = pass->model;
    norm(pass, LLM_ATTENTION_GAINS, 1, pass->stream, pass->normed);
    multiply(pass, LLM_QUERY_WEIGHTS, pass->normed, pass->queries);
    multiply(pass, LLM_KEY_WEIGHTS, pass->normed, pass->keys);
    multiply(pass, LLM_VALUE_WEIGHTS, pass->normed, pass->values);
    if (model->norms_heads) {
        norm(pass, LLM_QUERY_GAINS, model->heads, pass->queries, pass->queries);
        norm(pass, LLM_KEY_GAINS, model->kv_heads, pass->keys, pass->keys);
    }
    rotate(model, model->heads, pass->queries);
    rotate(model, model->kv_heads, pass->keys);
    memset(pass->attended, 0, (size_t)model->tokens * (size_t)model->heads * (size_t)model->head_size * sizeof(double));
    parallel_for((size_t)model->heads, attend, (void *)pass);
    add_product(pass, LLM_OUTPUT_WEIGHTS, pass->attended, pass->stream);
}

static void run_mlp(const Pass *pass) {
    norm(pass, LLM_MLP_GAINS, 1, pass->stream, pass->normed);
    multiply(pass, LLM_GATE_WEIGHTS, pass->normed, pass->gate);
    multiply(pass, LLM_UP_WEIGHTS, pass->normed, pass->up);
    for (int i = 0; i < pass->model->tokens * pass->model->mlp_width; i++)
        pass->gate[i] *= pass->up[i] / (1 + exp(-pass->gate[i]));
    add_product(pass, LLM_DOWN_WEIGHTS, pass->gate, pass->stream);
}

static void keep_new_rows(const Pass *pass, float *new_rows) {
    const LlmModel *model = pass->model;
    for (int row = 0; row < 2 * model->kv_heads * model->tokens; row++) {
        const int kv_head = row / 2 / model->tokens, token = row / 2 % model->tokens;
        for (int i = 0; i < model->head_size; i++)
            new_rows[new_row_at(pass, kv_head, token, row % 2) + (size_t)i] =
                (float)exact_row(pass, kv_head, token, row % 2)[i];
    }
}

size_t llm_new_row_values(const LlmModel *model) {
    return new_row_at(&(Pass){.model = model, .layer = model->layers}, 0, 0, false);
}

bool llm_reference(const LlmModel *model, const int *tokens, const uint16_t *stored_rows, float *logits,
                   float *new_rows) {
    const int queries = model->heads * model->head_size, keys = model->kv_heads * model->head_size;
    Pass pass = {.model = model, .stored_rows = stored_rows};
    const struct {
        double **array;
        int width;
    } arrays[] = {{&pass.stream, model->width},
                  {&pass.normed, model->width},
                  {&pass.queries, queries},
                  {&pass.keys, keys},
                  {&pass.values, keys},
                  {&pass.attended, queries},
                  {&pass.gate, model->mlp_width},
                  {&pass.up, model->mlp_width},
                  {&pass.logits, model->vocabulary}};
    const size_t array_count = sizeof arrays / sizeof *arrays;
    bool allocated = true;
    for (size_t i = 0; i < array_count; i++)
        allocated &=
            (*arrays[i].array = calloc((size_t)model->tokens * (size_t)arrays[i].width, sizeof(double))) != NULL;
    if (allocated) {
        for (ptrdiff_t token = 0; token < model->tokens; token++)
            generate(llm_tensor(model, LLM_EMBEDDINGS, 0), tokens[token], 0, model->width,
                     pass.stream + token * model->width);
        for (; pass.layer < model->layers; pass.layer++) {
            run_attention(&pass);
            keep_new_rows(&pass, new_rows);
            run_mlp(&pass);
        }
        pass.layer = 0;
        norm(&pass, LLM_FINAL_GAINS, 1, pass.stream, pass.normed);
        multiply(&pass, LLM_EMBEDDINGS, pass.normed, pass.logits);
        for (int i = 0; i < model->tokens * model->vocabulary; i++)
            logits[i] = (float)pass.logits[i];
    }
    for (size_t i = 0; i < array_count; i++)
        free(*arrays[i].array);
    return allocated;
}
