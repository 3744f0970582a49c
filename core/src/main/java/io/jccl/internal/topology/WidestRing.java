package io.jccl.internal.topology;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Finds one ring for GPUs that NVLinks alone do not join: that whose slowest hop is fastest, and among those the one of
 * least {@link Hop#cost}. It goes to the nearest GPU first, which on PCI alone is already best, and then looks for
 * better rings by branch and bound. One thread uses it, once.
 */
final class WidestRing {
    private static final int MOST_STEPS = 200_000;

    private final int size;
    private final double[][] rate;
    private final long[][] cost;
    private final int[][] nearestFirst;
    private final int[] path;
    private final boolean[] visited;
    private List<Integer> best = List.of();
    private double bestRate;
    private long bestCost;
    private int stepsLeft = MOST_STEPS;

    private WidestRing(List<GpuInfo> gpus) {
        size = gpus.size();
        rate = new double[size][size];
        cost = new long[size][size];
        nearestFirst = new int[size][];
        for (int from = 0; from < size; from++) {
            long[] costs = cost[from];
            for (int to = 0; to < size; to++) {
                rate[from][to] = new Hop(from, to).rate(gpus);
                costs[to] = new Hop(from, to).cost(gpus);
            }
            nearestFirst[from] = IntStream.range(0, size)
                    .boxed()
                    .sorted(Comparator.comparingLong(to -> costs[to]))
                    .mapToInt(Integer::intValue)
                    .toArray();
        }
        path = new int[size];
        visited = new boolean[size];
    }

    /** Takes at least two GPUs. */
    static List<Integer> search(List<GpuInfo> gpus) {
        WidestRing search = new WidestRing(gpus);
        search.visited[0] = true;
        search.extend(1, PciNode.UNLIMITED, 0);
        return search.best;
    }

    private void extend(int length, double rateSoFar, long costSoFar) {
        int last = path[length - 1];
        if (length == size) {
            consider(Math.min(rateSoFar, rate[last][0]), costSoFar + cost[last][0]);
            return;
        }
        for (int next : nearestFirst[last]) {
            double nextRate = Math.min(rateSoFar, rate[last][next]);
            long nextCost = costSoFar + cost[last][next];
            if (!visited[next] && beatsBest(nextRate, nextCost) && stepsLeft-- > 0) {
                path[length] = next;
                visited[next] = true;
                extend(length + 1, nextRate, nextCost);
                visited[next] = false;
            }
        }
    }

    private void consider(double ringRate, long ringCost) {
        if (beatsBest(ringRate, ringCost)) {
            best = Arrays.stream(path).boxed().toList();
            bestRate = ringRate;
            bestCost = ringCost;
        }
    }

    private boolean beatsBest(double someRate, long someCost) {
        return someRate > bestRate || (someRate == bestRate && someCost < bestCost);
    }
}
