package io.jccl.internal.kernel;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.jccl.DataType;
import java.lang.foreign.MemorySegment;

/**
 * Finds and replaces the NaNs of float16, float32 and float64, in 64-bit words of one, two or four elements. A kernel
 * owns it.
 */
final class Nans {
    /** The words are copied here. Until C2 has compiled it, a loop over a segment is many times slower. */
    private final long[] words = new long[1024];

    /** Makes every NaN the canonical one, in a range of whole words. */
    void canonicalize(DataType type, MemorySegment values, long offset, int bytes) {
        switch (type) {
            case FLOAT16 -> canonicalize(16, 0x7c00, 0x7e00, values, offset, bytes);
            case FLOAT32 -> canonicalize(32, 0x7f80_0000, 0x7fc0_0000, values, offset, bytes);
            case FLOAT64 -> canonicalize(64, 0x7ffL << 52, 0x7ff8L << 48, values, offset, bytes);
            default -> throw new IllegalArgumentException(type + " is not an IEEE 754 type.");
        }
    }

    private void canonicalize(int bits, long infinity, long nan, MemorySegment values, long offset, int bytes) {
        long elementMask = -1L >>> (Long.SIZE - bits);
        long eachElement = Long.divideUnsigned(-1L, elementMask);
        long signs = eachElement << (bits - 1);
        // Adding this to the magnitudes carries into the sign of each one above infinity, which is each NaN.
        long headroom = ~signs - infinity * eachElement;
        for (int done = 0; done < bytes; done += words.length * Long.BYTES) {
            int count = Math.min(words.length, (bytes - done) / Long.BYTES);
            MemorySegment.copy(values, JAVA_LONG_UNALIGNED, offset + done, words, 0, count);
            if ((carries(signs, headroom, count) & signs) != 0) {
                for (int i = 0; i < count; i++) {
                    long eachNan = (((words[i] & ~signs) + headroom) & signs) >>> (bits - 1);
                    words[i] = (words[i] & ~(eachNan * elementMask)) | (eachNan * nan);
                }
                MemorySegment.copy(words, 0, values, JAVA_LONG_UNALIGNED, offset + done, count);
            }
        }
    }

    /** This loop stores nothing, so the JIT vectorises it. */
    private long carries(long signs, long headroom, int count) {
        long carries = 0;
        for (int i = 0; i < count; i++) {
            carries |= (words[i] & ~signs) + headroom;
        }
        return carries;
    }
}
