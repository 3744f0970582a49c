package io.jccl.system.programs;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.Operations;
import io.jccl.ReduceOp;
import io.jccl.system.support.Eventually;
import io.jccl.system.support.Threads;
import io.jccl.system.support.Wiring;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Drops two communicators without closing them, and lets go of their views and then of their buffers. */
public final class DroppedCommunicators {
    private DroppedCommunicators() {}

    public static void main(String[] arguments) {
        List<Operations> views = new ArrayList<>();
        List<MemorySegment> memory = new ArrayList<>();
        connect(views, memory);
        System.gc();
        assertThat(Threads.results(2, rank -> {
                    int[] sum = {1};
                    views.get(rank).allReduce(sum, ReduceOp.SUM);
                    return sum[0];
                }))
                .containsExactly(2, 2);

        views.clear();
        collectUntil("the threads have ended", () -> threads().isEmpty());
        assertThat(memory.getFirst().get(JAVA_INT, 0)).isEqualTo(6);

        memory.clear();
        collectUntil("the memory is unmapped", () -> mappings().isEmpty());
        System.out.println("Nothing is left.");
    }

    private static void connect(List<Operations> views, List<MemorySegment> memory) {
        List<Communicator> comms = Wiring.SHM.builder(0).connectLocally(2);
        memory.addAll(Threads.results(2, rank -> {
            CommBuffer values = comms.get(rank).allocate(DataType.INT32, 100_000);
            values.segment().set(JAVA_INT, 0, 3);
            comms.get(rank)
                    .async(calls -> calls.allReduce(values, ReduceOp.SUM))
                    .join();
            return values.segment().asSlice(0, Integer.BYTES);
        }));
        comms.forEach(comm -> views.add(comm.using("ring")));
    }

    private static void collectUntil(String what, BooleanSupplier condition) {
        Eventually.holds(what, () -> List.of(threads(), mappings()), () -> {
            System.gc();
            return condition.getAsBoolean();
        });
    }

    private static List<String> threads() {
        return Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(name -> name.startsWith("jccl"))
                .toList();
    }

    private static List<String> mappings() {
        try {
            return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                    .filter(line -> line.contains("/shm/"))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
