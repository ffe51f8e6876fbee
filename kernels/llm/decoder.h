/* A model in the GPU's memory, and how its work is shared out. Every kernel takes an LlmDecoder. */
#pragma once

#include "llm/model.h"

/* Those that are a matrix product come first. */
typedef enum { LLM_QKV, LLM_OUTPUT, LLM_GATE_UP, LLM_DOWN, LLM_HEAD, LLM_ATTENTION, LLM_CHOICE, LLM_PHASES } LlmPhase;

enum {
    LLM_PRODUCTS = LLM_HEAD + 1,
    LLM_LAYER_PHASES = 5,
    LLM_ARCHITECTURE = 80,

    /* A block has so many warps that multiply, one that finishes their sums, and one that loads weights. */
    LLM_WORKERS = 8,
    LLM_WORKER_THREADS = 32 * LLM_WORKERS,
    LLM_THREADS = LLM_WORKER_THREADS + 64,

    /* A matrix is cut into tiles of whole rows, a tile into pieces, which one warp takes, and a piece into units, which
     * one tensor instruction takes. A stage is a piece for each worker, and a batch is the tiles finished together. */
    LLM_TILE_ROWS = 8,
    LLM_UNIT_COLUMNS = 32,
    LLM_UNIT_BYTES = 2 * LLM_TILE_ROWS * LLM_UNIT_COLUMNS,
    LLM_MAX_PIECE_UNITS = 9,
    LLM_MAX_BATCH_TILES = 32 / LLM_TILE_ROWS,
    LLM_PIECE_SUM_BYTES = 2 * LLM_TILE_ROWS * 4,
    LLM_SHORT_ROW_BYTES = 2 * LLM_WORKERS * 4 + 16, /* the padding keeps rows in different banks */
    LLM_MAX_SLOTS = 16,

    LLM_MAX_GROUP = 8,       /* query heads for one KV head */
    LLM_WARP_POSITIONS = 16, /* that a warp attends to at a time */
    LLM_LOG_STRIDE = 32,     /* every block reads each head's log, and readers of one cache line take turns */
};

typedef struct {
    uint16_t *weights; /* [layer][row][column], or in tiles. The rows of gate and up take turns */
    uint16_t *gains;   /* [layer][column], if a norm comes before it */
    float *vector;     /* that it multiplies */
    int rows, columns;
    int block_tiles, batch_tiles, tile_pieces, piece_units;
    uint8_t piece_in_tile[LLM_WORKERS + 1]; /* of a batch's first pieces. A GPU is slow to divide */
    bool is_short;                          /* one stage, and a vector that the workers receive at once */
} LlmProduct;

/* A block's shared memory, in bytes. It starts with the ring's barriers and the workers' sums of squares. */
enum { LLM_SQUARES_AT = 2 * 8 * LLM_MAX_SLOTS, LLM_SUMS_AT = LLM_SQUARES_AT + 4 * LLM_WORKER_THREADS };

typedef struct {
    int input_at, ring_at;
    int slots, slot_bytes; /* a slot of the ring holds a stage */
    int in_flight;         /* stages that may be on their way at once */
} LlmRoom;

/* What attention needs at `input_at`. */
#define LLM_ATTENTION_BYTES(head_size, group) \
    ((LLM_MAX_GROUP + (group)*LLM_WORKERS) * (4 * (head_size) + 16) + 4 * (head_size) + 8 * LLM_MAX_GROUP * LLM_WORKERS)

static inline size_t llm_room_bytes(LlmRoom room) {
    return (size_t)room.ring_at + (size_t)room.slots * (size_t)room.slot_bytes;
}

typedef struct {
    LlmModel model;
    int blocks;
    int group;             /* query heads for one KV head */
    int splits, lg_splits; /* parts into which the positions of a KV head are cut, each for a block of its own */
    bool tiled;
    LlmProduct products[LLM_PRODUCTS];
    uint16_t *head_gains; /* [layer][query, key][head_size] */
    uint16_t *cache;      /* [layer][KV head][context][key, value][head_size] */
    float *rope;          /* [token][cosine, sine][head_size / 2] */

    /* What one phase hands to the next. It is one allocation, which starts at `input`. */
    float *input, *qkv;
    float *attended, *attended_logs; /* [split][head][head_size], and the log2 of each [split][head]'s total weight */
    float *middle, *gated;           /* after attention, and within the MLP */
    float *last;                     /* after the last layer */
    uint64_t *candidates;            /* [token % 2][block]: the best of a block's logits */
    size_t exchange_bytes;

    /* The results. */
    uint16_t *new_rows;   /* [layer][KV head][token][key, value][head_size] */
    float *logits;        /* [token][vocabulary] */
    int *tokens;          /* the first, and then those chosen */
    uint64_t *phase_ends; /* the GPU's clock after each phase, in their order */
} LlmDecoder;

/* Those that have work in a phase. In the head, every block names a candidate. */
static inline int llm_phase_blocks(const LlmDecoder *decoder, LlmPhase phase) {
    if (phase >= LLM_HEAD)
        return phase == LLM_HEAD     ? decoder->blocks
               : phase == LLM_CHOICE ? 1
                                     : decoder->model.kv_heads * decoder->splits;
    const LlmProduct *product = &decoder->products[phase];
    return (product->rows / LLM_TILE_ROWS + product->block_tiles - 1) / product->block_tiles;
}

typedef struct {
    int token, layer;
} LlmPlace;

/* A token's phases are its choice, those of each layer, and the head. One more choice ends the round. */
SHARED int llm_phase_number(const LlmModel *model, LlmPhase phase, LlmPlace place) {
    int first = place.token * (LLM_LAYER_PHASES * model->layers + 2);
    if (phase == LLM_CHOICE || phase == LLM_HEAD)
        return phase == LLM_CHOICE ? first : first + 1 + LLM_LAYER_PHASES * model->layers;
    return first + 1 + LLM_LAYER_PHASES * place.layer +
           (phase == LLM_QKV         ? 0
            : phase == LLM_ATTENTION ? 1
                                     : 1 + (int)phase);
}

/* Where a weight lies in its matrix. In tiles, a lane's 16 bytes of a unit are its operand of the tensor instruction.
 */
SHARED size_t llm_weight_index(bool tiled, int columns, int row, int column) {
    if (!tiled)
        return (size_t)row * (size_t)columns + (size_t)column;
    int lane = row % LLM_TILE_ROWS * 4 + column % LLM_UNIT_COLUMNS / 8;
    int in_lane = (column & 1) | (column & 2) << 1 | (column & 4) >> 1;
    return (size_t)(row - row % LLM_TILE_ROWS) * (size_t)columns +
           (size_t)(column / LLM_UNIT_COLUMNS * LLM_TILE_ROWS * LLM_UNIT_COLUMNS + lane * 8 + in_lane);
}

/* Row r of the tensor goes to row first_row + r * row_step of the matrix. */
typedef struct {
    LlmTensor tensor;
    uint16_t *matrix;
    int first_row, row_step;
    bool tiled;
} LlmFill;

SHARED void llm_fill_element(const LlmFill *fill, int row, int column) {
    size_t index = llm_weight_index(fill->tiled, fill->tensor.columns, fill->first_row + row * fill->row_step, column);
    fill->matrix[index] = llm_element(&fill->tensor, row, column);
}
