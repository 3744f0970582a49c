package io.jccl.internal.bench.check;

import io.jccl.DataType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.function.IntToLongFunction;

/**
 * For each seed, an endless row of elements that can be written as fast as memory is copied. It is cut into blocks, and
 * each block is a stretch of one table, from a random start. Immutable.
 */
final class ElementPattern {
    private static final int BLOCK_ELEMENTS = 2048;
    private static final int STARTS = 16_381;

    private final MemorySegment table;
    private final int elementBytes;

    ElementPattern(DataType type, IntToLongFunction elementAt) {
        elementBytes = type.byteSize();
        table = Arena.ofAuto().allocate((long) (STARTS + BLOCK_ELEMENTS) * elementBytes + Long.BYTES);
        for (int index = 0; index < STARTS + BLOCK_ELEMENTS; index++) {
            // The low bytes come first, and the next element overwrites the rest.
            table.set(ValueLayout.JAVA_LONG_UNALIGNED, (long) index * elementBytes, elementAt.applyAsLong(index));
        }
    }

    /** Writes {@code count} elements, from element {@code first} of the row on, to the start of a segment. */
    void write(long seed, long first, long count, MemorySegment to) {
        for (long done = 0; done < count; ) {
            long block = (first + done) / BLOCK_ELEMENTS;
            long withinBlock = (first + done) % BLOCK_ELEMENTS;
            long length = Math.min(count - done, BLOCK_ELEMENTS - withinBlock);
            long index = Math.floorMod(SeededBits.of(seed, block), STARTS) + withinBlock;
            MemorySegment.copy(table, index * elementBytes, to, done * elementBytes, length * elementBytes);
            done += length;
        }
    }
}
