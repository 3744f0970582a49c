package io.jccl.internal.topology;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What holds for all rings. */
final class RingChecks {
    private RingChecks() {}

    static void assertValid(List<List<Integer>> rings, int size) {
        List<Integer> all = IntStream.range(0, size).boxed().toList();
        assertThat(rings).isNotEmpty().allSatisfy(ring -> assertThat(ring).containsExactlyInAnyOrderElementsOf(all));
    }

    static void assertOnNvLinksOfTheirOwn(Rings rings, List<GpuInfo> gpus) {
        assertValid(rings.orders(), gpus.size());
        rings.orders().stream()
                .flatMap(ring -> Rings.hops(ring).stream())
                .collect(Collectors.groupingBy(Function.identity(), Collectors.counting()))
                .forEach((hop, uses) -> assertThat(uses).as("uses of %s", hop).isLessThanOrEqualTo(hop.nvLinks(gpus)));
    }

    static List<String> labels(List<Integer> ring, List<GpuInfo> gpus) {
        return Rings.hops(ring).stream().map(hop -> hop.label(gpus)).toList();
    }
}
