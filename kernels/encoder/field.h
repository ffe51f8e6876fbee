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

/* On a GPU, the next three functions are chains of instructions with carry, which C cannot express. */
#define EIGHT_LIMBS(constraint, array)                                                              \
    constraint((array)[0]), constraint((array)[1]), constraint((array)[2]), constraint((array)[3]), \
        constraint((array)[4]), constraint((array)[5]), constraint((array)[6]), constraint((array)[7])

/* a + b mod 2^256. */
SHARED Field limbs_add(Field a, Field b) {
#ifdef __CUDACC__
    asm("add.cc.u32 %0, %0, %8; addc.cc.u32 %1, %1, %9; addc.cc.u32 %2, %2, %10; addc.cc.u32 %3, %3, %11;"
        "addc.cc.u32 %4, %4, %12; addc.cc.u32 %5, %5, %13; addc.cc.u32 %6, %6, %14; addc.u32 %7, %7, %15;"
        : EIGHT_LIMBS("+r", a.limbs)
        : EIGHT_LIMBS("r", b.limbs));
#else
    uint64_t carry = 0;
    UNROLL
    for (int i = 0; i < 8; i++) {
        carry += (uint64_t)a.limbs[i] + b.limbs[i];
        a.limbs[i] = (uint32_t)carry;
        carry >>= 32;
    }
#endif
    return a;
}

/* *a -= b mod 2^256. Returns all ones if b was the larger, else 0. */
SHARED uint32_t limbs_subtract(Field *a, Field b) {
#ifdef __CUDACC__
    uint32_t borrowed;
    asm("sub.cc.u32 %0, %0, %9; subc.cc.u32 %1, %1, %10; subc.cc.u32 %2, %2, %11; subc.cc.u32 %3, %3, %12;"
        "subc.cc.u32 %4, %4, %13; subc.cc.u32 %5, %5, %14; subc.cc.u32 %6, %6, %15; subc.cc.u32 %7, %7, %16;"
        "subc.u32 %8, 0, 0;"
        : EIGHT_LIMBS("+r", a->limbs), "=r"(borrowed)
        : EIGHT_LIMBS("r", b.limbs));
    return borrowed;
#else
    uint64_t difference = 0;
    UNROLL
    for (int i = 0; i < 8; i++) {
        difference = (uint64_t)a->limbs[i] - b.limbs[i] - (difference >> 63);
        a->limbs[i] = (uint32_t)difference;
    }
    return (uint32_t)(difference >> 32);
#endif
}

/* Adds to eight limbs the products of `factor` with limbs 0, 2, 4 and 6, and counts the carry in a ninth. */
SHARED void add_alternate_products(uint32_t sum[9], const uint32_t *limbs, uint32_t factor) {
#ifdef __CUDACC__
    asm("mad.lo.cc.u32 %0, %9, %13, %0; madc.hi.cc.u32 %1, %9, %13, %1;"
        "madc.lo.cc.u32 %2, %10, %13, %2; madc.hi.cc.u32 %3, %10, %13, %3;"
        "madc.lo.cc.u32 %4, %11, %13, %4; madc.hi.cc.u32 %5, %11, %13, %5;"
        "madc.lo.cc.u32 %6, %12, %13, %6; madc.hi.cc.u32 %7, %12, %13, %7; addc.u32 %8, %8, 0;"
        : EIGHT_LIMBS("+r", sum), "+r"(sum[8])
        : "r"(limbs[0]), "r"(limbs[2]), "r"(limbs[4]), "r"(limbs[6]), "r"(factor));
#else
    uint64_t carry = 0;
    UNROLL
    for (int i = 0; i < 8; i += 2) {
        uint64_t low = (uint64_t)limbs[i] * factor + sum[i] + carry, high = (low >> 32) + sum[i + 1];
        sum[i] = (uint32_t)low;
        sum[i + 1] = (uint32_t)high;
        carry = high >> 32;
    }
    sum[8] += (uint32_t)carry;
#endif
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

/* Products that start at even and at odd limbs have separate sums, so that those of one row never overlap. */
SHARED void add_row(uint32_t sums[2][17], int at, Field value, uint32_t factor) {
    add_alternate_products(sums[at % 2] + at, value.limbs, factor);
    add_alternate_products(sums[1 - at % 2] + at + 1, value.limbs + 1, factor);
}

SHARED Field field_multiply(Field a, Field b) {
    uint32_t sums[2][17] = {{0}}, carry = 0;
    UNROLL
    for (int i = 0; i < 8; i++) {
        add_row(sums, i, a, b.limbs[i]);
        /* The modulus is 1 mod 2^32, so this multiple of it clears limb i. */
        add_row(sums, i, field_modulus(), 0U - (sums[0][i] + sums[1][i] + carry));
        carry = (uint32_t)(((uint64_t)sums[0][i] + sums[1][i] + carry) >> 32);
    }
    Field even, odd, carried = {{carry}};
    UNROLL
    for (int i = 0; i < 8; i++) {
        even.limbs[i] = sums[0][8 + i];
        odd.limbs[i] = sums[1][8 + i];
    }
    return field_add(limbs_add(even, carried), odd);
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
