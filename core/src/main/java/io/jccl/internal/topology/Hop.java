package io.jccl.internal.topology;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A transfer from one GPU to another, by their indices. */
public record Hop(int from, int to) {
    /** Each step of distance outweighs any number of nearer hops that a ring can have. */
    private static final int BITS_PER_DISTANCE = 8;

    /** Returns the rate, in GB/s, that all of some hops can keep up at once. Without hops it is infinite. */
    static double rateOfAll(Collection<Hop> hops, List<GpuInfo> gpus) {
        Map<Edge, Integer> uses = new HashMap<>();
        hops.forEach(hop -> hop.route(gpus).forEach(link -> uses.merge(link, 1, Integer::sum)));
        return uses.entrySet().stream()
                .mapToDouble(use -> use.getKey().gigabytesPerSecond() / use.getValue())
                .min()
                .orElse(PciNode.UNLIMITED);
    }

    /** Returns what nvidia-smi would write for it, such as {@code NV2} or {@code SYS}. */
    public String label(List<GpuInfo> gpus) {
        int nvLinks = nvLinks(gpus);
        return nvLinks > 0 ? "NV" + nvLinks : distance(gpus).name();
    }

    public int nvLinks(List<GpuInfo> gpus) {
        return gpus.get(from).nvLinksTo(gpus.get(to));
    }

    List<Edge> route(List<GpuInfo> gpus) {
        return gpus.get(from).routeTo(gpus.get(to));
    }

    double rate(List<GpuInfo> gpus) {
        return route(gpus).stream().mapToDouble(Edge::gigabytesPerSecond).min().orElseThrow();
    }

    /** Returns a cost whose sum favours the fewest socket crossings, then the fewest host bridges, and so on. */
    long cost(List<GpuInfo> gpus) {
        return nvLinks(gpus) > 0
                ? 0
                : (1L << (BITS_PER_DISTANCE * distance(gpus).ordinal()))
                        + route(gpus).size();
    }

    private Distance distance(List<GpuInfo> gpus) {
        return gpus.get(from).position().distanceTo(gpus.get(to).position());
    }
}
