package io.jccl.internal.transport;

import java.lang.foreign.MemorySegment;

/**
 * The buffers that a transport's {@link ZeroCopyLink}s may access. Register only memory that is known to live until it
 * is deregistered. A buffer that cannot be registered is copied through slots. One thread at a time calls it, even
 * after the transport has closed.
 */
public interface MemoryRegistry {
    /** Registers native memory. */
    void register(MemorySegment memory);

    /** Registers GPU memory. The caller may close the exposure afterwards. */
    void register(long deviceAddress, long bytes, GpuExposure gpu);

    /** Deregisters the buffer that starts at an address, if there is one. No call may be using it. */
    void deregister(long address);

    /** Returns once no adapter will touch a registered buffer again. It may break links, so it is for a failed job. */
    void halt();
}
