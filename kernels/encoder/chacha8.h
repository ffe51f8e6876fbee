/* The ChaCha8 key stream, with a zero nonce. */
#pragma once

#include "portable.h"

SHARED void chacha_quarter_round(uint32_t x[16], int a, int b, int c, int d) {
    x[a] += x[b];
    x[d] = rotate_right(x[d] ^ x[a], 16);
    x[c] += x[d];
    x[b] = rotate_right(x[b] ^ x[c], 20);
    x[a] += x[b];
    x[d] = rotate_right(x[d] ^ x[a], 24);
    x[c] += x[d];
    x[b] = rotate_right(x[b] ^ x[c], 25);
}

/* One block as a bit string: the stream's first bit is the top bit of out[0]. */
SHARED void chacha8_block(const uint32_t key[8], uint32_t counter, uint32_t out[16]) {
    uint32_t start[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574}, x[16];
    UNROLL
    for (int i = 0; i < 8; i++)
        start[4 + i] = key[i];
    start[12] = counter;
    UNROLL
    for (int i = 0; i < 16; i++)
        x[i] = start[i];
    UNROLL
    for (int round = 0; round < 4; round++) {
        UNROLL
        for (int i = 0; i < 4; i++)
            chacha_quarter_round(x, i, 4 + i, 8 + i, 12 + i);
        UNROLL
        for (int i = 0; i < 4; i++)
            chacha_quarter_round(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
    }
    UNROLL
    for (int i = 0; i < 16; i++)
        out[i] = swap_bytes(x[i] + start[i]);
}
