package io.jccl.internal.bench.check;

import io.jccl.DataType;
import io.jccl.internal.kernel.NarrowFloats;

/** Single elements of any type, held as the low bits of a long. */
final class Elements {
    private Elements() {}

    /** Returns the bits of the floating-point element nearest to a value. */
    static long encode(DataType type, double value) {
        return switch (type) {
            case FLOAT64 -> Double.doubleToLongBits(value);
            case FLOAT32 -> Float.floatToIntBits((float) value);
            default -> NarrowFloats.encode(type, (float) value);
        };
    }

    /** Returns a bound up to which a floating-point type holds every whole number. */
    static int exactLimit(DataType type) {
        return switch (type) {
            case FLOAT8_E5M2 -> 8;
            case FLOAT8_E4M3 -> 16;
            case BFLOAT16 -> 256;
            case FLOAT16 -> 2048;
            default -> 1 << 24;
        };
    }

    /** Extends an integer element to a long. The caller must still treat a {@code UINT64} as unsigned. */
    static long extend(DataType type, long bits) {
        int unusedBits = Long.SIZE - Byte.SIZE * type.byteSize();
        return isUnsigned(type) ? bits << unusedBits >>> unusedBits : bits << unusedBits >> unusedBits;
    }

    static boolean isUnsigned(DataType type) {
        return type == DataType.UINT8 || type == DataType.UINT32 || type == DataType.UINT64;
    }
}
