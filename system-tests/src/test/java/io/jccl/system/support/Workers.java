package io.jccl.system.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.system.programs.ElasticWorker;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A job of {@link ElasticWorker} processes, which are named by the order of their starts. */
public final class Workers implements AutoCloseable {
    private final ProcessRanks processes;
    private final IntFunction<Map<String, String>> environments;
    private final IntFunction<List<String>> prefixes;
    private int started;

    /** Takes each worker's variables, and what to put before its command. */
    public Workers(IntFunction<Map<String, String>> environments, IntFunction<List<String>> prefixes)
            throws IOException {
        this.processes = new ProcessRanks();
        this.environments = environments;
        this.prefixes = prefixes;
    }

    public ProcessRanks processes() {
        return processes;
    }

    /** Starts the founders, and returns them once they are at work. */
    public List<Integer> startJob(int size) throws IOException {
        List<Integer> founders = IntStream.range(0, size).boxed().toList();
        synchronized (ProcessRanks.START_LOCK) {
            while (started < size) {
                start(size, Map.of());
            }
            processes.release(size);
            awaitMembers(founders);
        }
        return founders;
    }

    /** Starts a newcomer with a member's latest invitation, and returns its name at once. */
    public int invite(int sponsor) throws IOException {
        return start(
                0,
                Map.of(
                        ElasticWorker.INVITATION,
                        processes.awaitOutput(sponsor, "invitation (\\S+)\n").group(1)));
    }

    /** Waits until all members have made a step with just these members, and returns when the last did, in millis. */
    public long awaitMembers(List<Integer> members) {
        return members.stream()
                .mapToLong(member -> awaitMembers(member, members))
                .max()
                .orElseThrow();
    }

    /** Waits until a member has made further steps. */
    public void awaitProgress(int member) {
        String step = "step (\\d+)\\.";
        String before = processes.awaitOutput(member, step).group(1);
        Eventually.holds(
                "the job gets on",
                this::evidence,
                () -> !processes.awaitOutput(member, step).group(1).equals(before));
    }

    /** Ends the job, and checks that all members finish with one state. Returns the number of steps. */
    public long finish(List<Integer> members) throws IOException, InterruptedException {
        processes.sendByte(members.getFirst());
        List<String> states = new ArrayList<>();
        for (int member : members) {
            assertThat(processes.awaitExit(member)).as(tail(member)).isZero();
            states.add(processes.awaitOutput(member, "final state (.*)").group(1));
        }
        assertThat(states).containsOnly(states.getFirst());
        return Long.parseLong(states.getFirst().split(" ", -1)[0]);
    }

    @Override
    public void close() throws IOException {
        processes.close();
    }

    private long awaitMembers(int member, Collection<Integer> members) {
        return Eventually.get("worker " + member + " works with " + members, this::evidence, () -> {
            assertThat(processes.process(member).isAlive())
                    .as(() -> tail(member))
                    .isTrue();
            return processes
                    .lastMatch(member, "members (.*) at (\\d+)\n")
                    .filter(line -> line.group(1).equals(members.toString()))
                    .map(line -> Long.parseLong(line.group(2)));
        });
    }

    private int start(int size, Map<String, String> more) throws IOException {
        int name = started++;
        Map<String, String> environment = new HashMap<>(environments.apply(name));
        environment.putAll(more);
        List<String> command = ProcessRanks.urgentCommand(ElasticWorker.class, "" + name);
        command.addAll(0, prefixes.apply(name));
        return processes.add(name, size, environment, command);
    }

    private String evidence() {
        return IntStream.range(Math.max(0, started - 8), started)
                .mapToObj(this::tail)
                .collect(Collectors.joining("\n"));
    }

    private String tail(int member) {
        String output =
                processes.output(member).replaceAll("invitation .*\n", "").replace("%", "");
        return "---- worker " + member + "\n" + output.substring(Math.max(0, output.length() - 2500));
    }
}
