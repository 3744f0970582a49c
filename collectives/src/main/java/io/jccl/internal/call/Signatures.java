package io.jccl.internal.call;

/** The hash by which ranks recognise that they are in the same call. */
public final class Signatures {
    private static final long ODD_MULTIPLIER = 0x9E3779B97F4A7C15L;

    private Signatures() {}

    /** Mixes a value into a hash. Each step is reversible, so calls that differ in only one value never collide. */
    public static long mix(long hash, long value) {
        return (Long.rotateLeft(hash, 29) ^ value) * ODD_MULTIPLIER;
    }

    /** Only the two ends of a link know some lengths, so a slot's signature also covers the length of its chunks. */
    public static long ofSlot(long callSignature, long chunkBytes) {
        return callSignature + chunkBytes;
    }
}
