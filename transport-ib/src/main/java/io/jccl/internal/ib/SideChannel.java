package io.jccl.internal.ib;

import io.jccl.internal.net.LinkSocket;
import io.jccl.internal.util.Wire;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.PushbackInputStream;
import java.net.ProtocolException;
import java.net.Socket;
import java.time.Duration;

/**
 * The TCP connection over which two ranks connect a link's queue pairs. It then stays open and idle, because InfiniBand
 * and RoCE give a receiver no other sign that its peer has gone. Its own thread owns it.
 */
final class SideChannel {
    private static final int MAX_MESSAGE_BYTES = 1 << 16;

    private final Socket socket;
    private final PushbackInputStream in;

    /** The timeout applies to each {@link #receive}. */
    SideChannel(LinkSocket authenticated, Duration timeout) throws IOException {
        authenticated.channel().configureBlocking(true);
        socket = authenticated.channel().socket();
        socket.setSoTimeout(Math.clamp(timeout.toMillis(), 1, Integer.MAX_VALUE));
        byte[] readAhead = new byte[authenticated.readAhead().remaining()];
        authenticated.readAhead().get(readAhead);
        in = new PushbackInputStream(socket.getInputStream(), readAhead.length + 1);
        in.unread(readAhead);
    }

    void send(byte[] message) throws IOException {
        socket.getOutputStream().write(Wire.encode(message, Wire::writeBytes));
    }

    byte[] receive() throws IOException {
        int length = Wire.decode(read(Integer.BYTES), DataInputStream::readInt);
        if (length < 0 || length > MAX_MESSAGE_BYTES) {
            throw new ProtocolException("it announced a message of " + length + " bytes");
        }
        return read(length);
    }

    /** Returns whether {@link #receive} would find a message or an error. */
    boolean hasInput() {
        try {
            return in.available() > 0;
        } catch (IOException broken) {
            return true;
        }
    }

    /** Returns when either end has closed the connection. */
    void awaitEnd() {
        try {
            socket.setSoTimeout(0);
            var _ = in.read();
        } catch (IOException reset) {
            // A reset ends the connection too.
        }
    }

    private byte[] read(int bytes) throws IOException {
        byte[] message = in.readNBytes(bytes);
        if (message.length < bytes) {
            throw new EOFException("the peer hung up while the link was being connected");
        }
        return message;
    }
}
