package io.jccl.internal.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import io.jccl.internal.bench.report.Samples;
import io.jccl.internal.bench.spec.BufferSpec;
import io.jccl.internal.bench.spec.PointToPointSpec;
import io.jccl.internal.bench.spec.PointToPointSpec.Pattern;
import io.jccl.internal.bench.spec.Sizes;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class PointToPointBenchmarkTest {
    private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
    private final PrintStream out = new PrintStream(printed, true, UTF_8);

    @ParameterizedTest
    @EnumSource
    void eachSizeGetsACheckedRow(Pattern pattern) throws InterruptedException {
        assertThat(run(pattern, 2, comm -> comm)).isEqualTo(ExitStatus.SUCCESS);
        assertThat(rows()).map(List::getFirst).containsExactly("0", "1", "1100", "1210000");
        assertThat(rows()).allSatisfy(row -> assertThat(row).hasSize(9).endsWith("3", "0"));
    }

    @Test
    void aMessageThatDoesNotArriveCountsInFull() throws InterruptedException {
        assertThat(run(Pattern.BW, 2, PointToPointBenchmarkTest::receivingElsewhere))
                .isEqualTo(ExitStatus.WRONG_OR_SLOW);
        assertThat(rows()).allSatisfy(row -> assertThat(row.getLast()).isEqualTo(row.getFirst()));
    }

    @Test
    void itNeedsTwoRanks() throws InterruptedException {
        assertThat(run(Pattern.LATENCY, 3, comm -> comm)).isEqualTo(ExitStatus.BAD_USAGE);
        assertThat(printed.toString(UTF_8)).contains("needs 2 ranks, and the job has 3");
    }

    @ParameterizedTest
    @CsvSource({
        "LATENCY, 1000 10.00 4.00 6.00 20.00 20.00 20.00 3 0",
        "BW, 1000 200.00 500.00 333.33 100.00 100.00 100.00 3 0",
        "BIBW, 1000 400.00 1000.00 666.67 200.00 200.00 200.00 3 0"
    })
    void figuresFollowFromTheIterationsTimes(Pattern pattern, String row) {
        new PointToPointBenchmark(spec(pattern), Duration.ZERO, out)
                .printRow(1000, new Samples(new double[] {12, 40, 8}), 0);
        assertThat(String.join(" ", rows().getFirst())).isEqualTo(row);
    }

    private int run(Pattern pattern, int ranks, UnaryOperator<Communicator> interceptor) throws InterruptedException {
        List<Supplier<Communicator>> comms =
                Communicator.builder().timeout(Duration.ofSeconds(60)).connectLocally(ranks).stream()
                        .<Supplier<Communicator>>map(comm -> () -> interceptor.apply(comm))
                        .toList();
        return RankThreads.run(new PointToPointBenchmark(spec(pattern), Duration.ZERO, out), comms, out);
    }

    private static PointToPointSpec spec(Pattern pattern) {
        return new PointToPointSpec(
                pattern, new Sizes(0, 2 << 20, 0, 1100), 3, 1, 4, new BufferSpec(BufferSpec.Kind.ALLOCATED, 1));
    }

    private List<List<String>> rows() {
        return printed.toString(UTF_8)
                .lines()
                .filter(line -> !line.startsWith("#"))
                .map(line -> List.of(line.strip().split(" +", -1)))
                .toList();
    }

    private static Communicator receivingElsewhere(Communicator comm) {
        Class<?>[] interfaces = {Communicator.class};
        return (Communicator) Proxy.newProxyInstance(
                Communicator.class.getClassLoader(), interfaces, (_, method, values) -> {
                    if (method.getName().equals("receive")) {
                        values[0] = CommBuffer.of(new byte[(int) ((CommBuffer) values[0]).count()], DataType.UINT8);
                    }
                    return method.invoke(comm, values);
                });
    }
}
