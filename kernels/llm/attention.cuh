/* Attention, by a block's workers. An item of work is one split of the positions of one KV head, with all the query
 * heads that share it. It starts with the heads' norms and RoPE, and the last split stores the new cache row.
 *
 * A warp takes 16 positions at a time, straight from memory into the operands of the tensor instructions. Row r of
 * their result is the high term of query head r, and row r + 8 its low term. */
#pragma once

#include "llm/block.cuh"

template <int HEAD_SIZE, bool POLLS> class Attention {
    static constexpr int ROW_CHUNKS = HEAD_SIZE / 8; /* of 16 bytes, in a key or a value */
    static constexpr int KEY_CHUNKS = HEAD_SIZE / 32, VALUE_CHUNKS = HEAD_SIZE / 64; /* a lane's */
    static constexpr int VECTOR_THREADS = HEAD_SIZE / 8; /* each has a quad of either half, which RoPE pairs */

    static constexpr int MEETINGS_AN_ITEM = 3;

    /* The padding keeps heads in different banks. */
    struct Memory {
        uint4 queries[LLM_MAX_GROUP][HEAD_SIZE / 4 + 1];
        uint4 new_row[2 * ROW_CHUNKS];
        float2 largest_and_total[LLM_MAX_GROUP][LLM_WORKERS];
        /* Each worker's sums for each head of the group follow. */
    };
    static_assert(sizeof(Memory) == LLM_ATTENTION_BYTES(HEAD_SIZE, 0), "the host reserves this much");

    Block &block;
    const LlmDecoder &decoder;
    const LlmModel &model;
    const LlmPlace place;
    const int row = block.lane / 4, in_row = block.lane % 4;
    const int vector = block.thread / VECTOR_THREADS, quad = block.thread % VECTOR_THREADS;
    const int group = held(decoder.group), position = held(model.context + place.token); /* of the new row */
    int item, kv_head = 0, split = 0, first = 0, end = 0;

    uint4 keys[2][KEY_CHUNKS] = {}, values[4][VALUE_CHUNKS] = {};
    float4 cosines = {}, sines = {};
    uint2 gains[2] = {};

    __device__ __forceinline__ Memory &memory() const {
        return *(Memory *)block.input;
    }

    __device__ __forceinline__ float4 *sums_of(int head, int warp) const {
        return (float4 *)(&memory() + 1) + (head * LLM_WORKERS + warp) * (HEAD_SIZE / 4 + 1);
    }

    __device__ __forceinline__ int items() const {
        return model.kv_heads * decoder.splits;
    }

    __device__ __forceinline__ uint4 *rows_in(uint16_t *cache, int positions) const {
        return (uint4 *)cache + (size_t)(place.layer * model.kv_heads + kv_head) * positions * 2 * ROW_CHUNKS;
    }

    /* Those of the warp's positions that lie among the `count` rows which start at position `from`. */
    __device__ __forceinline__ void load_rows(const uint4 *rows, int from, int count) {
        count = min(count, end - from);
        if (first + LLM_WARP_POSITIONS <= from || first >= from + count)
            return;
        UNROLL
        for (int i = 0; i < 2; i++) {
            int index = first + 8 * i + row - from;
            UNROLL
            for (int chunk = 0; chunk < KEY_CHUNKS; chunk++)
                if ((unsigned)index < (unsigned)max(count, 0))
                    keys[i][chunk] = rows[index * 2 * ROW_CHUNKS + 4 * chunk + in_row];
        }
        UNROLL
        for (int i = 0; i < 4; i++) {
            int index = position_of(i) - from;
            UNROLL
            for (int chunk = 0; chunk < VALUE_CHUNKS; chunk++)
                if ((unsigned)index < (unsigned)max(count, 0))
                    values[i][chunk] = rows[(index * 2 + 1) * ROW_CHUNKS + 8 * chunk + row];
        }
    }

    /* Of the lane's four scores and values. */
    __device__ __forceinline__ int position_of(int i) const {
        return first + i / 2 * 8 + 2 * in_row + i % 2;
    }

    __device__ __forceinline__ void load_cached_rows() {
        memset(keys, 0, sizeof keys);
        memset(values, 0, sizeof values);
        load_rows(rows_in(decoder.cache, model.context), 0, model.context);
    }

    __device__ __forceinline__ void load_rows_of_this_round() {
        load_rows(rows_in(decoder.new_rows, model.tokens), model.context, place.token);
    }

    __device__ __forceinline__ void load_new_row() {
        UNROLL
        for (int i = 0; i < 2; i++) {
            UNROLL
            for (int chunk = 0; chunk < KEY_CHUNKS; chunk++)
                if (first + 8 * i + row == position)
                    keys[i][chunk] = memory().new_row[4 * chunk + in_row];
        }
        UNROLL
        for (int i = 0; i < 4; i++) {
            UNROLL
            for (int chunk = 0; chunk < VALUE_CHUNKS; chunk++)
                if (position_of(i) == position)
                    values[i][chunk] = memory().new_row[ROW_CHUNKS + 8 * chunk + row];
        }
    }

    __device__ __forceinline__ void prepare_item() {
        const unsigned positions = position + 1;
        kv_head = item >> decoder.lg_splits;
        split = item & (decoder.splits - 1);
        first = (positions * split >> decoder.lg_splits) + block.warp * LLM_WARP_POSITIONS;
        end = positions * (split + 1) >> decoder.lg_splits;
        load_cached_rows();
        const float4 *rope = (const float4 *)decoder.rope + place.token * 2 * VECTOR_THREADS + quad;
        cosines = rope[0];
        sines = rope[VECTOR_THREADS];
        if (model.norms_heads) {
            const uint2 *from =
                (const uint2 *)decoder.head_gains + (2 * place.layer + (vector >= group)) * 2 * VECTOR_THREADS;
            gains[0] = from[quad];
            gains[1] = from[VECTOR_THREADS + quad];
        }
    }

    __device__ __forceinline__ static float4 turned(float4 a, float4 cosines, float4 b, float4 sines) {
        return {fmaf(a.x, cosines.x, b.x * sines.x), fmaf(a.y, cosines.y, b.y * sines.y),
                fmaf(a.z, cosines.z, b.z * sines.z), fmaf(a.w, cosines.w, b.w * sines.w)};
    }

    /* The vectors are the group's queries, the key and the value. */
    template <bool NORMS_HEADS> __device__ __forceinline__ void stage_vectors() const {
        if (block.warp * 32 >= (group + 2) * VECTOR_THREADS)
            return;
        const bool is_query = vector < group, is_value = vector == group + 1, exists = vector < group + 2;
        const int head = is_query ? kv_head * group + vector : model.heads + is_value * model.kv_heads + kv_head;
        const float4 *from = (const float4 *)decoder.qkv + head * 2 * VECTOR_THREADS + quad;
        /* The value is turned by no angle, so that all threads run the same code. */
        const float scale = is_query ? LOG2_E * (HEAD_SIZE == 64 ? 0.125f : 0.0883883476f) : 1;
        const float4 along = is_value ? float4{1, 1, 1, 1} : scaled(cosines, scale),
                     across = is_value ? float4{} : scaled(sines, scale);
        uint4 *const query = memory().queries[is_query ? vector : 0] + quad;
        uint2 *const new_row = (uint2 *)memory().new_row + 2 * is_value * VECTOR_THREADS + quad;
        const uint32_t use = block.use_at(place);
        float4 front, back;
        poll<POLLS>([&] {
            front = load_coherent(from);
            back = load_coherent(from + VECTOR_THREADS);
            return mismatch(front, use) | mismatch(back, use);
        });
        if (NORMS_HEADS) {
            const float squares = sum_of_lanes<VECTOR_THREADS>(squares_of(front) + squares_of(back));
            const float norm = reciprocal_root(fmaf(squares, 1.0f / HEAD_SIZE, model.epsilon));
            if (!is_value) {
                front = scaled(with_gains(front, gains[0]), norm);
                back = scaled(with_gains(back, gains[1]), norm);
            }
        }
        const float4 halves[] = {turned(front, along, scaled(back, -1), across), turned(back, along, front, across)};
        UNROLL
        for (int i = 0; i < 2; i++) {
            Terms a(halves[i].x, halves[i].y), b(halves[i].z, halves[i].w);
            if (is_query)
                query[i * VECTOR_THREADS] = {a.high, a.low, b.high, b.low};
            if (!is_query && exists)
                new_row[i * VECTOR_THREADS] = {a.high, b.high};
        }
    }

    struct Softmax {
        float largest = NO_SCORE, total = 0;
        float sums[VALUE_CHUNKS][16] = {}; /* the lane's are values 16 * in_row onwards of each 64 */
    };

    __device__ __forceinline__ void score(float (&scores)[4]) const {
        const uint4 *query = memory().queries[min(row, group - 1)] + 2 * in_row;
        float4 sums[2][2] = {};
        UNROLL
        for (int chunk = 0; chunk < KEY_CHUNKS; chunk++) {
            UNROLL
            for (int i = 0; i < 2; i++) {
                multiply_add(sums[i][0], query[8 * chunk], {keys[i][chunk].x, keys[i][chunk].y});
                multiply_add(sums[i][1], query[8 * chunk + 1], {keys[i][chunk].z, keys[i][chunk].w});
            }
        }
        UNROLL
        for (int i = 0; i < 2; i++) {
            scores[2 * i] = sum_of({sums[i][0].x, sums[i][0].z, sums[i][1].x, sums[i][1].z});
            scores[2 * i + 1] = sum_of({sums[i][0].y, sums[i][0].w, sums[i][1].y, sums[i][1].w});
        }
        UNROLL
        for (int i = 0; i < 4; i++)
            scores[i] = position_of(i) < end ? scores[i] : NO_SCORE;
    }

    /* Element `index` of two chunks, side by side. */
    __device__ __forceinline__ static uint32_t paired(uint4 a, uint4 b, int index) {
        const uint32_t of_a[] = {a.x, a.y, a.z, a.w}, of_b[] = {b.x, b.y, b.z, b.w};
        return __byte_perm(of_a[index / 2], of_b[index / 2], index % 2 ? 0x7632 : 0x5410);
    }

    /* A warp without positions finds NO_SCORE as its largest, and so has no weight in the merge. */
    template <bool IS_FIRST> __device__ __forceinline__ void attend(Softmax &softmax) const {
        float weights[4];
        score(weights);
        float largest = fmaxf(fmaxf(weights[0], weights[1]), fmaxf(weights[2], weights[3]));
        largest = fmaxf(largest, __shfl_xor_sync(~0U, largest, 1));
        largest = fmaxf(IS_FIRST ? largest : fmaxf(largest, softmax.largest), __shfl_xor_sync(~0U, largest, 2));
        const float kept = power_of_two(softmax.largest - largest);
        UNROLL
        for (float &weight : weights)
            weight = power_of_two(weight - largest);
        softmax.largest = largest;
        const float total = sum_of_lanes<4>(sum_of({weights[0], weights[1], weights[2], weights[3]}));
        softmax.total = IS_FIRST ? total : fmaf(softmax.total, kept, total);
        const Terms front(weights[0], weights[1]), back(weights[2], weights[3]);
        UNROLL
        for (int chunk = 0; chunk < VALUE_CHUNKS; chunk++) {
            UNROLL
            for (int i = 0; i < 8; i++) {
                float *sums = softmax.sums[chunk];
                float4 terms = IS_FIRST ? float4{} : float4{sums[i] * kept, sums[8 + i] * kept, 0, 0};
                multiply_add(
                    terms, {front.high, front.low, back.high, back.low},
                    {paired(values[0][chunk], values[1][chunk], i), paired(values[2][chunk], values[3][chunk], i)});
                sums[i] = terms.x + terms.z;
                sums[8 + i] = terms.y + terms.w;
            }
        }
    }

    __device__ __forceinline__ void leave_sums(const Softmax &softmax) const {
        if (row >= group)
            return;
        UNROLL
        for (int i = 0; i < 4 * VALUE_CHUNKS; i++) {
            const float *sums = softmax.sums[i / 4] + i % 4 * 4;
            sums_of(row, block.warp)[4 * i + in_row] = {sums[0], sums[1], sums[2], sums[3]};
        }
        if (in_row == 0)
            memory().largest_and_total[row][block.warp] = {softmax.largest, softmax.total};
    }

    __device__ __forceinline__ void merge_warps() const {
        NO_UNROLL
        for (int index = block.thread; index < group * HEAD_SIZE; index += LLM_WORKER_THREADS) {
            const int head = (unsigned)index / HEAD_SIZE, element = (unsigned)index % HEAD_SIZE;
            const int stored_at = (element & ~0x3c) | (element & 0x30) >> 2 | (element & 0xc) << 2;
            const float4 *of_pair = (const float4 *)memory().largest_and_total[head];
            float4 pairs[LLM_WORKERS / 2];
            float parts[LLM_WORKERS];
            UNROLL
            for (int i = 0; i < LLM_WORKERS / 2; i++)
                pairs[i] = of_pair[i];
            UNROLL
            for (int warp = 0; warp < LLM_WORKERS; warp++)
                parts[warp] = ((const float *)sums_of(head, warp))[stored_at];
            const float largest = fmaxf(fmaxf(fmaxf(pairs[0].x, pairs[0].z), fmaxf(pairs[1].x, pairs[1].z)),
                                        fmaxf(fmaxf(pairs[2].x, pairs[2].z), fmaxf(pairs[3].x, pairs[3].z)));
            float total = 0, sum = 0;
            UNROLL
            for (int i = 0; i < LLM_WORKERS / 2; i++) {
                const float a = power_of_two(pairs[i].x - largest), b = power_of_two(pairs[i].z - largest);
                total = fmaf(pairs[i].w, b, fmaf(pairs[i].y, a, total));
                sum = fmaf(parts[2 * i + 1], b, fmaf(parts[2 * i], a, sum));
            }
            const int share = split * model.heads + kv_head * group + head;
            publish(decoder.attended + share * HEAD_SIZE + element, sum * reciprocal(total), block.use_at(place));
            if (element == 0)
                publish(decoder.attended_logs + share * LLM_LOG_STRIDE, largest + __log2f(total), block.use_at(place));
        }
    }

    __device__ __forceinline__ void run_item() {
        load_rows_of_this_round();
        if (model.norms_heads)
            stage_vectors<true>();
        else
            stage_vectors<false>();
        meet_workers();
        Softmax softmax;
        load_new_row();
        attend<true>(softmax);
        NO_UNROLL
        while ((first += LLM_WORKERS * LLM_WARP_POSITIONS) < end) {
            load_cached_rows();
            load_rows_of_this_round();
            load_new_row();
            attend<false>(softmax);
        }
        leave_sums(softmax);
        meet_workers();
        merge_warps();
        if (split == decoder.splits - 1 && block.thread < 2 * ROW_CHUNKS)
            rows_in(decoder.new_rows, model.tokens)[place.token * 2 * ROW_CHUNKS + block.thread] =
                memory().new_row[block.thread];
        if (item == 0 && block.thread == 0)
            block.note_end(LLM_ATTENTION, place);
        meet_workers();
    }

  public:
    /* The last blocks come first, as the products leave them the least to do. */
    __device__ __forceinline__ Attention(Block &block, LlmPlace place)
        : block(block), decoder(block.decoder), model(decoder.model), place(place), item(gridDim.x - 1 - blockIdx.x) {}

    __device__ __forceinline__ void prepare() {
        if (item < items())
            prepare_item();
    }

    __device__ __forceinline__ void run() {
        if (item >= items())
            return;
        for (;; prepare_item()) {
            run_item();
            if ((item += gridDim.x) >= items())
                return;
        }
    }

    /* By the finisher. */
    __device__ __forceinline__ void accompany() {
        for (; item < items(); item += gridDim.x)
            accompany_workers(MEETINGS_AN_ITEM);
    }

    /* By the loader, well before the phase. */
    __device__ __forceinline__ void prefetch() {
        if (item >= items())
            return;
        const unsigned positions = position + 1;
        kv_head = item >> decoder.lg_splits;
        split = item & (decoder.splits - 1);
        const int last = min((int)(positions * (split + 1) >> decoder.lg_splits), model.context);
        NO_UNROLL
        for (int from = (positions * split >> decoder.lg_splits) + block.lane * 16; from < last; from += 32 * 16)
            prefetch_to_l2(rows_in(decoder.cache, model.context) + from * 2 * ROW_CHUNKS,
                           min(16, last - from) * 4 * HEAD_SIZE);
    }
};
