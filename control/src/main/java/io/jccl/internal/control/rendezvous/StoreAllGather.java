package io.jccl.internal.control.rendezvous;

import io.jccl.AllGather;
import io.jccl.CommTimeoutException;
import io.jccl.KeyValueStore;
import io.jccl.SetupException;
import io.jccl.internal.util.Deadline;
import io.jccl.internal.util.Formats;
import io.jccl.internal.util.Stalls;
import io.jccl.internal.util.Units;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** An all-gather through a key-value store: each rank puts one key a round, and polls for the others'. */
public final class StoreAllGather implements AllGather {
    private final KeyValueStore store;
    private final String keyPrefix;
    private final int rank;
    private final int size;
    private final Deadline deadline;
    private int round;

    public StoreAllGather(KeyValueStore store, String keyPrefix, int rank, int size, Duration timeout) {
        this.store = store;
        this.keyPrefix = keyPrefix;
        this.rank = rank;
        this.size = size;
        this.deadline = new Deadline(timeout);
    }

    @Override
    public List<String> exchange(String mine) throws Exception {
        round++;
        if (store.get(key(rank)) != null) {
            throw new SetupException("The store already has the key " + key(rank) + ", from an earlier job or from"
                    + " another rank " + rank + ". Use a new key prefix for each communicator.");
        }
        store.put(key(rank), mine);
        List<String> values = new ArrayList<>();
        while (values.size() < size) {
            String value = store.get(key(values.size()));
            if (value != null) {
                values.add(value);
            } else if (deadline.isWarningDue()) {
                String missing = "for " + Formats.ranks(missingFrom(values.size())) + " to join through the store";
                Stalls.warn("Rank " + rank, missing, deadline.timeout());
            } else if (!deadline.backOff()) {
                throw new CommTimeoutException("Start-up timed out: " + Formats.ranks(missingFrom(values.size()))
                        + " put nothing under " + keyPrefix + " in " + Units.duration(deadline.timeout()) + ".");
            }
        }
        return values;
    }

    private List<Integer> missingFrom(int first) throws Exception {
        List<Integer> missing = new ArrayList<>(List.of(first));
        for (int other = first + 1; other < size; other++) {
            if (store.get(key(other)) == null) {
                missing.add(other);
            }
        }
        return missing;
    }

    private String key(int ofRank) {
        return keyPrefix + "/" + round + "/" + ofRank;
    }
}
