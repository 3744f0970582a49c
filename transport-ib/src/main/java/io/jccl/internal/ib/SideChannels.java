package io.jccl.internal.ib;

import io.jccl.internal.net.Handshake;
import io.jccl.internal.net.PortRange;
import io.jccl.internal.util.OpenFiles;
import io.jccl.internal.util.Wire;
import io.jccl.spi.Credentials;
import io.jccl.spi.Job;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.Channel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Makes a rank's side channels, proves the job's secret on them, and gives each a virtual thread. */
final class SideChannels {
    private static final Duration TIME_TO_STOP = Duration.ofSeconds(5);
    private static final Duration PAUSE_WITHOUT_DESCRIPTORS = Duration.ofMillis(100);

    private final Credentials credentials;
    private final Duration timeout;
    private final ServerSocketChannel listener;
    private final ExecutorService threads;
    private final List<InetSocketAddress> addresses;

    /** All ranks call this together. */
    SideChannels(Job job, PortRange ports) {
        credentials = job.credentials().derive("ib");
        timeout = job.timeout();
        threads = Executors.newThreadPerTaskExecutor(
                Thread.ofVirtual().name("jccl-ib-" + job.rank()).factory());
        listener = ports.listen(job.address());
        try {
            InetSocketAddress own = (InetSocketAddress) listener.socket().getLocalSocketAddress();
            addresses = Wire.allGather(job::allGather, own, Wire::writeAddress, Wire::readAddress);
        } catch (RuntimeException | Error e) {
            closeQuietly(listener);
            throw e;
        }
    }

    /** Hands each caller that proves the secret, with the link that it names, to {@code use}. */
    void serve(BiConsumer<Long, SideChannel> use) {
        threads.execute(() -> {
            try {
                while (listener.isOpen()) {
                    acceptOne(use);
                }
            } catch (InterruptedException closing) {
                Thread.currentThread().interrupt();
            }
        });
    }

    /** Calls a peer. The channel closes when {@code use} returns. */
    void dial(int peer, long linkId, Consumer<SideChannel> use, Consumer<IOException> onFailure) {
        threads.execute(() -> {
            long start = System.nanoTime();
            try {
                while (!tryDial(addresses.get(peer), linkId, use)) {
                    if (System.nanoTime() - start > timeout.toNanos()) {
                        throw new EOFException("the peer hangs up each time");
                    }
                }
            } catch (IOException e) {
                onFailure.accept(new IOException(
                        "the TCP connection that sets up its queue pairs failed: " + e + OpenFiles.advice(), e));
            }
        });
    }

    /** Runs a task on a thread that is interrupted and awaited with those of the channels. */
    void runBeside(Runnable task) {
        threads.execute(task);
    }

    /** Closes all channels, and returns whether their threads have ended. */
    boolean tryClose() {
        closeQuietly(listener);
        threads.shutdownNow();
        boolean interrupted = Thread.interrupted();
        try {
            return threads.awaitTermination(TIME_TO_STOP.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            interrupted = true;
            return threads.isTerminated();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private boolean tryDial(InetSocketAddress peer, long linkId, Consumer<SideChannel> use) throws IOException {
        try (SocketChannel socket = SocketChannel.open()) {
            socket.socket().connect(peer, Math.clamp(timeout.toMillis(), 1, Integer.MAX_VALUE));
            SideChannel side = new SideChannel(socket.socket());
            side.setPatience(timeout);
            side.prove(Handshake.client(credentials, linkId));
            use.accept(side);
            return true;
        } catch (EOFException e) {
            // One of the two was paused for longer than a handshake may take.
            return false;
        }
    }

    private void acceptOne(BiConsumer<Long, SideChannel> use) throws InterruptedException {
        SocketChannel socket;
        try {
            socket = listener.accept();
        } catch (IOException e) {
            Thread.sleep(PAUSE_WITHOUT_DESCRIPTORS);
            return;
        }
        try {
            threads.execute(() -> answer(socket, use));
        } catch (RejectedExecutionException closing) {
            closeQuietly(socket);
        }
    }

    private void answer(SocketChannel socket, BiConsumer<Long, SideChannel> use) {
        try (socket) {
            SideChannel side = new SideChannel(socket.socket());
            Handshake handshake = Handshake.server(credentials);
            side.setPatience(Handshake.PATIENCE);
            side.prove(handshake);
            side.setPatience(timeout);
            use.accept(handshake.clientId(), side);
        } catch (IOException stranger) {
            // A rank of this job calls again.
        }
    }

    private static void closeQuietly(Channel channel) {
        try {
            channel.close();
        } catch (IOException e) {
            // The descriptor is gone either way.
        }
    }
}
