package io.jccl.internal.socket;

import io.jccl.internal.net.Handshake;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.AbstractNioChannel;
import java.io.EOFException;
import java.net.ProtocolException;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Shakes hands on one channel, then takes its socket off the event loop, which owns it until then. */
final class HandshakeHandler extends SimpleChannelInboundHandler<ByteBuf> {
    private final Handshake handshake;
    private final CompletableFuture<SocketPipe> outcome = new CompletableFuture<>();
    private final ByteBuf received = Unpooled.buffer();

    HandshakeHandler(Handshake handshake) {
        this.handshake = handshake;
    }

    /** Ends with {@link EOFException} if the other side merely hung up. */
    CompletableFuture<SocketPipe> outcome() {
        return outcome;
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        byte[] opening = handshake.opening();
        if (opening.length > 0) {
            var _ = context.writeAndFlush(Unpooled.wrappedBuffer(opening));
            var patience = context.executor()
                    .schedule(() -> close(context), Handshake.PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
            var _ = outcome.whenComplete((_, _) -> patience.cancel(false));
        }
        context.read();
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) throws ProtocolException {
        received.writeBytes(bytes);
        while (handshake.expectedBytes() > 0 && received.readableBytes() >= handshake.expectedBytes()) {
            answer(context, ByteBufUtil.getBytes(received.readSlice(handshake.expectedBytes())));
        }
    }

    private void answer(ChannelHandlerContext context, byte[] message) throws ProtocolException {
        byte[] reply = handshake.accept(message);
        context.writeAndFlush(Unpooled.wrappedBuffer(reply)).addListener(written -> {
            if (written.isSuccess() && handshake.isProved()) {
                handOver(context.channel());
            } else if (!written.isSuccess() || handshake.expectedBytes() == 0) {
                close(context);
            }
        });
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (handshake.expectedBytes() > 0) {
            context.read();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        outcome.completeExceptionally(new EOFException("the connection was closed during the handshake"));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
        outcome.completeExceptionally(error);
        close(context);
    }

    private void handOver(Channel channel) {
        channel.deregister()
                .addListener(_ -> outcome.complete(new SocketPipe(socketOf(channel), ByteBufUtil.getBytes(received))));
    }

    private static void close(ChannelHandlerContext context) {
        var _ = context.close();
    }

    private static SocketChannel socketOf(Channel channel) {
        return (SocketChannel) ((AbstractNioChannel) channel).unsafe().ch();
    }
}
