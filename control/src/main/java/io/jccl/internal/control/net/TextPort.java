package io.jccl.internal.control.net;

import io.jccl.internal.net.NetworkThread;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** A Unix socket that writes a text to each client, and then closes the connection. It reads nothing. */
@ChannelHandler.Sharable
public final class TextPort extends ChannelInboundHandlerAdapter {
    private final Supplier<CompletableFuture<String>> texts;

    private TextPort(Supplier<CompletableFuture<String>> texts) {
        this.texts = texts;
    }

    /** Serves the socket until the network thread stops. If the path cannot be bound, it does nothing. */
    public static void serve(NetworkThread network, Path path, Supplier<CompletableFuture<String>> texts)
            throws IOException {
        ServerSocketChannel port = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        network.adopt(port);
        var _ = new ServerBootstrap()
                .group(network.loop())
                .channelFactory((ChannelFactory<ServerChannel>) () -> new NioServerDomainSocketChannel(port))
                .handler(new QuietRetry())
                .childOption(ChannelOption.ALLOCATOR, NetworkThread.ALLOCATOR)
                .childOption(ChannelOption.AUTO_READ, false)
                .childHandler(new TextPort(texts))
                .bind(UnixDomainSocketAddress.of(path));
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        var _ = texts.get()
                .thenAccept(text -> context.writeAndFlush(Unpooled.wrappedBuffer(text.getBytes(StandardCharsets.UTF_8)))
                        .addListener(ChannelFutureListener.CLOSE));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
        var _ = context.close();
    }

    /** Accepting fails when descriptors run out. Logging that needs one too, and would end the network thread. */
    private static final class QuietRetry extends ChannelInboundHandlerAdapter {
        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
            ChannelConfig config = context.channel().config().setAutoRead(false);
            var _ = context.executor().schedule(() -> config.setAutoRead(true), 1, TimeUnit.SECONDS);
        }
    }
}
