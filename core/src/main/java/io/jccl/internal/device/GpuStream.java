package io.jccl.internal.device;

import java.util.List;

/** A CUDA stream. No method waits for the work that it enqueues. */
public interface GpuStream {
    /** The abort flag of a kernel that cannot be aborted. */
    long NO_ABORT_FLAG = 0;

    /** An int in pinned memory, and a value for it. */
    record Flag(long address, int value) {}

    /** Returns the number by which the program knows it. */
    long handle();

    /** Copies with a copy engine. Either address may be in pinned memory. */
    void copy(long from, long to, long bytes);

    void zero(long address, long bytes);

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

    /** Does {@link #write} for some flags and then {@link #await} for others, fewer than 256 in all, in one step. */
    void writeThenAwait(List<Flag> written, List<Flag> awaited);

    /** Launches the resident copier, which serves a {@linkplain CopyQueueLayout queue} until a request ends it. */
    void launchCopier(long copyQueue);

    void launch(ChannelKernel kernel, int blocks, int blockThreads, long[] argument);

    /** Holds later work back until another stream has done all that it has been given so far. */
    void follow(GpuStream other);

    /** Holds later work back until the GPU has passed its latest {@link #endCall}, in whichever stream. */
    void beginCall();

    void endCall();

    /** Returns whether one of the program's streams was capturing a graph when it was adopted. */
    boolean isCapturing();

    /** Returns the graph of all that an action puts in this stream. */
    GpuGraph capture(Runnable work);

    /** Returns whether the stream is empty, or throws if the GPU has failed. */
    boolean isIdle();
}
