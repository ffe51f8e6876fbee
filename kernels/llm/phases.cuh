/* The phases of a token, which all variants but `cublas` share. They differ only in how a phase waits for the one
 * before it. Whatever does not depend on that one is requested before the wait. */
#pragma once

#include "llm/attention.cuh"
#include "llm/choice.cuh"
#include "llm/product.cuh"

/* A Link has `wait()`, which every thread calls once in a phase, and POLLS if readers wait for the values themselves.
 * With PRELOADS, a worker takes its first piece from the ring before the wait. LOADS_EARLY says that weights may be on
 * their way while earlier phases run. */

template <typename Link> __device__ __forceinline__ void run_choice(Block &block, LlmPlace place, Link link) {
    block.begin_phase();
    link.wait();
    if (block.is_worker())
        choose_token<Link::POLLS>(block, place);
    else if (block.is_finisher())
        accompany_choice<Link::POLLS>(place);
}

template <int HEAD_SIZE, typename Link>
__device__ __forceinline__ void run_attention(Block &block, LlmPlace place, Link link) {
    block.begin_phase();
    Attention<HEAD_SIZE, Link::POLLS> attention(block, place);
    if (block.is_worker())
        attention.prepare();
    else if (!block.is_finisher())
        attention.prefetch();
    link.wait();
    if (block.is_worker())
        attention.run();
    else if (block.is_finisher())
        attention.accompany();
}

template <bool PRELOADS, bool LOADS_EARLY, typename Link>
__device__ __forceinline__ void run_product(Block &block, LlmPhase phase, LlmPlace place, Link link) {
    block.begin_phase();
    ProductWorker<Link::POLLS, PRELOADS> worker(block, phase, place);
    ProductLoader<LOADS_EARLY> loader(block, phase, place);
    if (block.is_worker())
        worker.prepare();
    else if (!block.is_finisher())
        loader.prepare();
    link.wait();
    if (block.is_worker())
        worker.run();
    else if (block.is_finisher())
        ProductFinisher<Link::POLLS>(block, phase, place).run();
    else
        loader.run();
}

/* The output product has no registers to spare for weights, if other kernels are to fit beside it. */
template <LlmPhase PHASE, int HEAD_SIZE, typename Link>
__device__ __forceinline__ void run_lone_phase(Block &block, LlmPlace place, Link link) {
    if constexpr (PHASE == LLM_CHOICE) {
        run_choice(block, place, link);
    } else if constexpr (PHASE == LLM_ATTENTION) {
        run_attention<HEAD_SIZE>(block, place, link);
    } else {
        block.ring.open();
        run_product<PHASE != LLM_OUTPUT, true>(block, PHASE, place, link);
    }
}

/* Each product has code of its own, which is specialised for it, if PRODUCTS_UNROLLED is 4. At 1 they share the code.
 */
template <int HEAD_SIZE, int PRODUCTS_UNROLLED, typename Link>
__device__ __forceinline__ void run_round(Block &block, Link link) {
    const LlmModel &model = block.decoder.model;
    for (int token = 0;; token++) {
        run_choice(block, {token, 0}, link);
        if (token == model.tokens)
            return;
        for (int layer = 0; layer < model.layers; layer++) {
#pragma unroll PRODUCTS_UNROLLED
            for (int phase = LLM_QKV; phase <= LLM_DOWN; phase++) {
                __builtin_assume(phase >= LLM_QKV && phase <= LLM_DOWN);
                if (phase == LLM_OUTPUT)
                    run_attention<HEAD_SIZE>(block, {token, layer}, link);
                run_product<Link::POLLS, Link::POLLS>(block, (LlmPhase)phase, {token, layer}, link);
            }
        }
        run_product<Link::POLLS, Link::POLLS>(block, LLM_HEAD, {token, 0}, link);
    }
}
