package io.jccl.internal.device;

/**
 * One communicator's access to the GPUs of its host, found by {@link java.util.ServiceLoader}. Making one loads no
 * native code; the first method that needs a GPU does, or throws {@link io.jccl.DeviceException} with the reason.
 *
 * <p>One thread at a time calls it and what it returns, but not always the same one. Each method leaves the thread's
 * CUDA context as it found it.
 */
public interface Device extends AutoCloseable {
    /** Returns whether this host seems to have a GPU, without loading anything. */
    boolean isInstalled();

    /** Returns the number of GPUs, which is at least 1. */
    int count();

    /** Returns a GPU's PCI address and model, as in {@code [0000:0f:00] NVIDIA H100 80GB HBM3}. */
    String describe(int ordinal);

    Gpu gpu(int ordinal);

    /** Returns whether ranks of one process that use the same GPU share its hardware queues, as they do in CUDA. */
    default boolean sharesQueuesWithinProcess() {
        return true;
    }

    /**
     * Returns the allocation that holds a range, which is not empty.
     *
     * @throws IllegalArgumentException if no one allocation does
     */
    Allocation locate(long address, long bytes);

    /**
     * Returns whether one of the program's streams is empty.
     *
     * @param context whose default stream is meant, if the stream is one; 0 for the calling thread's
     */
    boolean isIdle(long stream, long context);

    /** Closes what was opened. It does not free what was allocated. */
    @Override
    void close();
}
