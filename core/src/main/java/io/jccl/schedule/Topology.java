package io.jccl.schedule;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Which ranks share a host. Hosts are numbered in the order of their lowest ranks. Immutable. */
public final class Topology {
    private final int[] hostOfRank;
    private final List<List<Integer>> ranksOnHost;
    private final int[] ranksInRingOrder;
    private final int[] positionOfRank;

    private Topology(List<?> hostNames) {
        Map<Object, Integer> numbers = new HashMap<>();
        List<List<Integer>> ranks = new ArrayList<>();
        hostOfRank = new int[hostNames.size()];
        for (int rank = 0; rank < hostOfRank.length; rank++) {
            int host = numbers.computeIfAbsent(hostNames.get(rank), _ -> ranks.size());
            if (host == ranks.size()) {
                ranks.add(new ArrayList<>());
            }
            ranks.get(host).add(rank);
            hostOfRank[rank] = host;
        }
        ranksOnHost = ranks.stream().map(List::copyOf).toList();
        ranksInRingOrder =
                ranks.stream().flatMap(List::stream).mapToInt(Integer::intValue).toArray();
        positionOfRank = new int[ranksInRingOrder.length];
        for (int position = 0; position < ranksInRingOrder.length; position++) {
            positionOfRank[ranksInRingOrder[position]] = position;
        }
    }

    /** Returns the topology in which ranks with equal names share a host. */
    public static Topology of(List<?> hostNameOfEachRank) {
        return new Topology(hostNameOfEachRank);
    }

    /** Returns the topology of one host. */
    public static Topology oneHost(int ranks) {
        return of(Collections.nCopies(ranks, 0));
    }

    /** Returns the number of ranks. */
    public int size() {
        return hostOfRank.length;
    }

    /** Returns the number of hosts. */
    public int hosts() {
        return ranksOnHost.size();
    }

    /** Returns the number of a rank's host. */
    public int hostOf(int rank) {
        return hostOfRank[rank];
    }

    /** Returns a host's ranks, in ascending order. */
    public List<Integer> ranksOn(int host) {
        return ranksOnHost.get(host);
    }

    /** Returns the rank some hops ahead of one, on the ring that passes through the hosts in order. */
    int around(int rank, int hops) {
        return ranksInRingOrder[Math.floorMod(positionOfRank[rank] + hops, ranksInRingOrder.length)];
    }
}
