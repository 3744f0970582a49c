package io.jccl.system;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.CommBuffer;
import io.jccl.CommTimeoutException;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.ReduceOp;
import io.jccl.system.programs.ManyBuffers;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.Wiring;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Buffers from {@code allocate}, which share mappings and pages. */
class AllocatedBuffersTest {
    private static final int LARGEST_PAGE_BYTES = 64 * 1024;

    @TempDir
    Path folder;

    @Test
    void seventyThousandBuffersTakeFewMappings() throws Exception {
        List<String> command = ProcessRanks.quickCommand(ManyBuffers.class);
        command.add(1, "-XX:ErrorFile=" + folder.resolve("crash.log"));
        String printed = ProcessRanks.run(1, Map.of(), command).getFirst();
        assertThat(Long.parseLong(printed.strip())).isLessThan(500);
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "SOCKET"})
    void buffersComeZeroedAndApartAndThrowOnceFreed(Wiring wiring) {
        try (LocalRanks job = LocalRanks.start(2, wiring)) {
            Communicator comm = job.comms().getFirst();
            Random random = new Random(1);
            int[] sizes = {0, 1, 64, 129, 4096, 5000, 40_000, LARGEST_PAGE_BYTES, 70_000};
            List<CommBuffer> live = new ArrayList<>();
            for (int round = 0; round < 300; round++) {
                CommBuffer fresh = comm.allocate(DataType.INT8, sizes[random.nextInt(sizes.length)]);
                assertThat(fresh.segment().toArray(JAVA_BYTE)).isEqualTo(new byte[(int) fresh.count()]);
                assertThat(live).noneMatch(fresh::overlaps);
                fresh.segment().fill((byte) 1);
                live.add(fresh);
                if (random.nextBoolean()) {
                    CommBuffer freed = live.remove(random.nextInt(live.size()));
                    comm.free(freed);
                    assertThatIllegalStateException()
                            .isThrownBy(() -> freed.segment().fill((byte) 2));
                }
            }
        }
    }

    /** A custom operation holds rank 1 in the middle of its share. Rank 0's buffers all lie in the same pages. */
    @Test
    void buffersThatSharePagesAreTakenBackFromAFrozenPeerInWholePagesOfAnySize() {
        int count = 10_000;
        CompletableFuture<Boolean> reused = new CompletableFuture<>();
        CompletableFuture<Boolean> woken = new CompletableFuture<>();
        try (LocalRanks job = LocalRanks.start(
                2, rank -> Wiring.SHM.builder(rank).shmDirectory(folder).timeout(Duration.ofSeconds(2)))) {
            job.run(comm -> {
                MemorySegment before = filled(comm, 64, 7).segment();
                CommBuffer input = filled(comm, count, 1);
                CommBuffer output = filled(comm, count, 0);
                MemorySegment after = filled(comm, 64, 8).segment();
                ReduceOp held = ReduceOp.custom("held", (result, _, _) -> {
                    if (comm.rank() == 1) {
                        reused.orTimeout(60, TimeUnit.SECONDS).join();
                    }
                    result.fill((byte) 2);
                });
                if (comm.rank() == 1) {
                    comm.allReduce(input, output, held);
                    woken.complete(true);
                    return;
                }
                try {
                    assertThatThrownBy(() -> comm.allReduce(input, output, held))
                            .isInstanceOf(CommTimeoutException.class);
                    output.segment().fill((byte) 50);
                } finally {
                    reused.complete(true);
                }
                woken.get(60, TimeUnit.SECONDS);
                assertThat(output.segment().toArray(JAVA_BYTE)).containsOnly(50);
                assertThat(input.segment().toArray(JAVA_BYTE)).containsOnly(1);
                assertThat(before.toArray(JAVA_BYTE)).containsOnly(7);
                assertThat(after.toArray(JAVA_BYTE)).containsOnly(8);
                assertThat(offsetsAndLengthsOfPrivateMappings())
                        .isNotEmpty()
                        .allMatch(bytes -> bytes % LARGEST_PAGE_BYTES == 0);
            });
        }
    }

    private static CommBuffer filled(Communicator comm, int count, int value) {
        CommBuffer buffer = comm.allocate(DataType.INT8, count);
        buffer.segment().fill((byte) value);
        return buffer;
    }

    /** These are what {@code mremap} was given, which refuses all but whole pages. */
    private List<Long> offsetsAndLengthsOfPrivateMappings() throws IOException {
        List<Long> figures = new ArrayList<>();
        for (String line : Files.readAllLines(Path.of("/proc/self/maps"))) {
            if (line.contains(folder.toString()) && line.contains(" rw-p ")) {
                String[] words = line.replace(" rw-p ", "-").split("[- ]", -1);
                figures.add(Long.parseLong(words[2], 16));
                figures.add(Long.parseLong(words[1], 16) - Long.parseLong(words[0], 16));
            }
        }
        return figures;
    }
}
