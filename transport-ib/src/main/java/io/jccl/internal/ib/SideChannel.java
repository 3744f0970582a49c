package io.jccl.internal.ib;

import io.jccl.internal.net.Handshake;
import io.jccl.internal.util.Wire;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.Socket;
import java.time.Duration;

/**
 * The TCP connection over which two ranks connect a link's queue pairs. It then stays open and silent, because its end
 * is the only sign of a peer's going that InfiniBand and RoCE give a receiver. Its own thread owns it.
 */
final class SideChannel {
    private static final int LONGEST_MESSAGE_BYTES = 1 << 16;

    private final Socket socket;
    private final DataInputStream in;

    SideChannel(Socket socket) throws IOException {
        this.socket = socket;
        socket.setTcpNoDelay(true);
        in = new DataInputStream(socket.getInputStream());
    }

    /** Sets how long a read may take. */
    void setPatience(Duration patience) throws IOException {
        socket.setSoTimeout(Math.clamp(patience.toMillis(), 1, Integer.MAX_VALUE));
    }

    void prove(Handshake handshake) throws IOException {
        socket.getOutputStream().write(handshake.opening());
        while (handshake.expectedBytes() > 0) {
            socket.getOutputStream().write(handshake.accept(read(handshake.expectedBytes())));
        }
        if (!handshake.isProved()) {
            throw new ProtocolException("it does not know the job's secret");
        }
    }

    void send(byte[] message) throws IOException {
        socket.getOutputStream().write(Wire.encode(message, Wire::writeBytes));
    }

    byte[] receive() throws IOException {
        int length = Wire.decode(read(Integer.BYTES), DataInputStream::readInt);
        if (length < 0 || length > LONGEST_MESSAGE_BYTES) {
            throw new ProtocolException("it announced a message of " + length + " bytes");
        }
        return read(length);
    }

    /** Returns whether {@link #receive} has something to tell. */
    boolean hasInput() {
        try {
            return in.available() > 0;
        } catch (IOException broken) {
            return true;
        }
    }

    /** Returns when either end has closed. */
    void awaitEnd() {
        try {
            socket.setSoTimeout(0);
            var _ = in.read();
        } catch (IOException reset) {
            // That is an end too.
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
