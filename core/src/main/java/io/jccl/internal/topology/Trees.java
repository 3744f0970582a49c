package io.jccl.internal.topology;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Trees that each span every GPU of a set. They run at once and carry equal shares.
 *
 * @param parents for each tree the parent of each GPU, or {@link #ROOT}
 * @param gigabytesPerSecond of a broadcast down all together, which is infinite for a single GPU
 */
public record Trees(List<List<Integer>> parents, double gigabytesPerSecond) {
    /** The parent of a root. */
    public static final int ROOT = -1;

    private record Branch(Hop hop, double rate, long cost, int depth) {}

    /**
     * A GPU with two children shares its link between them, unless each has an NVLink of its own. So the widest trees
     * are mostly chains: the rings, each cut at its worst hop. A tree that branches is taken where it is no slower.
     */
    public static Trees search(List<GpuInfo> gpus, Rings rings) {
        if (gpus.size() < 2) {
            return new Trees(gpus.isEmpty() ? List.of() : List.of(List.of(ROOT)), PciNode.UNLIMITED);
        }
        Trees chains = of(rings.orders().stream().map(ring -> cut(ring, gpus)).toList(), gpus);
        Trees branching = of(List.of(grow(gpus)), gpus);
        return branching.gigabytesPerSecond >= chains.gigabytesPerSecond ? branching : chains;
    }

    /** Returns a tree's hops, each from a parent to a child. */
    public static List<Hop> hops(List<Integer> parents) {
        return IntStream.range(0, parents.size())
                .filter(child -> parents.get(child) != ROOT)
                .mapToObj(child -> new Hop(parents.get(child), child))
                .toList();
    }

    private static Trees of(List<List<Hop>> trees, List<GpuInfo> gpus) {
        List<List<Integer>> parents = new ArrayList<>();
        for (List<Hop> tree : trees) {
            List<Integer> parentOf = new ArrayList<>(Collections.nCopies(gpus.size(), ROOT));
            tree.forEach(hop -> parentOf.set(hop.to(), hop.from()));
            parents.add(List.copyOf(parentOf));
        }
        List<Hop> all = trees.stream().flatMap(List::stream).toList();
        return new Trees(List.copyOf(parents), trees.size() * Hop.rateOfAll(all, gpus));
    }

    private static List<Hop> cut(List<Integer> ring, List<GpuInfo> gpus) {
        List<Hop> hops = new ArrayList<>(Rings.hops(ring));
        hops.remove(Collections.min(
                hops.reversed(),
                Comparator.comparingDouble((Hop hop) -> hop.rate(gpus)).thenComparingLong(hop -> -hop.cost(gpus))));
        return hops;
    }

    /** Prim's algorithm, in which a link is as wide as the share that one more hop would get. */
    private static List<Hop> grow(List<GpuInfo> gpus) {
        int[] depth = new int[gpus.size()];
        Arrays.fill(depth, 1, depth.length, -1);
        Map<Edge, Integer> uses = new HashMap<>();
        List<Hop> tree = new ArrayList<>();
        while (tree.size() < gpus.size() - 1) {
            Branch widest = IntStream.range(0, gpus.size() * gpus.size())
                    .mapToObj(pair -> new Hop(pair / gpus.size(), pair % gpus.size()))
                    .filter(hop -> depth[hop.from()] >= 0 && depth[hop.to()] < 0)
                    .map(hop -> new Branch(hop, share(hop.route(gpus), uses), hop.cost(gpus), depth[hop.from()] + 1))
                    .min(Comparator.comparingDouble((Branch branch) -> -branch.rate())
                            .thenComparingLong(Branch::cost)
                            .thenComparingInt(Branch::depth))
                    .orElseThrow();
            tree.add(widest.hop());
            depth[widest.hop().to()] = widest.depth();
            widest.hop().route(gpus).forEach(link -> uses.merge(link, 1, Integer::sum));
        }
        return tree;
    }

    private static double share(List<Edge> route, Map<Edge, Integer> uses) {
        return route.stream()
                .mapToDouble(link -> link.gigabytesPerSecond() / (uses.getOrDefault(link, 0) + 1))
                .min()
                .orElseThrow();
    }
}
