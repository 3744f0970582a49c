package io.jccl.internal.control;

import io.jccl.internal.control.message.PeerInfo;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The ranks of a job. Immutable. */
public final class Roster {
    public static final int STRANGER = -1;

    private final List<PeerInfo> cards;
    private final Map<Long, Integer> rankOfId = new HashMap<>();

    public Roster(List<PeerInfo> cards) {
        this.cards = List.copyOf(cards);
        for (int rank = 0; rank < cards.size(); rank++) {
            rankOfId.put(cards.get(rank).id(), rank);
        }
    }

    public int size() {
        return cards.size();
    }

    List<PeerInfo> cards() {
        return cards;
    }

    /** Returns a number that differs between rosters. */
    long fingerprint() {
        return cards.stream().mapToLong(PeerInfo::id).reduce(0, (hash, id) -> 31 * hash + id);
    }

    public PeerInfo card(int rank) {
        return cards.get(rank);
    }

    /** Returns the rank with a card's id, or {@link #STRANGER}. */
    public int rankOf(long id) {
        return rankOfId.getOrDefault(id, STRANGER);
    }

    /** Returns how messages name a rank, as in {@code rank 3 (node07, pid 5121)}. */
    public String name(int rank) {
        return "rank " + rank + " " + card(rank).whereabouts();
    }
}
