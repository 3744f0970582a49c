package io.jccl.internal.net;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/**
 * A port for a rendezvous, held by a socket that never listens. Linux then passes over the port when it picks a free
 * one, yet lets rank 0 listen there, because both sockets have {@code SO_REUSEADDR}. Whoever made it closes it.
 */
public final class PortReservation implements AutoCloseable {
    private final SocketChannel socket;
    private final int port;

    /** Takes a port of the range, on all of this host's addresses. */
    public PortReservation(PortRange range) throws IOException {
        int wanted = range.equals(PortRange.ANY) ? 0 : freePort(range);
        socket = SocketChannel.open();
        try {
            socket.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(new InetSocketAddress(wanted));
        } catch (IOException e) {
            socket.close();
            throw e;
        }
        port = socket.socket().getLocalPort();
    }

    public int port() {
        return port;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private static int freePort(PortRange range) throws IOException {
        try (ServerSocketChannel trial = range.listen(new InetSocketAddress(0).getAddress())) {
            return trial.socket().getLocalPort();
        }
    }
}
