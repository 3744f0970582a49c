// The twelve element types. Each names its Stored form and the Value that it is reduced in, and converts between them.
// The rules are the host's, bit for bit: docs/reference/numerics.md.
#pragma once

#include <stdint.h>

template <typename S, typename V>
struct Integer {
    using Stored = S;
    using Value = V;
    __device__ static Value decode(Stored stored) { return stored; }
    __device__ static Stored encode(Value value) { return Stored(value); }
};

using int8 = Integer<int8_t, int32_t>;
using uint8 = Integer<uint8_t, uint32_t>;
using int32 = Integer<int32_t, int32_t>;
using uint32 = Integer<uint32_t, uint32_t>;
using int64 = Integer<int64_t, int64_t>;
using uint64 = Integer<uint64_t, uint64_t>;

struct float64 {
    using Stored = uint64_t;
    using Value = double;
    __device__ static double decode(Stored bits) { return __longlong_as_double(bits); }
    __device__ static Stored encode(double value) {
        return isnan(value) ? 0x7ff8000000000000 : __double_as_longlong(value);
    }
};

struct float32 {
    using Stored = uint32_t;
    using Value = float;
    __device__ static float decode(Stored bits) { return __uint_as_float(bits); }
    __device__ static Stored encode(float value) { return isnan(value) ? 0x7fc00000 : __float_as_uint(value); }
};

struct float16 {
    using Stored = uint16_t;
    using Value = float;
    __device__ static float decode(Stored bits) {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
    }
    __device__ static Stored encode(float value) {
        Stored bits;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
        return isnan(value) ? 0x7e00 : bits;
    }
};

struct bfloat16 {
    using Stored = uint16_t;
    using Value = float;
    __device__ static float decode(Stored bits) { return __uint_as_float(uint32_t(bits) << 16); }
    // Rounds to nearest even. A carry out of the mantissa raises the exponent, as it should.
    __device__ static Stored encode(float value) {
        uint32_t bits = __float_as_uint(value);
        return isnan(value) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
};

// With 16 elements in a pack, the 8-bit floats are bound by arithmetic rather than memory. So their conversions add and
// multiply floats where they can, which a GPU does twice as fast as it compares or shifts.

__device__ inline float powerOfTwo(int exponent) { return __uint_as_float((127 + exponent) << 23); }

// Rounds a magnitude that an 8-bit float can hold to that format's seven bits of exponent and mantissa.
template <int MANTISSA_BITS, int BIAS>
__device__ inline uint32_t encodeMagnitude(float magnitude) {
    constexpr int DROPPED_BITS = 23 - MANTISSA_BITS;
    float leadingBit = fmaxf(__uint_as_float(__float_as_uint(magnitude) & 0x7f800000), powerOfTwo(1 - BIAS));
    // Its last place is worth as much as the result's, so adding it does the rounding.
    float rounder = leadingBit * powerOfTwo(DROPPED_BITS);
    float rounded = magnitude + rounder - rounder;
    return __float_as_uint(rounded * powerOfTwo(BIAS - 127)) >> DROPPED_BITS;
}

__device__ inline uint32_t signOfFloat8(float value) { return __float_as_uint(value) >> 24 & 0x80; }

struct float8_e4m3 {
    using Stored = uint8_t;
    using Value = float;
    __device__ static float decode(Stored bits) {
        float value = __uint_as_float(uint32_t(int8_t(bits)) << 20 & 0x87f00000) * powerOfTwo(127 - 7);
        // The pattern of NaN has come out as 480. It alone overflows here, and infinity times 0 is NaN.
        return __fmaf_rn(value * 7.3e35f, 0, value);
    }
    __device__ static Stored encode(float value) {
        uint32_t number = signOfFloat8(value) | encodeMagnitude<3, 7>(fminf(fabsf(value), 448));
        return isnan(value) ? 0x7f : number;
    }
};

struct float8_e5m2 {
    using Stored = uint8_t;
    using Value = float;
    __device__ static float decode(Stored bits) { return float16::decode(bits << 8); }
    __device__ static Stored encode(float value) {
        uint32_t magnitude = encodeMagnitude<2, 15>(fminf(fabsf(value), 57344));
        uint32_t number = signOfFloat8(value) | (isinf(value) ? 0x7c : magnitude);
        return isnan(value) ? 0x7e : number;
    }
};
