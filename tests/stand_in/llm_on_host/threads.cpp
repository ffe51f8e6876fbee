#include "threads.h"

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>
#include <ucontext.h>
#include <vector>

Index threadIdx, blockIdx, blockDim, gridDim;

namespace {

constexpr size_t STACK_BYTES = 48 << 10;
constexpr long MOST_SWEEPS = 100000;

struct Meeting {
    uint32_t arrived = 0, lap = 0;

    void attend(unsigned threads) {
        if (++arrived < threads)
            return sleep_while(lap, lap);
        arrived = 0;
        lap++;
    }
};

struct Warp {
    Meeting meeting;
    LaneValue values[2][32];
};

struct Block {
    std::vector<char> memory;
    Meeting barriers[3];
};

struct Thread {
    ucontext_t context;
    std::unique_ptr<char[]> stack{new char[STACK_BYTES]};
    const uint32_t *awaited = nullptr;
    uint32_t sleeps_at = 0;
    bool done = false;
};

struct Grid {
    const std::function<void()> &kernel;
    unsigned block_threads;
    std::vector<Block> blocks;
    std::vector<Warp> warps;
    std::vector<Thread> threads;
    Meeting meeting = {};
    ucontext_t scheduler = {};
    size_t running = 0;
} * grid;

void start_thread() {
    grid->kernel();
    grid->threads[grid->running].done = true;
}

/* Gives whether the thread has ended now. */
bool take_turn(size_t index) {
    Thread &thread = grid->threads[index];
    if (thread.done || (thread.awaited && *thread.awaited == thread.sleeps_at))
        return false;
    thread.awaited = nullptr;
    grid->running = index;
    threadIdx.x = index % grid->block_threads;
    blockIdx.x = index / grid->block_threads;
    swapcontext(&grid->scheduler, &thread.context);
    return thread.done;
}

} // namespace

void run_grid(unsigned blocks, unsigned threads, size_t shared_bytes, unsigned seed,
              const std::function<void()> &kernel) {
    const size_t count = (size_t)blocks * threads;
    Grid state = {kernel, threads, std::vector<Block>(blocks, {std::vector<char>(shared_bytes, -1), {}}),
                  std::vector<Warp>(count / 32), std::vector<Thread>(count)};
    grid = &state;
    gridDim.x = blocks;
    blockDim.x = threads;
    for (Thread &thread : state.threads) {
        getcontext(&thread.context);
        thread.context.uc_stack = {thread.stack.get(), 0, STACK_BYTES};
        thread.context.uc_link = &state.scheduler;
        makecontext(&thread.context, start_thread, 0);
    }
    std::minstd_rand random(seed + 1);
    for (size_t left = count, sweeps = 0; left; sweeps++) {
        if (sweeps == MOST_SWEEPS) {
            fputs("the kernel does not end\n", stderr);
            abort();
        }
        for (size_t first = 0; first < count; first += 32)
            for (size_t lane = random() % 3 ? 0 : 32; lane < 32; lane++)
                left -= take_turn(first + lane);
    }
    grid = nullptr;
}

char *block_memory() {
    return grid->blocks[blockIdx.x].memory.data();
}

void let_others_run() {
    swapcontext(&grid->threads[grid->running].context, &grid->scheduler);
}

void sleep_while(const uint32_t &word, uint32_t value) {
    grid->threads[grid->running].awaited = &word;
    grid->threads[grid->running].sleeps_at = value;
    let_others_run();
}

void meet_in_block(int barrier, unsigned threads) {
    grid->blocks[blockIdx.x].barriers[barrier].attend(threads ? threads : grid->block_threads);
}

void meet_in_grid() {
    grid->meeting.attend(grid->threads.size());
}

const LaneValue *share_in_warp(LaneValue own) {
    Warp &warp = grid->warps[grid->running / 32];
    LaneValue *values = warp.values[warp.meeting.lap % 2];
    values[threadIdx.x % 32] = own;
    warp.meeting.attend(32);
    return values;
}
