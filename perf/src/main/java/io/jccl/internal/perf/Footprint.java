package io.jccl.internal.perf;

import com.sun.management.ThreadMXBean;
import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.DoubleStream;

/** Measures JCCL's cost to a fresh JVM. The argument is the size of the calls. Rank 0 prints the figures. */
public final class Footprint {
    private static final long WARM_NANOS = 2_000_000_000L;
    private static final int WARM_CALLS = 5;

    private Footprint() {}

    /**
     * Prints the seconds of the first call, the second and a warm one, the bytes that warm ones allocate, and by how
     * many bytes the peak of resident memory exceeds that of the JVM with the buffers alone.
     */
    public static void main(String[] arguments) throws IOException {
        long bytes = Long.parseLong(arguments[0]);
        CommBuffer input = CommBuffer.of(Arena.global().allocate(bytes, 4096), DataType.FLOAT32);
        CommBuffer output = CommBuffer.of(Arena.global().allocate(bytes, 4096), DataType.FLOAT32);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long residentBefore = peakResidentBytes();
        try (Communicator comm = Communicator.fromEnvironment()) {
            Trial trial = new Trial(comm, Trial.Call.ALL_REDUCE, input, output);
            trial.fill();
            double first = trial.time(1);
            double second = trial.time(1);
            if (trial.countWrong() > 0) {
                throw new IllegalStateException("The result is wrong.");
            }
            long start = System.nanoTime();
            for (int[] isWarm = {0}; isWarm[0] == 0; comm.allReduce(isWarm, ReduceOp.MIN)) {
                trial.run();
                isWarm[0] = System.nanoTime() - start > WARM_NANOS ? 1 : 0;
            }
            double[] warm = DoubleStream.generate(() -> trial.time(1))
                    .limit(WARM_CALLS)
                    .sorted()
                    .toArray();
            long allocatedBefore = threads.getCurrentThreadAllocatedBytes();
            trial.run();
            long allocated = threads.getCurrentThreadAllocatedBytes() - allocatedBefore;
            long resident = peakResidentBytes() - residentBefore;
            if (comm.rank() == 0) {
                System.out.println(
                        first + " " + second + " " + warm[WARM_CALLS / 2] + " " + allocated + " " + resident);
            }
        }
    }

    private static long peakResidentBytes() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmHWM:"))
                .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }
}
