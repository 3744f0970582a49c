package io.jccl.internal.replay;

import io.jccl.DataType;
import io.jccl.internal.api.BuiltInOp;
import io.jccl.schedule.Collective;

/** Packs the arguments of a call into two longs. Calls with equal keys pass and fail the same checks. */
@SuppressWarnings("EnumOrdinal") // The keys never leave the process.
public final class ReplayKeys {
    /** No call has this shape. */
    static final long NONE = -1;

    /** The distance between buffers that do not overlap. Those that do are closer than this. */
    public static final long APART = Short.MAX_VALUE;

    private ReplayKeys() {}

    public static long rootAndTag(int root, int tag) {
        return (long) root << Integer.SIZE | tag;
    }

    /**
     * Takes lengths of at most {@link ReplayCache#MOST_BYTES}.
     *
     * @param distance by how many bytes the input starts after the output, or {@link #APART}
     */
    public static long shape(
            Collective what, DataType type, BuiltInOp op, long inputBytes, long outputBytes, long distance) {
        long enums = (long) what.ordinal() << 10 | (long) type.ordinal() << 5 | op.ordinal();
        return enums << 48 | (distance & 0xFFFF) << 32 | inputBytes << 16 | outputBytes;
    }
}
