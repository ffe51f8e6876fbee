#include "run.h"

#include "llm/phases.cuh"

namespace {

template <bool POLLING, bool MEETS> struct Link {
    static constexpr bool POLLS = POLLING;

    void wait() const {
        if (MEETS)
            meet_in_grid();
    }
};

template <LlmPhase PHASE, int HEAD_SIZE = 0> void alone(Block &block, LlmPlace place) {
    run_lone_phase<PHASE, HEAD_SIZE>(block, place, Link<false, false>{});
}

template <int HEAD_SIZE> void whole(Block &block, bool fused) {
    if (fused)
        run_round<HEAD_SIZE, 1>(block, Link<true, false>{});
    else
        run_round<HEAD_SIZE, 1>(block, Link<false, true>{});
}

} // namespace

void llm_phase_on_host(const LlmDecoder *decoder, LlmRoom room, LlmPhase phase, LlmPlace place) {
    const auto attention = decoder->model.head_size == 64 ? alone<LLM_ATTENTION, 64> : alone<LLM_ATTENTION, 128>;
    const decltype(attention) kernels[] = {alone<LLM_QKV>,  alone<LLM_OUTPUT>, alone<LLM_GATE_UP>, alone<LLM_DOWN>,
                                           alone<LLM_HEAD>, attention,         alone<LLM_CHOICE>};
    run_grid(llm_phase_blocks(decoder, phase), phase <= LLM_HEAD ? LLM_THREADS : LLM_WORKER_THREADS,
             llm_room_bytes(room), 0, [&] {
                 Block block(*decoder, room);
                 kernels[phase](block, place);
             });
}

void llm_round_on_host(const LlmDecoder *decoder, LlmRoom room, bool fused, unsigned seed) {
    run_grid(decoder->blocks, LLM_THREADS, llm_room_bytes(room), seed, [&] {
        Block block(*decoder, room);
        block.ring.open();
        (decoder->model.head_size == 64 ? whole<64> : whole<128>)(block, fused);
    });
}
