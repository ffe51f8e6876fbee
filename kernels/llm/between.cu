/* The small kernels between a library's products. Attention and the choice are those of `split`. */
#include "launchtax.cuh"
#include "llm/launches.h"
#include "llm/numbers.cuh"

constexpr unsigned THREADS = 256, WARPS = THREADS / 32;

/* One block, with a thread for every 8 values. */
__global__ void llm_norm(const float4 *input, const uint2 *gains, uint2 *normed, int width, float epsilon) {
    __shared__ float of_warp[32];
    const unsigned first = 2 * threadIdx.x, lane = threadIdx.x % 32;
    const bool exists = 4 * first < width;
    float4 quads[2] = {};
    uint2 own_gains[2] = {};
    for (int i = 0; exists && i < 2; i++) {
        quads[i] = input[first + i];
        own_gains[i] = gains[first + i];
    }
    float squares = sum_of_lanes<32>(squares_of(quads[0]) + squares_of(quads[1]));
    if (lane == 0)
        of_warp[threadIdx.x / 32] = squares;
    __syncthreads();
    const float scale = rsqrtf(sum_of_lanes<32>(lane < blockDim.x / 32 ? of_warp[lane] : 0) / width + epsilon);
    for (int i = 0; exists && i < 2; i++)
        normed[first + i] = rounded(scaled(with_gains(quads[i], own_gains[i]), scale));
}

__global__ void llm_merge(const float4 *means, const float *logs, uint2 *merged, int splits, int heads,
                          int head_quads) {
    const int quad = blockIdx.x * THREADS + threadIdx.x, quads = heads * head_quads;
    if (quad >= quads)
        return;
    WeightedMean mean;
    for (int split = 0; split < splits; split += 2) {
        const int first = split * quads + quad, second = first + quads;
        const bool has_second = split + 1 < splits;
        mean.add(means[first], logs[first / head_quads * LLM_LOG_STRIDE], has_second ? means[second] : float4{},
                 has_second ? logs[second / head_quads * LLM_LOG_STRIDE] : NO_SCORE);
    }
    merged[quad] = rounded(mean.mean());
}

__global__ void llm_activation(const float4 *gate_up, uint32_t *pairs, unsigned count) {
    const unsigned pair = blockIdx.x * THREADS + threadIdx.x;
    if (pair < count) {
        const float4 quad = gate_up[pair];
        pairs[pair] = pack_bf16(gated(quad.x, quad.y), gated(quad.z, quad.w));
    }
}

__global__ void llm_candidates(const float *logits, uint64_t *candidates, int vocabulary) {
    __shared__ uint64_t of_warp[WARPS];
    uint64_t best = 0;
    for (int token = blockIdx.x * THREADS + threadIdx.x; token < vocabulary; token += gridDim.x * THREADS)
        best = better(best, candidate(logits[token], token));
    best = best_of_warp(best);
    if (threadIdx.x % 32 == 0)
        of_warp[threadIdx.x / 32] = best;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (uint64_t other : of_warp)
            best = better(best, other);
        candidates[blockIdx.x] = best;
    }
}

static lt_shape with_threads(unsigned count) {
    return {(count + THREADS - 1) / THREADS, THREADS};
}

void llm_add_norm(lt_job *job, const LlmDecoder *decoder, const uint16_t *gains, uint16_t *normed) {
    const int width = decoder->model.width;
    lt_add(job, llm_norm, {1, (unsigned)(width + 255) / 256 * 32}, (const float4 *)decoder->input, (const uint2 *)gains,
           (uint2 *)normed, width, decoder->model.epsilon);
}

void llm_add_merge(lt_job *job, const LlmDecoder *decoder, uint16_t *merged) {
    const int heads = decoder->model.heads, head_quads = decoder->model.head_size / 4;
    lt_add(job, llm_merge, with_threads(heads * head_quads), (const float4 *)decoder->attended, decoder->attended_logs,
           (uint2 *)merged, decoder->splits, heads, head_quads);
}

void llm_add_activation(lt_job *job, const LlmDecoder *decoder, const float *gate_up, uint16_t *gated) {
    const unsigned pairs = decoder->model.mlp_width / 2;
    lt_add(job, llm_activation, with_threads(pairs), (const float4 *)gate_up, (uint32_t *)gated, pairs);
}

void llm_add_candidates(lt_job *job, const LlmDecoder *decoder, int token) {
    const int vocabulary = decoder->model.vocabulary;
    lt_add(job, llm_candidates, {(unsigned)decoder->blocks, THREADS}, decoder->logits + (size_t)token * vocabulary,
           decoder->candidates + token % 2 * decoder->blocks, vocabulary);
}
