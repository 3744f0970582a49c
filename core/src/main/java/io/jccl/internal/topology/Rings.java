package io.jccl.internal.topology;

import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Rings that each pass through every GPU of a set. They run at once and carry equal shares. A ring that is listed
 * several times has NVLinks of its own each time.
 *
 * @param orders for each ring the indices of the GPUs, from 0
 * @param gigabytesPerSecond of all together, which is infinite for a single GPU
 */
public record Rings(List<List<Integer>> orders, double gigabytesPerSecond) {
    /** Searches for a bounded number of steps, rather than seconds, so that every rank finds the same rings. */
    public static Rings search(List<GpuInfo> gpus) {
        if (gpus.size() < 2) {
            return new Rings(gpus.isEmpty() ? List.of() : List.of(List.of(0)), PciNode.UNLIMITED);
        }
        int switched =
                gpus.stream().mapToInt(gpu -> gpu.nvLinks().switched()).min().orElseThrow();
        List<List<Integer>> orders = switched > 0
                ? Collections.nCopies(
                        switched, IntStream.range(0, gpus.size()).boxed().toList())
                : RingPacking.search(gpus);
        if (orders.isEmpty()) {
            orders = List.of(WidestRing.search(gpus));
        }
        List<Hop> hops = orders.stream().flatMap(order -> hops(order).stream()).toList();
        return new Rings(orders, orders.size() * Hop.rateOfAll(hops, gpus));
    }

    /** Returns a ring's hops, of which the last closes it. */
    public static List<Hop> hops(List<Integer> order) {
        return IntStream.range(0, order.size() > 1 ? order.size() : 0)
                .mapToObj(i -> new Hop(order.get(i), order.get((i + 1) % order.size())))
                .toList();
    }
}
