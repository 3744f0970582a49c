package io.jccl.internal.cli.hosts;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;

/** The host of each rank. A job that does not fit is refused with an {@link IllegalArgumentException}. */
public record Placement(List<Host> hostOfRank) {
    private static final int MOST_RANKS = 1 << 20;

    /** Gives each slot a rank. */
    public static Placement filling(List<HostEntry> entries) {
        int slots = entries.stream().mapToInt(HostEntry::count).sum();
        if (slots == 0) {
            throw new IllegalArgumentException("The hosts have no slots.");
        }
        return of(entries, slots);
    }

    /** Fills the slots in order, and goes round again while ranks remain, as Open MPI does. */
    public static Placement of(List<HostEntry> entries, int size) {
        if (size > MOST_RANKS) {
            throw new IllegalArgumentException(size + " ranks are more than the limit of " + MOST_RANKS + ".");
        }
        List<Host> hosts = new ArrayList<>();
        List<HostEntry> open = entries;
        while (hosts.size() < size) {
            open = open.stream()
                    .filter(slots -> slots.count() > 0 && slots.most() > 0)
                    .toList();
            if (open.isEmpty()) {
                throw new IllegalArgumentException(
                        "The hosts have room for %d ranks, not %d. Lower --np, or raise max_slots."
                                .formatted(hosts.size(), size));
            }
            open = fillOneRound(open, hosts, size);
        }
        Placement placement = new Placement(List.copyOf(hosts));
        placement.ranksByHost().forEach(Placement::checkLoad);
        return placement;
    }

    public int size() {
        return hostOfRank.size();
    }

    /** Returns the ranks of each host, with rank 0's host first. */
    public SequencedMap<Host, List<Integer>> ranksByHost() {
        SequencedMap<Host, List<Integer>> ranks = new LinkedHashMap<>();
        for (int rank = 0; rank < size(); rank++) {
            ranks.computeIfAbsent(hostOfRank.get(rank), _ -> new ArrayList<>()).add(rank);
        }
        return ranks;
    }

    /** Adds one round of ranks to {@code hosts}, and returns the entries with the room that they have left. */
    private static List<HostEntry> fillOneRound(List<HostEntry> entries, List<Host> hosts, int size) {
        List<HostEntry> left = new ArrayList<>();
        for (HostEntry slots : entries) {
            int taken = Math.min(Math.min(slots.count(), slots.most()), size - hosts.size());
            hosts.addAll(Collections.nCopies(taken, slots.host()));
            left.add(new HostEntry(slots.host(), slots.count(), slots.most() - taken));
        }
        return left;
    }

    private static void checkLoad(Host host, List<Integer> ranks) {
        if (ranks.size() > HostEntry.MOST_ON_A_HOST) {
            throw new IllegalArgumentException("%s would get %d ranks, and the limit for a host is %d."
                    .formatted(host.name(), ranks.size(), HostEntry.MOST_ON_A_HOST));
        }
    }
}
