package io.jccl.internal.replay;

import io.jccl.internal.call.AlgorithmChoice;
import io.jccl.internal.call.Call;
import io.jccl.internal.call.Signatures;
import io.jccl.internal.path.SharedHeapPath;
import org.jspecify.annotations.Nullable;

/** The calls that a rank has made lately, by their arguments. The thread that runs the calls owns it. */
public final class ReplayCache {
    /** Longer calls may gain from a zero-copy path, and the time to derive them hardly counts. */
    public static final int MOST_BYTES = SharedHeapPath.LEAST_BYTES - 1;

    private static final int INDEX_BITS = 9;

    /** A call may stand in any of this many neighbouring entries. */
    private static final int WAYS = 4;

    private final Replay[] entries = new Replay[(1 << INDEX_BITS) + WAYS - 1];
    private int evictions;

    public ReplayCache() {
        for (int i = 0; i < entries.length; i++) {
            entries[i] = new Replay();
        }
    }

    /** Returns the entry of a call with these {@linkplain ReplayKeys keys}, or null. */
    @SuppressWarnings("ReferenceEquality") // A communicator makes each choice once.
    public @Nullable Replay find(long rootAndTag, long shape, AlgorithmChoice choice, String typeName) {
        int first = firstIndex(rootAndTag, shape);
        for (int way = 0; way < WAYS; way++) {
            Replay entry = entries[first + way];
            if (entry.shape == shape
                    && entry.rootAndTag == rootAndTag
                    && entry.choice == choice
                    && entry.typeName.equals(typeName)) {
                return entry;
            }
        }
        return null;
    }

    /** Gives a checked call an entry, which has no program yet. */
    public Replay add(long rootAndTag, long shape, Call call) {
        int first = firstIndex(rootAndTag, shape);
        int way = 0;
        while (way < WAYS && entries[first + way].shape != ReplayKeys.NONE) {
            way++;
        }
        Replay entry = entries[first + (way < WAYS ? way : Math.floorMod(evictions++, WAYS))];
        entry.rootAndTag = rootAndTag;
        entry.shape = shape;
        entry.choice = call.choice();
        entry.typeName = call.descriptor().typeName();
        entry.descriptor.copyFrom(call.descriptor());
        entry.program = null;
        return entry;
    }

    private static int firstIndex(long rootAndTag, long shape) {
        return (int) (Signatures.mix(Signatures.mix(0, rootAndTag), shape) >>> (Long.SIZE - INDEX_BITS));
    }
}
