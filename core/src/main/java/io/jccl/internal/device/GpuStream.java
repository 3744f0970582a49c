package io.jccl.internal.device;

/** A CUDA stream. Every method but {@link #isIdle} enqueues work, and does not wait for it. */
public interface GpuStream {
    /** The abort flag of a kernel that cannot be aborted. */
    long NO_ABORT_FLAG = 0;

    /** Copies with a copy engine. Either address may be in pinned memory. */
    void copy(long from, long to, long bytes);

    /**
     * Launches a kernel that writes a reduction to every sink, with the same bits as the host would compute. A sink may
     * be one of the sources, and no address need be aligned.
     *
     * @param abortFlag the address of an int; if that is not 0 when the kernel starts, it touches nothing
     */
    void reduce(GpuReduction reduction, long[] sinks, long bytes, long abortFlag);

    /** Stores an int in pinned memory, once all earlier work can be seen everywhere. */
    void write(long address, int value);

    /** Holds later work back until an int in pinned memory has reached a value, counting with wrap-around. */
    void await(long address, int value);

    /** Launches the resident copier, which serves a {@linkplain CopyQueueLayout queue} until that session ends. */
    void launchCopier(long copyQueue, int session);

    /** Holds later work back until the GPU has passed its latest {@link #endCall}, in whichever stream. */
    void beginCall();

    void endCall();

    /** Returns whether the stream is empty, or throws if the GPU has failed. */
    boolean isIdle();
}
