package io.jccl.internal.kernel;

import io.jccl.DataType;
import io.jccl.internal.api.BuiltInOp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.random.RandomGenerator;

/** Random sources at odd offsets between guard bytes, and the reference's result for them. */
final class Trial {
    private static final int GUARD_BYTES = 67;

    private final DataType type;
    private final BuiltInOp op;
    private final int[] contributions;
    private final int bytes;
    private final MemorySegment before;
    private final MemorySegment memory;
    private final MemorySegment result;

    Trial(DataType type, BuiltInOp op, int ranks, int[] contributions, int count, RandomGenerator random) {
        this.type = type;
        this.op = op;
        this.contributions = contributions;
        bytes = count * type.byteSize();
        Arena arena = Arena.ofAuto();
        before = arena.allocate(offset(contributions.length + 1)).fill((byte) 0xa5);
        memory = arena.allocate(before.byteSize());
        result = arena.allocate(bytes);
        long[] elements = new long[contributions.length];
        for (int i = 0; i < count; i++) {
            for (int source = 0; source < elements.length; source++) {
                elements[source] = Elements.random(type, random);
                Elements.set(type, before, offset(source), i, elements[source]);
            }
            Elements.set(type, result, 0, i, Reference.reduce(type, op, ranks, contributions, elements));
        }
    }

    /** Reduces into each source in turn and into a sink apart, and checks every byte of memory each time. */
    void check(Reducer reducer) {
        Sources sources = new Sources(contributions.length);
        for (int source = 0; source < contributions.length; source++) {
            sources.add(memory, offset(source), contributions[source]);
        }
        for (int sink = 0; sink <= contributions.length; sink++) {
            memory.copyFrom(before);
            reducer.reduce(type, op, sources, memory, offset(sink), bytes);
            MemorySegment written = memory.asSlice(offset(sink), bytes);
            requireSame(result, written, "wrong result", sink);
            written.copyFrom(before.asSlice(offset(sink), bytes));
            requireSame(before, memory, "stray write", sink);
        }
    }

    private void requireSame(MemorySegment expected, MemorySegment actual, String fault, int sink) {
        long at = expected.mismatch(actual);
        if (at >= 0) {
            throw new AssertionError("%s at byte %d: %s of %d bytes of %s, contributions %s, sink %d"
                    .formatted(fault, at, op, bytes, type, Arrays.toString(contributions), sink));
        }
    }

    private long offset(int buffer) {
        return GUARD_BYTES + (long) buffer * (bytes + GUARD_BYTES);
    }
}
