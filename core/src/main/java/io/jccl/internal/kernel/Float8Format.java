package io.jccl.internal.kernel;

import io.jccl.DataType;

/**
 * A floating-point format of one byte. A code is an element's bits without the sign.
 *
 * <p>{@link NarrowVectorKernel} converts by the same steps.
 *
 * @param largestCode that of the largest finite value
 * @param infinityCode what an infinity becomes
 */
record Float8Format(int exponentBits, int largestCode, int infinityCode, int nanCode) {
    static final int FLOAT32_MANTISSA_BITS = 23;
    static final int FLOAT32_INFINITY = 0x7f80_0000;
    static final int SIGN = 0x80;
    static final int CODE_MASK = 0x7f;

    static final Float8Format E4M3 = new Float8Format(4, 0x7e, 0x7e, 0x7f);
    static final Float8Format E5M2 = new Float8Format(5, 0x7b, 0x7c, 0x7e);

    static Float8Format of(DataType type) {
        if (type != DataType.FLOAT8_E4M3 && type != DataType.FLOAT8_E5M2) {
            throw new IllegalArgumentException(type + " is not a narrow floating-point type.");
        }
        return type == DataType.FLOAT8_E4M3 ? E4M3 : E5M2;
    }

    /** Returns how many more mantissa bits float32 has. */
    int droppedBits() {
        return FLOAT32_MANTISSA_BITS - (7 - exponentBits);
    }

    /** Returns the difference of the two exponent biases, in the place of float32's exponent. */
    int rebias() {
        return (128 - (1 << (exponentBits - 1))) << FLOAT32_MANTISSA_BITS;
    }

    /** Returns the float32 bits of the least normal value. */
    int minNormal() {
        return rebias() + (1 << FLOAT32_MANTISSA_BITS);
    }

    /** Returns the float32 bits of the largest finite value. */
    int maxFinite() {
        return (largestCode << droppedBits()) + rebias();
    }

    /** Decodes an element. Multiplying a subnormal float32 would be shorter, but can take a hundred cycles. */
    float decode(int bits) {
        int code = bits & CODE_MASK;
        int aligned = code << droppedBits();
        // A subnormal has the least normal exponent and no leading one. Of the two readings, the right one is smaller.
        float asSubnormal = Float.intBitsToFloat(aligned + minNormal()) - Float.intBitsToFloat(minNormal());
        int magnitude = Math.min(aligned + rebias(), Float.floatToRawIntBits(asSubnormal));
        int notFinite = code > largestCode ? FLOAT32_INFINITY : 0;
        return Float.intBitsToFloat(magnitude | notFinite | ((bits & SIGN) << 24));
    }

    int encode(float value) {
        int bits = Float.floatToRawIntBits(value);
        int magnitude = bits & Integer.MAX_VALUE;
        int sign = (bits >>> 24) & SIGN;
        if (magnitude >= FLOAT32_INFINITY) {
            return magnitude == FLOAT32_INFINITY ? sign | infinityCode : nanCode;
        }
        int clamped = Math.min(magnitude, maxFinite());
        int exponent = Math.max(clamped & FLOAT32_INFINITY, minNormal());
        // This power of two has the same last place as the result, so adding it makes the processor round.
        int rounder = exponent + (droppedBits() << FLOAT32_MANTISSA_BITS);
        float rounded = Float.intBitsToFloat(clamped) + Float.intBitsToFloat(rounder);
        int significand = Float.floatToRawIntBits(rounded) - rounder;
        return sign | (significand + ((exponent - minNormal()) >>> droppedBits()));
    }
}
