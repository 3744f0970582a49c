package io.jccl.internal.net;

import io.jccl.spi.Credentials;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A listening socket of a {@link NetworkThread}. Any thread may call it. */
public final class ListeningPort implements AutoCloseable {
    private final NetworkThread network;
    private final Sockets sockets;
    private final Acceptor acceptor;
    private final InetSocketAddress address;
    private volatile Consumer<SocketChannel> onAccept = Sockets::closeQuietly;

    ListeningPort(NetworkThread network, ServerSocketChannel socket, Sockets sockets) {
        sockets.adopt(socket);
        this.network = network;
        this.sockets = sockets;
        acceptor = new Acceptor(socket);
        address = (InetSocketAddress) socket.socket().getLocalSocketAddress();
    }

    public InetSocketAddress address() {
        return address;
    }

    /** Starts to accept. Each client that proves the credentials is passed to {@code use}, on the network thread. */
    public void accept(Credentials credentials, Consumer<Connection> use) {
        onAccept = socket -> {
            CompletableFuture<Connection> result = new CompletableFuture<>();
            var _ = result.thenAccept(use);
            network.register(socket, Handshake.server(credentials), result);
        };
        var _ = network.loop().register(acceptor);
    }

    /** Stops accepting. The connections that were accepted stay open. */
    @Override
    public void close() {
        if (acceptor.isRegistered()) {
            var _ = acceptor.close();
        }
    }

    /** Pauses while descriptors are short. Netty would log that, which needs a descriptor and so ends its thread. */
    private final class Acceptor extends NioServerSocketChannel {
        Acceptor(ServerSocketChannel socket) {
            super(socket);
        }

        @Override
        protected int doReadMessages(List<Object> unused) {
            try {
                SocketChannel socket = eventLoop().isShuttingDown() ? null : sockets.accept(javaChannel());
                if (socket != null) {
                    onAccept.accept(socket);
                    return 1;
                }
            } catch (IOException denied) {
                config().setAutoRead(false);
                network.schedule(Sockets.RETRY_INTERVAL, () -> config().setAutoRead(true));
            }
            return 0;
        }
    }
}
