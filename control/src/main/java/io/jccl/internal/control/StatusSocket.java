package io.jccl.internal.control;

import io.jccl.internal.control.message.PeerInfo;
import io.jccl.internal.control.net.TextPort;
import io.jccl.internal.net.NetworkThread;
import io.jccl.internal.util.StatusFolder;
import io.jccl.spi.Credentials;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Tells {@code jccl status} what every rank is doing. It is a Unix socket in a folder that only the job's user can
 * enter, so it needs no secret. Any thread may open and close it, and the network thread answers on it.
 */
final class StatusSocket {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(20);
    private static final int MAX_POLLS = 50;

    private final NetworkThread network;
    private final String job;
    private final PeerInfo self;
    private final Supplier<@Nullable ControlPlane> plane;
    private volatile @Nullable Path path;

    StatusSocket(NetworkThread network, String key, PeerInfo self, Supplier<@Nullable ControlPlane> plane) {
        this.network = network;
        this.job = Credentials.of(key).token("name").substring(0, 8);
        this.self = self;
        this.plane = plane;
    }

    void open() {
        try {
            Path socket = StatusFolder.ofThisUser().newSocket(job, self.id());
            path = socket;
            TextPort.serve(network, socket, this::describe);
        } catch (IOException | UnsupportedOperationException noPlaceForIt) {
            // The job does not need the socket, and jccl status says what is wrong with the folder.
        }
    }

    void close() {
        Path socket = path;
        if (socket != null) {
            StatusFolder.remove(socket);
        }
    }

    private CompletableFuture<String> describe() {
        CompletableFuture<String> text = new CompletableFuture<>();
        ControlPlane control = plane.get();
        if (control == null) {
            text.complete("");
        } else {
            StatusQuery query = StatusQuery.ofAll(control);
            poll(control, query, MAX_POLLS, text);
        }
        return text;
    }

    private void poll(ControlPlane control, StatusQuery query, int pollsLeft, CompletableFuture<String> text) {
        if (pollsLeft > 0 && !query.isComplete()) {
            network.schedule(POLL_INTERVAL, () -> poll(control, query, pollsLeft - 1, text));
        } else {
            text.complete(new Diagnosis(control.roster()).status(job, query.statuses(), control.failure()));
        }
    }
}
