/* The scalar field of BLS12-381.
 *
 * field_multiply(a, b) is a * b / 2^256. Erasure extension only ever multiplies data by constants, so the constants
 * carry a factor of 2^256 (Montgomery form) and the data stays as it is. */
#pragma once

#include "portable.h"

/* 32 bytes of a record as they lie in memory: a big-endian integer. */
typedef struct __attribute__((aligned(16))) {
    uint32_t words[8];
} Chunk;

/* Least significant limb first. */
typedef struct __attribute__((aligned(16))) {
    uint32_t limbs[8];
} Field;

SHARED Field field_modulus(void) {
    Field r = {{0x00000001, 0xffffffff, 0xfffe5bfe, 0x53bda402, 0x09a1d805, 0x3339d808, 0x299d7d48, 0x73eda753}};
    return r;
}

SHARED Field field_from_chunk(Chunk chunk) {
    Field value;
    UNROLL
    for (int i = 0; i < 8; i++)
        value.limbs[i] = swap_bytes(chunk.words[7 - i]);
    return value;
}

SHARED Chunk field_to_chunk(Field value) {
    Chunk chunk;
    UNROLL
    for (int i = 0; i < 8; i++)
        chunk.words[i] = swap_bytes(value.limbs[7 - i]);
    return chunk;
}

/* a + b mod 2^256. */
SHARED Field limbs_add(Field a, Field b) {
    uint64_t carry = 0;
    UNROLL
    for (int i = 0; i < 8; i++) {
        carry += (uint64_t)a.limbs[i] + b.limbs[i];
        a.limbs[i] = (uint32_t)carry;
        carry >>= 32;
    }
    return a;
}

/* *a -= b mod 2^256. Returns all ones if b was the larger, else 0. */
SHARED uint32_t limbs_subtract(Field *a, Field b) {
    uint64_t difference = 0;
    UNROLL
    for (int i = 0; i < 8; i++) {
        difference = (uint64_t)a->limbs[i] - b.limbs[i] - (difference >> 63);
        a->limbs[i] = (uint32_t)difference;
    }
    return (uint32_t)(difference >> 32);
}

SHARED bool field_is_reduced(Field value) {
    return limbs_subtract(&value, field_modulus()) != 0;
}

SHARED Field field_subtract(Field a, Field b) {
    uint32_t borrowed = limbs_subtract(&a, b);
    Field correction = field_modulus();
    UNROLL
    for (int i = 0; i < 8; i++)
        correction.limbs[i] &= borrowed;
    return limbs_add(a, correction);
}

/* The modulus is below 2^255, so a sum cannot overflow. */
SHARED Field field_add(Field a, Field b) {
    return field_subtract(limbs_add(a, b), field_modulus());
}

SHARED Field field_multiply(Field a, Field b) {
    const Field modulus = field_modulus();
    Field sum = {{0}};
    UNROLL
    for (int i = 0; i < 8; i++) {
        uint64_t product = (uint64_t)a.limbs[0] * b.limbs[i] + sum.limbs[0];
        /* The modulus is 1 mod 2^32, so this multiple of it clears the low limb. */
        uint32_t multiple = 0U - (uint32_t)product;
        uint64_t reduced = (uint64_t)multiple + (uint32_t)product;
        UNROLL
        for (int j = 1; j < 8; j++) {
            product = (uint64_t)a.limbs[j] * b.limbs[i] + sum.limbs[j] + (product >> 32);
            reduced = (uint64_t)multiple * modulus.limbs[j] + (uint32_t)product + (reduced >> 32);
            sum.limbs[j - 1] = (uint32_t)reduced;
        }
        sum.limbs[7] = (uint32_t)(product >> 32) + (uint32_t)(reduced >> 32);
    }
    return field_subtract(sum, modulus);
}

/* The constants for extending N = 2^lg_record chunks, in Montgomery form. g is the root of unity of order 2N. */
typedef struct {
    const Field *powers; /* g^i, for i below 2N */
    const Field *scales; /* g^i / N, at the bit reversal of i, for i below N */
    int lg_record;
} Twiddles;

/* One butterfly between `low`, at position `at`, and `high`, at `at + 2^stage`. Inverse stages run downward and leave
 * the order bit-reversed; forward stages run upward and undo that. */
SHARED void field_butterfly(Twiddles twiddles, bool inverse, int stage, uint32_t at, Field *low, Field *high) {
    uint32_t exponent = (at & ((1U << stage) - 1)) << (twiddles.lg_record - stage);
    Field a = *low, b = *high;
    if (!inverse && stage > 0)
        b = field_multiply(b, twiddles.powers[exponent]);
    *low = field_add(a, b);
    *high = field_subtract(a, b);
    if (inverse && stage > 0)
        *high = field_multiply(*high, twiddles.powers[(0U - exponent) & ((2U << twiddles.lg_record) - 1)]);
}
