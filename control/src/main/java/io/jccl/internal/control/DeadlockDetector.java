package io.jccl.internal.control;

import io.jccl.internal.control.message.WaitReport;
import io.jccl.internal.control.message.WaitReport.LinkState;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/**
 * Finds ranks that wait for each other for ever. Blocked ranks report to the lowest rank that is still there, whose
 * network thread owns this.
 *
 * <p>A set of ranks is deadlocked if all were blocked at the same time, each waits only for others of the set, and no
 * slot that one of them would take is on its way. So a slow rank or a slow link is never taken for a deadlock.
 */
final class DeadlockDetector {
    /** A rank that has just been given room in a link needs some time to notice. */
    private static final long OVERLAP_NANOS = TimeUnit.MILLISECONDS.toNanos(900);

    private record Seen(WaitReport blocked, long firstNanos, long lastNanos) {}

    private final Map<Integer, Seen> waits = new HashMap<>();

    /** Records a rank's wait. If that rank is deadlocked, returns the waits of all ranks involved, by rank. */
    SortedMap<Integer, WaitReport> add(int rank, WaitReport blocked, long nowNanos) {
        Seen earlier = waits.get(rank);
        boolean continues = earlier != null && earlier.blocked().number() == blocked.number();
        waits.put(rank, new Seen(blocked, earlier != null && continues ? earlier.firstNanos() : nowNanos, nowNanos));
        // Collectives alone deadlock only if they differ, and comparing the calls explains that better.
        SortedMap<Integer, WaitReport> blockedSet =
                blocked.inTransfer() ? blockedWith(rank) : Collections.emptySortedMap();
        return hasSlotInFlight(blockedSet) ? Collections.emptySortedMap() : blockedSet;
    }

    /** Returns all ranks on which a rank depends, if all of them were blocked at the same time. */
    private SortedMap<Integer, WaitReport> blockedWith(int rank) {
        SortedMap<Integer, WaitReport> members = new TreeMap<>();
        long latestStart = Long.MIN_VALUE;
        long earliestEnd = Long.MAX_VALUE;
        Queue<Integer> next = new ArrayDeque<>(List.of(rank));
        while (!next.isEmpty()) {
            int member = next.remove();
            Seen seen = waits.get(member);
            if (seen == null) {
                return Collections.emptySortedMap();
            }
            if (members.put(member, seen.blocked()) == null) {
                latestStart = Math.max(latestStart, seen.firstNanos());
                earliestEnd = Math.min(earliestEnd, seen.lastNanos());
                if (earliestEnd - latestStart < OVERLAP_NANOS) {
                    return Collections.emptySortedMap();
                }
                next.addAll(seen.blocked().awaited());
            }
        }
        return members;
    }

    private static boolean hasSlotInFlight(Map<Integer, WaitReport> members) {
        record Direction(int from, int to, int channel) {}
        Map<Direction, Long> sent = new HashMap<>();
        members.forEach((rank, blocked) -> blocked.links()
                .forEach(link -> sent.put(new Direction(rank, link.peer(), link.channel()), link.sentSlots())));
        for (Map.Entry<Integer, WaitReport> member : members.entrySet()) {
            for (LinkState link : member.getValue().links()) {
                Direction inbound = new Direction(link.peer(), member.getKey(), link.channel());
                if (link.reading() && sent.getOrDefault(inbound, 0L) > link.receivedSlots()) {
                    return true;
                }
            }
        }
        return false;
    }
}
