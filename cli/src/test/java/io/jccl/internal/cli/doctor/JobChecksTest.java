package io.jccl.internal.cli.doctor;

import static io.jccl.internal.cli.doctor.FakeRoot.lines;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What is concluded from made-up measurements. Real ones are taken by .ci/topology. */
class JobChecksTest {
    @Test
    void aHostThatIsSlowWithAllIsBlamedEvenIfThatIsMostPairs() {
        assertThat(links(3, (from, to) -> from == 1 || to == 1).lines())
                .satisfiesExactly(
                        line -> assertThat(line).startsWith("OK link h0 to h2: 100.0 Gbit/s, back 100.0 Gbit/s"),
                        line -> assertThat(line)
                                .startsWith("FAIL link h1 is slow with every other host: it sends and receives at"
                                        + " most 900 Mbit/s over ib, where others reach 100.0 Gbit/s."));
    }

    @Test
    void oneDirectionOrOnePathIsToldApart() {
        String report = links(4, (from, to) -> to == 3 || (from == 0 && to == 1));
        assertThat(report.lines().filter(line -> line.startsWith("FAIL")))
                .satisfiesExactlyInAnyOrder(
                        line -> assertThat(line).contains("h3 is slow with every other host: it receives at"),
                        line -> assertThat(line).startsWith("FAIL link h0 to h1 is slow"));
    }

    @Test
    void ofTwoHostsNeitherIsBlamed() {
        assertThat(links(2, (from, _) -> from == 0).lines())
                .satisfiesExactly(line -> assertThat(line).startsWith("FAIL link h0 to h1 is slow"));
        assertThat(links(2, (_, _) -> true)).contains("no other to be compared with");
    }

    @Test
    void aLargeJobGetsAShortReport() {
        assertThat(links(64, (from, to) -> from == 9 || to == 9).lines())
                .satisfiesExactlyInAnyOrder(
                        line -> assertThat(line).contains("3906 of 4032 paths"),
                        line -> assertThat(line).contains("h9 is slow"));
    }

    @Test
    void aRankIsSlowBelowHalfOfTheMedian() {
        List<String> hosts = List.of("a", "a", "b");
        assertThat(lines(ComputeSpeed.judge(hosts, List.of(1.0, 1.1, 0.6)))).startsWith("OK");
        assertThat(lines(ComputeSpeed.judge(hosts, List.of(1.0, 1.1, 0.3))))
                .startsWith("WARN ranks rank 2 on b is slow");
    }

    @Test
    void aFindingIsPrintedOnceWithTheHostsThatHaveIt() {
        Finding fine = Finding.ok("JDK", "25");
        List<Finding> roomy = List.of(fine, Finding.ok("memlock", "unlimited"));
        List<Finding> tight = List.of(fine, Finding.fail("memlock", "8 MiB", "raise it"));
        assertThat(lines(FindingSummary.of(List.of("a", "b", "b", "c"), List.of(roomy, tight, tight, roomy))))
                .isEqualTo("OK JDK 25\nOK memlock a, c: unlimited\nFAIL memlock b: 8 MiB. Fix: raise it.");
    }

    @Test
    void manyHealthyHostsShareALineButHideNoProblem() {
        List<String> hosts = hosts(20);
        List<List<Finding>> findings = hosts.stream()
                .map(host ->
                        List.of(host.equals("h15") ? Finding.warn("GIDs", "bad", "mend") : Finding.ok("GIDs", host)))
                .toList();
        assertThat(lines(FindingSummary.of(hosts, findings)).lines())
                .satisfiesExactlyInAnyOrder(
                        line -> assertThat(line).startsWith("OK GIDs"),
                        line -> assertThat(line).startsWith("WARN GIDs h15: bad."));
    }

    private static String links(int hosts, BiPredicate<Integer, Integer> slow) {
        List<LinkMeasurement> transfers = new ArrayList<>();
        for (int from = 0; from < hosts; from++) {
            for (int to = 0; to < hosts; to++) {
                if (from != to) {
                    transfers.add(new LinkMeasurement(from, to, "ib", slow.test(from, to) ? 900 : 100_000, 4000));
                }
            }
        }
        return lines(new LinkChecks(hosts(hosts), transfers).run());
    }

    private static List<String> hosts(int count) {
        return IntStream.range(0, count).mapToObj(host -> "h" + host).toList();
    }
}
