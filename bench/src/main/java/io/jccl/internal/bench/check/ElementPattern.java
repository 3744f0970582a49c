package io.jccl.internal.bench.check;

import io.jccl.DataType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.function.IntToLongFunction;

/**
 * An endless sequence of elements for each seed, which can be written as fast as memory is copied. Each block of the
 * sequence is copied from a random offset in one table. Immutable.
 */
final class ElementPattern {
    private static final int BLOCK_ELEMENTS = 2048;
    private static final int STARTS = 16_381;

    private final MemorySegment table;
    private final int elementBytes;

    ElementPattern(DataType type, IntToLongFunction elementAt) {
        elementBytes = type.byteSize();
        table = Arena.ofAuto().allocate((long) (STARTS + BLOCK_ELEMENTS) * elementBytes, Long.BYTES);
        for (int index = 0; index < STARTS + BLOCK_ELEMENTS; index++) {
            long bits = elementAt.applyAsLong(index);
            switch (elementBytes) {
                case 1 -> table.setAtIndex(ValueLayout.JAVA_BYTE, index, (byte) bits);
                case 2 -> table.setAtIndex(ValueLayout.JAVA_SHORT, index, (short) bits);
                case 4 -> table.setAtIndex(ValueLayout.JAVA_INT, index, (int) bits);
                default -> table.setAtIndex(ValueLayout.JAVA_LONG, index, bits);
            }
        }
    }

    /** Writes {@code count} elements of the sequence, starting at {@code first}, to the start of a segment. */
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
