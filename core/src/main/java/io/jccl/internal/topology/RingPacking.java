package io.jccl.internal.topology;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Finds as many rings as it can that use only NVLinks, and no direction of a link twice. It adds one ring after
 * another, with backtracking. An early mistake can take too long to undo, so it restarts after a number of steps, and
 * breaks ties in another order. It stops early once it has a ring for each link of the GPU with the fewest links, or
 * has tried everything. One thread uses it, once.
 */
final class RingPacking {
    private static final int ATTEMPTS = 40;
    private static final int STEPS_PER_ATTEMPT = 4000;
    /** Bounds the depth of the recursion, which is a call for each hop of each ring. */
    private static final int MOST_HOPS = 1500;

    private final int size;
    /** The links from each GPU to each other that no ring has taken. */
    private final int[][] free;

    private final int mostRings;
    private final List<Integer> tieOrder;
    private final List<List<Integer>> laid = new ArrayList<>();
    private List<List<Integer>> best = List.of();
    private int stepsLeft;

    private RingPacking(List<GpuInfo> gpus) {
        size = gpus.size();
        free = new int[size][size];
        int poorest = MOST_HOPS / size;
        for (int from = 0; from < size; from++) {
            for (int to = 0; to < size; to++) {
                // Links to a switch count for every peer, since in one ring a GPU sends to only one of them.
                free[from][to] = from == to ? 0 : gpus.get(from).nvLinksTo(gpus.get(to));
            }
            int switched = gpus.get(from).nvLinks().switched();
            poorest = Math.min(
                    poorest, switched > 0 ? switched : Arrays.stream(free[from]).sum());
        }
        mostRings = poorest;
        tieOrder = new ArrayList<>(IntStream.range(0, size).boxed().toList());
    }

    /** Returns no ring if NVLinks close none. Rings that repeat an earlier one come last. */
    static List<List<Integer>> search(List<GpuInfo> gpus) {
        List<List<Integer>> rings = new RingPacking(gpus).attempt();
        return IntStream.range(0, rings.size())
                .boxed()
                .sorted(Comparator.comparingInt(i -> Collections.frequency(rings.subList(0, i), rings.get(i))))
                .map(rings::get)
                .toList();
    }

    private List<List<Integer>> attempt() {
        Random sameEverywhere = new Random(1);
        for (int attempt = 0; attempt < ATTEMPTS && stepsLeft <= 0 && best.size() < mostRings; attempt++) {
            stepsLeft = STEPS_PER_ATTEMPT;
            startRing();
            Collections.shuffle(tieOrder, sameEverywhere);
        }
        return best;
    }

    private void startRing() {
        if (laid.size() > best.size()) {
            best = List.copyOf(laid);
        }
        boolean[] visited = new boolean[size];
        visited[0] = true;
        extend(new ArrayList<>(List.of(0)), visited);
    }

    private void extend(List<Integer> path, boolean[] visited) {
        int last = path.getLast();
        if (path.size() == size && free[last][0] > 0) {
            free[last][0]--;
            laid.add(List.copyOf(path));
            startRing();
            laid.removeLast();
            free[last][0]++;
        }
        for (int next : candidates(last, visited)) {
            if (best.size() == mostRings || --stepsLeft <= 0) {
                return;
            }
            free[last][next]--;
            visited[next] = true;
            path.add(next);
            extend(path, visited);
            path.removeLast();
            visited[next] = false;
            free[last][next]++;
        }
    }

    /**
     * Orders the next GPUs by the most free links, which leaves the most choice to later rings. Ties go to the GPU with
     * the fewest exits, which might otherwise become a dead end.
     */
    private List<Integer> candidates(int from, boolean[] visited) {
        List<Integer> candidates = new ArrayList<>();
        int[] exits = new int[size];
        boolean canClose = false;
        for (int to : tieOrder) {
            canClose |= !visited[to] && free[to][0] > 0;
            if (!visited[to] && free[from][to] > 0) {
                candidates.add(to);
                exits[to] = exits(to, visited);
            }
        }
        candidates.sort(Comparator.comparingInt((Integer to) -> -free[from][to]).thenComparingInt(to -> exits[to]));
        return canClose ? candidates : List.of();
    }

    private int exits(int from, boolean[] visited) {
        int ways = 0;
        for (int to = 0; to < size; to++) {
            ways += free[from][to] > 0 && (to == 0 || !visited[to]) ? 1 : 0;
        }
        return ways;
    }
}
