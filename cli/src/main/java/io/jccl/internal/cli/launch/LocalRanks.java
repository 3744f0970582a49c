package io.jccl.internal.cli.launch;

import io.jccl.internal.cli.launch.OutputSink.Channel;
import io.jccl.internal.util.Deadline;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** Ranks that are children of this process. */
final class LocalRanks implements Ranks {
    private static final Duration GRACE_PERIOD = Duration.ofSeconds(3);
    private static final Duration SILENCE_AT_END = Duration.ofSeconds(1);

    /**
     * What to start.
     *
     * @param variables gives what to add to a rank's environment
     * @param input the standard input of rank 0; the others read nothing
     */
    record Plan(Program program, List<Integer> ranks, IntFunction<Map<String, String>> variables, Redirect input) {}

    private final Plan plan;
    private final OutputSink sink;
    private final Consumer<LaunchEvent> events;
    private final OutputThreads output;
    private final Watchdog watchdog = new Watchdog();
    private final List<Process> processes = new CopyOnWriteArrayList<>();

    LocalRanks(Plan plan, OutputSink sink, Consumer<LaunchEvent> events) throws IOException {
        this.plan = plan;
        this.sink = sink;
        this.events = events;
        this.output = new OutputThreads(sink, SILENCE_AT_END, events);
    }

    @Override
    public void start() throws IOException {
        List<String> command = plan.program().install();
        plan.ranks().forEach(rank -> start(rank, command));
    }

    /** Returns the first rank's standard input, if that is a pipe. */
    OutputStream input() {
        return processes.getFirst().getOutputStream();
    }

    @Override
    public boolean awaitExit(Duration limit) {
        return await(processes.stream().map(Process::toHandle).toList(), limit);
    }

    @Override
    public void stop() {
        List<ProcessHandle> asked =
                withDescendants(processes.stream().filter(Process::isAlive).map(Process::toHandle));
        asked.forEach(ProcessHandle::destroy);
        if (!await(asked, GRACE_PERIOD)) {
            withDescendants(asked.stream().filter(ProcessHandle::isAlive)).forEach(ProcessHandle::destroyForcibly);
            awaitExit(GRACE_PERIOD);
        }
    }

    @Override
    public OutputThreads output() {
        return output;
    }

    @Override
    public void close() throws IOException {
        watchdog.watch(processes);
        watchdog.close();
    }

    private void start(int rank, List<String> command) {
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectInput(rank == 0 ? plan.input() : Redirect.from(new File("/dev/null")));
        builder.environment().putAll(plan.variables().apply(rank));
        watchdog.addMarker(builder);
        Process process;
        try {
            process = builder.start();
        } catch (IOException e) {
            throw new LaunchException("Cannot start rank " + rank + ". " + e.getMessage(), e);
        }
        processes.add(process);
        watchdog.watch(processes);
        output.start(process.getInputStream(), new Relay(sink.newWriter(rank, Channel.OUTPUT), Channel.OUTPUT));
        output.start(process.getErrorStream(), new Relay(sink.newWriter(rank, Channel.ERRORS), Channel.ERRORS));
        var _ = process.onExit().thenRun(() -> {
            watchdog.watch(processes);
            events.accept(new LaunchEvent.Exit(rank, "", process.pid(), process.exitValue()));
        });
    }

    private static List<ProcessHandle> withDescendants(Stream<ProcessHandle> roots) {
        return roots.flatMap(root -> Stream.concat(Stream.of(root), root.descendants()))
                .toList();
    }

    /** Polls, because {@link ProcessHandle#onExit} takes 300 ms to notice the end of a process that is not a child. */
    private static boolean await(List<ProcessHandle> handles, Duration limit) {
        Deadline deadline = new Deadline(limit);
        while (handles.stream().anyMatch(ProcessHandle::isAlive)) {
            if (!deadline.backOff()) {
                return false;
            }
        }
        return true;
    }
}
