/* The arithmetic of each MatmulType. `multiply` adds the product of 16 rows and 8 columns on tensor cores, with its
 * operands in words of 32 bits, or of 64 for fp64. It is empty in a build for less than the format's ARCHITECTURE,
 * where the harness never launches it. `activate_word` makes one such word from the sums of its elements. */
#pragma once

#include "matmul/launches.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <type_traits>

#define DEVICE static __device__ __forceinline__

#if __CUDA_ARCH__ >= 800
#define MMA(shape_and_types, of_sum, of_word)                                                                 \
    asm volatile("mma.sync.aligned." shape_and_types " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
                 : of_sum(sum[0]), of_sum(sum[1]), of_sum(sum[2]), of_sum(sum[3])                             \
                 : of_word(a.x), of_word(a.y), of_word(a.z), of_word(a.w), of_word(b0), of_word(b1))
#define PACK(conversion) asm("cvt.rn." conversion ".f32 %0, %1, %2;" : "=r"(packed) : "f"(high), "f"(low))
#else
#define MMA(shape_and_types, of_sum, of_word)
#define PACK(conversion)
#endif

/* Keeps a NaN, unlike fmax, so that poison read by mistake reaches the check. */
template <typename Number> __device__ __forceinline__ Number relu(Number value) {
    return value < 0 ? 0 : value;
}

template <typename Stored, typename Summed> struct Floating {
    using Element = Stored;
    using Sum = Summed;
    static constexpr int ARCHITECTURE = MATMUL_MMA_ARCHITECTURE;

    DEVICE Element activate(Sum sum) {
        return static_cast<Element>(relu(sum));
    }
};

struct Fp32 : Floating<float, float> {};

struct Doubles {
    double x, y, z, w;
};

struct Fp64 : Floating<double, double> {
    DEVICE void multiply_8_rows(double &left, double &right, double a, double b) {
#if __CUDA_ARCH__ >= 800
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                     : "+d"(left), "+d"(right)
                     : "d"(a), "d"(b));
#endif
    }

    DEVICE void multiply(double (&sum)[4], Doubles a, double b0, double b1) {
        multiply_8_rows(sum[0], sum[1], a.x, b0);
        multiply_8_rows(sum[2], sum[3], a.y, b0);
        multiply_8_rows(sum[0], sum[1], a.z, b1);
        multiply_8_rows(sum[2], sum[3], a.w, b1);
    }

    DEVICE double activate_word(const double (&sums)[1]) {
        return relu(sums[0]);
    }
};

/* Hopper reaches its full rate only with 16 rows to an instruction. */
struct HopperFp64 : Fp64 {
    static constexpr int ARCHITECTURE = MATMUL_HOPPER_ARCHITECTURE;

    DEVICE void multiply(double (&sum)[4], Doubles a, double b0, double b1) {
#if __CUDA_ARCH__ >= 900
        MMA("m16n8k8.row.col.f64.f64.f64.f64", "+d", "d");
#endif
    }
};

struct Bf16 : Floating<__nv_bfloat16, float> {
    DEVICE void multiply(float (&sum)[4], uint4 a, unsigned b0, unsigned b1) {
        MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f", "r");
    }

    template <bool RELU> DEVICE unsigned pack(float low, float high) {
        unsigned packed = 0;
        if constexpr (RELU) {
            PACK("relu.bf16x2");
        } else {
            PACK("bf16x2");
        }
        return packed;
    }

    DEVICE unsigned activate_word(const float (&sums)[2]) {
        return pack<true>(sums[0], sums[1]);
    }
};

struct Fp16 : Floating<__half, float> {
    DEVICE void multiply(float (&sum)[4], uint4 a, unsigned b0, unsigned b1) {
        MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f", "r");
    }

    template <bool RELU> DEVICE unsigned pack(float low, float high) {
        unsigned packed = 0;
        if constexpr (RELU) {
            PACK("relu.f16x2");
        } else {
            PACK("f16x2");
        }
        return packed;
    }

    DEVICE unsigned activate_word(const float (&sums)[2]) {
        return pack<true>(sums[0], sums[1]);
    }
};

struct Tf32 : Floating<float, float> {
    DEVICE void multiply(float (&sum)[4], uint4 a, unsigned b0, unsigned b1) {
        MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "+f", "r");
    }

    /* Rounded here, since the tensor cores would cut the bits off. */
    DEVICE float activate(float sum) {
        return sum > 0 ? __uint_as_float((__float_as_uint(sum) + 0x1000) & ~0x1fffU) : relu(sum);
    }

    DEVICE unsigned activate_word(const float (&sums)[1]) {
        return __float_as_uint(activate(sums[0]));
    }
};

/* Hopper rounds in one instruction. That could apply the ReLU too, but the compiler then copies each result thrice. */
struct HopperTf32 : Tf32 {
    static constexpr int ARCHITECTURE = MATMUL_HOPPER_ARCHITECTURE;

    DEVICE unsigned activate_word(const float (&sums)[1]) {
        unsigned word = 0;
#if __CUDA_ARCH__ >= 900
        asm("{ .reg .f32 f; max.NaN.f32 f, %1, 0f00000000; cvt.rn.tf32.f32 %0, f; }" : "=r"(word) : "f"(sums[0]));
#endif
        return word;
    }
};

struct Int8 {
    using Element = int8_t;
    using Sum = int;
    static constexpr int ARCHITECTURE = MATMUL_MMA_ARCHITECTURE;

    DEVICE void multiply(int (&sum)[4], uint4 a, unsigned b0, unsigned b1) {
        MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r", "r");
    }

    DEVICE int8_t activate(int sum) {
        return min(relu((sum + (1 << (MATMUL_INT8_SHIFT - 1))) >> MATMUL_INT8_SHIFT), 127);
    }

    /* The same in fewer instructions: twice the result is clamped to an unsigned byte, and four are halved at once. */
    DEVICE unsigned activate_word(const int (&sums)[4]) {
        unsigned doubled = 0;
#if __CUDA_ARCH__ >= 800
#pragma unroll
        for (int i = 2; i >= 0; i -= 2)
            asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;"
                : "+r"(doubled)
                : "r"((sums[i + 1] >> (MATMUL_INT8_SHIFT - 1)) + 1), "r"((sums[i] >> (MATMUL_INT8_SHIFT - 1)) + 1));
#endif
        return doubled >> 1 & 0x7f7f7f7f;
    }
};

template <typename Format>
using OnHopper = std::conditional_t<std::is_same_v<Format, Fp64>, HopperFp64,
                                    std::conditional_t<std::is_same_v<Format, Tf32>, HopperTf32, Format>>;

/* Calls describe() with the format of a type. */
template <typename Describe> lt_kernel with_half_format(MatmulType type, Describe describe) {
    return type == MATMUL_BF16 ? describe(Bf16()) : describe(Fp16());
}

template <typename Describe> lt_kernel with_format(MatmulType type, Describe describe) {
    return type == MATMUL_FP32   ? describe(Fp32())
           : type == MATMUL_TF32 ? describe(Tf32())
           : type == MATMUL_FP64 ? describe(Fp64())
           : type == MATMUL_INT8 ? describe(Int8())
                                 : with_half_format(type, describe);
}
