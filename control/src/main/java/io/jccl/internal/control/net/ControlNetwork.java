package io.jccl.internal.control.net;

import io.jccl.SetupException;
import io.jccl.internal.net.Handshake;
import io.jccl.internal.net.PortRange;
import io.jccl.internal.net.Sockets;
import io.jccl.internal.util.OpenFiles;
import io.jccl.spi.Credentials;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ServerChannel;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** One daemon thread, and the connections that it serves. Any thread may call it. */
public final class ControlNetwork implements AutoCloseable {
    /** Messages are few and small, and a pool would outlive the communicator. */
    static final ByteBufAllocator ALLOCATOR = new UnpooledByteBufAllocator(false);

    private static final long SHUTDOWN_SECONDS = 2;

    /** A {@link Dialler} then tries for 30 seconds more, so that a host that vanishes is named within 90. */
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(40);

    private final Sockets sockets;
    private final SingleThreadIoEventLoop loop;

    public ControlNetwork(String threadName) {
        OpenFiles.requireSome();
        try {
            // A bare loop: a group would start Netty's global thread as it stops, which delays the JVM's exit.
            loop = new SingleThreadIoEventLoop(
                    null, Thread.ofPlatform().daemon().name(threadName).factory(), NioIoHandler.newFactory());
        } catch (RuntimeException e) {
            throw new SetupException(
                    "JCCL cannot start its network thread: " + rootCause(e).getMessage() + "." + OpenFiles.advice(), e);
        }
        sockets = new Sockets(loop, LONGEST_SILENCE);
        loop.addShutdownHook(sockets::close);
    }

    /** Opens a port, which accepts nobody until it is told {@linkplain ListeningPort#accept whom}. */
    public ListeningPort listen(InetAddress address, PortRange ports) {
        return new ListeningPort(loop, ports.listen(address), sockets);
    }

    /** Serves a Unix socket that gives a text to whoever connects. If it cannot be bound, nothing is. */
    public void answerLocally(Path socket, Supplier<CompletableFuture<String>> texts) throws IOException {
        ServerSocketChannel port = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        sockets.adopt(port);
        var _ = new ServerBootstrap()
                .group(loop)
                .channelFactory((ChannelFactory<ServerChannel>) () -> new NioServerDomainSocketChannel(port))
                .handler(new QuietRetry())
                .childOption(ChannelOption.ALLOCATOR, ALLOCATOR)
                .childOption(ChannelOption.AUTO_READ, false)
                .childHandler(new TextResponder(texts))
                .bind(UnixDomainSocketAddress.of(socket));
    }

    /**
     * Connects and shakes hands. The future fails with a {@link java.net.ConnectException} if nothing listens there,
     * and with a {@link java.net.ProtocolException} if a stranger does. Neither the handshake nor the wait for a free
     * descriptor has a deadline.
     */
    public CompletableFuture<ControlConnection> connect(
            InetSocketAddress address,
            Duration connectTimeout,
            Credentials credentials,
            long claim,
            ControlConnection.Listener listener) {
        CompletableFuture<ControlConnection> proved = new CompletableFuture<>();
        execute(() -> sockets.open(socket -> new Bootstrap()
                .group(loop)
                .channelFactory((ChannelFactory<Channel>) () -> new NioSocketChannel(socket))
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, (int) connectTimeout.toMillis())
                .option(ChannelOption.ALLOCATOR, ALLOCATOR)
                .option(ChannelOption.AUTO_CLOSE, false)
                .handler(new ConnectionHandler(Handshake.client(credentials, claim), listener, proved))
                .connect(address)
                .addListener(done -> {
                    if (!done.isSuccess()) {
                        proved.completeExceptionally(done.cause());
                    }
                })));
        return proved;
    }

    /** Returns whether a connection waits for a descriptor. Only the network's thread may ask. */
    boolean isShortOfDescriptors() {
        return sockets.isShort();
    }

    /** Returns whether connections have waited for a descriptor for some seconds, and still do. */
    public boolean isOutOfDescriptors() {
        return sockets.hasLastingShortage();
    }

    /** Runs a task on the network's thread, unless that has stopped. */
    public void execute(Runnable task) {
        schedule(Duration.ZERO, task);
    }

    /** Runs a task on the network's thread after a delay, unless that has stopped by then. */
    public void schedule(Duration delay, Runnable task) {
        try {
            if (delay.isZero()) {
                loop.execute(task);
            } else {
                var _ = loop.schedule(task, delay.toNanos(), TimeUnit.NANOSECONDS);
            }
        } catch (RejectedExecutionException stopped) {
            // Whoever closed the network has no more use for the task.
        }
    }

    /** Closes every port and connection, and stops the thread. */
    @Override
    public void close() {
        // On the loop's own thread, lest it accept a connection that it can no longer register, which Netty logs.
        execute(() -> {
            var _ = loop.shutdownGracefully(0, SHUTDOWN_SECONDS, TimeUnit.SECONDS);
        });
        if (!loop.inEventLoop()) {
            loop.terminationFuture().awaitUninterruptibly(SHUTDOWN_SECONDS, TimeUnit.SECONDS);
        }
    }

    private static Throwable rootCause(Throwable error) {
        Throwable cause = error.getCause();
        return cause == null ? error : rootCause(cause);
    }

    /** Accepting fails when descriptors run out. Logging that needs some too, and would end the network's thread. */
    private static final class QuietRetry extends ChannelInboundHandlerAdapter {
        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
            ChannelConfig config = context.channel().config().setAutoRead(false);
            var _ = context.executor().schedule(() -> config.setAutoRead(true), 1, TimeUnit.SECONDS);
        }
    }
}
