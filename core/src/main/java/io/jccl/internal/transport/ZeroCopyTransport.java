package io.jccl.internal.transport;

import io.jccl.spi.Transport;
import java.util.Optional;

/** A transport that can access users' buffers in place. */
public interface ZeroCopyTransport extends Transport {
    /** Returns memory that the peers it reaches can address directly, if it has any. */
    default Optional<SharedHeap> sharedHeap() {
        return Optional.empty();
    }

    /** Returns where to register buffers, if its links are {@link ZeroCopyLink}s. */
    default Optional<MemoryRegistry> registry() {
        return Optional.empty();
    }
}
