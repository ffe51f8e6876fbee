/* A grid of threads that take turns on one core. */
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

struct Index {
    unsigned x;
};

extern Index threadIdx, blockIdx, blockDim, gridDim;

/* Aborts if the threads wait for each other for good. Shared memory starts as NaN. */
void run_grid(unsigned blocks, unsigned threads, size_t shared_bytes, unsigned seed,
              const std::function<void()> &kernel);

char *block_memory();
void let_others_run();
void sleep_while(const uint32_t &word, uint32_t value);
void meet_in_block(int barrier, unsigned threads); /* 0 threads are all */
void meet_in_grid();

/* Every lane of a warp gives a value, and gets all 32. They last until the next call but one. */
struct LaneValue {
    uint32_t words[6];
};

const LaneValue *share_in_warp(LaneValue own);
