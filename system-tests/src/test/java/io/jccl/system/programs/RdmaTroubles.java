package io.jccl.system.programs;

import io.jccl.CommException;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.system.support.Guest;
import io.jccl.system.support.LocalRanks;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.TreeSet;

/**
 * Jobs of two threads on the adapters rxe0 and rxe1, under verbs_faults.c. The first says which ports it has and what a
 * forked child would lack. Each argument is the type of an event that is injected into one more job.
 */
public final class RdmaTroubles {
    private RdmaTroubles() {}

    public static void main(String[] events) throws Exception {
        try (LocalRanks job = LocalRanks.start(2, _ -> Guest.builder("rxe"))) {
            job.run(comm -> comm.broadcast(comm.allocate(DataType.UINT8, Guest.SLOT_BYTES), 0));
            System.out.println(
                    "counts " + new TreeSet<>(job.comms().getFirst().counters().keySet()));
            String mapping = "";
            for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
                if (line.matches("[0-9a-f]+-[0-9a-f]+ .*")) {
                    mapping = line.substring(0, line.indexOf(' '));
                } else if (line.startsWith("VmFlags:") && line.contains(" dc")) {
                    System.out.println("a child lacks " + mapping);
                }
            }
        } catch (CommException e) {
            System.out.println("cannot start: " + e.getMessage());
        }
        for (String event : events) {
            try (LocalRanks job = LocalRanks.start(2, _ -> Guest.builder("rxe0"))) {
                job.run(comm -> comm.barrier());
                Files.writeString(Path.of(System.getenv("EVENT_FILE")), event);
                long start = System.nanoTime();
                Throwable error = job.errors(comm -> {
                            long[] seconds = {0};
                            while (seconds[0] < 10) {
                                seconds[0] = Duration.ofNanos(System.nanoTime() - start)
                                        .toSeconds();
                                comm.allReduce(seconds, ReduceOp.MAX);
                            }
                        })
                        .getFirst();
                System.out.println("event " + event + " gives " + error);
            }
        }
    }
}
