package io.jccl.internal.cli.launch;

import io.jccl.internal.cli.hosts.Placement;
import io.jccl.internal.net.PortReservation;
import io.jccl.internal.util.Formats;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Runs one program as each rank of a job, and stops the job when a rank fails. Rank 0 reads the launcher's standard
 * input. Each run method returns the status of the first failure, or 0. The calling thread owns it.
 */
public final class Launcher {
    /** What a shell reports for a process that SIGPIPE ended. */
    private static final int STATUS_OF_CLOSED_PIPE = 141;

    /** What ssh reports for a connection that broke. */
    private static final int STATUS_OF_LOST_HOST = 255;

    private static final int SIGNAL_BASE = 128;
    private static final int LAST_SIGNAL = 64;

    /** After a failure, the other ranks get this long to print their own errors. */
    private static final Duration TIME_TO_REPORT = Duration.ofSeconds(2);

    private record Ending(int ranks, int status, String description, boolean isAbrupt) {}

    private final Console console;
    private final boolean keepGoing;
    private final BlockingQueue<LaunchEvent> events = new LinkedBlockingQueue<>();
    private volatile boolean signalled;

    /** With {@code keepGoing}, the other ranks outlive one that fails. */
    public Launcher(Console console, boolean keepGoing) {
        this.console = console;
        this.keepGoing = keepGoing;
    }

    /** Runs one process, which joins the job that this process's environment describes. */
    public int runAsThisProcess(Program program) throws IOException, InterruptedException {
        return runHere(program, 1, _ -> Map.of());
    }

    /** Runs a new job on this host. */
    public int run(Program program, int size) throws IOException, InterruptedException {
        try (PortReservation reserved = NewJob.reservePort()) {
            NewJob job = NewJob.withFreshSecret(size, NewJob.LOOPBACK + ":" + reserved.port());
            return runHere(program, size, job::variablesOf);
        }
    }

    /** Runs a new job on any hosts. */
    public int run(Program program, Placement placement) throws IOException, InterruptedException {
        return supervise(new RemoteRanks(program, placement, console, events::add), placement.size());
    }

    private int runHere(Program program, int size, IntFunction<Map<String, String>> variables)
            throws IOException, InterruptedException {
        List<Integer> ranks = IntStream.range(0, size).boxed().toList();
        LocalRanks.Plan plan = new LocalRanks.Plan(program, ranks, variables, Redirect.INHERIT);
        return supervise(new LocalRanks(plan, console, events::add), size);
    }

    private int supervise(Ranks ranks, int size) throws IOException, InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stopOnSignal(ranks), "jccl-stop"));
        try (ranks) {
            try {
                ranks.start();
                return awaitEnd(ranks, size);
            } catch (LaunchException e) {
                ranks.stop();
                ranks.output().await(TIME_TO_REPORT);
                if (signalled) {
                    return 1;
                }
                throw e;
            } finally {
                ranks.stop();
            }
        }
    }

    private int awaitEnd(Ranks ranks, int size) throws IOException, InterruptedException {
        int firstFailure = 0;
        int running = size;
        while (running > 0) {
            Ending ending;
            switch (events.take()) {
                case LaunchEvent.Exit exit -> ending = endingOf(exit);
                case LaunchEvent.LostHost lost -> ending = endingOf(lost);
                case LaunchEvent.StartFailure(String message) -> throw new LaunchException(message);
                case LaunchEvent.ClosedConsole _ -> {
                    return STATUS_OF_CLOSED_PIPE;
                }
            }
            running -= ending.ranks();
            if (ending.status() == 0) {
                continue;
            }
            if (!keepGoing) {
                endJobAfter(ending, ranks, size);
                return ending.status();
            }
            printMessage(ending.description() + ".");
            firstFailure = firstFailure == 0 ? ending.status() : firstFailure;
        }
        ranks.stop();
        ranks.output().drain();
        return firstFailure;
    }

    /** Names the failed rank last, so that the errors which follow from its failure do not bury the message. */
    private void endJobAfter(Ending failure, Ranks ranks, int size) throws IOException, InterruptedException {
        boolean endedByThemselves = ranks.awaitExit(TIME_TO_REPORT);
        ranks.stop();
        ranks.output().drain();
        // A single process has printed its own error, unless a signal or a lost host ended it.
        if (size > 1 || failure.isAbrupt()) {
            printMessage(failure.description()
                    + (size > 1 ? ", the first to fail." : ".")
                    + (endedByThemselves ? "" : " The ranks that still ran were stopped."));
        }
    }

    private void printMessage(String message) throws IOException {
        if (!signalled) {
            console.printMessage(message);
        }
    }

    private void stopOnSignal(Ranks ranks) {
        signalled = true;
        try {
            if (!ranks.awaitExit(Duration.ZERO)) {
                ranks.stop();
                ranks.output().await(TIME_TO_REPORT);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static Ending endingOf(LaunchEvent.Exit exit) {
        boolean isFromSignal = exit.status() > SIGNAL_BASE && exit.status() <= SIGNAL_BASE + LAST_SIGNAL;
        String description = "Rank %d (%spid %d) ended with status %d%s"
                .formatted(
                        exit.rank(),
                        exit.host().isEmpty() ? "" : exit.host() + ", ",
                        exit.pid(),
                        exit.status(),
                        isFromSignal ? " (signal " + (exit.status() - SIGNAL_BASE) + ")" : "");
        return new Ending(1, exit.status(), description, isFromSignal);
    }

    private static Ending endingOf(LaunchEvent.LostHost lost) {
        String description =
                "The connection to " + lost.host() + " was lost, and with it " + Formats.ranks(lost.ranks());
        return new Ending(lost.ranks().size(), STATUS_OF_LOST_HOST, description, true);
    }
}
