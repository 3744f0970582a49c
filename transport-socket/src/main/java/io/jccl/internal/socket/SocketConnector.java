package io.jccl.internal.socket;

import io.jccl.SetupException;
import io.jccl.internal.net.Addresses;
import io.jccl.internal.net.Handshake;
import io.jccl.internal.net.Sockets;
import io.jccl.internal.util.OpenFiles;
import io.jccl.spi.Credentials;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ServerChannel;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Makes one rank's connections on a thread of its own, so that no rank has to be in a call for another to connect. */
final class SocketConnector implements AutoCloseable {
    private static final ByteBufAllocator ALLOCATOR = new UnpooledByteBufAllocator(false);
    private static final long SHUTDOWN_SECONDS = 2;
    private static final long REDIAL_MILLIS = 50;
    /** About as long as the control plane bears with a silent host. */
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(75);

    private final Sockets sockets;
    private final SingleThreadIoEventLoop loop;
    private final Credentials credentials;
    private final Map<Long, CompletableFuture<SocketPipe>> streamsById = new ConcurrentHashMap<>();

    SocketConnector(String threadName, Credentials credentials) {
        this.credentials = credentials;
        OpenFiles.requireSome();
        try {
            loop = new SingleThreadIoEventLoop(
                    null, Thread.ofPlatform().daemon().name(threadName).factory(), NioIoHandler.newFactory());
        } catch (ChannelException e) {
            throw new SetupException(
                    "JCCL cannot start its socket thread: " + e.getCause() + "." + OpenFiles.advice(), e);
        }
        sockets = new Sockets(loop, LONGEST_SILENCE);
        loop.addShutdownHook(sockets::close);
    }

    InetSocketAddress listen(ServerSocketChannel socket) {
        sockets.adopt(socket);
        var _ = new ServerBootstrap()
                .group(loop)
                .channelFactory((ChannelFactory<ServerChannel>) () -> new SocketAcceptor(socket, sockets))
                .childOption(ChannelOption.ALLOCATOR, ALLOCATOR)
                .childOption(ChannelOption.AUTO_READ, false)
                .childOption(ChannelOption.TCP_NODELAY, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel accepted) {
                        Handshake handshake = Handshake.server(credentials);
                        HandshakeHandler handler = new HandshakeHandler(handshake);
                        var _ = handler.outcome().thenAccept(stream -> deliver(handshake.clientId(), stream));
                        accepted.pipeline().addLast(handler);
                    }
                })
                .register();
        return (InetSocketAddress) socket.socket().getLocalSocketAddress();
    }

    /** Returns the stream that a peer has dialled, or will. */
    CompletableFuture<SocketPipe> expect(long id) {
        return streamsById.computeIfAbsent(id, _ -> new CompletableFuture<>());
    }

    /** Returns whether connections have waited for a descriptor for some seconds, and still do. */
    boolean isOutOfDescriptors() {
        return sockets.hasLastingShortage();
    }

    /**
     * Connects to a peer. The call that needs the link has the deadline.
     *
     * @param binds whether to insist on this rank's own address as the source
     */
    CompletableFuture<SocketPipe> dial(InetAddress own, boolean binds, InetSocketAddress peer, long id) {
        loop.execute(() -> sockets.open(socket -> connect(socket, own, binds, peer, id)));
        return expect(id);
    }

    private void connect(SocketChannel socket, InetAddress own, boolean binds, InetSocketAddress peer, long id) {
        HandshakeHandler handler = new HandshakeHandler(Handshake.client(credentials, id));
        new Bootstrap()
                .group(loop)
                .channelFactory((ChannelFactory<Channel>) () -> new NioSocketChannel(socket))
                .option(ChannelOption.ALLOCATOR, ALLOCATOR)
                .option(ChannelOption.AUTO_READ, false)
                .option(ChannelOption.TCP_NODELAY, true)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0)
                .handler(handler)
                .localAddress(binds ? new InetSocketAddress(own, 0) : null)
                .connect(peer)
                .addListener(connected -> {
                    if (!connected.isSuccess()) {
                        expect(id).completeExceptionally(notConnected(own, peer, connected.cause()));
                    }
                });
        var _ = handler.outcome().whenComplete((stream, error) -> {
            if (error == null) {
                deliver(id, stream);
            } else if (error instanceof EOFException && !loop.isShuttingDown()) {
                // One of the two was paused for longer than a handshake may take.
                Runnable redial = () -> sockets.open(another -> connect(another, own, binds, peer, id));
                var _ = loop.schedule(redial, REDIAL_MILLIS, TimeUnit.MILLISECONDS);
            } else {
                expect(id).completeExceptionally(notConnected(own, peer, error));
            }
        });
    }

    private static IOException notConnected(InetAddress own, InetSocketAddress peer, Throwable error) {
        // Netty wraps the error of a failed connect, only to add the address.
        String cause = Objects.requireNonNullElse(error.getCause(), error).getMessage();
        return new IOException(
                "no connection from %s to %s (%s)".formatted(own.getHostAddress(), Addresses.format(peer), cause),
                error);
    }

    private void deliver(long id, SocketPipe stream) {
        if (!expect(id).complete(stream)) {
            stream.close();
        }
    }

    @Override
    public void close() {
        // On the loop's own thread, lest it accept a connection that it can no longer register, which Netty logs.
        if (!loop.isShuttingDown()) {
            loop.execute(() -> {
                var _ = loop.shutdownGracefully(0, SHUTDOWN_SECONDS, TimeUnit.SECONDS);
            });
        }
        loop.terminationFuture().awaitUninterruptibly(SHUTDOWN_SECONDS, TimeUnit.SECONDS);
    }
}
