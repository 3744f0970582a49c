package io.jccl.internal.device;

/**
 * The layout of the pinned memory through which the host orders copies from the pump kernel. {@code pump.cu} holds the
 * same numbers. All counters are ints that wrap around.
 */
public final class CopyQueueLayout {
    public static final int WORKERS = 8;
    public static final int REQUESTS = 128;

    // Written by the host.
    public static final long POSTED = 0;
    public static final long ENDED_SESSION = 4;

    // Written by the kernel, whose workers each count the orders that they have served.
    public static final long STARTED_SESSION = 64;
    public static final long SERVED = 128;

    // Each order is four longs: from, to, bytes, and whichever of from and to is on the GPU, to if both are.
    public static final long FIRST_REQUEST = 256;
    public static final long REQUEST_BYTES = 4 * Long.BYTES;

    public static final int BYTES = (int) (FIRST_REQUEST + REQUESTS * REQUEST_BYTES);

    private CopyQueueLayout() {}
}
