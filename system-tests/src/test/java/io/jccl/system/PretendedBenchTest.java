package io.jccl.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Communicator;
import io.jccl.Compression;
import io.jccl.DataType;
import io.jccl.internal.bench.Benchmark;
import io.jccl.internal.bench.ExitStatus;
import io.jccl.internal.bench.RankThreads;
import io.jccl.internal.bench.Sweep;
import io.jccl.internal.bench.measure.RankDiscovery;
import io.jccl.internal.bench.report.JsonReport;
import io.jccl.internal.bench.report.SweepReport;
import io.jccl.internal.bench.report.Table;
import io.jccl.internal.bench.spec.BufferSpec;
import io.jccl.internal.bench.spec.LoopSpec;
import io.jccl.internal.bench.spec.LoopSpec.Blocking;
import io.jccl.internal.bench.spec.Reduction;
import io.jccl.internal.bench.spec.Sizes;
import io.jccl.internal.bench.spec.Split;
import io.jccl.internal.bench.spec.SweepSpec;
import io.jccl.internal.bench.spec.Workload;
import io.jccl.system.pretend.PretendHost;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Wiring;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The benchmark's streams and graphs, with four ranks on stand-ins for two GPUs. */
class PretendedBenchTest {
    private static final int RANKS = 4;

    @AutoClose
    @SuppressWarnings("unused") // It stands in for the GPUs while it is open.
    private final PretendHost host = PretendHost.open(2);

    private final ByteArrayOutputStream output = new ByteArrayOutputStream();

    @TempDir
    private Path folder;

    private Wiring wiring = Wiring.SHM;
    private boolean forced = true;
    private Workload workload = Workload.ALL_REDUCE;
    private int gpusPerThread = 2;
    private LoopSpec loop = loop(Blocking.GROUPED, 2);
    private List<String> contenders = List.of();
    private Compression compression;
    private Split split;

    @ParameterizedTest
    @CsvSource({
        "SHM, true, ALL_REDUCE, 1, 2, GROUPED",
        "SHM, true, SENDRECV, 1, 0, GROUPED",
        "SHM, true, ALL_GATHER, 4, 2, GROUPED",
        "SHM, true, BARRIER, 2, 2, GROUPED",
        "SHM, true, GATHERV, 2, 0, BARRIER_AFTER_EACH_CALL",
        "SHM, false, SENDRECV, 2, 2, GROUPED",
        "SHM, false, ALL_REDUCE, 4, 0, ONE_CALL_AT_A_TIME",
        "MIXED, true, ALL_REDUCE, 2, 2, GROUPED"
    })
    void resultsAreRightAndTheReportsSayHowTheyWereMade(
            Wiring wiring, boolean forced, Workload workload, int gpusPerThread, int launches, Blocking blocking)
            throws InterruptedException {
        this.wiring = wiring;
        this.forced = forced;
        this.workload = workload;
        this.gpusPerThread = gpusPerThread;
        loop = loop(blocking, launches);
        assertPasses();
        int threads = RANKS / gpusPerThread;
        assertThat(output.toString(UTF_8))
                .contains("nThread %d nGpus %d ".formatted(threads, gpusPerThread), "graph: " + launches);
        assertThat(folder.resolve("result.json"))
                .content()
                .contains("\"nthreads\": " + threads, "\"ngpus\": " + gpusPerThread, "\"graph\": " + launches);
    }

    @Test
    void groupsOfASplitJobRunTheirOwnGraphs() throws InterruptedException {
        workload = Workload.ALL_GATHER;
        split = Split.of(Map.of("NCCL_TESTS_SPLIT", "MOD 2"), gpusPerThread).orElseThrow();
        assertPasses();
        assertThat(output.toString(UTF_8)).contains("2 groups of 2 run at once");
    }

    @Test
    void contendersKeepTheirNamesBetweenBarriers() throws InterruptedException {
        contenders = List.of("ring", "direct");
        loop = loop(Blocking.UNTIMED_BARRIER_AFTER_EACH_ITERATION, 0);
        assertPasses();
    }

    @Test
    void aGraphHoldsCompressedCallsAcrossHosts() throws InterruptedException {
        wiring = Wiring.MIXED;
        compression = Compression.INT8;
        assertPasses();
    }

    @Test
    void aFailureEndsTheThreadsThatOnlyWait() throws InterruptedException {
        contenders = List.of("ring", "nonesuch");
        assertThat(run()).isNotEqualTo(ExitStatus.SUCCESS);
        assertThat(output.toString(UTF_8)).contains("nonesuch", "Collective test failed");
    }

    private void assertPasses() throws InterruptedException {
        int status = run();
        assertThat(output.toString(UTF_8)).contains("Out of bounds values : 0 OK");
        assertThat(status).isZero();
    }

    private int run() throws InterruptedException {
        SweepSpec spec = new SweepSpec(
                workload,
                new Sizes(8, 8 << 10, 1, 1 << 10),
                List.of(DataType.FLOAT32),
                List.of(Reduction.SUM),
                0,
                1,
                loop,
                new BufferSpec(BufferSpec.Kind.DEVICE, 0),
                gpusPerThread,
                true,
                contenders,
                compression,
                Duration.ZERO);
        PrintStream out = new PrintStream(output, true, UTF_8);
        List<SweepReport> reports =
                List.of(new Table(out), new JsonReport(folder.resolve("result.json"), List.of(), List.of()));
        Benchmark sweep = new Sweep(spec, split, OptionalDouble.empty(), reports, null, RankDiscovery::findGpus);
        try (LocalRanks job = LocalRanks.start(
                RANKS, rank -> ChannelContract.apart(wiring, rank).p2pForce(forced))) {
            List<Supplier<Communicator>> ranks = job.comms().stream()
                    .<Supplier<Communicator>>map(comm -> () -> comm)
                    .toList();
            return RankThreads.run(sweep, ranks, out);
        }
    }

    private static LoopSpec loop(Blocking blocking, int launches) {
        return new LoopSpec(1, 2, 2, blocking, 1, false, LoopSpec.Average.MEAN, launches);
    }
}
