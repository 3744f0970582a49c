package io.jccl.internal.cli.command;

import io.jccl.internal.util.Deadline;
import io.jccl.internal.util.StatusFolder;
import java.io.IOException;
import java.io.InputStream;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;

/** {@code jccl status}. */
@Command(
        name = "status",
        description = "Show your jobs that have a rank on this host: each rank, its call, and whom it waits for.")
public final class StatusCommand implements Callable<Integer> {
    /** A rank takes up to a second to collect the status of the others. */
    private static final Duration TIMEOUT = Duration.ofSeconds(3);

    private static final int MOST_RANKS_TO_TRY = 4;

    @Override
    public Integer call() throws IOException {
        Map<String, List<Path>> socketsByJob = StatusFolder.ofThisUser().sockets().stream()
                .collect(Collectors.groupingBy(StatusFolder::jobOf, TreeMap::new, Collectors.toList()));
        if (socketsByJob.isEmpty()) {
            System.out.println("No job of yours has a rank on this host.");
            return 1;
        }
        socketsByJob.forEach((job, sockets) -> System.out.println(sockets.stream()
                .limit(MOST_RANKS_TO_TRY)
                .map(StatusCommand::ask)
                .filter(text -> !text.isEmpty())
                .findFirst()
                .orElse("Job " + job + ": its ranks on this host do not answer. They may be paused.")));
        return 0;
    }

    /** Returns an empty text if the rank does not answer. */
    private static String ask(Path socket) {
        var answer = new FutureTask<>(() -> {
            try (InputStream in = Channels.newInputStream(SocketChannel.open(UnixDomainSocketAddress.of(socket)))) {
                return new String(in.readAllBytes(), StandardCharsets.UTF_8);
            }
        });
        Thread.startVirtualThread(answer);
        return new Deadline(TIMEOUT).await(answer) && answer.state() == Future.State.SUCCESS ? answer.resultNow() : "";
    }
}
