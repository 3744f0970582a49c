package io.jccl.internal.socket;

import java.io.IOException;
import java.nio.ByteBuffer;

/** A stream of bytes to and from one peer. No method waits or allocates. The link that gets it owns it. */
sealed interface Pipe permits SocketPipe, StripedPipe {
    /** Reads what has arrived, up to the buffer's limit. */
    void read(ByteBuffer into) throws IOException;

    /** Writes what the kernel takes. */
    void write(ByteBuffer from) throws IOException;
}
