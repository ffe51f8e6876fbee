/* A phase that multiplies a matrix by a vector, with the norm before it and whatever follows it folded in.
 *
 * A block takes a run of tiles. Its workers bring the whole vector into shared memory and multiply a piece each, and
 * its finisher adds the pieces of each row in a fixed order. Each role has a part, `prepare`, that needs nothing of the
 * phase before.
 *
 * The tensor cores are used for their short latency: one instruction sums 32 columns of 8 rows, with no unpacking and
 * no shuffles. Its 16 rows are the unit's 8 twice, each time with half of the columns, and four of its columns are the
 * two terms of the vector for either half.
 *
 * A short product is little more than its latency, so it has code of its own, with no loops. */
#pragma once

#include "llm/block.cuh"

/* What one split of attention found for four values of a head. */
struct Share {
    float4 mean;
    float log;
};

__device__ __forceinline__ uint32_t mismatch(const Share &share, uint32_t use) {
    return mismatch(share.mean, use) | mismatch(share.log, use);
}

struct ProductPart {
    const LlmPhase phase;
    const bool norms = phase == LLM_QKV || phase == LLM_GATE_UP || phase == LLM_HEAD;
    Block &block;
    const LlmDecoder &decoder;
    const LlmProduct &product;
    const LlmPlace place;
    const int first_tile, tiles; /* none if negative */

    __device__ __forceinline__ ProductPart(Block &block, LlmPhase phase, LlmPlace place)
        : phase(phase), block(block), decoder(block.decoder), product(decoder.products[phase]), place(place),
          first_tile(blockIdx.x * product.block_tiles),
          tiles(min(product.block_tiles, (int)((unsigned)product.rows / LLM_TILE_ROWS) - first_tile)) {}

    __device__ __forceinline__ int pieces_of_batch(int done_tiles) const {
        return min(product.batch_tiles, tiles - done_tiles) * product.tile_pieces;
    }

    __device__ __forceinline__ bool is_short() const {
        return phase != LLM_HEAD && product.is_short;
    }

    /* [piece][row][half]. Batches take turns in two buffers. */
    __device__ __forceinline__ float *piece_sums(int turn) const {
        return (float *)(block.memory + LLM_SUMS_AT +
                         turn * product.batch_tiles * product.tile_pieces * LLM_PIECE_SUM_BYTES);
    }

    /* A short product has these in their place: [worker][half], with zeros for the workers of other rows. */
    __device__ __forceinline__ float *row_sums(int row) const {
        return (float *)(block.memory + LLM_SUMS_AT + row * LLM_SHORT_ROW_BYTES);
    }

    __device__ __forceinline__ float *square_sums() const {
        return (float *)(block.memory + LLM_SQUARES_AT);
    }
};

template <bool LOADS_EARLY> class ProductLoader : ProductPart {
    const char *weights;
    int done_tiles = 0, done_pieces = 0;

    /* With LOADS_EARLY, a phase that fits the ring is loaded well before it runs. Its copies are in no hurry, but
     * they slow the hand-overs that take place meanwhile, so they go one at a time. */
    __device__ __forceinline__ int most_in_flight() const {
        const bool fits = product.block_tiles * product.tile_pieces <= block.room.slots * LLM_WORKERS;
        return LOADS_EARLY && fits ? 1 : block.room.in_flight;
    }

    __device__ __forceinline__ void load_stage() {
        int pieces = pieces_of_batch(done_tiles);
        int bytes = min((int)LLM_WORKERS, pieces - done_pieces) * product.piece_units * LLM_UNIT_BYTES;
        block.ring.fill(weights, bytes, most_in_flight());
        weights += bytes;
        done_pieces += LLM_WORKERS;
        if (done_pieces >= pieces) {
            done_pieces = 0;
            done_tiles += product.batch_tiles;
        }
    }

  public:
    using ProductPart::ProductPart;

    __device__ __forceinline__ void prepare() {
        size_t first_row = (size_t)place.layer * product.rows + first_tile * LLM_TILE_ROWS;
        weights = (const char *)(product.weights + first_row * product.columns);
        NO_UNROLL
        for (int slot = 0; slot < block.room.slots && done_tiles < tiles; slot++)
            load_stage();
    }

    __device__ __forceinline__ void run() {
        while (done_tiles < tiles)
            load_stage();
    }
};

template <bool POLLS, bool PRELOADS> class ProductWorker : ProductPart {
    /* Of the vector, that a thread asks for at once. */
    static constexpr int QUADS = 2, LONG_QUADS = 4;

    uint4 weights[LLM_MAX_PIECE_UNITS] = {};
    uint2 gains[QUADS] = {};

    __device__ __forceinline__ int quad_count() const {
        return (unsigned)product.columns / 4;
    }

    __device__ __forceinline__ void load_gains(int first) {
        const uint2 *from = (const uint2 *)product.gains + place.layer * quad_count() + first;
        UNROLL
        for (int i = 0; i < QUADS; i++)
            if (norms && first + i * LLM_WORKER_THREADS < quad_count())
                gains[i] = from[i * LLM_WORKER_THREADS];
    }

    __device__ __forceinline__ void receive_attended(float4 (&quads)[LONG_QUADS], int first) const {
        const int head_shift = decoder.model.head_size == 64 ? 4 : 5;
        WeightedMean means[QUADS];
        int split = 0;
        do {
            Share shares[2 * QUADS];
            UNROLL
            for (Share &share : shares)
                share = {{}, NO_SCORE};
            receive<POLLS>(
                shares, block.use_at(place),
                [&](int i) {
                    return first + i / 2 * LLM_WORKER_THREADS < quad_count() && split + i % 2 < decoder.splits;
                },
                [&](int i) {
                    int quad = (split + i % 2) * quad_count() + first + i / 2 * LLM_WORKER_THREADS;
                    return Share{load_coherent((const float4 *)decoder.attended + quad),
                                 load_coherent(decoder.attended_logs + (quad >> head_shift) * LLM_LOG_STRIDE)};
                });
            UNROLL
            for (int i = 0; i < QUADS; i++)
                if (i == 0 || quad_count() > LLM_WORKER_THREADS)
                    means[i].add(shares[2 * i].mean, shares[2 * i].log, shares[2 * i + 1].mean, shares[2 * i + 1].log);
            split += 2;
        } while (split < decoder.splits);
        UNROLL
        for (int i = 0; i < QUADS; i++)
            quads[i] = means[i].mean();
    }

    __device__ __forceinline__ int quads_at_once() const {
        return phase == LLM_DOWN ? LONG_QUADS : QUADS;
    }

    __device__ __forceinline__ void receive_quads(float4 (&quads)[LONG_QUADS], int first) const {
        if (phase == LLM_OUTPUT)
            return receive_attended(quads, first);
        const float4 *from = (const float4 *)product.vector + first;
        receive<POLLS>(
            quads, phase == LLM_HEAD ? place.token : block.use_at(place),
            [&](int i) { return i < quads_at_once() && first + i * LLM_WORKER_THREADS < quad_count(); },
            [&](int i) { return load_coherent(from + i * LLM_WORKER_THREADS); });
    }

    __device__ __forceinline__ void stage_quad(int index, float4 quad) const {
        const Terms front(quad.x, quad.y), back(quad.z, quad.w);
        ((uint4 *)block.input)[index] = {front.high, back.high, front.low, back.low};
    }

    /* A norm's gains are applied here, and its scale by the finisher. */
    __device__ __forceinline__ void stage_vector() {
        float squares = 0;
        NO_UNROLL
        for (int first = block.thread; first < quad_count(); first += quads_at_once() * LLM_WORKER_THREADS) {
            float4 quads[LONG_QUADS] = {};
            if (first != block.thread)
                load_gains(first);
            receive_quads(quads, first);
            UNROLL
            for (int i = 0; i < LONG_QUADS; i++) {
                if (i && (i == quads_at_once() || first + i * LLM_WORKER_THREADS >= quad_count()))
                    break;
                stage_quad(first + i * LLM_WORKER_THREADS,
                           norms && i < QUADS ? with_gains(quads[i], gains[i]) : quads[i]);
                if (i < QUADS)
                    squares += squares_of(quads[i]);
            }
        }
        if (norms)
            square_sums()[block.thread] = squares;
    }

    __device__ __forceinline__ void stage_short_vector() const {
        const float4 *const from = (const float4 *)product.vector + block.thread;
        const uint32_t use = block.use_at(place);
        if (block.thread >= quad_count()) {
            if (norms)
                square_sums()[block.thread] = 0;
        } else if (phase == LLM_OUTPUT) {
            const int head_shift = decoder.model.head_size == 64 ? 4 : 5;
            const float *const log = decoder.attended_logs + (block.thread >> head_shift) * LLM_LOG_STRIDE;
            const int next = decoder.splits - 1; /* a lone split is averaged with itself */
            Share a, b;
            poll<POLLS>([&] {
                a = {load_coherent(from), load_coherent(log)};
                b = {load_coherent(from + next * quad_count()),
                     load_coherent(log + next * decoder.model.heads * LLM_LOG_STRIDE)};
                return mismatch(a, use) | mismatch(b, use);
            });
            stage_quad(block.thread, mean_of_two(a.mean, a.log, b.mean, b.log));
        } else if (phase == LLM_DOWN && block.thread + LLM_WORKER_THREADS < quad_count()) {
            float4 a, b;
            poll<POLLS>([&] {
                a = load_coherent(from);
                b = load_coherent(from + LLM_WORKER_THREADS);
                return mismatch(a, use) | mismatch(b, use);
            });
            stage_quad(block.thread, a);
            stage_quad(block.thread + LLM_WORKER_THREADS, b);
        } else {
            float4 quad;
            poll<POLLS>([&] { return mismatch(quad = load_coherent(from), use); });
            stage_quad(block.thread, norms ? with_gains(quad, gains[0]) : quad);
            if (norms)
                square_sums()[block.thread] = squares_of(quad);
        }
    }

    __device__ __forceinline__ void take_piece(bool exists) {
        const uint4 *from = (const uint4 *)block.ring.take() + block.warp * product.piece_units * 32 + block.lane;
        const int units = exists ? product.piece_units : 0;
        UNROLL
        for (int unit = 0; unit < LLM_MAX_PIECE_UNITS; unit++)
            weights[unit] = unit < units ? from[unit * 32] : uint4{};
        block.ring.give_back();
    }

    /* Of its row, in the first two lanes of each four. */
    __device__ __forceinline__ float half_of(const float4 (&sums)[3]) const {
        float of_chain[3];
        UNROLL
        for (int i = 0; i < 3; i++)
            of_chain[i] = block.lane % 4 ? sums[i].z + sums[i].w : sums[i].x + sums[i].y;
        return of_chain[0] + of_chain[1] + of_chain[2];
    }

    __device__ __forceinline__ void multiply_piece(const uint2 *terms, float *half_sum) const {
        const int in_row = block.lane % 4;
        float4 sums[3] = {};
        uint2 vector[LLM_MAX_PIECE_UNITS];
        UNROLL
        for (int unit = 0; unit < LLM_MAX_PIECE_UNITS; unit++)
            vector[unit] = unit < product.piece_units ? terms[unit * 16] : uint2{};
        UNROLL
        for (int unit = 0; unit < LLM_MAX_PIECE_UNITS; unit++) {
            if (unit % 3 == 0 && unit && unit >= product.piece_units)
                break;
            multiply_add(sums[unit % 3], weights[unit], vector[unit]);
        }
        const float half = half_of(sums);
        if (in_row < 2)
            *half_sum = half;
    }

    /* A piece has from UNITS - 2 to UNITS units. */
    template <int UNITS> __device__ __forceinline__ void run_short(const uint2 *terms) {
        const int units = held(product.piece_units), in_row = block.lane % 4;
        const bool exists = block.warp < pieces_of_batch(0);
        int row = block.lane / 4;
        UNROLL
        for (int tile = 1; tile < LLM_MAX_BATCH_TILES; tile++)
            row += block.warp >= tile * product.tile_pieces ? LLM_TILE_ROWS : 0;
        float *const half_sum = row_sums(row) + 2 * block.warp + in_row;
        stage_short_vector();
        if (!PRELOADS)
            take_piece(exists);
        meet_workers_and_finisher();
        uint2 vector[UNITS];
        UNROLL
        for (int unit = 0; unit < UNITS; unit++)
            vector[unit] = unit < UNITS - 2 || unit < units ? terms[unit * 16] : uint2{};
        float4 sums[3] = {};
        UNROLL
        for (int unit = 0; unit < UNITS; unit++)
            multiply_add(sums[unit % 3], weights[unit], vector[unit]);
        const float half = half_of(sums);
        if (exists && in_row < 2)
            *half_sum = half;
        meet_workers_and_finisher();
    }

  public:
    using ProductPart::ProductPart;

    __device__ __forceinline__ void prepare() {
        if (tiles <= 0)
            return;
        load_gains(block.thread);
        if (PRELOADS)
            take_piece(block.warp < pieces_of_batch(0));
    }

    __device__ __forceinline__ void run() {
        if (POLLS && phase == LLM_HEAD)
            meet_workers_and_finisher(); /* see ProductFinisher::run */
        if (tiles <= 0)
            return;
        const int row = block.lane / 4, in_row = block.lane % 4, piece_terms = product.piece_units * 16;
        const uint2 *const staged = (const uint2 *)block.input + in_row * 4 + row % 4;
        const uint2 *const first_terms = staged + product.piece_in_tile[block.warp] * piece_terms, *terms = first_terms;
        if (is_short())
            return product.piece_units <= 3   ? run_short<3>(terms)
                   : product.piece_units <= 6 ? run_short<6>(terms)
                                              : run_short<9>(terms);
        const int first_half = (block.warp * LLM_TILE_ROWS + row) * 2 + in_row;
        float *half_sum = piece_sums(0) + first_half;
        int done = 0, turn = 0, pieces_left = pieces_of_batch(0);
        stage_vector();
        if (!PRELOADS)
            take_piece(block.warp < pieces_left);
        meet_workers_and_finisher();
        for (;;) {
            if (block.warp < pieces_left)
                multiply_piece(terms, half_sum);
            pieces_left -= LLM_WORKERS;
            if (pieces_left > 0) {
                half_sum += LLM_WORKERS * LLM_TILE_ROWS * 2;
                terms += product.piece_in_tile[LLM_WORKERS] * piece_terms;
                terms -= terms >= staged + 2 * quad_count() ? 2 * quad_count() : 0;
            } else {
                meet_workers_and_finisher();
                done += product.batch_tiles;
                if (done >= tiles)
                    return;
                turn ^= 1;
                half_sum = piece_sums(turn) + first_half;
                terms = first_terms;
                pieces_left = pieces_of_batch(done);
            }
            take_piece(block.warp < pieces_left);
        }
    }
};

/* A lane has a row of the batch. */
template <bool POLLS> class ProductFinisher : ProductPart {
    __device__ __forceinline__ float norm_scale(float per_column) const {
        float squares = 0;
        UNROLL
        for (int warp = 0; warp < LLM_WORKERS; warp++)
            squares += square_sums()[warp * 32 + block.lane];
        return reciprocal_root(fmaf(sum_of_lanes<32>(squares), per_column, decoder.model.epsilon));
    }

    __device__ __forceinline__ float add_pieces(const float2 *halves, int count) const {
        constexpr int AT_ONCE = 8;
        float sum = 0;
        NO_UNROLL
        do {
            float pieces[AT_ONCE];
            UNROLL
            for (int i = 0; i < AT_ONCE; i++) {
                float2 piece = i < count ? halves[i * LLM_TILE_ROWS] : float2{};
                pieces[i] = piece.x + piece.y;
            }
            sum += sum_of({pieces[0], pieces[1], pieces[2], pieces[3]}) +
                   sum_of({pieces[4], pieces[5], pieces[6], pieces[7]});
            halves += AT_ONCE * LLM_TILE_ROWS;
            count -= AT_ONCE;
        } while (count > 0);
        return sum;
    }

    __device__ __forceinline__ bool has_row(int done_tiles) const {
        return block.lane / LLM_TILE_ROWS < min(product.batch_tiles, tiles - done_tiles);
    }

    __device__ __forceinline__ int row_of(int done_tiles) const {
        return (first_tile + done_tiles) * LLM_TILE_ROWS + block.lane;
    }

    __device__ __forceinline__ float residual_of(int done_tiles) const {
        if (norms || !has_row(done_tiles))
            return 0;
        const float *stream = phase == LLM_OUTPUT ? decoder.input : decoder.middle;
        return receive<POLLS>(stream + row_of(done_tiles), block.use_at(place));
    }

    __device__ __forceinline__ bool is_last() const {
        return phase == LLM_DOWN && place.layer == decoder.model.layers - 1;
    }

    __device__ __forceinline__ uint32_t use_of_results() const {
        return is_last() ? place.token : block.use_at(place) + (phase == LLM_DOWN);
    }

    __device__ __forceinline__ float *place_of_results() const {
        return phase == LLM_QKV       ? decoder.qkv
               : phase == LLM_OUTPUT  ? decoder.middle
               : phase == LLM_GATE_UP ? decoder.gated
               : phase == LLM_HEAD    ? decoder.logits + (size_t)place.token * product.rows
               : is_last()            ? decoder.last
                                      : decoder.input;
    }

    __device__ __forceinline__ void finish_short() const {
        const bool publishes = has_row(0) && (phase != LLM_GATE_UP || block.lane % 2 == 0);
        const uint32_t use = use_of_results();
        float *const result = place_of_results() + (row_of(0) >> (phase == LLM_GATE_UP));
        const float per_column = __fdividef(1, product.columns), residual = residual_of(0);
        float4 *const halves = (float4 *)row_sums(block.lane);
        __syncwarp(); /* other lanes may have read these bytes in the last phase */
        UNROLL
        for (int i = 0; i < LLM_WORKERS / 2; i++)
            halves[i] = {};
        meet_workers_and_finisher();
        float squares = 0;
        if (norms) {
            /* As much as fits in the workers' time. The store keeps the compiler from moving it past the barrier. */
            float4 *const of_lane = (float4 *)square_sums() + block.lane;
            of_lane->x = squares = sum_of_lanes<16>(sum_of(of_lane[0]) + sum_of(of_lane[32]));
        }
        meet_workers_and_finisher();
        float value = sum_of({sum_of(halves[0]), sum_of(halves[1]), sum_of(halves[2]), sum_of(halves[3])});
        if (norms)
            value *=
                reciprocal_root(fmaf(squares + __shfl_xor_sync(~0U, squares, 16), per_column, decoder.model.epsilon));
        else
            value += residual;
        if (phase == LLM_GATE_UP)
            value = gated(value, __shfl_xor_sync(~0U, value, 1));
        if (publishes)
            publish(result, value, use);
    }

    /* Gives the lane's best logit, in the head. */
    __device__ __forceinline__ uint64_t finish_rows() const {
        const uint32_t use = use_of_results();
        float *const results = place_of_results();
        const int first_half =
            block.lane / LLM_TILE_ROWS * product.tile_pieces * LLM_TILE_ROWS + block.lane % LLM_TILE_ROWS;
        const float per_column = __fdividef(1, product.columns);
        float residual = residual_of(0);
        meet_workers_and_finisher();
        const float scale = norms ? norm_scale(per_column) : 1;
        uint64_t best = 0;
        NO_UNROLL
        for (int done = 0, turn = 0; done < tiles; turn ^= 1) {
            const bool exists = has_row(done);
            const int row = row_of(done), count = exists ? product.tile_pieces : 0;
            const float2 *halves = (const float2 *)piece_sums(turn) + first_half;
            meet_workers_and_finisher();
            float value = add_pieces(halves, count);
            value = norms ? value * scale : value + residual;
            if (phase == LLM_GATE_UP) {
                value = gated(value, __shfl_xor_sync(~0U, value, 1));
                if (exists && row % 2 == 0)
                    publish(results + (row >> 1), value, use);
            } else if (exists && phase == LLM_HEAD) {
                results[row] = value;
                best = better(best, candidate(value, row));
            } else if (exists) {
                publish(results + row, value, use);
            }
            done += product.batch_tiles;
            residual = residual_of(done);
        }
        return best;
    }

  public:
    using ProductPart::ProductPart;

    __device__ __forceinline__ void run() const {
        /* The candidate also tells the other blocks that this one's new cache rows are written. */
        if (POLLS && phase == LLM_HEAD) {
            meet_workers_and_finisher();
            __threadfence();
        }
        uint64_t best = 0;
        if (tiles > 0 && is_short())
            finish_short();
        else if (tiles > 0)
            best = finish_rows();
        if (phase == LLM_HEAD) {
            best = best_of_warp(best);
            if (block.lane == 0)
                publish(decoder.candidates + place.token % 2 * decoder.blocks + blockIdx.x, best, place.token / 2);
        }
        if (blockIdx.x == 0 && block.lane == 0)
            block.note_end(phase, place);
    }
};
