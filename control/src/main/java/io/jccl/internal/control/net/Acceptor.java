package io.jccl.internal.control.net;

import io.jccl.internal.net.Sockets;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A port that pauses while descriptors are short. Netty would log that, which needs one and so ends its thread. */
final class Acceptor extends NioServerSocketChannel {
    private final Sockets sockets;

    Acceptor(ServerSocketChannel port, Sockets sockets) {
        super(port);
        this.sockets = sockets;
    }

    @Override
    protected int doReadMessages(List<Object> accepted) {
        try {
            SocketChannel socket = eventLoop().isShuttingDown() ? null : sockets.accept(javaChannel());
            if (socket != null) {
                accepted.add(new NioSocketChannel(this, socket));
                return 1;
            }
        } catch (IOException denied) {
            config().setAutoRead(false);
            var _ = eventLoop()
                    .schedule(() -> config().setAutoRead(true), Sockets.RETRY_INTERVAL.toNanos(), TimeUnit.NANOSECONDS);
        }
        return 0;
    }
}
