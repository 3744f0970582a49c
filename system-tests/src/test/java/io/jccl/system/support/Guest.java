package io.jccl.system.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Communicator;
import io.jccl.CommunicatorBuilder;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The machine that scripts/rdma-vm boots. It has the adapters rxe0, rxe1 and siw0, on net0, net1 and net2. */
public final class Guest {
    /** Small, so that short buffers span many tiles, and yet enough for two stripes. */
    public static final int SLOT_BYTES = 64 * 1024;

    private Guest() {}

    public static CommunicatorBuilder builder(String adapters) {
        return Communicator.builder()
                .transport("ib")
                .ibAdapters(adapters)
                .socketInterface("=lo")
                .slotBytes(SLOT_BYTES)
                .timeout(Duration.ofMinutes(2));
    }

    /** Returns a rank's command, for a JVM that starts as quickly as an emulated one can. */
    public static List<String> javaCommand(Class<?> main, String... arguments) {
        List<String> options = List.of(
                "-XX:TieredStopAtLevel=1",
                "-XX:CompileThresholdScaling=5",
                "-XX:AOTCache=" + System.getProperty("jccl.aotCache"),
                "-cp",
                String.join(File.pathSeparator, ProcessRanks.classPath()));
        return ProcessRanks.command(options, main, arguments);
    }

    /** Runs a command and returns its output. It refuses to run anywhere else, as some take network links down. */
    public static String run(String... command) throws IOException, InterruptedException {
        assertThat(Files.readString(Path.of("/proc/sys/kernel/hostname"))).isEqualTo("rdma-vm\n");
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }

    /** Brings net1 up again, and waits for the ports at both ends of its cable. */
    public static void restoreLink() throws IOException, InterruptedException {
        run("ip", "link", "set", "net1", "up");
        Eventually.holds(
                "the port is up",
                () -> port("rxe0", "state"),
                () -> (port("rxe0", "state") + port("rxe1", "state")).matches("(4: ACTIVE\n){2}"));
    }

    /** Returns a file of an adapter's port in sysfs. */
    public static String port(String adapter, String file) {
        try {
            return Files.readString(Path.of("/sys/class/infiniband", adapter, "ports/1", file));
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
