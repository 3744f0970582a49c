package io.jccl.internal.control.net;

import io.jccl.internal.control.message.ControlMessage;
import io.jccl.internal.control.message.MessageCodec;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** A connection whose other end has proved the secret. Any thread may call it. */
public final class ControlConnection {
    private final Channel channel;
    private final long clientId;
    private volatile boolean broken;
    private volatile boolean closedHere;

    ControlConnection(Channel channel, long clientId) {
        this.channel = channel;
        this.clientId = clientId;
    }

    /** What happens on a connection. It is told on the {@link ControlNetwork}'s thread. */
    public interface Listener {
        default void opened(ControlConnection connection) {}

        void received(ControlConnection connection, ControlMessage message);

        void closed(ControlConnection connection);
    }

    /** Returns who the connecting side said it was. */
    public long clientId() {
        return clientId;
    }

    public InetSocketAddress local() {
        return (InetSocketAddress) channel.localAddress();
    }

    InetSocketAddress remote() {
        return (InetSocketAddress) channel.remoteAddress();
    }

    /** Returns whether the other end is on another host, as far as the addresses tell. */
    public boolean leavesHost() {
        InetAddress remote = remote().getAddress();
        return !remote.isLoopbackAddress() && !remote.equals(local().getAddress());
    }

    /**
     * Sends a message. If that fails, the listener hears that the connection closed, but only after all that had come
     * in: a rank that wakes from a pause must still read that the others went on without it.
     */
    public void send(ControlMessage message) {
        byte[] body = MessageCodec.encode(message);
        ByteBuf frame = Unpooled.buffer(Integer.BYTES + body.length)
                .writeInt(body.length)
                .writeBytes(body);
        channel.writeAndFlush(frame).addListener(written -> {
            // The kernel reports a reset once. If a write has met it, a read finds what looks like an orderly end.
            if (!written.isSuccess()) {
                markBroken();
            }
        });
    }

    /** Closes the connection once what was sent has left. */
    public void close() {
        closedHere = true;
        channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
    }

    /** Returns whether this side has yet to {@link #close} it. */
    boolean isOpen() {
        return !closedHere;
    }

    /** Returns whether a connection that has closed was ended in order by the other side, not reset or timed out. */
    public boolean endedWithFin() {
        return !broken && !closedHere;
    }

    void markBroken() {
        broken = true;
    }
}
