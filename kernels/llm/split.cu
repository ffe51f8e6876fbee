/* A kernel for each phase. Under PDL it starts while earlier ones still run, and has its first weights when they end.
 */
#include "launchtax.cuh"
#include "llm/launches.h"
#include "llm/phases.cuh"

struct AfterKernel {
    static constexpr bool POLLS = false;

    __device__ __forceinline__ void wait() const {
        wait_for_predecessor();
    }
};

#define PHASE_KERNEL(name, phase, head_size, bounds)                                         \
    __global__ void bounds name(lt_stamp *stamp, const __grid_constant__ LlmDecoder decoder, \
                                const __grid_constant__ LlmRoom room, LlmPlace place) {      \
        LT_STAMP_1D(stamp);                                                                  \
        release_successor();                                                                 \
        Block block(decoder, room);                                                          \
        run_lone_phase<phase, head_size>(block, place, AfterKernel{});                       \
    }

/* Few enough registers that the next kernels fit beside a product. */
#define OF_PRODUCT __launch_bounds__(LLM_THREADS, 3)
#define OF_WORKERS __launch_bounds__(LLM_WORKER_THREADS)

PHASE_KERNEL(llm_qkv, LLM_QKV, 0, OF_PRODUCT)
PHASE_KERNEL(llm_output, LLM_OUTPUT, 0, OF_PRODUCT)
PHASE_KERNEL(llm_gate_up, LLM_GATE_UP, 0, OF_PRODUCT)
PHASE_KERNEL(llm_down, LLM_DOWN, 0, OF_PRODUCT)
PHASE_KERNEL(llm_head, LLM_HEAD, 0, OF_PRODUCT)
PHASE_KERNEL(llm_attention_64, LLM_ATTENTION, 64, OF_WORKERS)
PHASE_KERNEL(llm_attention_128, LLM_ATTENTION, 128, OF_WORKERS)
PHASE_KERNEL(llm_choice, LLM_CHOICE, 0, OF_WORKERS)

void llm_add_phase(lt_job *job, const LlmDecoder *decoder, LlmRoom room, LlmPhase phase, LlmPlace place) {
    const auto attention = decoder->model.head_size == 64 ? llm_attention_64 : llm_attention_128;
    const decltype(attention) kernels[] = {llm_qkv, llm_output, llm_gate_up, llm_down, llm_head, attention, llm_choice};
    /* An SM divides its memory between cache and shared only when it is idle, so kernels overlap only if they agree. */
    cudaError_t error = cudaFuncSetAttribute(kernels[phase], cudaFuncAttributePreferredSharedMemoryCarveout,
                                             cudaSharedmemCarveoutMaxShared);
    if (error != cudaSuccess)
        lt_fail(job, "cudaFuncSetAttribute: %s", cudaGetErrorString(error));
    const unsigned threads = phase <= LLM_HEAD ? LLM_THREADS : LLM_WORKER_THREADS;
    lt_add(job, kernels[phase],
           {(unsigned)llm_phase_blocks(decoder, phase),
            threads,
            llm_room_bytes(room),
            LT_KERNEL_WAITS,
            {0, 0, 0},
            LLM_ARCHITECTURE},
           *decoder, room, place);
}
