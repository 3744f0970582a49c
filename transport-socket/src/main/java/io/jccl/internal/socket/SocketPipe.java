package io.jccl.internal.socket;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/** An authenticated, non-blocking socket that has left its event loop. The link that gets it owns it. */
final class SocketPipe implements Pipe {
    /** Pacing slows only longer writes, and looking for a way to stop it takes a while. */
    private static final int PACED_BYTES = 32 * 1024;

    private final SocketChannel socket;
    private final ByteBuffer readAhead;
    private boolean hasWrittenLong;

    /** Takes what the event loop read beyond the handshake. */
    SocketPipe(SocketChannel socket, byte[] readAhead) {
        this.socket = socket;
        this.readAhead = ByteBuffer.wrap(readAhead);
    }

    @Override
    public void read(ByteBuffer into) throws IOException {
        while (readAhead.hasRemaining() && into.hasRemaining()) {
            into.put(readAhead.get());
        }
        if (into.hasRemaining() && socket.read(into) < 0) {
            throw new EOFException("the connection was closed");
        }
    }

    @Override
    public void write(ByteBuffer from) throws IOException {
        if (!hasWrittenLong && from.remaining() >= PACED_BYTES) {
            hasWrittenLong = true;
            CongestionControl.disablePacingIfLocal(socket);
        }
        socket.write(from);
    }

    /** Closes the socket. The kernel still delivers what was written. */
    void close() {
        try {
            socket.close();
        } catch (IOException alreadyBroken) {
            // The descriptor is freed all the same.
        }
    }
}
