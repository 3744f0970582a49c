package io.jccl.system.support;

import io.jccl.DataType;
import java.math.BigInteger;
import java.util.function.IntToLongFunction;

/** Elements as bit patterns in a long, written from the formats' definitions and apart from the library's code. */
public final class Elements {
    private Elements() {}

    public static double toDouble(DataType type, long bits) {
        return switch (type) {
            case FLOAT64 -> Double.longBitsToDouble(bits);
            case FLOAT32 -> Float.intBitsToFloat((int) bits);
            case BFLOAT16 -> narrow(bits, 8, 7);
            case FLOAT16 -> narrow(bits, 5, 10);
            case FLOAT8_E4M3 -> narrow(bits, 4, 3);
            case FLOAT8_E5M2 -> narrow(bits, 5, 2);
            default -> throw new IllegalArgumentException(type + " is no float");
        };
    }

    /** Rounds a finite value within the type's range to the nearest element, ties to even. */
    public static long ofDouble(DataType type, double value) {
        return switch (type) {
            case FLOAT64 -> Double.doubleToLongBits(value);
            case FLOAT32 -> Integer.toUnsignedLong(Float.floatToIntBits((float) value));
            case BFLOAT16 -> narrow(value, 8, 7);
            case FLOAT16 -> narrow(value, 5, 10);
            case FLOAT8_E4M3 -> narrow(value, 4, 3);
            case FLOAT8_E5M2 -> narrow(value, 5, 2);
            default -> throw new IllegalArgumentException(type + " is no float");
        };
    }

    /** Returns the mean of the ranks' integer elements, rounded toward zero. */
    public static long mean(DataType type, int ranks, IntToLongFunction elementOfRank) {
        BigInteger sum = BigInteger.ZERO;
        for (int rank = 0; rank < ranks; rank++) {
            long value = toLong(type, elementOfRank.applyAsLong(rank));
            BigInteger exact = BigInteger.valueOf(value);
            sum = sum.add(isUnsigned(type) && value < 0 ? exact.add(BigInteger.ONE.shiftLeft(Long.SIZE)) : exact);
        }
        return truncate(type, sum.divide(BigInteger.valueOf(ranks)).longValue());
    }

    /** Returns an integer element's value; for UINT64, its bits. */
    static long toLong(DataType type, long bits) {
        int unused = Long.SIZE - Byte.SIZE * type.byteSize();
        return isUnsigned(type) ? bits << unused >>> unused : bits << unused >> unused;
    }

    static boolean isUnsigned(DataType type) {
        return type == DataType.UINT8 || type == DataType.UINT32 || type == DataType.UINT64;
    }

    static long truncate(DataType type, long value) {
        return value & (-1L >>> (Long.SIZE - Byte.SIZE * type.byteSize()));
    }

    public static byte[] toBytes(DataType type, long[] elements) {
        int size = type.byteSize();
        byte[] bytes = new byte[elements.length * size];
        for (int i = 0; i < elements.length; i++) {
            for (int place = 0; place < size; place++) {
                bytes[i * size + place] = (byte) (elements[i] >>> (Byte.SIZE * place));
            }
        }
        return bytes;
    }

    public static long[] ofBytes(DataType type, byte[] bytes) {
        long[] elements = new long[bytes.length / type.byteSize()];
        for (int i = 0; i < bytes.length; i++) {
            elements[i / type.byteSize()] |= (bytes[i] & 0xFFL) << (Byte.SIZE * (i % type.byteSize()));
        }
        return elements;
    }

    /** Reads the patterns of infinities and NaNs as if they were numbers, which no expected value equals. */
    private static double narrow(long bits, int exponentBits, int mantissaBits) {
        int exponent = (int) (bits >> mantissaBits) & ((1 << exponentBits) - 1);
        long significand = (bits & ((1 << mantissaBits) - 1)) + (exponent == 0 ? 0 : 1 << mantissaBits);
        double magnitude = Math.scalb((double) significand, Math.max(exponent, 1) - bias(exponentBits) - mantissaBits);
        return ((bits >> (exponentBits + mantissaBits)) & 1) == 0 ? magnitude : -magnitude;
    }

    private static long narrow(double value, int exponentBits, int mantissaBits) {
        int exponent = Math.max(Math.getExponent(value), 1 - bias(exponentBits));
        long significand = (long) Math.rint(Math.scalb(Math.abs(value), mantissaBits - exponent));
        long magnitude = ((long) (exponent + bias(exponentBits) - 1) << mantissaBits) + significand;
        return (Double.doubleToRawLongBits(value) >>> 63) << (exponentBits + mantissaBits) | magnitude;
    }

    private static int bias(int exponentBits) {
        return (1 << (exponentBits - 1)) - 1;
    }
}
