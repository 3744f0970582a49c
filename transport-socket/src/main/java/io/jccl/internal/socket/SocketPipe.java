package io.jccl.internal.socket;

import io.jccl.internal.net.LinkSocket;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/** A pipe over one socket. The link that gets it owns it. */
final class SocketPipe implements Pipe {
    /** Pacing slows only long writes and takes a while to turn off, so it is left on until the first of them. */
    private static final int PACED_BYTES = 32 * 1024;

    private final SocketChannel socket;
    private final ByteBuffer readAhead;
    private boolean hasWrittenLong;

    SocketPipe(LinkSocket authenticated) {
        socket = authenticated.channel();
        readAhead = authenticated.readAhead();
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
}
