package io.jccl.internal.control.net;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Writes a text to whoever connects, and hangs up. It reads nothing. */
@ChannelHandler.Sharable
final class TextResponder extends ChannelInboundHandlerAdapter {
    private final Supplier<CompletableFuture<String>> texts;

    TextResponder(Supplier<CompletableFuture<String>> texts) {
        this.texts = texts;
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
}
