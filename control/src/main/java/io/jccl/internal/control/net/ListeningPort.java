package io.jccl.internal.control.net;

import io.jccl.internal.net.Handshake;
import io.jccl.internal.net.Sockets;
import io.jccl.spi.Credentials;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.ServerChannel;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** A listening socket. Any thread may call it. */
public final class ListeningPort implements AutoCloseable {
    private final EventLoop loop;
    private final Channel channel;
    private final InetSocketAddress address;
    private final CompletableFuture<Supplier<ChannelHandler>> handlers = new CompletableFuture<>();

    ListeningPort(EventLoop loop, ServerSocketChannel socket, Sockets sockets) {
        sockets.adopt(socket);
        this.loop = loop;
        address = (InetSocketAddress) socket.socket().getLocalSocketAddress();
        channel = new ServerBootstrap()
                .group(loop)
                .channelFactory((ChannelFactory<ServerChannel>) () -> new Acceptor(socket, sockets))
                .option(ChannelOption.AUTO_READ, false)
                .childOption(ChannelOption.ALLOCATOR, ControlNetwork.ALLOCATOR)
                .childOption(ChannelOption.AUTO_CLOSE, false)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel accepted) {
                        accepted.pipeline().addLast(handlers.resultNow().get());
                    }
                })
                .register()
                .channel();
    }

    public InetSocketAddress address() {
        return address;
    }

    /** Starts to accept those who prove the credentials, early comers included. */
    public void accept(Credentials credentials, ControlConnection.Listener listener) {
        handlers.complete(
                () -> new ConnectionHandler(Handshake.server(credentials), listener, new CompletableFuture<>()));
        // Behind the registration, which the loop may not have got to.
        loop.execute(() -> channel.config().setAutoRead(true));
    }

    /** Stops listening. The connections that it accepted stay open. */
    @Override
    public void close() {
        var _ = channel.close();
    }
}
