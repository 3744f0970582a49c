package io.jccl.system.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.system.programs.Scripted;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A job of {@link Scripted} processes on {@link Hosts}. */
public final class ScriptedRanks implements AutoCloseable {
    /** Many JVMs that start together on a busy machine can each take longer than a test waits for one. */
    private static final int MAX_STARTING = 4;

    private final ProcessRanks processes = new ProcessRanks();
    private final int[] commands;

    /** Returns once the ranks, each on the given host, have made a call. One job starts at a time. */
    public ScriptedRanks(Hosts hosts, String timeout, int... hostOfRank) throws IOException {
        this(hosts, Map.of(), timeout, hostOfRank);
    }

    /** Gives every rank some more variables. */
    public ScriptedRanks(Hosts hosts, Map<String, String> settings, String timeout, int... hostOfRank)
            throws IOException {
        int size = hostOfRank.length;
        commands = new int[size];
        synchronized (ProcessRanks.START_LOCK) {
            try {
                for (int rank = 0; rank < size; rank++) {
                    List<String> command = ProcessRanks.urgentCommand(Scripted.class);
                    command.addAll(0, hosts.prefix(hostOfRank[rank]));
                    Map<String, String> variables = new HashMap<>(hosts.variables(hostOfRank[rank], timeout));
                    variables.putAll(settings);
                    processes.add(rank, size, variables, command);
                    if (rank >= MAX_STARTING) {
                        processes.awaitOutput(rank - MAX_STARTING, "started");
                    }
                }
                processes.release(size);
                assertThat(run("sum 1", IntStream.range(0, size).toArray())).containsOnly("size " + size);
            } catch (IOException | AssertionError e) {
                processes.close();
                throw e;
            }
        }
    }

    public ProcessRanks processes() {
        return processes;
    }

    /** Gives some ranks a command, and returns at once. */
    public void send(String command, int... ranks) throws IOException {
        for (int rank : ranks) {
            commands[rank]++;
            OutputStream input = processes.process(rank).getOutputStream();
            input.write((command + "\n").getBytes(StandardCharsets.UTF_8));
            input.flush();
        }
    }

    /** Waits for the outcome of some ranks' latest commands: the size of the job, or an exception. */
    public List<String> outcomes(int... ranks) {
        return IntStream.of(ranks)
                .mapToObj(rank -> processes.awaitOutput(rank, outcome(rank)).group(1))
                .toList();
    }

    public boolean isBusy(int rank) {
        return processes.lastMatch(rank, outcome(rank)).isEmpty();
    }

    public List<String> run(String command, int... ranks) throws IOException {
        send(command, ranks);
        return outcomes(ranks);
    }

    /** Kills some ranks, none of which gets to see another's death. */
    public void kill(int... ranks) throws IOException, InterruptedException {
        for (int rank : ranks) {
            processes.signal(rank, "STOP");
        }
        for (int rank : ranks) {
            processes.process(rank).destroyForcibly().waitFor();
        }
    }

    @Override
    public void close() throws IOException {
        processes.close();
    }

    private String outcome(int rank) {
        return "(?s)outcome " + commands[rank] + ": (.*?) <<";
    }
}
