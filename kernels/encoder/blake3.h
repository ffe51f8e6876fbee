/* BLAKE3's compression function. */
#pragma once

#include "portable.h"

enum { BLAKE3_CHUNK_START = 1, BLAKE3_CHUNK_END = 2, BLAKE3_PARENT = 4, BLAKE3_ROOT = 8, BLAKE3_KEYED = 16 };

SHARED void blake3_initial(uint32_t state[8]) {
    const uint32_t initial[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
    UNROLL
    for (int i = 0; i < 8; i++)
        state[i] = initial[i];
}

SHARED void blake3_mix(uint32_t v[16], int a, int b, int c, int d, uint32_t x, uint32_t y, int multiplied) {
    v[a] = add_on_multiplier(v[b], v[a] + x);
    v[d] = rotate_right(v[d] ^ v[a], 16);
    v[c] += v[d];
    v[b] = rotate_right(v[b] ^ v[c], 12);
    v[a] = add_on_multiplier(v[b], v[a] + y);
    v[d] = rotate_right(v[d] ^ v[a], 8);
    v[c] += v[d];
    v[b] = a * multiplied % 4 < multiplied ? rotate_right_on_multiplier(v[b] ^ v[c], 7) : rotate_right(v[b] ^ v[c], 7);
}

/* Updates `state` in place. Inlining lets the compiler drop message words that are zero and outputs that go unused.
 * Of every four mixes, `multiplied` do their last rotation on the multiplier. That relieves the logic pipe, but takes
 * more registers and a longer chain of instructions. */
SHARED void blake3_compress_with(uint32_t state[8], const uint32_t block[16], uint64_t counter, uint32_t length,
                                 uint32_t flags, int multiplied) {
    const int permutation[16] = {2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8};
    uint32_t v[16], m[16];
    blake3_initial(v + 8);
    UNROLL
    for (int i = 0; i < 8; i++)
        v[i] = state[i];
    v[12] = (uint32_t)counter;
    v[13] = (uint32_t)(counter >> 32);
    v[14] = length;
    v[15] = flags;
    UNROLL
    for (int i = 0; i < 16; i++)
        m[i] = block[i];
    UNROLL
    for (int round = 0; round < 7; round++) {
        blake3_mix(v, 0, 4, 8, 12, m[0], m[1], multiplied);
        blake3_mix(v, 1, 5, 9, 13, m[2], m[3], multiplied);
        blake3_mix(v, 2, 6, 10, 14, m[4], m[5], multiplied);
        blake3_mix(v, 3, 7, 11, 15, m[6], m[7], multiplied);
        blake3_mix(v, 0, 5, 10, 15, m[8], m[9], multiplied);
        blake3_mix(v, 1, 6, 11, 12, m[10], m[11], multiplied);
        blake3_mix(v, 2, 7, 8, 13, m[12], m[13], multiplied);
        blake3_mix(v, 3, 4, 9, 14, m[14], m[15], multiplied);
        uint32_t next[16];
        UNROLL
        for (int i = 0; i < 16; i++)
            next[i] = m[permutation[i]];
        UNROLL
        for (int i = 0; i < 16; i++)
            m[i] = next[i];
    }
    UNROLL
    for (int i = 0; i < 8; i++)
        state[i] = v[i] ^ v[i + 8];
}

SHARED void blake3_compress(uint32_t state[8], const uint32_t block[16], uint64_t counter, uint32_t length,
                            uint32_t flags) {
    blake3_compress_with(state, block, counter, length, flags, 0);
}
