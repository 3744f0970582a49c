package io.jccl.internal.control.net;

import io.jccl.internal.control.message.MessageCodec;
import io.jccl.internal.net.Handshake;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.DecoderException;
import io.netty.util.concurrent.Future;
import java.io.EOFException;
import java.net.ProtocolException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Reads one channel: first the handshake, then messages, each behind its length. The event loop owns it. */
final class ConnectionHandler extends ByteToMessageDecoder {
    /** Holds the start-up all-gathers of some 100,000 ranks. */
    private static final int MAX_MESSAGE_BYTES = 32 << 20;

    private final Handshake handshake;
    private final ControlConnection.Listener listener;
    private final CompletableFuture<ControlConnection> proved;
    private @Nullable Future<?> patience;
    private @Nullable ControlConnection connection;
    /** Closing decodes what is left once more, and an error then would keep the listener from hearing of the close. */
    private boolean failed;

    ConnectionHandler(
            Handshake handshake, ControlConnection.Listener listener, CompletableFuture<ControlConnection> proved) {
        this.handshake = handshake;
        this.listener = listener;
        this.proved = proved;
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        byte[] opening = handshake.opening();
        if (opening.length > 0) {
            reply(context, opening, ChannelFutureListener.CLOSE_ON_FAILURE);
            patience = context.executor()
                    .schedule(() -> close(context), Handshake.PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> unused) throws ProtocolException {
        if (connection != null && !failed) {
            readMessage(connection, in);
        } else if (failed || handshake.expectedBytes() == 0) {
            in.skipBytes(in.readableBytes());
        } else if (in.readableBytes() >= handshake.expectedBytes()) {
            shakeHands(context, take(in, handshake.expectedBytes()));
        }
    }

    private void shakeHands(ChannelHandlerContext context, byte[] message) throws ProtocolException {
        byte[] answer = handshake.accept(message);
        boolean refused = handshake.expectedBytes() == 0 && !handshake.isProved();
        reply(context, answer, refused ? ChannelFutureListener.CLOSE : ChannelFutureListener.CLOSE_ON_FAILURE);
        if (handshake.isProved()) {
            stopWaiting();
            ControlConnection opened = new ControlConnection(context.channel(), handshake.clientId());
            connection = opened;
            listener.opened(opened);
            proved.complete(opened);
        }
    }

    private void readMessage(ControlConnection from, ByteBuf in) throws ProtocolException {
        if (in.readableBytes() < Integer.BYTES) {
            return;
        }
        int length = in.getInt(in.readerIndex());
        if (length < 0 || length > MAX_MESSAGE_BYTES) {
            throw new ProtocolException("A message claims to be " + length + " bytes long.");
        }
        if (in.readableBytes() >= Integer.BYTES + length) {
            listener.received(from, MessageCodec.decode(take(in.skipBytes(Integer.BYTES), length)));
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) throws Exception {
        super.channelInactive(context);
        stopWaiting();
        proved.completeExceptionally(new EOFException("it closed the connection during the handshake"));
        if (connection != null) {
            listener.closed(connection);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
        failed = true;
        if (connection != null) {
            connection.markBroken();
        }
        Throwable cause = error instanceof DecoderException ? error.getCause() : null;
        proved.completeExceptionally(cause != null ? cause : error);
        close(context);
    }

    private void stopWaiting() {
        if (patience != null) {
            patience.cancel(false);
        }
    }

    private static void close(ChannelHandlerContext context) {
        var _ = context.close();
    }

    private static void reply(ChannelHandlerContext context, byte[] bytes, ChannelFutureListener then) {
        context.writeAndFlush(Unpooled.wrappedBuffer(bytes)).addListener(then);
    }

    private static byte[] take(ByteBuf in, int count) {
        byte[] bytes = new byte[count];
        in.readBytes(bytes);
        return bytes;
    }
}
