/* A whole round in one kernel: with a grid barrier before each phase, or fused, with none. */
#include "launchtax.cuh"
#include "llm/launches.h"
#include "llm/phases.cuh"

#include <cooperative_groups.h>

struct AfterBarrier {
    static constexpr bool POLLS = false;

    __device__ __forceinline__ void wait() const {
        cooperative_groups::this_grid().sync();
    }
};

/* Nothing holds the loader back but the ring, so weights go on streaming while the workers wait for their input. */
struct AfterValues {
    static constexpr bool POLLS = true;

    __device__ __forceinline__ void wait() const {}
};

template <int HEAD_SIZE>
__global__ void __launch_bounds__(LLM_THREADS, 1)
    llm_cooperative(lt_stamp *stamp, const __grid_constant__ LlmDecoder decoder, const __grid_constant__ LlmRoom room) {
    LT_STAMP_1D(stamp);
    Block block(decoder, room);
    block.ring.open();
    run_round<HEAD_SIZE, 4>(block, AfterBarrier{});
}

/* The compiler makes a loop for each role, with the others' code and registers left out. The loader's
 * latency does not matter, so its code is kept small. */
template <int HEAD_SIZE>
__global__ void __launch_bounds__(LLM_THREADS, 1)
    llm_fused(lt_stamp *stamp, const __grid_constant__ LlmDecoder decoder, const __grid_constant__ LlmRoom room) {
    LT_STAMP_1D(stamp);
    Block block(decoder, room);
    block.ring.open();
    if (block.is_worker())
        run_round<HEAD_SIZE, 4>(block, AfterValues{});
    else if (block.is_finisher())
        run_round<HEAD_SIZE, 4>(block, AfterValues{});
    else
        run_round<HEAD_SIZE, 1>(block, AfterValues{});
}

static lt_shape one_block_an_sm(const LlmDecoder *decoder, LlmRoom room) {
    return {(unsigned)decoder->blocks, LLM_THREADS, llm_room_bytes(room),
            LT_KERNEL_COOPERATIVE,     {0, 0, 0},   LLM_ARCHITECTURE};
}

void llm_add_cooperative(lt_job *job, const LlmDecoder *decoder, LlmRoom room) {
    lt_add(job, decoder->model.head_size == 64 ? llm_cooperative<64> : llm_cooperative<128>,
           one_block_an_sm(decoder, room), *decoder, room);
}

void llm_add_fused(lt_job *job, const LlmDecoder *decoder, LlmRoom room) {
    lt_add(job, decoder->model.head_size == 64 ? llm_fused<64> : llm_fused<128>, one_block_an_sm(decoder, room),
           *decoder, room);
}
