package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.CommBuffer;
import io.jccl.ReduceOp;
import io.jccl.internal.cli.Main;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.Wiring;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The status command, counters and flight-recorder events. */
class ObservabilityTest {
    @Test
    void statusShowsEachRankItsCallAndWhomItWaitsFor() throws Exception {
        try (LocalRanks job = LocalRanks.start(3, Wiring.MIXED)) {
            job.run(comm -> comm.barrier());
            CompletableFuture<Void> waiting = CompletableFuture.runAsync(
                    () -> job.comms().get(2).receive(CommBuffer.of(new int[5]), 1), Thread::startVirtualThread);
            String where = " \\(\\S+, pid " + ProcessHandle.current().pid() + "\\): ";

            assertThat(ProcessRanks.run(1, Map.of(), Main.class, "status").getFirst())
                    .containsPattern("Job \\w+, size 3\n"
                            + "  rank 0" + where + "in no call since call 1, barrier\\(\\)\n"
                            + "  rank 1" + where + "in no call since call 1, barrier\\(\\)\n"
                            + "  rank 2" + where + "in receive\\(5 x INT32, from rank 1\\), waiting for rank 1\n");

            job.comms().get(1).send(CommBuffer.of(new int[5]), 2);
            waiting.join();
        }
    }

    @Test
    void countersAddUpCallsAndTraffic() {
        LocalRanks.runOnce(3, Wiring.MIXED, comm -> {
            comm.using("ring").allReduce(new int[96], ReduceOp.SUM);
            comm.using("ring").allReduce(new int[96], ReduceOp.SUM);
            Map<String, Long> counters = comm.counters();
            assertThat(counters)
                    .containsEntry("allReduce.calls", 2L)
                    .containsEntry("allReduce.bytes", 768L)
                    .containsEntry("barrier.calls", 0L);
            for (String direction : List.of("sentBytes", "receivedBytes")) {
                long total = counters.entrySet().stream()
                        .filter(entry -> entry.getKey().endsWith(direction))
                        .mapToLong(Map.Entry::getValue)
                        .sum();
                assertThat(total).as("2(n - 1)/n of the buffer").isEqualTo(768 * 4 / 3);
            }
        });
    }

    @Test
    void theFlightRecorderSeesCollectivesStallsAndLinks(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("job.jfr");
        try (Recording recording = new Recording()) {
            recording.start();
            LocalRanks.runOnce(2, Wiring.SOCKET, comm -> {
                Thread.sleep(1000L * comm.rank());
                comm.using("ring").allReduce(new float[32], ReduceOp.AVG);
            });
            recording.dump(file);
        }
        List<RecordedEvent> events = RecordingFile.readAllEvents(file);
        assertThat(ofRankZero(events, "Collective"))
                .extracting(event -> event.getString("call") + " by " + event.getString("algorithm"))
                .containsExactly("allReduce(32 x FLOAT32, AVG) using ring by ring");
        assertThat(ofRankZero(events, "Stall"))
                .extracting(event -> event.getString("awaited"))
                .contains("rank 1");
        assertThat(ofRankZero(events, "Link"))
                .extracting(event -> event.getString("transport") + " " + event.getLong("sentBytes"))
                .containsExactly("socket 128");
    }

    private static List<RecordedEvent> ofRankZero(List<RecordedEvent> events, String name) {
        return events.stream()
                .filter(event -> event.getEventType().getName().equals("io.jccl." + name) && event.getInt("rank") == 0)
                .toList();
    }
}
