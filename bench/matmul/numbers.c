#include "matmul/numbers.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

/* The bits of a float whose last `dropped` are rounded away, ties to even. */
static uint32_t rounded_bits(double value, int dropped) {
    float narrow = (float)value;
    uint32_t bits = 0;
    memcpy(&bits, &narrow, sizeof bits);
    return (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped << dropped;
}

static float float_from_bits(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Scaling by this turns fp16's range of exponents into the lowest ones of a float. */
static const double FP16_SCALE = 0x1p-112;
enum { FP16_DROPPED = 13, FP16_INFINITY = 0x7c00, SIGN = 0x8000 };

static uint16_t fp16_from(double value) {
    uint32_t magnitude = rounded_bits(fabs(value) * FP16_SCALE, FP16_DROPPED) >> FP16_DROPPED;
    return (uint16_t)((magnitude < FP16_INFINITY ? magnitude : FP16_INFINITY) | (signbit(value) ? SIGN : 0));
}

static double fp16_value(uint32_t bits) {
    uint32_t magnitude = bits % SIGN;
    double value = magnitude >= FP16_INFINITY ? NAN : float_from_bits(magnitude << FP16_DROPPED) / FP16_SCALE;
    return bits & SIGN ? -value : value;
}

void element_store(MatmulType type, void *elements, size_t index, double value) {
    switch (type) {
    case MATMUL_FP32:
        ((float *)elements)[index] = (float)value;
        break;
    case MATMUL_BF16:
        ((uint16_t *)elements)[index] = (uint16_t)(rounded_bits(value, 16) >> 16);
        break;
    case MATMUL_FP16:
        ((uint16_t *)elements)[index] = fp16_from(value);
        break;
    case MATMUL_TF32:
        ((float *)elements)[index] = float_from_bits(rounded_bits(value, FP16_DROPPED));
        break;
    case MATMUL_FP64:
        ((double *)elements)[index] = value;
        break;
    case MATMUL_INT8:
        ((int8_t *)elements)[index] = (int8_t)lrint(value);
        break;
    }
}

double element_load(MatmulType type, const void *elements, size_t index) {
    switch (type) {
    case MATMUL_BF16:
        return float_from_bits((uint32_t)((const uint16_t *)elements)[index] << 16);
    case MATMUL_FP16:
        return fp16_value(((const uint16_t *)elements)[index]);
    case MATMUL_FP64:
        return ((const double *)elements)[index];
    case MATMUL_INT8:
        return ((const int8_t *)elements)[index];
    case MATMUL_FP32:
    case MATMUL_TF32:
        break;
    }
    return ((const float *)elements)[index];
}

double activation(MatmulType type, double sum) {
    if (type == MATMUL_INT8)
        sum = fmin(floor(sum / (1 << MATMUL_INT8_SHIFT) + 0.5), INT8_MAX);
    return fmax(sum, 0);
}

unsigned long long random_skip(unsigned long long state, size_t draws) {
    return state + draws * 0x9e3779b97f4a7c15;
}

unsigned long long random_bits(unsigned long long *state) {
    unsigned long long bits = *state = random_skip(*state, 1);
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}
