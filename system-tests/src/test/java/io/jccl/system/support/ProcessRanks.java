package io.jccl.system.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A job whose ranks are JVMs of their own. Closing it kills those that still run. */
public final class ProcessRanks implements AutoCloseable {
    public static final int WAIT_DIVISOR = 5;

    /** The JVM option that divides the library's long fixed waits by {@link #WAIT_DIVISOR}. */
    public static final String SHORT_WAITS = "-Djccl.internal.waitDivisor=" + WAIT_DIVISOR;

    /** Held while a job with short deadlines starts, since starting JVMs would take the CPU from each other. */
    public static final Object START_LOCK = new Object();

    private static final long TIMEOUT_SECONDS = 170L * Eventually.SLOWDOWN;
    private static final String RAISE_PRIORITY = "renice -n -5 $$ >/dev/null 2>&1; ";
    private static final String VECTOR_NOTICE =
            "WARNING: Using incubator modules.*\n|.*\nWARNING: JCCL reduces more slowly without the Vector API.*\n";

    private final List<Process> processes = new ArrayList<>();
    private final List<Path> logs = new ArrayList<>();
    /** Bound but not listening: it keeps the port from others, and lets rank 0 have it. */
    private final Socket reservation = new Socket();

    private final String secret = UUID.randomUUID().toString();

    public ProcessRanks() throws IOException {
        reservation.setReuseAddress(true);
        reservation.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    }

    public static ProcessRanks start(int size, Map<String, String> environment, Class<?> main, String... arguments)
            throws IOException {
        return start(size, environment, javaCommand(main, arguments));
    }

    public static ProcessRanks start(int size, Map<String, String> environment, List<String> command)
            throws IOException {
        ProcessRanks job = new ProcessRanks();
        for (int rank = 0; rank < size; rank++) {
            job.add(rank, size, environment, command);
        }
        return job;
    }

    /** Runs a job to its end, expects every rank to succeed, and returns what they printed. */
    public static List<String> run(int size, Map<String, String> environment, Class<?> main, String... arguments)
            throws IOException, InterruptedException {
        return run(size, environment, javaCommand(main, arguments));
    }

    public static List<String> run(int size, Map<String, String> environment, List<String> command)
            throws IOException, InterruptedException {
        try (ProcessRanks job = start(size, environment, command)) {
            return job.awaitSuccess();
        }
    }

    /** Returns a rank's command, as a list that the caller may change. */
    public static List<String> javaCommand(Class<?> main, String... arguments) {
        return command(ClassArchive.WithVectors.OPTIONS, main, arguments);
    }

    /** Leaves out the optimising compiler, which takes most of the time of short-lived JVMs that share few cores. */
    public static List<String> quickCommand(Class<?> main, String... arguments) {
        List<String> command = javaCommand(main, arguments);
        command.add(1, "-XX:TieredStopAtLevel=1");
        return command;
    }

    /**
     * Returns a quick command for a rank that must meet deadlines of a few seconds. Where the user may raise
     * priorities, the rank gets the CPU ahead of whatever else loads the machine.
     */
    public static List<String> urgentCommand(Class<?> main, String... arguments) {
        List<String> command = command(ClassArchive.Linked.OPTIONS, main, arguments);
        command.add(1, "-XX:TieredStopAtLevel=1");
        command.addAll(0, List.of("sh", "-c", RAISE_PRIORITY + "exec \"$@\"", "sh"));
        return command;
    }

    static List<String> command(List<String> options, Class<?> main, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData"));
        command.addAll(options);
        command.add(main.getName());
        command.addAll(List.of(arguments));
        return command;
    }

    /** Leaves out ArchUnit's SLF4J, which Netty would find and which would complain that it has no back end. */
    static List<String> classPath() {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !entry.contains("slf4j"))
                .toList();
    }

    public String rendezvous() {
        return "127.0.0.1:" + reservation.getLocalPort();
    }

    /** Starts one more process, and returns the index by which the other methods know it. */
    public int add(int rank, int size, Map<String, String> environment, List<String> command) throws IOException {
        Path log = Files.createTempFile("jccl-test-rank", ".log");
        logs.add(log);
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
        builder.environment()
                .putAll(Map.of(
                        "JCCL_RANK", Integer.toString(rank),
                        "JCCL_WORLD_SIZE", Integer.toString(size),
                        "JCCL_RENDEZVOUS", rendezvous(),
                        "JCCL_SECRET", secret));
        builder.environment().putAll(environment);
        processes.add(builder.start());
        return processes.size() - 1;
    }

    public Process process(int index) {
        return processes.get(index);
    }

    /** Returns what a process has printed, but for the notices that the vector module is there or is not. */
    public String output(int index) {
        try {
            return Files.readString(logs.get(index)).replaceFirst(VECTOR_NOTICE, "");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits until a process has printed something that matches, and returns the last such match. */
    public MatchResult awaitOutput(int index, String regex) {
        return Eventually.get(
                "process " + index + " prints " + regex, () -> output(index), () -> lastMatch(index, regex));
    }

    public Optional<MatchResult> lastMatch(int index, String regex) {
        return Pattern.compile(regex).matcher(output(index)).results().reduce((_, later) -> later);
    }

    /** Puts a byte on a process's input. */
    public void sendByte(int index) throws IOException {
        process(index).getOutputStream().write('\n');
        process(index).getOutputStream().flush();
    }

    /** Lets the first processes go on together, once each has printed "started" and waits for input. */
    public void release(int count) throws IOException {
        for (int index = 0; index < count; index++) {
            awaitOutput(index, "started");
        }
        for (int index = 0; index < count; index++) {
            sendByte(index);
        }
    }

    /** Sends a signal, such as STOP, to one of these processes. */
    public void signal(int index, String name) throws IOException, InterruptedException {
        shell(index, "kill -s " + name + " $0");
    }

    /** Stops a process for some seconds. One shell times it, since a busy test JVM could be late to end the pause. */
    public void pause(int index, int seconds) throws IOException, InterruptedException {
        shell(index, RAISE_PRIORITY + "kill -s STOP $0 && sleep " + seconds + " && kill -s CONT $0");
    }

    private void shell(int index, String script) throws IOException, InterruptedException {
        int status = new ProcessBuilder("sh", "-c", script, "" + process(index).pid())
                .start()
                .waitFor();
        assertThat(status)
                .as("%s on process %d, which printed: %s", script, index, output(index))
                .isZero();
    }

    public int awaitExit(int index) throws InterruptedException {
        assertThat(process(index).waitFor(TIMEOUT_SECONDS, TimeUnit.SECONDS))
                .as("process %d ends; it printed: %s", index, output(index))
                .isTrue();
        return process(index).exitValue();
    }

    public List<String> awaitSuccess() throws InterruptedException {
        List<Integer> statuses = new ArrayList<>();
        List<String> outputs = new ArrayList<>();
        for (int index = 0; index < processes.size(); index++) {
            statuses.add(awaitExit(index));
            outputs.add(output(index));
        }
        assertThat(statuses)
                .as(String.join("\n----\n", outputs).replace("%", "%%"))
                .containsOnly(0);
        return outputs;
    }

    @Override
    public void close() throws IOException {
        processes.forEach(process -> process.destroyForcibly().onExit().join());
        for (Path log : logs) {
            Files.delete(log);
        }
        reservation.close();
    }
}
