#include "llm/layout.h"

#include "llm/models.h"
#include "llm/reference.h"

#include <math.h>

enum {
    MOST_SPLITS = 8,
    STAGES_IN_FLIGHT = 2,
    MOST_BATCH_PIECES = 64,
    MOST_HEAD_SIZE = 128,
    LINE_BYTES = 128,
    KIB = 1024
};

static int least(int a, int b) {
    return a < b ? a : b;
}

static int most(int a, int b) {
    return a > b ? a : b;
}

static int divided_up(int a, int b) {
    return (a + b - 1) / b;
}

static int in_lines(int bytes) {
    return divided_up(bytes, LINE_BYTES) * LINE_BYTES;
}

static int stage_count(const LlmProduct *product) {
    int whole = product->block_tiles / product->batch_tiles, rest = product->block_tiles % product->batch_tiles;
    return whole * divided_up(product->batch_tiles * product->tile_pieces, LLM_WORKERS) +
           divided_up(rest * product->tile_pieces, LLM_WORKERS);
}

static LlmProduct in_pieces_of(int piece_units, int rows, int columns, int blocks) {
    LlmProduct product = {.rows = rows, .columns = columns, .piece_units = piece_units};
    product.block_tiles = divided_up(rows / LLM_TILE_ROWS, blocks);
    product.tile_pieces = most(1, columns / LLM_UNIT_COLUMNS / piece_units);
    product.batch_tiles =
        most(1, least(least(LLM_MAX_BATCH_TILES, product.block_tiles), MOST_BATCH_PIECES / product.tile_pieces));
    for (int piece = 0; piece <= LLM_WORKERS; piece++)
        product.piece_in_tile[piece] = (uint8_t)(piece % product.tile_pieces);
    return product;
}

/* Into the fewest stages, and then into the shortest pieces, which keep the most warps at work. Several stages must fit
 * the shared memory. */
static LlmProduct cut(int rows, int columns, const LlmDevice *device) {
    const int longest = device->shared_bytes < 160 * KIB ? 4 : LLM_MAX_PIECE_UNITS;
    LlmProduct best = in_pieces_of(1, rows, columns, device->blocks);
    for (int units = 2; units <= longest; units++) {
        const LlmProduct product = in_pieces_of(units, rows, columns, device->blocks);
        if (columns % (units * LLM_UNIT_COLUMNS) == 0 && stage_count(&product) < stage_count(&best))
            best = product;
    }
    return best;
}

/* As many as let each warp take its positions at once. More would only give the next phase more to merge. */
static int lg_splits(const LlmModel *model, int blocks) {
    int lg = 0;
    while ((LLM_WORKERS * LLM_WARP_POSITIONS << lg) < model->context + model->tokens &&
           2 << lg <= least(MOST_SPLITS, blocks / model->kv_heads))
        lg++;
    return lg;
}

static bool is_short(const LlmDecoder *decoder, LlmPhase phase) {
    const LlmProduct *product = &decoder->products[phase];
    const int thread_quads = divided_up(product->columns / 4, LLM_WORKER_THREADS);
    return stage_count(product) == 1 && thread_quads <= (phase == LLM_DOWN ? 2 : 1) &&
           (phase != LLM_OUTPUT || decoder->splits <= 2);
}

static uint16_t *halves(const LlmDevice *device, int layers, int rows, int columns) {
    return device->input(device->context, NULL, (size_t)layers * (size_t)rows * (size_t)columns * sizeof(uint16_t));
}

static float *make_rope(const LlmModel *model, const LlmDevice *device) {
    float table[LLM_MAX_TOKENS * MOST_HEAD_SIZE], *next = table;
    for (int token = 0; token < model->tokens; token++) {
        for (int i = 0; i < model->head_size; i++) {
            double angle = llm_rope_angle(model, model->context + token, i % (model->head_size / 2));
            *next++ = (float)(i < model->head_size / 2 ? cos(angle) : sin(angle));
        }
    }
    return device->input(device->context, table, (size_t)(next - table) * sizeof *table);
}

static bool allocate_exchange(LlmDecoder *decoder, const LlmDevice *device) {
    const LlmModel *model = &decoder->model;
    const struct {
        float **vector;
        int count;
    } vectors[] = {{&decoder->input, model->width},
                   {&decoder->qkv, decoder->products[LLM_QKV].rows},
                   {&decoder->attended, decoder->splits * model->heads * model->head_size},
                   {&decoder->attended_logs, decoder->splits * model->heads * LLM_LOG_STRIDE},
                   {&decoder->middle, model->width},
                   {&decoder->gated, model->mlp_width},
                   {&decoder->last, model->width}};
    const size_t vector_count = sizeof vectors / sizeof *vectors;
    decoder->exchange_bytes = 2 * (size_t)decoder->blocks * sizeof *decoder->candidates;
    for (size_t i = 0; i < vector_count; i++)
        decoder->exchange_bytes += (size_t)in_lines(vectors[i].count * (int)sizeof(float));
    char *next = device->output(device->context, decoder->exchange_bytes);
    for (size_t i = 0; next && i < vector_count; i++) {
        *vectors[i].vector = (float *)next;
        next += in_lines(vectors[i].count * (int)sizeof(float));
    }
    decoder->candidates = (uint64_t *)next;
    float *const multiplied[] = {decoder->input, decoder->attended, decoder->middle, decoder->gated, decoder->last};
    for (LlmPhase phase = 0; phase <= LLM_HEAD; phase++)
        decoder->products[phase].vector = multiplied[phase];
    return next != NULL;
}

static bool allocate(LlmDecoder *decoder, const LlmDevice *device) {
    const LlmModel *model = &decoder->model;
    bool ok = true;
    for (LlmPhase phase = 0; phase <= LLM_HEAD; phase++) {
        LlmProduct *product = &decoder->products[phase];
        const int layers = phase == LLM_HEAD ? 1 : model->layers;
        const bool norms = phase != LLM_OUTPUT && phase != LLM_DOWN;
        ok = ok && (product->weights = halves(device, layers, product->rows, product->columns)) &&
             (!norms || (product->gains = halves(device, layers, 1, product->columns)));
    }
    const size_t tokens = (size_t)model->tokens;
    return ok && (decoder->head_gains = halves(device, model->layers, 2, model->head_size)) &&
           (decoder->cache = halves(device, model->layers, 2 * model->kv_heads * model->context, model->head_size)) &&
           (decoder->rope = make_rope(model, device)) && allocate_exchange(decoder, device) &&
           (decoder->new_rows = device->output(device->context, llm_new_row_values(model) * sizeof(uint16_t))) &&
           (decoder->logits = device->output(device->context, tokens * (size_t)model->vocabulary * sizeof(float))) &&
           (decoder->tokens = device->output(device->context, (tokens + 1) * sizeof(int))) &&
           (decoder->phase_ends = device->output(device->context, (size_t)llm_phase_count(model) * sizeof(uint64_t)));
}

static void fill(const LlmDecoder *decoder, const LlmDevice *device) {
    const LlmModel *model = &decoder->model;
    const LlmProduct *qkv = &decoder->products[LLM_QKV], *output = &decoder->products[LLM_OUTPUT],
                     *gate_up = &decoder->products[LLM_GATE_UP], *down = &decoder->products[LLM_DOWN],
                     *head = &decoder->products[LLM_HEAD];
    const int cache_rows = 2 * model->kv_heads * model->context;
    const bool tiled = decoder->tiled;
    const struct {
        uint16_t *matrix;
        int layer_rows, first_row, row_step;
        bool tiled;
    } places[] = {
        [LLM_EMBEDDINGS] = {head->weights, 0, 0, 1, tiled},
        [LLM_FINAL_GAINS] = {head->gains, 0, 0, 1, false},
        [LLM_ATTENTION_GAINS] = {qkv->gains, 1, 0, 1, false},
        [LLM_QUERY_WEIGHTS] = {qkv->weights, qkv->rows, 0, 1, tiled},
        [LLM_KEY_WEIGHTS] = {qkv->weights, qkv->rows, output->columns, 1, tiled},
        [LLM_VALUE_WEIGHTS] = {qkv->weights, qkv->rows, output->columns + model->kv_heads * model->head_size, 1, tiled},
        [LLM_QUERY_GAINS] = {decoder->head_gains, 2, 0, 1, false},
        [LLM_KEY_GAINS] = {decoder->head_gains, 2, 1, 1, false},
        [LLM_CACHED_KEYS] = {decoder->cache, cache_rows, 0, 2, false},
        [LLM_CACHED_VALUES] = {decoder->cache, cache_rows, 1, 2, false},
        [LLM_OUTPUT_WEIGHTS] = {output->weights, output->rows, 0, 1, tiled},
        [LLM_MLP_GAINS] = {gate_up->gains, 1, 0, 1, false},
        [LLM_GATE_WEIGHTS] = {gate_up->weights, gate_up->rows, 0, 2, tiled},
        [LLM_UP_WEIGHTS] = {gate_up->weights, gate_up->rows, 1, 2, tiled},
        [LLM_DOWN_WEIGHTS] = {down->weights, down->rows, 0, 1, tiled},
    };
    for (LlmTensorKind kind = 0; kind < sizeof places / sizeof *places; kind++)
        for (int layer = 0; layer < (places[kind].layer_rows ? model->layers : 1); layer++)
            device->fill(device->context, &(LlmFill){llm_tensor(model, kind, layer), places[kind].matrix,
                                                     layer * places[kind].layer_rows + places[kind].first_row,
                                                     places[kind].row_step, places[kind].tiled});
}

bool llm_lay_out(LlmDecoder *decoder, const LlmModel *model, bool tiled, const LlmDevice *device) {
    *decoder = (LlmDecoder){
        .model = *model,
        .blocks = device->blocks,
        .group = model->heads / model->kv_heads,
        .splits = 1 << lg_splits(model, device->blocks),
        .lg_splits = lg_splits(model, device->blocks),
        .tiled = tiled,
        .products = {[LLM_QKV] = cut((model->heads + 2 * model->kv_heads) * model->head_size, model->width, device),
                     [LLM_OUTPUT] = cut(model->width, model->heads * model->head_size, device),
                     [LLM_GATE_UP] = cut(2 * model->mlp_width, model->width, device),
                     [LLM_DOWN] = cut(model->width, model->mlp_width, device),
                     [LLM_HEAD] = cut(model->vocabulary, model->width, device)}};
    for (LlmPhase phase = 0; phase < LLM_HEAD; phase++)
        decoder->products[phase].is_short = is_short(decoder, phase);
    if (!allocate(decoder, device))
        return false;
    fill(decoder, device);
    return true;
}

/* For the phases from `first` to `last`. */
static LlmRoom room_for(const LlmDecoder *decoder, LlmPhase first, LlmPhase last, int most_slots, int shared_bytes) {
    const LlmModel *model = &decoder->model;
    int sum_bytes = 0, input_bytes = 0, slot_bytes = 0;
    for (LlmPhase phase = first; phase <= last && phase <= LLM_HEAD; phase++) {
        const LlmProduct *product = &decoder->products[phase];
        const int pieces = product->batch_tiles * product->tile_pieces;
        const int turns = product->block_tiles > product->batch_tiles ? 2 : 1;
        sum_bytes =
            most(sum_bytes, product->is_short ? 32 * LLM_SHORT_ROW_BYTES : turns * pieces * LLM_PIECE_SUM_BYTES);
        input_bytes = most(input_bytes, product->columns * (int)sizeof(float));
        slot_bytes = most(slot_bytes, least(LLM_WORKERS, pieces) * product->piece_units * LLM_UNIT_BYTES);
    }
    if (first <= LLM_ATTENTION && LLM_ATTENTION <= last)
        input_bytes = most(input_bytes, LLM_ATTENTION_BYTES(model->head_size, decoder->group));
    LlmRoom room = {.input_at = in_lines(LLM_SUMS_AT + sum_bytes), .slot_bytes = slot_bytes};
    room.ring_at = in_lines(room.input_at + input_bytes);
    room.slots =
        slot_bytes ? most(1, least(least(LLM_MAX_SLOTS, most_slots), (shared_bytes - room.ring_at) / slot_bytes)) : 0;
    room.in_flight = least(room.slots, STAGES_IN_FLIGHT);
    return room;
}

LlmRoom llm_phase_room(const LlmDecoder *decoder, LlmPhase phase, int shared_bytes) {
    const int stages = phase <= LLM_HEAD ? stage_count(&decoder->products[phase]) : 0;
    return room_for(decoder, phase, phase, stages, (shared_bytes - KIB) / 2);
}

LlmRoom llm_round_room(const LlmDecoder *decoder, int shared_bytes) {
    return room_for(decoder, 0, LLM_CHOICE, LLM_MAX_SLOTS, shared_bytes);
}

int llm_phase_count(const LlmModel *model) {
    return llm_phase_number(model, LLM_CHOICE, (LlmPlace){model->tokens, 0}) + 1;
}

void llm_phase_times(const LlmModel *model, const uint64_t *phase_ends, double ns[LLM_PHASES]) {
    for (LlmPhase phase = 0; phase < LLM_PHASES; phase++) {
        const int layers = phase == LLM_HEAD || phase == LLM_CHOICE ? 1 : model->layers;
        int64_t sum = 0;
        for (int i = 0; i < model->tokens * layers; i++) {
            int number = llm_phase_number(model, phase, (LlmPlace){i / layers + (phase == LLM_CHOICE), i % layers});
            sum += (int64_t)(phase_ends[number] - phase_ends[number - 1]);
        }
        ns[phase] = (double)sum / model->tokens;
    }
}
