package io.jccl.internal.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Runs programs in JVMs of their own, where the flags and the JIT's history are known. */
@Execution(ExecutionMode.CONCURRENT)
@ResourceLock("fresh JVM") // The class overlaps others, but its programs have deadlines and run one at a time.
class FreshJvmTest {
    private static final String MODULE = "--add-modules=jdk.incubator.vector";
    private static final String ADVICE = "--add-modules jdk.incubator.vector";

    @TempDir
    private Path directory;

    /** Averages make the largest kernels, which are the first to outgrow the JIT's limits on inlining. */
    @Test
    void warmVectorKernelsAreRightAndAllocateNothing() throws Exception {
        String output = run(
                List.of(MODULE, "-Xbatch"),
                List.of(
                        "FLOAT32:SUM",
                        "FLOAT64:AVG",
                        "UINT8:MIN",
                        "INT64:PROD",
                        "FLOAT16:AVG",
                        "BFLOAT16:AVG",
                        "FLOAT8_E5M2:AVG"));
        assertThat(output).contains("vectorized: true").doesNotContain(ADVICE);
    }

    @Test
    void withoutTheModuleItWarnsOnceAndIsRight() throws Exception {
        String output = run(List.of("-Xbatch"), List.of("FLOAT32:SUM", "FLOAT64:AVG", "UINT32:MAX", "BFLOAT16:PROD"));
        assertThat(output).contains("vectorized: false").containsOnlyOnce(ADVICE);
    }

    @Test
    void withoutTheOptimisingCompilerItLeavesTheModuleAlone() throws Exception {
        String output = run(List.of(MODULE, "-XX:TieredStopAtLevel=1"), List.of("FLOAT32:SUM"));
        assertThat(output).contains("vectorized: false").doesNotContain(ADVICE);
    }

    @Test
    void realVectorKernelsTakeOverFromThePlainOnes() throws Exception {
        assertThat(run(List.of(MODULE), TierSwitch.class, List.of("FLOAT32", "BFLOAT16")))
                .contains("FLOAT32 was handed over", "BFLOAT16 was handed over");
    }

    private String run(List<String> flags, List<String> kernels) throws IOException, InterruptedException {
        List<String> arguments =
                new ArrayList<>(List.of(directory.resolve("mapped").toString()));
        arguments.addAll(kernels);
        return run(flags, WarmKernels.class, arguments);
    }

    private String run(List<String> flags, Class<?> program, List<String> arguments)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.add("-XX:+UseSerialGC");
        command.addAll(flags);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), program.getName()));
        command.addAll(arguments);
        Path log = directory.resolve("log");
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertThat(process.waitFor(2, TimeUnit.MINUTES)).as("ended in time").isTrue();
        } finally {
            process.destroyForcibly();
        }
        String output = Files.readString(log);
        assertThat(process.exitValue()).as(output).isZero();
        return output;
    }
}
