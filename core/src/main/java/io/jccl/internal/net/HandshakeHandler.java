package io.jccl.internal.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import java.io.EOFException;
import java.net.ProtocolException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Runs a {@link Handshake} on a channel, and then removes itself from the pipeline. It asks for each read itself, so
 * that the event loop reads no further once the handshake is over. The event loop owns it.
 */
public final class HandshakeHandler extends SimpleChannelInboundHandler<ByteBuf> {
    private final Handshake handshake;
    private final CompletableFuture<Connection> result;
    private final ByteBuf received = Unpooled.buffer();

    public HandshakeHandler(Handshake handshake, CompletableFuture<Connection> result) {
        this.handshake = handshake;
        this.result = result;
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        byte[] opening = handshake.opening();
        if (opening.length > 0) {
            var _ = context.writeAndFlush(Unpooled.wrappedBuffer(opening));
            var timeout = context.executor()
                    .schedule(() -> close(context), Handshake.PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
            var _ = result.whenComplete((_, _) -> timeout.cancel(false));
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
                context.pipeline().remove(this);
                result.complete(new Connection(context.channel(), handshake.clientId(), received.nioBuffer()));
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
        result.completeExceptionally(new EOFException("the connection was closed during the handshake"));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
        result.completeExceptionally(error);
        close(context);
    }

    private static void close(ChannelHandlerContext context) {
        var _ = context.close();
    }
}
