package io.jccl.system;

import static io.jccl.internal.model.Tiling.DEFAULT_SLOT_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.RandomCalls;
import io.jccl.system.support.Wiring;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Random calls against a sequential reference, for every rank count, transport, slot size and kind of kernel. */
class CollectivePropertiesTest {
    static Stream<Arguments> ranksAndWirings() {
        return IntStream.rangeClosed(1, 8)
                .boxed()
                .flatMap(ranks -> Stream.of(Wiring.values()).map(wiring -> Arguments.of(ranks, wiring)));
    }

    @ParameterizedTest
    @MethodSource("ranksAndWirings")
    void resultsMatchTheReference(int ranks, Wiring wiring) {
        new RandomCalls(ranks, wiring, Wiring.SLOT_BYTES, false).check(168);
    }

    @ParameterizedTest
    @MethodSource("ranksAndWirings")
    void reproducibleModeReducesInRankOrder(int ranks, Wiring wiring) {
        new RandomCalls(ranks, wiring, Wiring.SLOT_BYTES, true).check(42);
    }

    /** Only these slots are longer than the blocks in which a tile is copied, scaled and reduced. */
    @ParameterizedTest
    @CsvSource({"2, SHM, false", "2, SOCKET, false", "3, SHM, true", "3, SOCKET, false", "4, MIXED, false"})
    void resultsMatchWithTheDefaultSlotSize(int ranks, Wiring wiring, boolean reproducible) {
        new RandomCalls(ranks, wiring, DEFAULT_SLOT_BYTES, reproducible).check(24);
    }

    /** A job reaches most vector kernels only after hundreds of mebibytes, so this JVM has them from the start. */
    @Test
    void resultsMatchWithVectorKernels(@TempDir Path folder) throws Exception {
        Path loaded = folder.resolve("classes");
        List<String> command = ProcessRanks.quickCommand(OnVectorKernels.class);
        command.addAll(1, List.of("-Djccl.internal.alwaysVectors=true", "-Xlog:class+load:file=" + loaded));
        ProcessRanks.run(1, Map.of(), command);
        assertThat(loaded).content().contains(".VectorKernel/", ".NarrowVectorKernel/");
    }

    public static final class OnVectorKernels {
        private OnVectorKernels() {}

        public static void main(String[] arguments) {
            new RandomCalls(2, Wiring.SOCKET, Wiring.SLOT_BYTES, false).check(160);
            new RandomCalls(3, Wiring.SHM, Wiring.SLOT_BYTES, true).check(100);
            new RandomCalls(5, Wiring.MIXED, Wiring.SLOT_BYTES, false).check(60);
            new RandomCalls(3, Wiring.SHM, DEFAULT_SLOT_BYTES, false).check(8);
        }
    }
}
