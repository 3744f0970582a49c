package io.jccl.internal.net;

import io.jccl.internal.util.OpenFiles;
import io.jccl.internal.util.Stalls;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.channels.Channel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/**
 * The TCP sockets of one event loop. It never takes one of the {@linkplain OpenFiles#RESERVE reserved} descriptors, and
 * turns on keepalive. It closes all sockets itself, because a Netty loop that stops misses those that are being
 * registered or deregistered. Any thread may call it, unless a method says otherwise.
 */
final class Sockets implements AutoCloseable {
    /** How long to wait before trying again, when no descriptor was free. */
    static final Duration RETRY_INTERVAL = Duration.ofMillis(100);

    /** Other code of the process may give back what it took, so a shortage is an error only after this time. */
    private static final long LASTING_SHORTAGE_NANOS = Duration.ofSeconds(5).toNanos();

    private static final long END_OF_SHORTAGE_NANOS = Duration.ofSeconds(2).toNanos();
    private static final int SECONDS_TO_FIRST_PROBE = 10;
    private static final int SECONDS_BETWEEN_PROBES = 5;

    private final ScheduledExecutorService loop;
    private final int probes;
    /** The loop owns it. */
    private final Queue<Consumer<SocketChannel>> waiting = new ArrayDeque<>();

    private final List<Channel> channels = new ArrayList<>();
    private int sizeAfterPruning;
    private boolean closed;
    private volatile long firstDenialNanos = System.nanoTime() - END_OF_SHORTAGE_NANOS;
    private volatile long lastDenialNanos = firstDenialNanos;

    /** An idle connection breaks when the peer's host has not answered for the given time. */
    Sockets(ScheduledExecutorService loop, Duration keepaliveTimeout) {
        this.loop = loop;
        probes = (int) (keepaliveTimeout.toSeconds() - SECONDS_TO_FIRST_PROBE) / SECONDS_BETWEEN_PROBES;
    }

    /** Passes a new socket to {@code use}, as soon as a descriptor is free. Only the loop may call this. */
    void open(Consumer<SocketChannel> use) {
        waiting.add(use);
        if (waiting.size() == 1) {
            serveWaiting();
        }
    }

    /** Returns a connection that waits at a port, if any does. If it throws, try again later. */
    @Nullable
    SocketChannel accept(ServerSocketChannel port) throws IOException {
        try {
            SocketChannel accepted = OpenFiles.<@Nullable SocketChannel>sparingReserve(port::accept);
            return accepted == null ? null : withKeepalive(accepted);
        } catch (IOException e) {
            recordDenial();
            throw e;
        }
    }

    /** Returns whether somebody waits for a socket. Only the loop may ask. */
    boolean isShort() {
        return !waiting.isEmpty();
    }

    /** Returns whether requests for sockets have been denied for some seconds, and still are. */
    boolean hasLastingShortage() {
        long last = lastDenialNanos;
        return last - firstDenialNanos >= LASTING_SHORTAGE_NANOS && System.nanoTime() - last < END_OF_SHORTAGE_NANOS;
    }

    /** Makes sure that a channel is closed when this is. */
    synchronized void adopt(Channel channel) {
        if (channels.size() > 2 * sizeAfterPruning) {
            channels.removeIf(each -> !each.isOpen());
            sizeAfterPruning = channels.size();
        }
        channels.add(channel);
        if (closed) {
            close();
        }
    }

    /** Closes every socket. The kernel still delivers what was written. */
    @Override
    public synchronized void close() {
        closed = true;
        channels.forEach(Sockets::closeQuietly);
        channels.clear();
    }

    static void closeQuietly(Channel channel) {
        try {
            channel.close();
        } catch (IOException alreadyBroken) {
            // The descriptor is freed all the same.
        }
    }

    /** One timer serves all waiting requests, since a large job has thousands. */
    private void serveWaiting() {
        try {
            while (!waiting.isEmpty() && !loop.isShutdown()) {
                SocketChannel socket = withKeepalive(OpenFiles.sparingReserve(SocketChannel::open));
                waiting.remove().accept(socket);
            }
        } catch (IOException denied) {
            recordDenial();
            var _ = loop.schedule(this::serveWaiting, RETRY_INTERVAL.toNanos(), TimeUnit.NANOSECONDS);
        }
    }

    private SocketChannel withKeepalive(SocketChannel socket) throws IOException {
        adopt(socket);
        return socket.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, scaled(SECONDS_TO_FIRST_PROBE))
                .setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, scaled(SECONDS_BETWEEN_PROBES))
                .setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, probes)
                .setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    }

    private static int scaled(int seconds) {
        return (int) Stalls.scaled(Duration.ofSeconds(seconds)).toSeconds();
    }

    private synchronized void recordDenial() {
        long now = System.nanoTime();
        if (now - lastDenialNanos >= END_OF_SHORTAGE_NANOS) {
            firstDenialNanos = now;
        }
        lastDenialNanos = now;
    }
}
