package io.jccl.system.programs;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.SetupException;
import io.jccl.internal.util.OpenFiles;
import io.jccl.system.support.Eventually;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Threads;
import io.jccl.system.support.Wiring;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Makes and ends a thousand communicators in every way, and checks that the process is as it was. */
public final class Churn {
    private static final int WAYS = 6;
    private static final int RANKS = 3;

    private record Usage(int descriptors, List<String> threads, long mappings) {
        static Usage now() {
            try {
                return new Usage(
                        OpenFiles.inUse(),
                        Thread.getAllStackTraces().keySet().stream()
                                .map(Thread::getName)
                                .sorted()
                                .toList(),
                        Files.readAllLines(Path.of("/proc/self/maps")).stream()
                                .filter(line -> line.contains("/shm/"))
                                .count());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private Churn() {}

    public static void main(String[] arguments) {
        Logger log = Logger.getLogger("io.jccl");
        log.setLevel(Level.OFF);
        // The first round opens jars and the JDK's own lasting descriptors.
        churn(WAYS * Wiring.values().length);
        // Netty's global executor, which reports the end of an event loop, ends itself after an idle second.
        Usage baseline = Eventually.get(
                "the first round's threads have ended",
                Usage::now,
                () -> Optional.of(Usage.now())
                        .filter(usage -> usage.threads().stream()
                                .noneMatch(name -> name.startsWith("jccl") || name.startsWith("globalEventExecutor"))));
        assertThat(baseline.mappings()).isZero();

        churn(Math.ceilDiv(1000, RANKS));
        Eventually.holds(
                "usage is back at " + baseline, Usage::now, () -> Usage.now().equals(baseline));
        log.setLevel(null);
    }

    private static void churn(int jobs) {
        for (int job = 0; job < jobs; job++) {
            Wiring wiring = Wiring.values()[job / WAYS % Wiring.values().length];
            int way = job % WAYS;
            if (way == 0) {
                String id = wiring.builder(0).newId();
                assertThat(Threads.errors(
                                RANKS,
                                rank -> wiring.builder(rank)
                                        .reproducible(rank == 1)
                                        .rank(rank)
                                        .size(RANKS)
                                        .connect(id)))
                        .hasOnlyElementsOfType(SetupException.class);
            } else {
                try (LocalRanks ranks = LocalRanks.start(RANKS, wiring)) {
                    assertThat(ranks.errors(comm -> end(comm, way))).allMatch(error -> (error == null) == (way > 3));
                }
            }
        }
    }

    private static void end(Communicator comm, int way) {
        CommBuffer values = comm.allocate(DataType.INT32, 10_000);
        comm.async(calls -> calls.allReduce(values, ReduceOp.SUM)).join();
        switch (way) {
            case 1 -> comm.allReduce(values.slice(0, 9000 + comm.rank()), ReduceOp.SUM);
            case 2 -> {
                comm.abort();
                comm.barrier();
            }
            case 3 -> {
                Thread.currentThread().interrupt();
                comm.receive(values, (comm.rank() + 1) % RANKS);
            }
            case 4 -> comm.shrink().close();
            default -> comm.barrier();
        }
    }
}
