package io.jccl.internal.topology;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RingsTest {
    /** A complete directed graph splits into rings, unless it has 4 or 6 nodes. */
    @ParameterizedTest
    @CsvSource({"2, NV12, 12", "3, NV4, 8", "4, NV1, 2", "4, NV2, 6", "4, NV6, 18", "6, NV1, 4", "16, NV1, 15"})
    void aFullMeshGivesAsManyRingsAsFit(int size, String cell, int expected) {
        List<GpuInfo> gpus = Tables.machine(size, (_, _) -> cell).gpus();
        Rings rings = Rings.search(gpus);
        RingChecks.assertOnNvLinksOfTheirOwn(rings, gpus);
        assertThat(rings.orders()).hasSize(expected);
        assertThat(rings.gigabytesPerSecond()).isEqualTo(20.0 * expected);
    }

    /** Two fully meshed fours, and a link from each GPU to its twin in the other four. */
    @Test
    void theCubeMeshOfADgx1GivesSixRings() {
        List<String> doubled = List.of("03", "04", "12", "15", "23", "47", "56", "67");
        Machine dgx1 = Tables.machine(8, (a, b) -> {
            String single = a / 4 == b / 4 || b == a + 4 ? "NV1" : "SYS";
            return doubled.contains(a + "" + b) ? "NV2" : single;
        });
        Rings rings = Rings.search(dgx1.gpus());
        RingChecks.assertOnNvLinksOfTheirOwn(rings, dgx1.gpus());
        assertThat(rings.orders()).hasSize(6);
    }

    @Test
    void aTorusOfSixteenUsesEveryLink() {
        List<GpuInfo> gpus = Tables.machine(16, (a, b) -> Integer.bitCount(a ^ b) == 1 ? "NV1" : "SYS")
                .gpus();
        Rings rings = Rings.search(gpus);
        RingChecks.assertOnNvLinksOfTheirOwn(rings, gpus);
        assertThat(rings.orders()).hasSize(4);
    }

    @Test
    void linksToASwitchCountOnceAndNotForEachPeer() {
        Rings rings = Rings.search(Tables.machine(16, (_, _) -> "NV6").gpus());
        RingChecks.assertValid(rings.orders(), 16);
        assertThat(rings.orders()).hasSize(6);
        assertThat(rings.gigabytesPerSecond()).isEqualTo(120);
    }

    @Test
    void randomMeshesGetAsManyRingsAsTryingEverythingFinds() {
        Random random = new Random(7);
        for (int trial = 0; trial < 60; trial++) {
            int[][] links = new int[5][5];
            for (int a = 0; a < 5; a++) {
                for (int b = 0; b < a; b++) {
                    links[a][b] = random.nextInt(3);
                    links[b][a] = links[a][b];
                }
            }
            List<GpuInfo> gpus = Tables.machine(5, (a, b) -> links[a][b] == 0 ? "PHB" : "NV" + links[a][b])
                    .gpus();
            assertThat(RingPacking.search(gpus)).hasSize(mostRings(allRings(List.of(0), 5), links));
        }
    }

    @Test
    void onPciARingCrossesBetweenSocketsTwiceAndEntersEachSwitchOnce() {
        List<GpuInfo> gpus = Tables.machine(16, (a, b) -> a % 8 == b % 8 ? "PIX" : a % 2 == b % 2 ? "NODE" : "SYS")
                .gpus();
        Rings rings = Rings.search(gpus);
        RingChecks.assertValid(rings.orders(), 16);
        List<String> labels = RingChecks.labels(rings.orders().getFirst(), gpus);
        assertThat(labels).filteredOn("SYS"::equals).hasSize(2);
        assertThat(labels).filteredOn("PIX"::equals).hasSize(8);
        assertThat(rings.gigabytesPerSecond()).isEqualTo(Bandwidths.UNKNOWN_INTERCONNECT);
    }

    @Test
    void bridgesBetweenSocketsSpareTheirLink() {
        List<GpuInfo> gpus = Tables.machine(6, (a, b) -> a < 2 && b == a + 3 ? "NV4" : a / 3 == b / 3 ? "PHB" : "SYS")
                .gpus();
        assertThat(RingChecks.labels(Rings.search(gpus).orders().getFirst(), gpus))
                .containsExactlyInAnyOrder("NV4", "NV4", "PHB", "PHB", "PHB", "PHB");
    }

    @Test
    void treesAreAsWideAsTheRings() {
        List<GpuInfo> gpus = Tables.machine(8, Tables::cube).gpus();
        Rings rings = Rings.search(gpus);
        Trees trees = Trees.search(gpus, rings);
        assertThat(trees.gigabytesPerSecond()).isEqualTo(rings.gigabytesPerSecond());
        assertThat(trees.parents())
                .isNotEmpty()
                .allSatisfy(tree -> assertThat(Trees.hops(tree)).hasSize(7).allMatch(hop -> hop.nvLinks(gpus) > 0));
    }

    @Test
    void aStarOfNvLinksIsATreeThoughItIsNoRing() {
        List<GpuInfo> gpus = Tables.machine(4, (a, _) -> a == 0 ? "NV2" : "PHB").gpus();
        assertThat(Trees.search(gpus, Rings.search(gpus)))
                .isEqualTo(new Trees(List.of(List.of(Trees.ROOT, 0, 0, 0)), 40));
    }

    private static List<List<Integer>> allRings(List<Integer> start, int size) {
        List<List<Integer>> rings = new ArrayList<>(start.size() == size ? List.of(start) : List.of());
        for (int next = 0; next < size; next++) {
            if (!start.contains(next)) {
                List<Integer> longer = new ArrayList<>(start);
                longer.add(next);
                rings.addAll(allRings(longer, size));
            }
        }
        return rings;
    }

    private static int mostRings(List<List<Integer>> choices, int[][] free) {
        int most = 0;
        for (int i = 0; i < choices.size(); i++) {
            List<Hop> hops = Rings.hops(choices.get(i));
            if (hops.stream().allMatch(hop -> free[hop.from()][hop.to()] > 0)) {
                hops.forEach(hop -> free[hop.from()][hop.to()]--);
                most = Math.max(most, 1 + mostRings(choices.subList(i, choices.size()), free));
                hops.forEach(hop -> free[hop.from()][hop.to()]++);
            }
        }
        return most;
    }
}
