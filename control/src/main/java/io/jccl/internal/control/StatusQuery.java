package io.jccl.internal.control;

import io.jccl.internal.control.message.RankStatus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A request for the statuses of some peers. No method waits. */
record StatusQuery(ControlPlane control, List<Integer> peers) {
    static StatusQuery of(ControlPlane control, List<Integer> peers) {
        for (int peer : peers) {
            control.statuses().computeIfPresent(peer, (_, old) -> old.state() == RankStatus.State.LEFT ? old : null);
            control.ask(peer);
        }
        return new StatusQuery(control, peers);
    }

    static StatusQuery ofAll(ControlPlane control) {
        return of(control, control.roster().ranksOtherThan(control.rank()));
    }

    boolean isComplete() {
        return unanswered().isEmpty();
    }

    List<Integer> unanswered() {
        return peers.stream()
                .filter(peer -> !control.statuses().containsKey(peer) && !control.isGone(peer))
                .toList();
    }

    /** Returns the answers so far, and this rank's own. */
    Map<Integer, RankStatus> statuses() {
        Map<Integer, RankStatus> all = new HashMap<>(control.statuses());
        all.put(control.rank(), control.ownStatus());
        return all;
    }
}
