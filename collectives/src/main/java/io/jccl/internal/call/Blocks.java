package io.jccl.internal.call;

/** How a buffer is divided into contiguous blocks, usually one for each rank. It is set anew for each call. */
public final class Blocks {
    public static final long UNEVEN = -1;

    private long evenBytes;
    private long[] starts = {};

    void setEven(long bytesEach) {
        evenBytes = bytesEach;
    }

    /** Sets the lengths from element counts. The caller has checked that their sum does not overflow. */
    public void setUneven(long[] counts, int elementBytes) {
        evenBytes = UNEVEN;
        if (starts.length <= counts.length) {
            starts = new long[counts.length + 1];
        }
        for (int block = 0; block < counts.length; block++) {
            starts[block + 1] = starts[block] + counts[block] * elementBytes;
        }
    }

    /** Returns the length of every block, or {@link #UNEVEN}. */
    public long evenBytes() {
        return evenBytes;
    }

    /** Returns the offset of a block, or of the end for the number of blocks. */
    public long start(int block) {
        return evenBytes == UNEVEN ? starts[block] : block * evenBytes;
    }

    public long bytes(int block) {
        return evenBytes == UNEVEN ? starts[block + 1] - starts[block] : evenBytes;
    }
}
