/* Kernels that are not timed as the model: they make its weights, and find how fast the GPU can read. */
#include "llm/launches.h"

constexpr int THREADS = 256, READS_A_THREAD = 8;

__global__ void llm_fill_tensor(const __grid_constant__ LlmFill fill) {
    for (int column = threadIdx.x; column < fill.tensor.columns; column += THREADS)
        llm_fill_element(&fill, blockIdx.x, column);
}

/* The store all but never happens, and keeps the loads from being left out. */
__global__ void llm_read(uint4 *memory, size_t count) {
    const size_t first = (size_t)blockIdx.x * THREADS * READS_A_THREAD + threadIdx.x;
    uint32_t mixed = 0;
    UNROLL
    for (int i = 0; i < READS_A_THREAD; i++) {
        const uint4 chunk = first + i * THREADS < count ? __ldcg(memory + first + i * THREADS) : uint4{};
        mixed ^= chunk.x ^ chunk.y ^ chunk.z ^ chunk.w;
    }
    if (mixed == ~0U)
        memory->x = mixed;
}

static const char *launch_error() {
    const cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? nullptr : cudaGetErrorName(error);
}

const char *llm_fill(const LlmFill *fill, lt_stream stream) {
    llm_fill_tensor<<<fill->tensor.rows, THREADS, 0, stream>>>(*fill);
    return launch_error();
}

const char *llm_read_through(void *memory, size_t bytes, lt_stream stream) {
    const size_t count = bytes / sizeof(uint4), in_block = THREADS * READS_A_THREAD;
    llm_read<<<(unsigned)((count + in_block - 1) / in_block), THREADS, 0, stream>>>((uint4 *)memory, count);
    return launch_error();
}
